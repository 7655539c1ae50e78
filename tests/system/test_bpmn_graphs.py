"""Tokens in a process: gateways, subprocesses, loops, calls, mappings and scripts."""

from drawings import (
    Playing,
    Run,
    Shape,
    boundary,
    catching,
    draw,
    ending,
    inside,
    instances,
    mappings,
    script,
    setting,
    shape,
    text,
    throwing,
    timer,
    trigger,
    work,
)
from flows import assign, element, flow, task
from models import extensions, process
from stores import OnPostgres


def looping(condition: str = "", **attributes: object) -> str:
    return element(
        "standardLoopCharacteristics", condition and text("loopCondition", condition), **attributes
    )


def calling(name: str, *passings: str) -> Shape:
    return shape("callActivity", extensions(*passings), calledElement=name)


class Graphs(Playing):
    def test_exclusive_gateway(self):
        self.redraw("start xor ! other end; xor ?n>1 big end; xor ?n>0 some end")
        self.assertEqual([self.start(n=n).passed for n in (2, 1, 0)], ["big", "some", "other"])
        self.assertEqual(self.start().at, "failed at xor: bad_value")

    def test_parallel_gateway_counts_the_tokens_of_each_flow(self):
        run = self.play("start and A xor and2 joined; and B xor; and C xor2 and2; and D xor2")
        self.finish("A", "B")
        self.assertEqual((run.at, run.passed), ("C D and2", ""))
        self.finish("C")
        self.assertEqual((run.at, run.passed), ("D and2", "joined"))
        self.finish("D")
        self.assertEqual((run.at, run.passed), ("completed", "joined joined"))

    def test_inclusive_gateway(self):
        self.redraw("start or ?a A or2 joined end; or ?b B or2; or ! neither or2")
        self.assertEqual(self.start(a=False, b=False).passed, "neither joined")
        run = self.start(a=True, b=True)
        self.finish("B")
        self.assertEqual(run.at, "A or2")
        self.finish("A")
        self.assertEqual((run.at, run.passed), ("completed", "joined"))

    def test_inclusive_join_goes_on_once_no_token_can_come(self):
        run = self.play("start and a or joined; and B xor ?stays or; xor ! Away")
        self.assertEqual(run.at, "B or")
        self.finish("B", stays=False)
        self.assertEqual((run.at, run.passed), ("Away", "a joined"))

    def test_inclusive_join_waits_for_boundary_events_links_and_other_joins(self):
        link = trigger("link", name="on")
        run = self.play(
            "start and a or joined; and A end; late leave; enter and2 or; and b and2",
            late=boundary("A", timer("PT1H")),
            leave=throwing(link),
            enter=catching(link),
        )
        self.assertEqual(run.at, "A and2 or")
        self.engine.advance("1h")
        self.assertEqual((run.at, run.passed), ("completed", "a b joined"))

    def test_inclusive_join_in_a_loop(self):
        run = self.play("start xor and A or xor2 ?again xor; and b or; xor2 ! end")
        for again, at in (True, "A or"), (False, "completed"):
            self.finish("A", again=again)
            self.assertEqual(run.at, at)
        self.assertEqual(run.passed, "b b")

    def test_complex_gateway_swallows_late_tokens_and_fires_again(self):
        quorum = shape("complexGateway", text("activationCondition", "${activationCount >= 2}"))
        run = self.play(
            "start xor and A two Next xor2 ?again xor; and B two; and C two; xor2 ! end", two=quorum
        )
        for again in True, False:
            self.finish("A")
            self.assertEqual(run.at, "B C two")
            self.finish("C")
            self.assertEqual(run.at, "B Next")
            self.finish("B")
            self.assertEqual(run.at, "Next")
            self.finish("Next", again=again)
        self.assertEqual(run.at, "completed")

    def test_event_based_gateway(self):
        self.redraw(
            "start race paid a end; race told b end; race late c end",
            paid=shape("receiveTask", messageRef="message_paid"),
            told=catching(trigger("signal", "told")),
            late=catching(timer("P1D")),
        )
        first, second = self.start(businessKey="1"), self.start(businessKey="2")
        self.engine.signal("paid", "1", payload={"sum": 5})
        self.assertEqual((first.at, first.passed, first.variables["sum"]), ("completed", "a", 5))
        self.engine.advance("1d")
        self.assertEqual((second.passed, self.engine.signal("told")["woken"]), ("c", 0))

    def test_flows_that_leave_a_task(self):
        self.redraw("start t always; t ?n>0 some; t ?n>1 many; t ! none")
        self.assertEqual(self.start(n=2).passed, "t always some many")
        self.assertEqual(self.start(n=0).passed, "t always none")

    def test_token_quantities(self):
        run = self.play(
            "start a b c", a=shape("task", completionQuantity=5), b=shape("task", startQuantity=2)
        )
        self.assertEqual((sorted(run.passed.split()), run.at), (["a", "b", "b", "c", "c"], "b"))

    def test_subprocess_ends_with_its_last_token(self):
        run = self.play("start sub after", sub=inside("A; B deep", deep=inside("start2 C end2")))
        self.finish("B", "A")
        self.assertEqual((run.at, run.passed), ("C", ""))
        self.finish("C")
        self.assertEqual((run.at, run.passed), ("completed", "after"))

    def test_terminate_ends_only_its_own_subprocess(self):
        stop = ending(trigger("terminate"))
        run = self.play("start and sub C stop2; and D", sub=inside("A stop; B never", stop=stop), stop2=stop)
        self.finish("A")
        self.assertEqual(run.at, "C D")
        self.finish("C")
        self.assertEqual((run.at, run.passed), ("completed", ""))

    def test_ad_hoc_subprocess(self):
        def ad_hoc(**attributes):
            body = draw("A next; B; C"), text("completionCondition", "${done}")
            self.redraw("start sub end", sub=shape("adHocSubProcess", *body, **attributes))
            self.leased.clear()
            return self.start(done=False)

        run = ad_hoc()
        self.finish("B")
        self.assertEqual(run.at, "A C")
        self.finish("A", done=True)
        self.assertEqual((run.at, run.passed), ("completed", ""))
        run = ad_hoc(cancelRemainingInstances="false")
        self.finish("B", "C", done=True)
        self.assertEqual(run.at, "A")
        self.finish("A")
        self.assertEqual((run.at, run.passed), ("completed", ""))
        run = ad_hoc(ordering="Sequential")
        self.finish("A")
        self.assertEqual((run.at, run.passed), ("B", "next"))
        self.finish("B", done=True)
        self.assertEqual(run.at, "completed")

    def test_loops(self):
        for loop, count in [
            (looping("${n < 3}"), 3),
            (looping("${false}"), 1),
            (looping("${false}", testBefore="true"), 0),
            (looping("${true}", loopMaximum=2), 2),
            (looping("${loopCounter < 4}"), 4),
        ]:
            self.redraw("start count end", count=setting("n", "n + 1", loop))
            self.assertEqual(self.start(n=0).variables, {"n": count}, loop)

    def test_instances_in_parallel(self):
        self.redraw("start A after", A=work(instances(c_collection="${names}", c_elementVariable="name")))
        self.assertEqual(self.start(names=[]).passed, "after")
        error = self.start(names=5).read()["error"]
        self.assertHas(error, task="A", message="collection must yield a list, not the number 5")
        run = self.start(names=["x", "y"])
        seen = [
            (i["input"]["name"], i["input"]["loopCounter"], i["input"]["nrOfInstances"])
            for i in self.offered("A")
        ]
        self.assertEqual(seen, [("x", 0, 2), ("y", 1, 2)])
        self.finish("A", "A", last=1)
        self.assertEqual((run.at, run.variables), ("completed", {"names": ["x", "y"], "last": 1}))

    def test_a_large_collection_is_not_copied_for_each_instance(self):
        names = ["x" * 3000, "y" * 3000]
        for collection in "names", "${names}":
            loop = instances(c_collection=collection, c_elementVariable="name")
            self.redraw("start sub B", sub=inside("start2 A", loop))
            self.start(names=names, other=names)
            for item, name in zip(self.offered("A"), names, strict=True):
                self.assertHas(item["input"], name=name, other=names)
                self.assertNotIn("names", item["input"])
            self.finish("A", "A")
            self.assertEqual(self.offered("B")[0]["input"]["names"], names)
            self.finish("B")

    def test_instances_in_turn_and_cut_short(self):
        enough = text("completionCondition", "${nrOfCompletedInstances / nrOfInstances >= 0.5}")
        for sequential, at in ("true", "A"), ("false", "A A A"):
            loop = instances(text("loopCardinality", "4"), enough, isSequential=sequential)
            run = self.play("start sub after", sub=inside("start2 A end2", loop))
            self.finish("A")
            self.assertEqual(run.at, at)
            self.finish("A")
            self.assertEqual((run.at, run.passed), ("completed", "after"))

    def test_instances_throw_as_their_behaviour_says(self):
        done = element("signalEventDefinition", id="done", signalRef="signal_done")
        for behaviour, interrupts, passed in [
            ("None", False, ["after", "each", "each", "told", "told"]),
            ("One", False, ["after", "each", "each", "told"]),
            ("One", True, ["each", "told"]),
        ]:
            reference = {f"{behaviour.lower()}BehaviorEventRef": "done"}
            loop = instances(
                text("loopCardinality", "2"), isSequential="true", behavior=behaviour, **reference
            )
            seen = boundary("each", trigger("signal", "done"), interrupts=interrupts)
            self.deploy(
                done,
                process(self.name, draw("start each after; seen told", each=shape("task", loop), seen=seen)),
            )
            self.assertEqual(sorted(self.start().passed.split()), passed)

    def test_mappings_of_camunda_7(self):
        names = element("camunda:list", text("camunda:value", "${name}"), text("camunda:value", "b"))
        mapped = mappings(
            {"name": "Dear ${name}", "names": names}, {"total": "${price * 2}", "said": "${name}"}
        )
        self.redraw("start A end", A=work(mapped))
        run = self.start(name="Ada")
        self.assertHas(self.offered("A")[0]["input"], name="Dear Ada", names=["Dear Ada", "b"])
        self.finish("A", price=4)
        self.assertEqual(run.variables, {"name": "Ada", "price": 4, "total": 8, "said": "Dear Ada"})

    def test_a_model_of_camunda_8(self):
        def zeebe(tag, *children, **attributes):
            return element(f"zeebe:{tag}", *children, **attributes)

        loop = zeebe(
            "loopCharacteristics",
            inputCollection="=lines[count > 0]",
            inputElement="line",
            outputCollection="prices",
            outputElement="=price",
        )
        mapped = zeebe(
            "ioMapping",
            zeebe("input", source="=upper case(line.sku)", target="item.code"),
            zeebe("input", source="${as is}", target="note"),
            zeebe("output", source="=each * line.count", target="price"),
        )
        self.redraw(
            "start A add xor ?=total>0.3 dear; xor ! pause cheap",
            A=shape(
                "serviceTask",
                extensions(zeebe("taskDefinition", type="work"), mapped),
                instances(extensions(loop)),
            ),
            add=shape(
                "scriptTask", extensions(zeebe("script", expression="=sum(prices)", resultVariable="total"))
            ),
            pause=catching(timer('=duration("PT1H") * count(prices)')),
        )
        lines = [{"sku": "a", "count": 1}, {"sku": "b", "count": 0}, {"sku": "c", "count": 2}]
        run = self.start(lines=lines)
        self.assertHas(self.offered("A")[1]["input"], item={"code": "C"}, loopCounter=2, note="${as is}")
        self.answer("A", "complete", {"output": {"each": 0.1}}, 1)
        self.finish("A", each=0.1)
        self.engine.advance("119m")
        self.assertEqual(
            (run.at, run.variables), ("pause", {"lines": lines, "prices": [0.1, 0.2], "total": 0.3})
        )
        self.engine.advance("1m")
        self.assertEqual(run.passed, "cheap")

    def test_call_passes_the_variables_that_are_named(self):
        passings = [
            element("camunda:in", source="a", target="x"),
            element("camunda:in", sourceExpression="${a + 1}", target="y"),
            element("camunda:in", businessKey="${execution.processBusinessKey}"),
            element("camunda:out", source="z", target="b"),
        ]
        caller = draw("start call end", call=calling("${which}", *passings))
        self.deploy(process(self.name, caller), process("called", draw("start2 A end2")))
        run = self.start(a=1, which="called", businessKey="K")
        self.assertEqual(self.offered("A")[0]["input"], {"x": 1, "y": 2, "businessKey": "K"})
        self.finish("A", z=3, other=4)
        self.assertEqual(run.variables, {"a": 1, "which": "called", "businessKey": "K", "b": 3})

    def test_flows_and_processes_call_each_other(self):
        self.engine.deploy(flow("double", assign("set", twice="{{n * 2}}")))
        everything = [element(f"camunda:{direction}", variables="all") for direction in ("in", "out")]
        up = throwing(trigger("escalation", "news"))
        for mode, it in ("child", calling("double", *everything)), ("inline", setting("twice", "n * 2")):
            self.redraw("start up it end", up=up, it=it)
            call = task("subflow", "call", flow=self.name, mode=mode, input='{"n": 4}')
            self.engine.deploy(flow("outer", call))
            run = Run(self.engine, self.engine.start("outer")["id"])
            self.assertEqual(run.at, "completed", run.read())
            self.assertEqual(run.variables["call_output"]["twice"], 8)

    def test_scripts(self):
        source = """
            execution.setVariable("sum", execution.getVariable("a") + a);
            execution.removeVariable("gone");
            const key = execution.getProcessBusinessKey();
            log(`${execution.getCurrentActivityId()} ${key} ${execution.getVariable("no")}`);
            if (a > 1) throw new BpmnError("big", "too big");
            execution.hasVariable("a")"""
        self.redraw(
            "start js end; oops caught",
            js=script(source, c_resultVariable="had"),
            oops=boundary("js", trigger("error", "big")),
        )
        run = self.start(a=1, gone=0, businessKey="K")
        self.assertEqual(run.variables, {"a": 1, "businessKey": "K", "sum": 2, "had": True})
        self.assertEqual(
            [e["message"] for e in self.engine.history(run.id) if e["event"] == "log"], ["js K null"]
        )
        self.assertEqual(self.start(a=2).passed, "caught")


class GraphsOnPostgres(Graphs):
    host = OnPostgres
