"""A flow's declared inputs, at every kind of start."""

import json

from flows import assign, element, flow, task, trigger
from harness import Case
from stores import OnPostgres


def declared(name, **attributes):
    return element("input", name=name, **attributes)


INPUTS = [
    declared("order", required="true", example="A-17"),
    declared("amount", type="number", default="0"),
    declared("lines", type="list"),
    declared("way", choices='{"card": "By card", "cash": "In cash"}'),
]
DEFAULTS = {"amount": 0, "lines": None, "way": None}
MISSING = "order is missing; an example is A-17"


def refund(*more, name="refund"):
    return flow(name, *INPUTS, *more)


class Inputs(Case):
    def test_a_start_converts_them_and_refuses_what_does_not_fit(self):
        kinds = [declared(kind, type=kind) for kind in ("boolean", "date", "object", "file")]
        engine = self.serve(refund(), flow("kinds", *kinds), flow("free"))
        text = " long\r\n" * 5000
        run = engine.start("refund", {"order": text, "amount": "1,5", "lines": "[1]", "way": ""})
        self.assertEqual(run["variables"], {"order": text, "amount": 1.5, "lines": [1], "way": None})
        self.assertEqual(engine.start("refund", {"order": 7})["variables"], {"order": "7", **DEFAULTS})
        run = engine.start("kinds", {"boolean": "ja", "date": "31.12.2027", "object": {"a": 1}})
        self.assertHas(run["variables"], boolean=True, date="2027-12-31", object={"a": 1})
        self.assertEqual(engine.start("free", {"any": " "})["variables"], {"any": " "})
        for name, given, message in [
            ("refund", None, MISSING),
            ("refund", {"order": " "}, MISSING),
            ("refund", {"order": "1", "amuont": 1}, 'takes no "amuont"; did you mean "amount"?'),
            ("refund", {"order": "1", "request": 1}, "known are order, amount, lines, way"),
            ("refund", {"order": "1", "amount": "much"}, "amount must be a number"),
            ("refund", {"order": "1", "lines": "[1"}, "input: lines: "),
            ("refund", {"order": "1", "way": "gold"}, "way must be one of card, cash"),
            ("kinds", {"object": [1]}, "object must be a JSON object"),
            ("kinds", {"file": "a.pdf"}, "file must be a file"),
        ]:
            self.assertIn(message, engine.start(name, given, expect=422)["detail"])
        self.assertEqual(len(engine.items("/v1/runs")), 4)

        form = engine.get("/v1/flows/refund")["inputs"]
        self.assertHas(form[0], name="order", type="text", required=True, example="A-17")
        self.assertEqual(form[3]["choices"][0], {"value": "card", "label": "By card"})
        self.assertIn("order=TEXT [amount=NUMBER] [lines=LIST]", self.tarry("flows").out)
        self.assertIn("[file@FILE]", self.tarry("flows").out)
        self.assertIn(MISSING, self.tarry("start", "refund", status=1).err)
        run = self.tarry("start", "refund", "order=1", "amount=2.5", "--json").json()
        self.assertHas(run["variables"], order="1", amount=2.5)
        run = self.tarry("start", "kinds", f"file@{self.write('a.txt', 'a')}", "--json").json()
        self.assertEqual(run["variables"]["file"]["name"], "a.txt")

    def test_triggers_take_them_from_what_has_arrived(self):
        triggers = trigger("webhook"), trigger("signal", signal="s"), trigger("record", table="t")
        daily = flow("daily", declared("n", type="number", default="3"), trigger("schedule", cron="@daily"))
        engine = self.serve(refund(*triggers), daily)
        good, bad = {"order": "A-1", "other": 1}, {"amount": 1}
        engine.post("/hooks/refund", good, amount="0", order="from the query")
        self.assertEqual(engine.post("/hooks/refund", bad, expect=422)["detail"], MISSING)
        engine.signal("s", payload=json.dumps(good))
        self.assertEqual(engine.signal("s", payload=json.dumps(bad))["started"], [])
        engine.call("PUT", "/v1/records/t/good", good)
        engine.call("PUT", "/v1/records/t/bad", bad)
        engine.start("refund", {"order": "A-1", "record_id": "by hand"})
        runs = engine.items("/v1/runs", flow="refund")
        self.assertEqual(len(runs), 4)
        for run in runs:
            self.assertHas(run["variables"], order="A-1", **DEFAULTS)
            self.assertNotIn("other", run["variables"])
        self.assertEqual([each["state"] for each in engine.items("/v1/signals")], ["consumed", "stored"])
        self.assertEqual([each["message"] for each in engine.items("/v1/events")], [MISSING] * 2)
        engine.advance("1d")
        self.assertHas(engine.items("/v1/runs", flow="daily")[0]["variables"], n=3)

    def test_a_subflow_task_fails_if_they_do_not_fit(self):
        call = task("subflow", "call", flow="refund", mode="{{mode}}", input="{{given}}")
        engine = self.serve(refund(assign("double", twice="{{2 * amount}}")), flow("outer", call))
        for mode in "inline", "child":
            run = engine.start("outer", {"mode": mode, "given": {"order": "1", "amount": "4"}})
            self.assertHas(engine.outcome(run["id"])["variables"]["call_output"], amount=4, twice=8)
        for mode in "inline", "child", "detached":
            run = engine.start("outer", {"mode": mode, "given": {}})
            self.assertHas(engine.outcome(run["id"])["error"], code="bad_value", message=f"input: {MISSING}")

    def test_mistakes_in_a_declaration(self):
        mistakes = {
            declared("order"): 'the input "order" is declared twice',
            declared("a b"): "is named as a variable is",
            declared("n", type="number", example="x"): "the example of n must be a number",
            declared("c", choices="a, b", default="z"): "the default of c must be one of a, b",
            declared("j", choices="[1"): "choices: ",
            declared("t", type="txt"): 'did you mean "text"?',
            trigger("schedule", cron="@daily"): 'no value for the required input "order"',
            "".join(declared(f"n{n}") for n in range(97)): "at most 100 inputs",
        }
        flows = (refund(mistake, name=f"f{n}") for n, mistake in enumerate(mistakes))
        done = self.tarry("validate", self.write("bad.xml", element("definitions", *flows)), status=1)
        for message in mistakes.values():
            self.assertIn(message, done.out + done.err)

    def test_a_scenario_is_held_to_them(self):
        self.write("refund.xml", refund())
        self.write(
            "refund.test.xml", '<scenarios><scenario name="s"><start flow="refund"/></scenario></scenarios>'
        )
        done = self.tarry("test", "refund.test.xml", status=1)
        self.assertIn(MISSING, done.out + done.err)


class InputsOnPostgres(OnPostgres):
    test_triggers = Inputs.test_triggers_take_them_from_what_has_arrived


class Renaming(Case):
    def test_the_old_name_goes_in_the_same_release(self):
        engine = self.serve(flow("old"), flow("used"), flow("user", task("subflow", "s", flow="used")))

        def rename(old, new, **options):
            body = {"files": [{"source": flow(new)}], "remove": [{"kind": "flow", "name": old}]}
            return engine.post("/v1/definitions", body, **options)

        changes = rename("old", "new")["changes"]
        self.assertEqual([(c["name"], c["change"]) for c in changes], [("new", "added"), ("old", "removed")])
        self.assertIn('there is no flow "used"', rename("used", "other", expect=422)["detail"])
        self.assertIn("both deployed and removed", rename("new", "new", expect=422)["detail"])
        self.assertIn("remove must be a list", rename(None, "x", expect=422)["detail"])
        rename("old", "x", expect=404)
        rename("new", "x", base=1, expect=409)
        self.assertEqual(sorted(each["name"] for each in engine.items("/v1/flows")), ["new", "used", "user"])
