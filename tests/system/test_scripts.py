"""Script tasks, activities that users write, and the helper processes that run them."""

import os
import signal
import time
from pathlib import Path

from flows import activity, assign, catch, element, event, flow, foreach, include, on, parallel, retry
from flows import script, sleep, task, wait
from harness import Case, eventually, not_under_thread_sanitizer, run_path

EVAL = flow("eval", script("s", "var code = vars.code; delete vars.code; eval(code)"))


class ScriptCase(Case):
    def begin(self, code, **variables):
        return self.engine.start("eval", {"code": code, **variables})

    def variables_after(self, code, **variables):
        run = self.engine.outcome(self.begin(code, **variables))
        self.assertHas(run, status="completed", error=None)
        return run["variables"]

    def assertFails(self, run, message):
        run = self.engine.outcome(run)
        self.assertHas(run, status="failed")
        self.assertIn(message, run["error"]["message"])
        return run

    def logged(self, run):
        return [entry["message"] for entry in self.engine.history(run) if entry["event"] == "log"]

    def send(self, run, name, **members):
        self.engine.post(run_path(run, "/events"), {"name": name, **members})


class Scripts(ScriptCase):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(EVAL, event("told"))

    def test_variables_are_set_changed_and_removed(self):
        code = "vars.a.push(2); delete vars.b; vars.c = undefined; vars.d = {at: new Date(0), f: log, n: .5}"
        self.assertEqual(
            self.variables_after(code, a=[1], b=1, c=1),
            {"a": [1, 2], "d": {"at": "1970-01-01T00:00:00.000Z", "n": 0.5}},
        )

    @not_under_thread_sanitizer
    def test_one_object_cannot_be_multiplied_past_the_bound_on_memory(self):
        source = "let a = {}; for (let i = 0; i < 6; i++) a = Array(10).fill(a); vars.many = a"
        self.engine.deploy(flow("f", task("script", "s", source=source, timeout="1m")))
        run = self.engine.start("f")
        while self.engine.outcome(run)["status"] == "running":  # until its timeout at the latest
            pass
        self.assertFails(run, "vars.many holds so many values that they would be over the limit of 160 MiB")

    def results_of(self, source):
        self.engine.deploy(flow("f", script("s", source)))
        run = self.engine.outcome(self.engine.start("f"))
        self.assertHas(run, error=None)
        return run["variables"]["v"]

    def test_current_syntax_intl_and_expression_functions(self):
        for source, expected in [
            ("class A { #n = 2n ** 62n + 1n; get n() { return this.#n } } vars.v = new A()?.n", 2**62 + 1),
            ("vars.v = (1234.5).toLocaleString('de-DE') + 'ä'.localeCompare('z', 'de')", "1.234,5-1"),
            ("vars.v = new Intl.DateTimeFormat('de', {timeZone: 'America/Lima'}).format()", "31.12.2029"),
            ("vars.v = Intl.DateTimeFormat('en').formatToParts().at(-1).value", "2030"),
            ("class D extends Date {} vars.v = [new D() instanceof D, new D().getFullYear()]", [True, 2030]),
            ("vars.v = sum(from_csv('a;b\\n1,5;x\\n2;y').map(row => parse_number(row.a, 'de')))", 3.5),
            ("vars.v = [1]; (async () => vars.v.push(await 3))(); log(); vars.v.push(2)", [1, 2, 3]),
        ]:
            self.assertEqual(self.results_of(source), expected)

    def test_no_job_is_left_for_the_next_script(self):
        self.assertFails(
            self.begin("Promise.resolve().then(() => workflow.fireSignal('s')); throw 'no'"), "no"
        )
        self.assertEqual(self.variables_after(""), {})
        self.assertEqual(self.engine.items("/v1/signals"), [])

    def test_a_handler_may_be_an_async_constant(self):
        source = "const onExecute = async ({name}) => { vars.v = await name }"
        self.engine.deploy(activity("mine", source), flow("f", task("mine", "m")))
        self.assertHas(self.engine.outcome(self.engine.start("f")), variables={"v": "execute"})

    def test_large_integers_stay_exact(self):
        big = 2**63 - 25
        after = self.variables_after("vars.o.n = 1; vars.copy = [vars.o.id]", o={"id": big})
        self.assertEqual(after, {"o": {"id": big, "n": 1}, "copy": [big]})
        self.assertEqual(self.variables_after("", a=big, b=big + 1), {"a": big, "b": big + 1})
        self.assertFails(self.begin("vars.c = vars.a", a=big, b=big + 1), "pass such ids as text")

    def test_emoji(self):
        source = (
            "vars.n = [vars.t.length, '🎉'.length]; vars.same = vars.t == 'ä🎉'; vars[vars.t] = '🎉' + vars.t"
        )
        self.engine.deploy(flow("f", script("s", source + "; vars.half = vars.t.slice(0, 2)")))
        self.assertEqual(
            self.engine.start("f", {"t": "ä🎉"}, wait="30s")["variables"],
            {"t": "ä🎉", "n": [3, 2], "same": True, "ä🎉": "🎉ä🎉", "half": "ä\ufffd"},
        )

    def test_what_cannot_be_stored_or_done(self):
        for code, message in [
            ("vars.x = [0 / 0]", "vars.x holds NaN"),
            ("vars.x = vars", "holds itself"),
            ("vars.x = new Map()", "holds a Map"),
            ("vars.x = 2n ** 63n", "more than 64 bits"),
            ("(async () => { await 0; throw new Error('late') })()", "Error: late"),
            ("parse_number('x', 'de')", "parse_number"),
            ("setting('a')", "cannot read settings"),
            ("vars = 1", "must stay an object"),
            ("activity.state = 'waiting'", "cannot wait"),
            ("activity.state = 'over'", "activity.state must be"),
            ("activity.setTimer('soon')", "setTimer"),
            ("require('fs')", 'no include "fs"'),
            ("platform.fireEvent('unheard')", "not registered"),
            ("workflow.registerForEvent('told')", "platform event"),
            ("workflow.fireSignal('')", "one line of text"),
            ("for (;;) workflow.fireEvent('e')", "limit of 10,000"),
            ("throw {code: 7}", '{"code":7}'),
            ("(function f() { f(); f() })()", "RangeError"),
        ]:
            self.assertFails(self.begin(code), message)

    def test_a_throw_keeps_only_the_log(self):
        source = """log('so far', {a: 1}); vars.x = 1;
                    workflow.fireSignal('s'); platform.fireEvent('told');
                    vars.nothing.here"""
        self.engine.deploy(flow("f", script("s", source)))
        run = self.assertFails(self.engine.start("f"), "(line 3 of the script)")
        self.assertEqual((run["variables"], self.logged(run)), ({}, ['so far {"a":1}']))
        self.assertEqual(self.engine.items("/v1/signals") + self.engine.items("/v1/events", name="told"), [])

    def test_signals_platform_events_and_results(self):
        source = """workflow.fireSignal('go', 7, {run: workflow.runId}); platform.fireEvent('told', 'a', 2);
                    vars.text = '{{unexpanded}}'; activity.result = 'odd'; return; vars.text = 0"""
        acting = script("s", source, on("odd", assign("a", odd="yes")))
        self.engine.deploy(flow("f", parallel(wait("w", "go", correlation=7, payload_var="p"), acting)))
        run = self.engine.start("f", wait="30s")
        self.assertHas(run["variables"], p_data={"run": run["id"]}, odd="yes", text="{{unexpanded}}")
        self.assertHas(self.engine.items("/v1/events")[0], name="told", parm1="a", parm2="2")

    def test_nothing_is_left_for_the_next_script(self):
        code = """vars.seen = [typeof leak, typeof [].leak, typeof JSON.parse]; vars.random = Math.random();
                  leak = Array.prototype.leak = new Array(5000).join('x'); JSON.parse = 1"""
        results = [self.variables_after(code) for _ in range(5)]
        self.assertEqual([each["seen"] for each in results], [["undefined", "undefined", "function"]] * 5)
        self.assertEqual(len({each["random"] for each in results}), 5)

    def after_each(self, sources):
        """One after the other, so that one helper runs them all. EVAL would get a context of its own."""
        self.engine.deploy(*(flow(f"f{n}", script("s", source)) for n, source in enumerate(sources)))
        runs = [self.engine.outcome(self.engine.start(f"f{n}", {"n": 1})) for n in range(len(sources))]
        return [
            (run["variables"], run["error"] and run["error"]["message"], self.logged(run["id"]))
            for run in runs
        ]

    def test_small_scripts_leave_nothing_in_the_context_that_they_share(self):
        maker = "['con' + 'structor']"
        places = [
            "Math",
            "Object.prototype",
            "[].push",
            "Date.now",
            "Math.random",
            "log",
            f"log{maker}('return th' + 'is')()",
        ]
        made = [
            "[].values()",
            "[].values().drop(1)",
            "new Map().keys()",
            "'a'.matchAll(/a/g)",
            "({*g() {}}).g",
        ]
        places += [f"{each}.__proto__" for each in made]
        spoilers = [
            f"log{maker}('it', 'it.leak = 1')({place}); /(secret)/.test('secret')" for place in places
        ]
        probe = f"vars.n = [{', '.join(place + '.leak' for place in places)}, /a/{maker}.$1].join('')"
        results = self.after_each([*spoilers, probe])
        self.assertEqual(results, [({"n": 1}, None, [])] * len(spoilers) + [({"n": ""}, None, [])])

    def test_small_scripts_mean_what_they_do_in_a_context_of_their_own(self):
        sources = [
            "log('once'); total = 2; vars.n += total",
            "Array.prototype.second = () => 2; vars.n = [].second()",
            "const mine = {}; mine.toString = () => 'mine'; vars.n = `${mine}`",
            "try { Math.mine = 3 } catch { } vars.n = Math.mine",
            "vars.n = 010; 'text'.lost = 1",
            "vars = {m: [Date.now(), new Date().toString(), (1234.5).toLocaleString(), sum([1, 2])]}",
            "/(b)/.test('abc'); vars.n = RegExp.$1",
            "const log = 4, vars2 = vars; vars2.n = log; activity.result = 'done'; return",
            "console.log(vars.n);\nvars.missing.member",
        ]
        results = self.after_each(sources + [source + " // eval" for source in sources])
        self.assertEqual(results[: len(sources)], results[len(sources) :])
        self.assertEqual(results[0], ({"n": 3}, None, ["once"]))
        self.assertEqual([error is None for _, error, _ in results[: len(sources)]], [True] * 8 + [False])

    def test_a_script_is_the_same_the_second_time(self):
        source = """'use strict'; vars.n = require('counter').next() + /b+/.exec('abb')[0].length;
                    log(vars.n); undeclared = 1"""
        counter = include("counter", "var n = 0; exports.next = function () { return ++n }")
        self.engine.deploy(counter, flow("f", script("s", source)))
        for _ in range(3):
            run = self.assertFails(self.engine.start("f"), "(line 2 of the script)")
            self.assertEqual(self.logged(run), ["3"])

    def test_dates_follow_the_engine(self):
        self.engine.advance("1d")
        after = self.variables_after("vars.at = new Date(); vars.ms = Date.now() - new Date(2030, 0, 1)")
        self.assertEqual(after, {"at": self.engine.now, "ms": 86_400_000})

    def test_includes_stay_with_the_release(self):
        self.engine.deploy(
            include("rate", "module.exports = 2"),
            include("tax", "exports.of = function (n) {\n return n.net * require('rate') }"),
            flow("f", sleep("z", 1), script("s", "vars.n = require ('t' + 'ax').of(vars.order)")),
        )
        old, broken = self.engine.start("f", {"order": {"net": 5}}), self.engine.start("f")
        self.engine.deploy(include("rate", "module.exports = 3"))
        new = self.engine.start("f", {"order": {"net": 5}})
        self.engine.advance("1s")
        self.assertEqual([self.engine.run(run)["variables"].get("n") for run in (old, new)], [10, 15])
        self.assertFails(broken, "(line 2 of tax)")

    def test_overlapping_scripts_lose_no_update(self):
        steps = sleep("z", 1), script("s", "vars.sum += vars.item; vars.own = vars.item")
        loop = foreach("items", *steps, parallel=50, collect="own", into="all")
        self.engine.deploy(flow("f", loop))
        run = self.engine.start("f", {"items": list(range(50)), "sum": 0})
        self.engine.advance("1s")
        self.assertHas(self.engine.run(run)["variables"], sum=1225, all=list(range(50)), own="(absent)")

    def test_large_variables(self):
        self.assertEqual(self.variables_after("vars.t += '!'", t="ü" * 500_000), {"t": "ü" * 500_000 + "!"})


class Syntax(Case):
    def diagnose(self, text):
        (found,) = self.tarry("validate", self.write("f.xml", text), "--json", status=1).json()["diagnostics"]
        self.assertHas(found, code="bad-script")
        return found

    def test_errors_have_the_line_of_the_file(self):
        source = "\n<![CDATA[\n\n  var a = 1 < 2;\n  var b = ;\n]]>"
        for text in [
            f"\n<task type='script' id='s'><config><source>{source}</source></config></task>",
            f"<activity type='a'>\n<script>{source}</script></activity>",
            f"\n<include name='i'>{source}</include>",
            f"<rule name='r' table='t' when='insert'>\n<script>{source}</script></rule>",
        ]:
            self.assertHas(self.diagnose(text), line=6)

    def test_what_belongs_to_modules_gets_advice(self):
        for source, advice in [
            ("await f()", "await needs an async function"),
            ("import x from 'y'", "require and exports"),
            ("export const x = 1", "require and exports"),
        ]:
            found = self.diagnose(script("s", f"let a = `${{1}}`;\n{source}"))
            self.assertHas(found, line=2)
            self.assertIn(advice, found["message"])

    def test_the_engine_neither_loads_the_library_nor_keeps_the_checker(self):
        engine = self.serve(*(flow(f"f{n}", script("s", f"vars.n = {n}")) for n in range(50)))
        self.assertNotIn("javascriptcore", Path(f"/proc/{engine.process.pid}/maps").read_text())
        self.assertEqual(children_of(engine.process.pid), [])


TICKET = activity(
    "ticket",
    """function onExecute() {
         workflow.registerForEvent('ticket.solved'); workflow.registerForEvent('mute');
         activity.scratchpad.nags = 0; activity.setTimer(activity.config.every); activity.state = 'waiting';
         vars.config = activity.config;
       }
       function onTimer() { if (++activity.scratchpad.nags < 3) activity.setTimer('1h'); }
       function onUpdate() { log('update', vars.note); }
       function onPing(event) { log(event.name, event.data); }
       function onMute() { workflow.unRegisterForEvent('ticket.solved'); }
       function onTicketSolved(event) {
         vars.nags = activity.scratchpad.nags; activity.result = event.data; activity.state = 'finished';
       }
       function onCancel() { log('withdrawn'); activity.state = 'waiting'; if (vars.note) throw 'no'; }""",
    element("param", name="team", required="true"),
    element("param", name="every", type="duration", default="1m"),
    element("param", name="level", choices="low, high", default="low"),
    element("result", name="solved"),
)


class Activities(ScriptCase):
    def setUp(self):
        super().setUp()
        ticket = task("ticket", "t", on("solved", assign("a", solved="yes")), team="{{[1]}}")
        self.engine = self.serve(TICKET, flow("f", ticket))
        self.ticket = self.engine.start("f")
        self.engine.advance()

    def test_timers_and_the_scratchpad_outlast_a_crash(self):
        self.engine.advance("1m")
        self.engine.crash_and_restart()
        self.engine.advance("1d")
        self.send(self.ticket, "ticket.solved", data="solved")
        self.assertEqual(
            self.engine.outcome(self.ticket)["variables"],
            {"config": {"team": [1], "every": 60_000, "level": "low"}, "nags": 3, "solved": "yes"},
        )

    def test_fired_events_need_a_registration_and_broadcasts_a_handler(self):
        self.send(self.ticket, "ping", data=1)
        self.send(self.ticket, "ping", data=2, broadcast=True)
        self.send(self.ticket, "pong", broadcast=True)
        self.send(self.ticket, "mute")
        self.send(self.ticket, "ticket.solved", data="solved")
        self.engine.call("PATCH", run_path(self.ticket, "/variables"), {"note": "new"})
        self.engine.advance()
        self.assertEqual(self.logged(self.ticket), ["ping 2", "update new"])
        self.assertHas(self.engine.run(self.ticket)["executing"][0], registered_events=["mute"])

    def test_an_undeclared_result_fails_and_a_retry_begins_anew(self):
        self.send(self.ticket, "ticket.solved", data="lost")
        self.assertNotIn("nags", self.assertFails(self.ticket, '<result name="lost"/>')["variables"])
        self.engine.steer(self.ticket, "retry")
        self.send(self.ticket, "ticket.solved", data="solved")
        self.assertHas(self.engine.outcome(self.ticket), status="completed")

    def test_on_cancel_runs_once_and_can_neither_wait_nor_refuse(self):
        throwing = self.engine.start("f", {"note": "x"})
        self.engine.advance()
        for run in self.ticket, throwing:
            self.engine.steer(run, "cancel")
            self.assertHas(self.engine.outcome(run), status="cancelled")
            self.assertEqual(self.logged(run), ["withdrawn"])
        self.assertEqual(self.engine.items("/v1/jobs"), [])

    def test_the_loser_of_a_race_is_cancelled(self):
        self.engine.deploy(flow("race", parallel(task("ticket", "t", team="a"), sleep("z", 1), wait="first")))
        run = self.engine.start("race")
        self.engine.advance("1s")
        self.assertHas(self.engine.run(run), status="completed")
        self.assertEqual(self.logged(run), ["withdrawn"])

    def test_it_may_not_wait_in_an_inline_subflow(self):
        self.engine.deploy(flow("outer", task("subflow", "s", flow="f")))
        self.assertFails(self.engine.start("outer"), "inline")

    def test_it_is_listed(self):
        (listed,) = [each for each in self.engine.items("/v1/activities") if each["type"] == "ticket"]
        self.assertEqual(listed["results"], ["solved", "done"])


def process_facts(pid):
    """The fields of /proc/PID/stat from the state on, or None once it has ended."""
    try:
        facts = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if facts[0] == "Z" else facts


def children_of(parent):
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if (process_facts(pid) or "--")[1] == str(parent)]


class Faults(ScriptCase):
    # It spins for as long as the variable says so, which a test can change for the next try.
    SPIN = "while (vars.spins); vars.count = (vars.count || 0) + 1"

    def setUp(self):
        super().setUp()
        self.engine = self.serve(EVAL)

    def helpers(self):
        return children_of(self.engine.process.pid)

    def spinning_helper(self):
        def probe():
            return [pid for pid in self.helpers() if int(process_facts(pid)[11]) > 10]

        return eventually(probe, "a helper that has used processor time")[0]

    @not_under_thread_sanitizer
    def test_runaways_fail_only_their_own_task(self):
        endless = [self.begin("for (;;) try { for (;;); } catch (e) {}")]
        for code in ("for (;;) /(a+)+$/.test('a'.repeat(60) + '!')", "(async () => { for (;;) await 0 })()"):
            self.engine.deploy(
                flow("f", task("script", "s", source=f"log('began'); {code}", timeout="200ms"))
            )
            run = self.assertFails(self.engine.start("f"), "0.2 s of processor time")
            self.assertEqual((run["error"]["code"], self.logged(run["id"])), ("limit", ["began"]))
        self.assertEqual(self.variables_after("vars.x = 1"), {"x": 1})
        for run in endless:
            self.engine.outcome(run)  # on a busy machine, 5 s of the processor take long
            self.assertFails(run, "5 s")
        for code in [
            "for (var s = 'x';;) s += s",
            "for (var all = [];;) all.push(new Uint8Array(900))",
            "new Uint8Array(2e9).fill(1)",
        ]:
            self.assertFails(self.begin(code), "64 MiB")
        self.assertEqual(self.variables_after("vars.x = 2"), {"x": 2})

    @not_under_thread_sanitizer
    def test_garbage_does_not_count_as_memory(self):
        code = """const kept = new Uint8Array(48 << 20).fill(1);
                  for (let i = 0; i < 300; i++) vars.n = new Uint8Array(1 << 20).fill(1).length + kept[i]"""
        self.assertEqual(self.variables_after(code), {"n": 2**20 + 1})

    def test_time_without_the_processor_does_not_count(self):
        source = "for (let i = 0; i < 3e7; i++);"
        self.engine.deploy(flow("f", task("script", "s", source=source, timeout="4s")))
        run = self.engine.start("f")
        helper = self.spinning_helper()
        os.kill(helper, signal.SIGSTOP)
        time.sleep(5)
        os.kill(helper, signal.SIGCONT)
        self.assertHas(self.engine.outcome(run), status="completed")

    def test_a_killed_helper_fails_its_task_which_can_be_caught(self):
        self.engine.deploy(flow("f", script("s", "for (;;);", catch())))
        run = self.engine.start("f")
        os.kill(self.spinning_helper(), signal.SIGKILL)
        self.assertIn("crashed or been killed", self.engine.outcome(run)["variables"]["s_error"])
        self.assertEqual(self.variables_after("vars.x = 1"), {"x": 1})

    def test_helpers_are_reused_and_an_idle_one_is_replaced(self):
        for _ in range(3):
            self.variables_after("")
        (helper,) = self.helpers()
        os.kill(helper, signal.SIGKILL)
        eventually(lambda: not Path(f"/proc/{helper}").exists())
        self.variables_after("")

    def test_a_cancel_discards_the_running_script(self):
        run = self.begin("vars.x = 1; for (;;);")
        helper = self.spinning_helper()
        self.engine.steer(run, "cancel")
        run = self.engine.outcome(run)
        self.assertEqual((run["status"], list(run["variables"])), ("cancelled", ["code"]))
        eventually(lambda: not process_facts(helper))

    def test_a_crash_repeats_the_script_and_keeps_what_queued_behind_it(self):
        listening = task("event_wait", "w", event="go", data_var="got")
        self.engine.deploy(flow("f", parallel(listening, script("s", self.SPIN, retry(2)))))
        run = self.engine.start("f", {"spins": True})
        helper = self.spinning_helper()
        self.send(run, "go", data=1)
        self.engine.crash_and_restart()
        eventually(lambda: not process_facts(helper), "the helper to go with its engine")
        self.assertEqual([each["name"] for each in self.engine.items(run_path(run, "/commands"))], ["go"])
        self.engine.call("PATCH", run_path(run, "/variables"), {"spins": False})
        os.kill(self.spinning_helper(), signal.SIGKILL)
        self.engine.advance("1s")
        self.assertHas(self.engine.outcome(run), variables={"spins": False, "count": 1, "got": 1})
