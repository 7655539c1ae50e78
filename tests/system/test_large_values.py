"""Large variables: scripts that do not name them, lists that grow, and work that borrows them."""

import sqlite3
from contextlib import closing

from cluster import ClusterCase
from flows import activity, assign, element, flow, foreach, parallel, repeat, retry, script, task, wait
from harness import Case

ROWS = [{"n": n, "name": f"row number {n}"} for n in range(300)]


def worker(value, *children):
    return task("worker", "w", *children, queue="q", input=value)


class Scripts(Case):
    def test_a_script_finds_a_large_variable_that_it_does_not_name(self):
        key = "['ro' + 'ws']"
        cases = {
            "vars.out = Object.keys(vars)": {"out": ["first", "rows", "last"]},
            f"log('once'); vars.out = vars{key}.length": {"out": 300},
            f"try {{ vars.out = vars{key}[1].n }} catch (e) {{ vars.out = 'caught' }}": {"out": 1},
            "vars.out = JSON.stringify(vars).length > 4096": {"out": True},
            "vars = {...vars, out: 1}": {"out": 1},
            f"vars{key} = null": {"rows": None},
            f"vars{key}.pop()": {"rows": ROWS[:-1]},
            f"Object.defineProperty(vars, {key}[0], {{value: 7}})": {"rows": 7},
            "Object.freeze(vars)": {},
        }
        removals = f"delete vars{key}", "vars = {first: 1, last: 2}"
        sources = [*cases, *removals]
        engine = self.serve(*(flow(f"f{i}", script("s", source)) for i, source in enumerate(sources)))
        given = {"first": 1, "rows": ROWS, "last": 2}
        for i, source in enumerate(sources):
            with self.subTest(source):
                run = engine.outcome(engine.start(f"f{i}", given))
                expected = {"first": 1, "last": 2} if source in removals else {**given, **cases[source]}
                self.assertHas(run, status="completed", variables=expected)
                self.assertEqual(engine.trace(run).count("s log"), source.count("log("))

    def test_a_handler_is_called_again_with_its_event(self):
        source = """function onExecute() { activity.state = 'waiting'; workflow.registerForEvent('poke') }
            function onPoke(event) { vars.out = vars[event.data].length; activity.state = 'finished' }"""
        engine = self.serve(activity("poked", source), flow("f", task("poked", "p")))
        run = engine.start("f", {"rows": ROWS})
        engine.advance()
        engine.steer(run, "events", body={"name": "poke", "data": "rows"})
        self.assertEqual(engine.outcome(run)["variables"]["out"], 300)


class Stored:
    def start(self, *steps, **variables):
        self.engine = self.open(flow("f", *steps))
        return self.engine.start("f", variables)

    def take(self):
        return self.engine.post("/v1/work/take", {"queue": "q", "max": 10})["items"]

    def complete(self, *items):
        for item in items:
            self.engine.post(f"/v1/work/{item['id']}/complete", {})

    def copies(self):
        stored = "SELECT body FROM parts UNION ALL SELECT body FROM work UNION ALL SELECT body FROM runs"
        return self.number(f"SELECT count(*) FROM ({stored}) AS s WHERE body LIKE '%row number 299%'")

    def test_a_list_grows_across_waits_without_being_written_again(self):
        grow = assign("grow", rows="{{rows + [{'n': size(rows), 'text': text}]}}")
        run = self.start(repeat(12, grow, wait("rest", "go")), rows=ROWS, text="x" * 1500)
        first = self.number("SELECT min(number) FROM parts")
        expected = list(ROWS)
        for _ in range(12):
            expected.append({"n": len(expected), "text": "x" * 1500})
            self.assertEqual(self.engine.run(run)["variables"]["rows"], expected)
            self.engine.signal("go")
        self.assertEqual(self.engine.outcome(run)["variables"]["rows"], expected)
        self.assertEqual(self.number("SELECT min(number) FROM parts"), first)
        self.assertEqual(self.number("SELECT count(*) FROM parts"), 1 + 11 // 3)

    def test_others_keep_the_list_as_it_was(self):
        undone = task(
            "set", "note", element("undo", assign("back", then="{{size(rows)}}")), var={"copy": "{{rows}}"}
        )
        grow = "{{(rows ?? []) + [size(rows)]}}"
        failing = task("set", "bad", element("catch"), var={"rows": grow, "x": "{{1 / 0}}"})
        steps = assign("a", rows=grow), wait("rest", "go"), undone, assign("b", rows=grow), failing
        hidden = assign("c", sizes="{{[size(rows) for rows in [[1]]]}}")
        run = self.start(*steps, hidden, element("compensate"), rows=ROWS)
        self.engine.signal("go")
        expected = {"rows": [*ROWS, 300, 301], "copy": [*ROWS, 300], "then": 301, "sizes": [1]}
        self.assertHas(self.engine.outcome(run)["variables"], **expected)

    def test_adding_what_is_no_list_fails_as_for_a_small_one(self):
        run = self.start(assign("a", rows="{{rows + 1}}"), rows=ROWS)
        small = self.engine.start("f", {"rows": [1]})
        self.assertEqual(run["error"]["message"], small["error"]["message"])

    def test_an_input_is_stored_once(self):
        inputs = "{{rows}}", '{"page": 1, "rows": {{rows}}}'
        branches = [task("worker", f"w{i}", queue="q", input=value) for i, value in enumerate(inputs)]
        run = self.start(foreach("[1, 2]", parallel(*branches), parallel=2), rows=ROWS)
        self.assertEqual(self.copies(), 1)
        items = self.take()
        self.assertCountEqual([item["input"] for item in items], [ROWS, {"page": 1, "rows": ROWS}] * 2)
        self.complete(*items)
        self.assertHas(self.engine.outcome(run)["variables"], rows=ROWS)
        self.assertEqual(self.number("SELECT count(*) FROM parts"), 1)

    def test_an_input_outlives_its_variable_a_retry_and_a_migration(self):
        work = foreach("[1, 2]", worker('{"rows": {{rows}}}', retry(2, delay="1s")), id="each", parallel=2)
        run = self.start(work, rows=ROWS)
        self.engine.call("PATCH", f"/v1/runs/{run['id']}/variables", {"rows": "gone"})
        self.engine.deploy(flow("f", work, assign("more", n=1)))
        self.engine.steer(run, "migrate")
        first, second = self.take()
        self.complete(first)
        self.engine.post(f"/v1/work/{second['id']}/fail", {})
        self.engine.advance("2s")
        (again,) = self.take()
        self.assertEqual([item["input"] for item in (first, second, again)], [{"rows": ROWS}] * 3)
        self.assertEqual(self.copies(), 1)
        self.complete(again)
        self.assertHas(self.engine.outcome(run), status="completed")
        self.assertEqual(self.number("SELECT count(*) FROM parts"), 0)

    def test_a_worker_that_hands_back_gets_the_next_input_whole(self):
        self.start(task("worker", "first", queue="q"), worker("{{rows}}"), rows=ROWS)
        order = {"queue": "q", "complete": [{"id": self.take()[0]["id"]}]}
        self.assertEqual(self.engine.post("/v1/work/take", order)["items"][0]["input"], ROWS)


class OnSqlite(Stored, Case):
    def open(self, *definitions):
        return self.serve(*definitions)

    def number(self, query):
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as database:
            return database.execute(query).fetchone()[0]


class OnPostgres(Stored, ClusterCase):
    def open(self, *definitions):
        return self.join(*definitions, clock="2026-03-02T08:00:00Z")

    def number(self, query):
        return int(self.sql(query))


class LongRuns(Case):
    def test_runs_that_share_their_time_all_get_on(self):
        engine = self.serve(
            flow("f", wait("gate", "go"), repeat(3000, assign("read", got="{{rows[n % 300].n}}"))), clock=None
        )
        runs = [engine.start("f", {"rows": ROWS}) for _ in range(5)]
        engine.signal("go", broadcast=True)
        for run in runs:
            self.assertHas(engine.outcome(run)["variables"], n=3000, got=0)
