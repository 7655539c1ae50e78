"""`tarry test`: what scenarios can do and expect, and what it says when they fail or are wrong."""

import re
from xml.etree import ElementTree

from harness import ROOT, Case


def task(type, id, inner="", **config):
    params = "".join(f"<{name}>{value}</{name}>" for name, value in config.items())
    return f'<task type="{type}" id="{id}"><config>{params}</config>{inner}</task>'


def flow(*steps, name="f"):
    return f'<flow name="{name}" key="{{{{k ?? null}}}}">{"".join(steps)}</flow>'


START = '<start flow="f"/>'
NAP = task("sleep", "nap", duration=1, unit="hours")
CALL = task("http", "ask", '<retry attempts="3" delay="1s"/>', url="https://erp.example/a", body='{"n": 1}')


class ScenarioCase(Case):
    def play(self, definitions, *cues, status=0, arguments=(), **options):
        """Runs one scenario, whose first cue is in line 2, and returns what is printed."""
        self.write("f.xml", f"<definitions>{definitions}</definitions>")
        lines = ['<scenarios><scenario name="it">', *cues, "</scenario></scenarios>"]
        file = self.write("f.test.xml", "\n".join(lines))
        return self.tarry("test", file, *arguments, status=status, **options).out

    def assertFails(self, definitions, cues, *parts):
        out = re.sub(" +", " ", self.play(definitions, *cues, status=1))
        for part in parts:
            self.assertIn(part, out)


class Scenarios(ScenarioCase):
    def test_a_glob_may_take_scenarios_along(self):
        self.assertIn("0 errors", self.tarry("validate", *ROOT.glob("examples/*.xml")).out)
        alone = self.tarry("validate", ROOT / "examples/order.test.xml", status=1)
        self.assertIn('run them with "tarry test"', alone.err)

    def test_a_file_without_scenarios_is_told_what_it_needs(self):
        self.write("f.xml", flow(NAP))
        empty = [
            "",
            " \r\n\t",
            "<!-- later -->\n",
            "\ufeff",
            "\ufeff\r\n".encode("utf-16-le"),
            '<?xml version="1.0"?>',
        ]
        for content, advice in [
            *((each, "is empty; it needs <scenarios> with a <scenario") for each in empty),
            ("start: f", "begins with <scenarios>"),
            ('<scenario name="a"/><scenario name="b"/>', "inside one <scenarios>"),
        ]:
            with self.subTest(content=content):
                said = self.tarry("test", self.write("f.test.xml", content), status=1)
                self.assertIn(advice, said.out + said.err)

    def test_every_example_has_scenarios_that_pass(self):
        self.assertRegex(self.tarry("test", ROOT / "examples").out, r"\d+ passed, 0 failed\.")
        for path in (ROOT / "examples").rglob("*.xml"):
            if not path.name.endswith(".test.xml"):
                self.assertTrue(path.with_suffix(".test.xml").exists(), path)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_other_commands_skip_scenarios_in_a_folder(self):
        self.play(flow(NAP), START)
        self.assertIn("in 1 file.", self.tarry("validate", ".").out)
        self.tarry("deploy", ".")

    def test_a_failure_shows_both_sides_and_the_trace(self):
        cues = START, '<expect-run status="completed"/>'
        self.assertFails(
            flow(NAP),
            cues,
            "f.test.xml:3: ",
            "expected: completed",
            "actual: waiting",
            "started nap",
            "1 failed",
        )

    def test_each_expectation_can_fail(self):
        definitions = flow(
            task("email", "tell", to="Ann &lt;ann@example.org>", subject="Hi", body="Dear Ann"),
            CALL,
            task("worker", "job", queue="q", input="[1]"),
            NAP,
        )
        right = [
            '<mock-call url="*"/><mock-worker queue="q">fine</mock-worker>',
            '<start flow="f">{"n": 1, "o": {"a": [1, 2], "b": "text"}}</start>',
            '<expect-variable name="o">{"b": "t*t", "a": [1.0, 2]}</expect-variable>',
            '<expect-variable name="job_output">fine</expect-variable>',
            '<expect-mail to="ann@example.org" subject="Hi">Ann</expect-mail>',
            '<expect-call><header name="content-type">*json</header>{"n": 1}</expect-call>',
        ]
        wrong = {
            '<expect-run waits_in="nap, ask"/>': "actual: nap",
            '<expect-run error="x"/>': "it has not failed",
            '<expect-run key="x"/>': "there is no run with the key x",
            '<expect-runs count="0"/>': "actual: 1",
            '<expect-variable name="n">"1"</expect-variable>': "actual: 1",
            '<expect-variable name="o.a">[1]</expect-variable>': "actual: [1,2]",
            '<expect-variable name="o">{"c": null}</expect-variable>': "o is not as expected",
            '<expect-variable name="job_outpt">*</expect-variable>': "job_output",
            '<expect-variable name="n" absent="true"/>': "expected: absent",
            '<expect-task id="nap"/>': "nap has not finished",
            '<expect-record table="t" id="1">{}</expect-record>': "has no record",
            '<expect-call>{"n": 2}</expect-call>': "POST https://erp.example/a",
            '<expect-call times="0"/>': "actual: 1 of 1",
            '<expect-mail to="bob@example.org"/>': "to Ann <ann@example.org>: Hi",
            "<expect-work>[2]</expect-work>": "job on the queue q",
            "<expect-reply/>": "no <webhook>",
            '<decide approver="ann" decision="approved"/>': "none is open",
            '<start flow="g"/>': '"g"',
            '<webhook flow="f"/>': "with a webhook trigger",
            '<advance to="2001-01-01T00:00:00Z"/>': "cannot go back",
        }
        self.play(definitions, *right)
        for cue, message in wrong.items():
            with self.subTest(cue):
                self.assertFails(definitions, [*right, cue], "f.test.xml:8: ", message)

    def test_an_unmocked_call_fails_even_if_the_flow_catches_it(self):
        catching = flow(task("http", "ask", "<catch/>", url="https://erp.example/a"))
        self.assertFails(catching, [START], "f.test.xml:2: no mock answers GET https://erp.example/a")
        cues = '<mock-call url="*" status="503" times="1"/>', START, '<advance by="1s"/>'
        self.assertFails(flow(CALL), cues, "f.test.xml:4: ", "line 2 is used up")

    def test_mocks_in_sequence(self):
        self.play(
            flow(CALL),
            '<mock-call url="*">early</mock-call><mock-call url="*">late</mock-call>',
            '<mock-call url="*" error="refused" times="1"/>',
            '<mock-call url="*" status="429" times="1"><header name="Retry-After">60</header></mock-call>',
            START,
            '<advance by="60s"/><expect-call times="2"/><advance by="1s"/>',
            '<expect-variable name="ask_body">late</expect-variable>',
        )

    def test_a_credential_keeps_to_its_address(self):
        credential = '<credential name="c" type="bearer" secret="S" url="https://erp.example/v1"/>'
        call = task("http", "ask", url="https://erp.example/v2", credential="c")
        self.play(credential + flow(call), START, '<expect-run error="not sent"/><expect-call times="0"/>')

    def test_a_mocked_worker_acts_in_the_middle_of_an_advance(self):
        job = task("worker", "job", '<retry attempts="2"/><on result="timeout"/>', queue="q", timeout="1m")
        self.play(
            flow(NAP, job),
            '<mock-worker queue="q" error="jammed" times="1"/><mock-worker queue="q">7</mock-worker>',
            START,
            '<advance by="1d"/><expect-task id="job" result="done"/><expect-work times="2"/>',
        )

    def test_scripts_events_and_steering(self):
        self.play(
            flow(
                task("event_wait", "hear", event="go", data_var="heard"),
                task("script", "count", source="vars.n = vars.heard.n + vars.more.n;"),
            ),
            START,
            '<pause/><event name="go">{"n": 1}</event><expect-run status="paused"/>',
            '<restart/><resume/><expect-run status="failed"/>',
            '<set>{"more": {"n": 2}}</set><retry/><expect-variable name="n">3</expect-variable>',
            '<start flow="f">{"k": "B"}</start><cancel key="B"/><expect-runs status="cancelled" count="1"/>',
        )

    def test_downtime_is_not_an_advance(self):
        hourly = '<trigger type="schedule"><config><cron>0 * * * *</cron></config></trigger>'
        self.play(
            flow(hourly, NAP),
            '<advance by="3h"/><expect-runs count="3"/><restart after="5h"/><expect-runs count="4"/>',
        )

    def test_a_signed_webhook_that_answers_later(self):
        config = "<mode>sync</mode><auth>hmac</auth><secret>S</secret>"
        self.play(
            flow(
                f'<trigger type="webhook"><config>{config}</config></trigger>',
                task("sleep", "nap", duration=50, unit="milliseconds"),
                task("respond", "answer", body="{{request.query.a}}{{request.data.b}}"),
            ),
            '<webhook flow="f" query="a=x">{"b": "y"}</webhook><advance by="1s"/>',
            '<expect-reply status="200">xy</expect-reply>',
            '<webhook flow="f"><header name="X-Hub-Signature-256">00</header></webhook>',
            '<expect-reply status="401"/><webhook flow="f"/>',
        )

    def test_webhooks_are_signed_as_their_scheme_asks(self):
        for scheme, repeat in {
            "github": '<header name="X-GitHub-Delivery">1</header>',
            "shopify": '<header name="X-Shopify-Webhook-Id">1</header>',
            "stripe": '{"id": "evt_1"}',
            "slack": '{"event_id": "Ev1"}',
            "standard": '<header name="webhook-id">1</header>',
        }.items():
            config = f"<auth>hmac</auth><scheme>{scheme}</scheme><secret>S</secret>"
            self.play(
                flow(f'<trigger type="webhook"><config>{config}</config></trigger>', NAP),
                '<webhook flow="f"/><advance by="1h"/><webhook flow="f"/><expect-runs count="2"/>',
                f'<webhook flow="f">{repeat}</webhook>' * 2,
                '<expect-runs count="3"/>',
            )

    def test_forms_cookies_and_quotas_in_mocked_calls(self):
        header = '<header name="Content-Type">application/x-www-form-urlencoded</header>'
        config = f'<config><url>http://a.test</url><body>{{"a": "x y", "b": 2}}</body>{header}</config>'
        cookies = '<header name="Set-Cookie">a=1</header><header name="set-cookie">b=2</header>'
        self.play(
            flow(
                f'<task type="http" id="post">{config}<retry attempts="2"/></task>',
                task("http", "kept", url="http://a.test", session="s"),
            ),
            '<mock-call url="*" status="403" times="1"><header name="Retry-After">60</header></mock-call>',
            f'<mock-call url="*">{cookies}</mock-call>',
            START,
            '<advance by="1m"/><expect-call times="2">{"a": "x y"}</expect-call>',
            '<expect-call times="2">a=x%20y&amp;b=2</expect-call>',
            '<expect-variable name="post_set_cookies">["a=1", "b=2"]</expect-variable>',
            '<expect-variable name="size(kept_headers)">0</expect-variable>',
        )

    def test_settings_do_not_come_from_the_environment(self):
        self.play(
            flow(task("log", "say", message='{{setting("A")}}')),
            START,
            '<expect-run status="failed"/><setting name="A">a</setting><retry/>',
            '<expect-run status="completed"/>',
            env={"TARRY_SETTING_A": "real"},
        )

    def test_all_mistakes_are_reported_with_their_lines(self):
        mistakes = {
            '<strat flow="f"/>': 'did you mean "start"',
            "<start/>": "needs the attribute flow",
            '<start flow="f">{a}</start>': "holds a JSON object",
            '<advance by="soon"/>': "by: ",
            "<advance/>": "needs either by",
            '<expect-run status="done"/>': "status must be",
            '<expect-call times="-1"/>': "whole number",
            '<expect-variable name="a"/>': "needs either a value",
            "<restart>now</restart>": "takes no text",
        }
        out = self.play(flow(NAP), *mistakes, status=1)
        for line, message in enumerate(mistakes.values(), 2):
            self.assertRegex(out, rf"f\.test\.xml:{line}:\d+: error: .*{message}")
        self.assertFails(flow(task("slep", "nap")), [START], "f.xml:1:", "1 file could not be run")

    def test_files_that_are_no_suites(self):
        for name, content, message in (
            ("a.xml", flow(NAP), "holds <scenarios>, not <flow>"),
            ("b.test.xml", "<scenarios/>", "b.xml"),
            ("c.test.xml", "<scenarios", "[xml]"),
        ):
            self.assertIn(message, self.tarry("test", self.write(name, content), status=1).out)
        self.write("flows/a.xml", flow(NAP))
        self.assertIn("no .test.xml file", self.tarry("test", "flows", status=1).err)

    def test_junit_and_only(self):
        self.write("f.xml", flow(NAP))
        self.write("broken.test.xml", "<scenarios/>")
        self.write(
            "f.test.xml",
            '<scenarios><start flow="f">{"a": "\\u0001&lt;"}</start><scenario name="good &amp; well"/>'
            '<scenario name="bad"><expect-variable name="a">b</expect-variable></scenario></scenarios>',
        )
        self.tarry("test", ".", "--junit", "out.junit", status=1)
        report = ElementTree.parse(self.folder / "out.junit").getroot()
        self.assertHas(report.attrib, tests="3", failures="1", errors="1")
        self.assertIn("expected: b", report.find(".//testcase[@name='bad']/failure").text)
        self.assertEqual(list(report.find(".//testcase[@name='good & well']")), [])
        self.assertIn("1 passed, 0 failed", self.tarry("test", "f.test.xml", "--only", "good").out)
        self.tarry("test", "f.test.xml", "--only", "none", status=1)
