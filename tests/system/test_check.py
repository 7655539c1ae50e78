"""tarry check finds damage that opening a store does not."""

import sqlite3
from contextlib import closing

from cluster import ClusterCase
from flows import GATE, assign, element, flow, foreach, repeat, sleep, task
from harness import Case

ROWS = [f"row {n:080}" for n in range(200)]
FLOWS = (
    GATE,
    flow("each", foreach("rows", task("worker", "w", queue="q", input="{{rows}}"), parallel=2)),
    flow(
        "undone",
        task("set", "a", element("undo", assign("b", n="{{size(rows)}}")), var={"n": 1}),
        sleep("nap", 60),
    ),
    flow("long", repeat(3000)),
    flow("filed", assign("make", file="{{to_file('some text', 'a.txt')}}")),
)


def of(label):
    return f"run = (SELECT number FROM runs WHERE label = '{label}')"


# Each leaves the others' rows alone.
DAMAGE = [
    (f"DELETE FROM waits WHERE {of('gate')}", 'run gate: its task "hold" would wait for ever'),
    (f"DELETE FROM work WHERE {of('work')}", "run work: .* the table work has no row"),
    (
        f"DELETE FROM parts WHERE {of('items')} AND body LIKE '%row 0%199%' AND length(body) < 9000",
        "run items: .* items of a foreach are missing",
    ),
    (
        f"UPDATE parts SET body = '[' WHERE {of('undone')} AND length(body) > 9000",
        "run undone: the stored run is damaged",
    ),
    (f"DELETE FROM timers WHERE {of('timer')}", "run timer: .* the table timers has no row"),
    (
        f"DELETE FROM history WHERE {of('long')} AND first <= 9000 AND last >= 9000",
        "run long: its history lacks entries",
    ),
    ("UPDATE files SET sha256 = 'other'", r"file \S+ \(a.txt\): its bytes do not have the SHA-256"),
    ("UPDATE records SET body = '{'", "record t/1: it is no JSON object"),
    (
        "UPDATE definitions SET body = '<flow' WHERE name = 'filed'",
        'release 1: its definition "filed" cannot be read',
    ),
    ("DELETE FROM runs WHERE label = 'filed'", "table history: it has rows of runs that are not there: 1"),
]


class Checks:
    def test_each_kind_of_damage_is_named(self):
        engine = self.open(*FLOWS)
        flows = {"work": "each", "items": "each", "timer": "undone"}
        for label in "gate", "work", "items", "undone", "timer", "long", "filed":
            engine.start(flows.get(label, label), {"case": "c", "rows": ROWS}, id=label)
        engine.call("PUT", "/v1/records/t/1", {"n": 1})
        engine.stop()
        self.assertEqual(self.check().out, "Read 1 release, 7 runs, 1 record, 1 file, and found no damage.\n")
        for statement, _ in DAMAGE:
            self.change(statement)
        report = self.check(status=1).out
        for _, expected in DAMAGE:
            self.assertRegex(report, f"(?m)^{expected}")


class OnSqlite(Checks, Case):
    def open(self, *definitions):
        return self.serve(*definitions)

    def check(self, **options):
        return self.tarry("check", **options)

    def change(self, statement):
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as database, database:
            self.assertGreater(database.execute(statement).rowcount, 0, statement)

    def test_a_folder_in_use_is_refused_and_a_broken_page_is_found(self):
        engine = self.serve(GATE)
        engine.start("gate", {"case": "findable"})
        self.assertIn("check a copy", self.check(status=1).err)
        engine.stop()
        store = self.folder / "tarry-data/tarry.db"
        store.write_bytes(store.read_bytes().replace(b"findable", b"lostable", 1))
        self.assertRegex(self.check(status=1).out, "the file: row 1 missing from index")


class OnPostgres(Checks, ClusterCase):
    def open(self, *definitions):
        return self.join(*definitions)

    def check(self, **options):
        return self.tarry("check", "--database", self.database, **options)

    def change(self, statement):
        self.sql(statement)
