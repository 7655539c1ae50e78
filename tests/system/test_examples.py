"""Every file in examples/ is free of warnings and runs to its end, and so does the README's flow."""

import re

from harness import ROOT, Case

EXAMPLES = ROOT / "examples"


class Examples(Case):
    def test_they_validate(self):
        self.assertEqual(self.tarry("validate", EXAMPLES, "--json").json()["diagnostics"], [])

    def test_each_has_a_test(self):
        tests = " ".join(name for name in dir(self) if name.startswith("test_"))
        for path in EXAMPLES.glob("*.xml"):
            self.assertIn(path.stem.replace("-", "_"), tests)

    def test_order_and_warehouse_in_either_order(self):
        engine = self.serve(arguments=[EXAMPLES / "order.xml", EXAMPLES / "warehouse.xml"])
        for case, flows in ("A-1", ["order", "warehouse"]), ("A-2", ["warehouse", "order"]):
            for flow in flows:
                engine.start(flow, {"order": case})
                engine.advance("1m")
            runs = {run["flow"]: run for run in engine.items("/v1/runs", key=case, status="completed")}
            self.assertCountEqual(runs, flows)
            parcel = {"carrier": "post", "tracking": f"T-{case}"}
            self.assertHas(runs["order"]["variables"], polls=3, parcel_data=parcel)

    def test_order_fails_when_overdue(self):
        engine = self.serve(arguments=[EXAMPLES / "order.xml"])
        run = engine.start("order", {"order": "A-1"})
        engine.advance("15d")
        self.assertHas(engine.run(run)["error"], task="overdue")

    def test_quotes(self):
        variables = self.tarry("run", EXAMPLES / "quotes.xml").json()
        self.assertEqual([quote["price"] for quote in variables["quotes"]], [12, None, 10.5])
        self.assertHas(variables, best=10.5)

    def test_the_readme(self):
        source = re.search(r"(?s)```xml\n(.*?)```", (ROOT / "README.md").read_text())[1]
        running = self.spawn("run", self.write("invoice.xml", source), "invoice=2041")
        running.expect("waiting")
        self.tarry("signal", "paid", "--key", "2041", "--payload", '{"amount": 250}')
        self.assertIn("Received 250", running.wait().err)
        self.assertNotIn("warning", running.err)
