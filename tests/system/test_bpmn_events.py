"""The events of a process, and compensation."""

from drawings import (
    ZEEBE,
    Playing,
    Shape,
    boundary,
    catching,
    conditional,
    draw,
    ending,
    inside,
    instances,
    mappings,
    setting,
    shape,
    text,
    throwing,
    timer,
    trigger,
    triggered,
    work,
)
from flows import element
from models import extensions, node, process
from stores import OnPostgres

COMPENSATE = trigger("compensate")


def undoable(rows: str, /, *hosts: str, **shapes: Shape) -> str:
    """Each host has a handler, which is named after it: un_a for a, and UnA for A."""
    links = ""
    for host in hosts:
        handler = f"Un{host}" if host[0].isupper() else f"un_{host}"
        shapes[f"on_{host}"] = boundary(host, COMPENSATE)
        shapes.setdefault(
            handler,
            work(isForCompensation="true") if host[0].isupper() else shape("task", isForCompensation="true"),
        )
        links += element("association", id=f"to_{handler}", sourceRef=f"on_{host}", targetRef=handler)
    return draw(rows, **shapes) + links


class Events(Playing):
    def test_timers(self):
        self.redraw(
            "start first a second b",
            first=catching(timer("PT1H")),
            second=catching(timer("${dateTime().plusDays(days)}")),
        )
        run = self.start(days=2)
        for span, at in ("59m", "first"), ("1m", "second"), ("47h", "second"), ("1h", "completed"):
            self.engine.advance(span)
            self.assertEqual(run.at, at)

    def test_boundary_timers(self):
        run = self.play(
            "start A done; tick remind; late give_up",
            tick=boundary("A", timer("R2/PT1H"), interrupts=False),
            late=boundary("A", timer("PT4H")),
        )
        for passed in "remind", "remind remind", "remind remind", "remind remind give_up":
            self.engine.advance("1h")
            self.assertEqual(run.passed, passed)
        self.assertEqual((run.at, self.offered("A")), ("completed", []))

    def test_a_token_from_a_boundary_event_outlives_its_task(self):
        run = self.play(
            "start A done; asked B", asked=boundary("A", trigger("message", "ask"), interrupts=False)
        )
        self.engine.signal("ask")
        self.engine.signal("ask")
        self.finish("A")
        self.assertEqual((run.at, self.engine.signal("ask")["woken"]), ("B B", 0))

    def test_a_message_goes_to_one_run_and_a_signal_to_all(self):
        self.redraw(
            "start message signal end",
            message=catching(trigger("message", "m")),
            signal=catching(trigger("signal", "s")),
        )
        runs = [self.start(businessKey=key) for key in "ab"]
        sender = draw(
            "start send Hold shout",
            send=throwing(trigger("message", "m")),
            shout=ending(trigger("signal", "s")),
        )
        self.deploy(process("sender", sender))
        self.engine.start("sender", {"businessKey": "b"})
        self.assertEqual([run.at for run in runs], ["message", "signal"])
        self.engine.signal("m", "a")
        self.finish("Hold")
        self.assertEqual([run.at for run in runs], ["completed", "completed"])

    def test_a_signal_reaches_other_tokens_of_its_own_run(self):
        signal = trigger("signal", "own")
        run = self.play("start and shout a; and hear b", shout=throwing(signal), hear=catching(signal))
        self.assertEqual((run.at, sorted(run.passed.split())), ("completed", ["a", "b"]))

    def test_a_watcher_gets_each_signal_of_one_turn_and_none_from_before(self):
        for kind in "signal", "message":
            self.engine.signal("each", broadcast=kind == "signal")
            each = throwing(trigger(kind, "each"))
            seen = triggered("start2 seen", trigger(kind, "each"), False)
            self.redraw(
                "start Before sub", sub=inside("and x; and y; and z", x=each, y=each, z=each, watcher=seen)
            )
            run = self.start()
            self.engine.signal("each", broadcast=kind == "signal")
            self.finish("Before")
            self.assertEqual((run.at, run.passed), ("completed", "seen seen seen"), kind)

    def test_a_message_for_camunda_8_may_come_early(self):
        subscription = extensions(element("zeebe:subscription", correlationKey="=order.id"))
        paid = catching(element("messageEventDefinition", messageRef="m"))
        self.deploy(
            node("message", "m", subscription, name="paid"),
            process(self.name, draw("start A paid", paid=paid)),
            zeebe=ZEEBE,
        )
        early, other = self.start(order={"id": 7}), self.start(order={"id": 8})
        self.engine.signal("paid", "7")
        self.finish("A", "A")
        self.assertEqual((early.at, other.at), ("completed", "paid"))

    def test_multiple_events(self):
        both = trigger("message", "x"), trigger("message", "y")
        run = self.play(
            "start any all end", any=catching(*both), all=catching(*both, parallelMultiple="true")
        )
        for name, at in ("y", "all all"), ("x", "all"), ("y", "completed"):
            self.engine.signal(name)
            self.assertEqual(run.at, at)

    def test_conditional_events(self):
        for condition in "${n > 1}", "=n > 1", "=over":
            run = self.play(
                "start and big a; and A B end; hot b",
                big=catching(conditional(condition)),
                hot=boundary("B", conditional("${n > 2}"), interrupts=False),
            )
            run.set(n=0, over=None)
            self.assertEqual(run.at, "A big", condition)
            self.finish("A", n=2, over=True)
            self.assertEqual(run.passed, "a")
            for n in 3, 4, 0, 3:
                run.set(n=n)
            self.finish("B")
            self.assertEqual((run.at, run.passed), ("completed", "a b b"))

    def test_the_nearest_catch_takes_an_error(self):
        noted = trigger(
            "error", **{"camunda:errorCodeVariable": "code", "camunda:errorMessageVariable": "why"}
        )
        self.redraw(
            "start sub end; any other; named outer",
            sub=inside("A; B; near inner", near=boundary("A", trigger("error", "a"))),
            any=boundary("sub", noted),
            named=boundary("sub", trigger("error", "b")),
        )
        for code, at, passed in ("a", "B", "inner"), ("b", "completed", "outer"), ("c", "completed", "other"):
            run = self.start()
            self.throw("A", code)
            self.assertEqual((run.at, run.passed), (at, passed))
        self.assertHas(run.variables, code="c", why="it went wrong")
        self.assertEqual({e["type"] for e in self.engine.history(run.id) if e["task"] == "sub"}, {"process"})

    def test_an_error_that_nothing_catches_fails_the_run(self):
        run = self.play(
            "start sub; other never",
            sub=inside("start2 bad", bad=ending(trigger("error", "x"))),
            other=boundary("sub", trigger("error", "y")),
        )
        self.assertEqual(run.at, "failed at bad: x")

    def test_errors_and_escalations_of_a_called_process(self):
        called = draw(
            "start2 warn A stop B",
            warn=throwing(trigger("escalation", "warn")),
            stop=throwing(trigger("escalation", "stop")),
        )
        caller = draw(
            "start call; warned a; stopped b; failed c",
            call=shape("callActivity", calledElement="callee"),
            warned=boundary("call", trigger("escalation", "warn"), interrupts=False),
            stopped=boundary("call", trigger("escalation")),
            failed=boundary("call", trigger("error", "x")),
        )
        self.deploy(process(self.name, caller), process("callee", called))
        run = self.start()
        self.finish("A")
        self.assertEqual((run.at, run.passed, self.offered("B")), ("completed", "a b", []))
        run = self.start()
        self.throw("A", "x")
        self.assertEqual((run.at, run.passed), ("completed", "a c"))
        self.assertEqual(
            [child["status"] for child in self.engine.items("/v1/runs", flow="callee")], ["cancelled"] * 2
        )

    def test_an_error_goes_through_callers_that_do_not_catch_it(self):
        def calling(name):
            return shape("callActivity", calledElement=name)

        self.deploy(
            process(
                self.name,
                draw(
                    "start call; oops a", call=calling("middle"), oops=boundary("call", trigger("error", "x"))
                ),
            ),
            process("middle", draw("start2 call2", call2=calling("inner"))),
            process("inner", draw("start3 A")),
        )
        for code, at, status in ("x", "completed", "cancelled"), ("y", "failed at call: y", "failed"):
            run = self.start()
            self.throw("A", code)
            self.assertEqual(
                (run.at, self.engine.items("/v1/runs", flow="inner")[-1]["status"]), (at, status)
            )

    def test_escalations(self):
        up = throwing(trigger("escalation", "up"))
        self.assertEqual(self.play("start up a", up=up).passed, "a")
        for interrupts, passed in (False, ["after", "caught", "rest"]), (True, ["caught"]):
            seen = boundary(
                "sub",
                trigger("escalation", "up", **{"camunda:escalationCodeVariable": "code"}),
                interrupts=interrupts,
            )
            run = self.play(
                "start sub after; seen caught",
                sub=inside("deep", deep=inside("start2 up rest", up=up)),
                seen=seen,
            )
            self.assertEqual(
                (run.at, sorted(run.passed.split()), run.variables), ("completed", passed, {"code": "up"})
            )

    def test_event_subprocesses(self):
        sub = inside(
            "A",
            note=triggered("start2 B", trigger("message", "note"), False),
            stop=triggered("start3 C", trigger("message", "stop")),
        )
        run = self.play("start sub after", sub=sub)
        self.engine.signal("note")
        self.engine.signal("note")
        self.finish("A")
        self.assertEqual(run.at, "B B")
        self.engine.signal("stop")
        self.assertEqual((run.at, self.engine.signal("note")["woken"]), ("C", 0))
        self.finish("C")
        self.assertEqual((run.at, run.passed), ("completed", "after"))

    def test_an_error_in_an_event_subprocess_goes_outward(self):
        error = trigger("error", "x")
        sub = inside("A; B", handler=triggered("start2 C again", error, again=ending(error)))
        run = self.play("start sub never; outer caught", sub=sub, outer=boundary("sub", error))
        self.throw("A", "x")
        self.assertEqual(run.at, "C")
        self.finish("C")
        self.assertEqual((run.at, run.passed), ("completed", "caught"))

    def test_a_boundary_event_ends_all_instances(self):
        run = self.play(
            "start A never; oops caught",
            A=work(instances(text("loopCardinality", "3"))),
            oops=boundary("A", trigger("error")),
        )
        self.finish("A")
        self.throw("A", "x")
        self.assertEqual((run.at, run.passed), ("completed", "caught"))

    def test_compensation_goes_backwards_and_only_once(self):
        sub = shape("subProcess", undoable("b c", "b", "c"))
        undo = throwing(COMPENSATE)
        run = self.play("", undoable("start a sub undo again d", "a", "d", sub=sub, undo=undo, again=undo))
        self.assertEqual(run.passed, "a b c un_c un_b un_a d")

    def test_compensation_of_one_activity(self):
        only = throwing(trigger("compensate", activityRef="a"))
        run = self.play("", undoable("start a b only mid rest", "a", "b", only=only, rest=ending(COMPENSATE)))
        self.assertEqual(run.passed, "a b un_a mid un_b")

    def test_compensation_stays_in_its_subprocess(self):
        sub = shape("subProcess", undoable("b undo", "b", undo=throwing(COMPENSATE)))
        self.assertEqual(self.play("", undoable("start a sub", "a", sub=sub)).passed, "a b un_b")

    def test_a_subprocess_with_a_handler_sees_to_its_inside(self):
        undo = throwing(COMPENSATE)
        run = self.play(
            "", undoable("start sub undo", "sub", sub=shape("subProcess", undoable("b", "b")), undo=undo)
        )
        self.assertEqual(run.passed, "b un_sub")
        own = triggered("start2 before inner after", COMPENSATE, inner=undo)
        run = self.play(
            "start sub undo", sub=shape("subProcess", undoable("b c", "b", "c", own=own)), undo=undo
        )
        self.assertEqual(run.passed, "b c before un_c un_b after")

    def test_what_was_interrupted_is_not_compensated(self):
        sub = shape("subProcess", undoable("b A", "b"))
        run = self.play(
            "",
            undoable(
                "start a sub; oops undo",
                "a",
                sub=sub,
                oops=boundary("sub", trigger("error")),
                undo=throwing(COMPENSATE),
            ),
        )
        self.throw("A", "x")
        self.assertEqual(run.passed, "a b un_a")

    def test_an_event_subprocess_compensates_the_process_around_it(self):
        handler = triggered("start2 undo done", trigger("error"), undo=throwing(COMPENSATE))
        run = self.play("", undoable("start a A", "a", handler=handler))
        self.throw("A", "x")
        self.assertEqual((run.at, run.passed), ("completed", "a un_a done"))

    def test_an_event_subprocess_compensates_its_own_activities_too(self):
        for thrown, passed in (COMPENSATE, "a b un_b un_a"), (
            trigger("compensate", activityRef="b"),
            "a b un_b",
        ):
            steps = undoable(
                "start2 b undo", "b", start2=shape("startEvent", trigger("error")), undo=throwing(thrown)
            )
            handler = shape("subProcess", steps, triggeredByEvent="true")
            run = self.play("", undoable("start a A", "a", handler=handler))
            self.throw("A", "x")
            self.assertEqual((run.at, run.passed), ("completed", passed))

    def test_each_instance_is_compensated_with_its_own_variables(self):
        each = work(
            mappings({"seat": "${item * 10}"}, {}),
            instances(c_collection="items", c_elementVariable="item", isSequential="true"),
        )
        self.redraw(
            "",
            undoable(
                "start A change undo end", "A", A=each, change=setting("now", "1"), undo=throwing(COMPENSATE)
            ),
        )
        run = self.start(items=[1, 2], now=0)
        self.finish("A", "A")
        for item in 2, 1:
            self.assertHas(self.offered("UnA")[0]["input"], item=item, seat=item * 10, now=1)
            self.finish("UnA")
        self.assertEqual(run.at, "completed")

    def test_cancelling_a_transaction(self):
        cancel = trigger("cancel")
        booking = shape(
            "transaction", undoable("A B xor ?fails stop; xor ! end2; C", "A", stop=ending(cancel))
        )
        self.redraw(
            "start booking booked; cancelled sorry", booking=booking, cancelled=boundary("booking", cancel)
        )
        run = self.start()
        self.finish("A", "B", fails=True)
        self.assertEqual((run.at, run.passed), ("UnA", ""))
        self.finish("UnA")
        self.assertEqual((run.at, run.passed), ("completed", "sorry"))
        self.leased.clear()
        run = self.start()
        self.finish("A", "B", "C", fails=False)
        self.assertEqual((run.at, run.passed), ("completed", "booked"))

    def test_a_handler_that_fails_is_retried_even_after_a_migration(self):
        undo = throwing(COMPENSATE)
        run = self.play("", undoable("start a A undo old", "a", "A", undo=undo))
        self.finish("A")
        self.throw("UnA", "busy")
        self.assertEqual(run.at, "failed at UnA: busy")
        self.redraw("", undoable("start a A undo new", "a", "A", undo=undo))
        run.act("migrate")
        run.act("retry")
        self.finish("UnA")
        self.assertEqual((run.at, run.passed), ("completed", "a un_a new"))

    def test_cancelling_a_run_compensates_nothing(self):
        run = self.play("", undoable("start a A", "a"))
        run.act("cancel")
        self.assertEqual((run.at, run.passed), ("cancelled", "a"))


class EventsOnPostgres(Events):
    host = OnPostgres
