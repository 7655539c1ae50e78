"""What operators do to a process, its limits, and what its reader reports."""

from drawings import (
    Playing,
    boundary,
    catching,
    draw,
    ending,
    inside,
    instances,
    mappings,
    model,
    shape,
    text,
    throwing,
    timer,
    trigger,
    triggered,
    work,
)
from flows import element
from harness import run_path
from models import extensions, process
from stores import OnPostgres


class Repair(Playing):
    def test_a_crash_loses_no_token(self):
        sub = inside(
            "B; tick noted",
            instances(text("loopCardinality", "2")),
            tick=boundary("B", timer("PT1H"), interrupts=False),
        )
        run = self.play(
            "start and A and2 done; and sub and2",
            sub=sub,
            aside=triggered("start2 C", trigger("message", "m"), False),
        )
        self.finish("A", "B")
        self.engine.crash_and_restart()
        self.engine.signal("m")
        self.engine.advance("1h")
        self.assertEqual((run.at, run.passed), ("B C and2", "noted"))
        self.finish("B", "C")
        self.assertEqual((run.at, run.passed), ("completed", "noted done"))

    def test_explain_names_what_a_join_lacks_and_skip_lets_it_go(self):
        run = self.play("start xor ?true a and done; xor ! b and")
        explained = self.engine.get(run_path(run.id, "/explain"))
        self.assertEqual(
            [item["summary"] for item in explained["items"]], ["Waits at and for tokens on b-and."]
        )
        self.assertEqual(self.engine.items("/v1/runs", task=self.name), [])
        run.act("skip", task="and")
        self.assertEqual((run.at, run.passed), ("completed", "a done"))

    def test_skip_gets_past_a_complex_gateway_that_fails(self):
        run = self.play(
            "start it after", it=shape("complexGateway", text("activationCondition", "${absent}"))
        )
        run.act("skip")
        self.assertEqual((run.at, run.passed), ("completed", "after"))

    def test_pause(self):
        run = self.play("start and A and2 done; and nap and2", nap=catching(timer("PT1H")))
        run.act("pause")
        self.finish("A")
        self.engine.advance("1h")
        self.assertEqual(run.passed, "")
        run.act("resume")
        self.assertEqual((run.at, run.passed), ("completed", "done"))

    def test_signals_wait_while_a_run_is_paused(self):
        run = self.play("start A; told seen", told=boundary("A", trigger("signal", "news"), interrupts=False))
        run.act("pause")
        for _ in range(3):
            self.engine.signal("news", broadcast=True)
        run.act("resume")
        self.assertEqual(run.passed, "seen seen seen")

    def test_a_gateway_without_a_way_on_is_retried_or_jumped_from(self):
        self.redraw(
            "start and sub; and A",
            sub=inside("start2 xor ?n==1 one; xor ?n==2 two"),
            any=boundary("sub", trigger("error")),
        )
        mended, moved = self.start(n=0), self.start(n=0)
        self.assertEqual(mended.at, "failed at xor: no_way_on")
        self.assertIn("jump to the step", mended.act("skip", expect=409)["detail"])
        mended.set(n=1)
        mended.act("retry")
        moved.act("jump", to="two")
        self.assertEqual([(run.at, run.passed) for run in (mended, moved)], [("A", "one"), ("A", "two")])

    def test_each_expression_that_fails_names_its_element_and_is_retried(self):
        loop = element("standardLoopCharacteristics", text("loopCondition", "${n < 0}"))
        count, enough = text("loopCardinality", "2"), text("completionCondition", "${n > 0}")
        for it in [
            shape("task", mappings({"x": "${n}"}, {})),
            shape("task", mappings({}, {"x": "${n}"})),
            shape("task", loop),
            shape("task", instances(text("loopCardinality", "${n}"))),
            shape("task", instances(count, enough)),
            shape("adHocSubProcess", draw("a"), enough),
            shape("complexGateway", text("activationCondition", "${n > 0}")),
        ]:
            run = self.play("start it After", it=it)
            self.assertEqual(run.at, "failed at it: bad_value", it)
            run.set(n=1)
            run.act("retry")
            self.assertEqual(run.at, "After", it)

    def test_the_history_has_the_skip_of_an_activity_that_could_not_begin(self):
        for part in mappings({"x": "${n}"}, {}), instances(text("loopCardinality", "${n}")):
            run = self.play("start it After", it=shape("task", part))
            run.act("skip")
            history = self.engine.items(run_path(run.id, "/history"))
            skips = [(entry["task"], entry["by"]) for entry in history if entry["event"] == "skipped"]
            self.assertEqual((run.at, skips), ("After", [("it", "admin")]), part)

    def test_skip(self):
        late = boundary("A", timer("PT1H"))
        run = self.play(
            "start A sub nap C end; late never",
            late=late,
            A=work(mappings({}, {"x": "out"})),
            sub=inside("B"),
            nap=catching(timer("P1D")),
            C=work(instances(text("loopCardinality", "2"))),
        )
        for task, at in ("A", "B"), ("sub", "nap"), ("nap", "C C"):
            run.act("skip", task=task)
            self.assertEqual(run.at, at)
        run.act("skip", task="C", **{"pass": 1})
        self.finish("C")
        self.engine.advance("1d")
        self.assertEqual((run.at, run.passed, run.variables), ("completed", "", {"x": "out"}))

    def test_jump(self):
        run = self.play("start A sub C; late gone", sub=inside("B D"), late=boundary("C", timer("PT1H")))
        self.assertIn('"sub" that is not under way', run.act("jump", expect=409, to="B")["detail"])
        for to, at in ("sub", "B"), ("D", "D"), ("A", "A"), ("C", "C"):
            run.act("jump", to=to)
            self.assertEqual(run.at, at)
        self.engine.advance("1h")
        self.assertEqual((run.at, run.passed), ("completed", "gone"))

    def test_wake_fires_a_boundary_timer(self):
        run = self.play("start A; late gone", late=boundary("A", timer("P9D")))
        run.act("wake", task="late")
        self.assertEqual((run.at, run.passed), ("completed", "gone"))

    def test_migration(self):
        def sub(task):
            return inside(task, instances(text("loopCardinality", "1")))

        late = boundary("sub", timer("PT1H"), interrupts=False)
        run = self.play("start and a and2 old; and sub and2; late old2", sub=sub("B"), late=late)
        self.redraw("start and a and3 new; and sub and3; late new2", sub=sub("B"), late=late)
        self.assertIn("has tokens at a join", run.act("migrate", expect=422)["problems"][0])
        self.redraw("start and a and2 new; and sub and2; late new2", sub=sub("C"), late=late)
        run.act("migrate", map={"B": "C"})
        self.engine.advance("1h")
        self.assertEqual(run.at, "C and2")
        self.finish("C")
        self.assertEqual((run.at, run.passed), ("completed", "a new2 new"))


class RepairOnPostgres(Repair):
    host = OnPostgres


class Limits(Playing):
    def diagnostics(self, source: str) -> list[dict]:
        return self.engine.post("/v1/definitions", source, expect=422)["diagnostics"]

    def test_tokens(self):
        for count, at in (10000, "b"), (10001, "failed at a: limit"):
            run = self.play(
                "start a b", a=shape("task", completionQuantity=count), b=shape("task", startQuantity=20000)
            )
            self.assertEqual(run.at, at)

    def test_nested_subprocesses(self):
        def nested(depth):
            it = work()
            for level in range(depth):
                layers = mappings({"x": "1"}, {}), instances(
                    text("loopCardinality", "1"), text("completionCondition", "${false}")
                )
                it = inside(
                    "", *layers, **{f"S{level}": it, f"late{level}": boundary(f"S{level}", timer("P1D"))}
                )
            return model(process(self.name, draw("start top", top=it)))

        self.engine.post("/v1/definitions", nested(16))
        run = self.start()
        self.finish("S0")
        self.assertEqual(run.at, "completed")
        self.assertIn("more than 16 deep", self.diagnostics(nested(17))[0]["message"])

    def test_watchers(self):
        def watched(count):
            events = {f"e{i}": boundary("A", trigger("signal", f"s{i}")) for i in range(count)}
            return model(process(self.name, draw("start A; e99 last", **events)))

        self.engine.post("/v1/definitions", watched(100))
        run = self.start()
        self.engine.signal("s99")
        self.assertEqual((run.at, run.passed), ("completed", "last"))
        self.assertHas(self.diagnostics(watched(101))[0], code="limit", task="A")

    def test_what_cannot_run_is_reported_where_it_stands(self):
        listener = extensions(element("camunda:executionListener", event="start"))
        cases = {
            "groovy": (
                "scriptTask",
                "write it in JavaScript",
                shape("scriptTask", text("script", "x"), scriptFormat="groovy"),
            ),
            "dmn": ("businessRuleTask", "let a worker decide", shape("businessRuleTask", c_decisionRef="d")),
            "heard": ("camunda:executionListener", "draw a service or script task", shape("task", listener)),
            "bean": (
                "serviceTask",
                "work it out in a worker",
                shape("serviceTask", c_expression="${mailer.send(order)}"),
            ),
            "words": (
                "loopCardinality",
                "write it as ${...}",
                shape("task", instances(text("loopCardinality", "as many as needed"))),
            ),
            "never": ("timeDuration", "like PT10S", catching(timer("P2"))),
        }
        body = draw("start " + " ".join(cases), **{id: it for id, (_, _, it) in cases.items()})
        source = model(process(self.name, body)).replace("><", ">\n  <")
        found = self.diagnostics(source)
        self.assertEqual(sorted(each["task"] for each in found), sorted(cases))
        for each in found:
            tag, advice, _ = cases[each["task"]]
            self.assertTrue(
                source.split("\n")[each["line"] - 1][each["column"] - 1 :].startswith(f"<{tag}"), each
            )
            self.assertIn(advice, each["message"])

    def test_a_faulty_model_names_the_element(self):
        error, flow_to_nowhere = trigger("error"), '<sequenceFlow id="it" sourceRef="a" targetRef="gone"/>'
        for advice, body in {
            "must name an element beside it": draw("a") + flow_to_nowhere,
            "is used twice": draw("it") + draw("it"),
            "belongs on a task or subprocess": draw("xor", it=boundary("xor", error)),
            "cannot be caught here": draw("it", it=catching(error)),
            "does not say what it waits for": draw("it", it=catching()),
            "only to catching events": draw("race it"),
            "to the catching link": draw("it", it=throwing(trigger("link", name="away"))),
            "belongs in a transaction": draw("it", it=ending(trigger("cancel"))),
            "has one start event, not 0": draw("it", it=shape("subProcess", triggeredByEvent="true")),
            "needs a collection or a loopCardinality": draw("it", it=shape("task", instances())),
            "startQuantity must be a whole number": draw("it", it=shape("task", startQuantity=0)),
        }.items():
            (found,) = [
                d for d in self.diagnostics(model(process(self.name, body))) if d["severity"] == "error"
            ]
            self.assertEqual(found["task"], "it", found)
            self.assertIn(advice, found["message"])

    def test_what_runs_otherwise_is_a_warning(self):
        narrow = trigger("conditional", "", text("condition", "${a}"), **{"camunda:variableName": "a"})
        body = draw(
            "start narrow; loose", narrow=catching(narrow), never=triggered("start2", trigger("compensate"))
        )
        found = self.deploy(process(self.name, body))["diagnostics"]
        self.assertEqual(
            sorted((d["task"], d["severity"]) for d in found),
            [(id, "warning") for id in ("loose", "narrow", "never")],
        )
