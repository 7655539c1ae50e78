"""Listing records, and reading them in flows and on the command line."""

from urllib.parse import quote

from flows import assign, flow, on, task
from harness import Case
from stores import OnPostgres

LOOKUP = flow(
    "lookup",
    task("record_get", "d", on("missing", assign("none", found="no")), table="deputy", id="{{who}}"),
    assign("after", name='{{d_record.name ?? "nobody"}}'),
)


class Reading(Case):
    def test_tables_and_records_are_listed_by_their_bytes(self):
        engine = self.serve()
        self.assertEqual(engine.items("/v1/records"), [])
        ids = sorted(["a", "a b", "a&b", "A", "ä", "b/c", "\U0010ffffx", *(f"n{n}" for n in range(40))])
        tables = ["t", "t 2", "t2", "ü"]
        for table, id in [*(("t", id) for id in ids), *((table, "other") for table in tables[1:])]:
            engine.call("PUT", f"/v1/records/{quote(table)}/{quote(id, safe='')}", {"is": id})
        for order, step in (("asc", 1), ("desc", -1)):
            listed = engine.items("/v1/records", order=order, limit=3)
            self.assertEqual([item["table"] for item in listed], tables[::step])
            for limit, prefix in ((100, None), (32, None), (7, None), (1, "a"), (3, "n1"), (3, "none")):
                self.assertEqual(
                    engine.items("/v1/records/t", order=order, limit=limit, prefix=prefix),
                    [{"id": id, "record": {"is": id}} for id in ids[::step] if id.startswith(prefix or "")],
                )

    def test_a_flow_reads_a_record_with_its_files(self):
        engine = self.serve(LOOKUP)
        file = engine.post("/v1/files", b"signed", name="power.txt")
        engine.call("PUT", "/v1/records/deputy/ann", {"name": "bob", "power": file})
        run = engine.start("lookup", {"who": "ann"})
        self.assertHas(run["variables"], name="bob", found="(absent)")
        missing = engine.start("lookup", {"who": "eve"})
        self.assertHas(missing["variables"], d_record=None, name="nobody", found="no")
        engine.call("DELETE", "/v1/records/deputy/ann")
        engine.advance("2d")
        self.assertEqual(engine.get(f"/v1/files/{file['id']}"), b"signed")


class ReadingOnPostgres(Reading, OnPostgres):
    pass


class Commands(Case):
    def test_records_are_written_listed_and_deleted(self):
        engine = self.serve()
        self.tarry("record", "deputy", "a/b", "name=bob", "--input", '{"days": 3}', "--reason", "holiday")
        self.assertEqual(self.tarry("record", "deputy", "a/b").json(), {"days": 3, "name": "bob"})
        self.tarry("record", "deputy", "a/b", "name=eve", "--replace")
        self.assertEqual(self.tarry("records").out.split(), ["TABLE", "deputy"])
        self.assertRegex(self.tarry("records", "deputy", "--prefix", "a").out, r'a/b +{"name":"eve"}')
        self.tarry("record", "deputy", "a/b", "--replace", status=2)
        self.tarry("record", "deputy", "a/b", "--delete")
        self.assertIn("has no record", self.tarry("record", "deputy", "a/b", status=1).err)
        self.assertEqual(
            [(row["action"], row["reason"]) for row in engine.items("/v1/audit")],
            [("write_record", "holiday"), ("write_record", None), ("delete_record", None)],
        )

    def test_a_scenario_gives_the_record(self):
        self.write("lookup.xml", LOOKUP)
        self.write(
            "lookup.test.xml",
            """<scenarios><scenario name="deputy"><record table="deputy" id="ann">{"name": "bob"}</record>
            <start flow="lookup">{"who": "ann"}</start><expect-variable name="name">bob</expect-variable>
            </scenario></scenarios>""",
        )
        self.assertIn("1 passed", self.tarry("test", ".").out)
