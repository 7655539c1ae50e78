"""The command line, in pipes."""

import signal
import stat

from flows import GATE, assign, flow, task
from harness import Case
from peers import make_certificate

WRONG = '<flow name="f">\n  <task type="slep" id="a"/>\n</flow>'


class Usage(Case):
    def test_every_command_has_help(self):
        lines = self.tarry("--help").out.splitlines()
        commands = [line.split()[0] for line in lines if line.startswith("  ")]
        self.assertIn("serve", commands)
        for command in commands:
            self.assertIn(f"Usage: tarry {command}", self.tarry(command, "--help").out)

    def test_wrong_usage_gives_status_2(self):
        for arguments, cause in [
            ([], "Usage"),
            (["rnus"], 'did you mean "runs"'),
            (["runs", "--stat", "x"], "did you mean --status"),
            (["runs", "--flow"], "needs a value"),
            (["runs", "a", "extra"], '"extra"'),
            (["show"], "tarry show RUN"),
            (["start", "f", "word"], "name=value"),
            (["runs", "--url", "http://127.0.0.1:0"], "TARRY_TOKEN"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.tarry(*arguments, status=2).err)

    def test_mistakes_create_no_store(self):
        self.write("wrong.xml", WRONG)
        self.assertIn("no store", self.tarry("signal", "go", status=1).err)
        for command in "run", "deploy":
            self.assertIn("[unknown-type]", self.tarry(command, "wrong.xml", status=1).err)
        self.assertFalse((self.folder / "tarry-data").exists())


class Validate(Case):
    def test_an_error_shows_its_place(self):
        self.assertEqual(
            self.tarry("validate", self.write("f.xml", WRONG), status=1).out.splitlines(),
            [
                'f.xml:2:9: error: there is no task type "slep"; did you mean "sleep"? [unknown-type]',
                '      <task type="slep" id="a"/>',
                "            ^",
                "1 error and 0 warnings in 1 file.",
            ],
        )

    def test_warnings_pass(self):
        self.write("flows/deep/f.XML", flow("f", task("sleep", "rest", duration=1)))
        self.write("flows/notes.txt", "not a definition")
        (found,) = self.tarry("validate", "flows", "--json").json()["diagnostics"]
        self.assertHas(found, severity="warning", code="no-description", file="flows/deep/f.XML")

    def test_a_folder_without_definitions_is_a_mistake(self):
        self.write("empty/notes.txt", "")
        self.assertIn("no .xml", self.tarry("validate", self.write("g.xml", GATE), "empty", status=1).err)


class Run(Case):
    def setUp(self):
        super().setUp()
        self.write("gate.xml", GATE)

    def run_gate(self, case):
        process = self.spawn("run", "gate.xml", f"case={case}", "--id", case)
        process.expect(f"waiting +hold +signal go, key {case}, timeout in ")
        return process

    def test_variables_go_in_and_come_out(self):
        self.write("f.xml", flow("f", assign("double", twice="{{n * 2}}")))
        self.write("input.json", '{"n": 21, "code": 0}')
        done = self.tarry("run", "f.xml", "code=007", "sum=a=b", "--input", "@input.json")
        self.assertEqual(done.json(), {"n": 21, "code": "007", "sum": "a=b", "twice": 42})
        self.assertNotIn("\x1b", done.err)

    def test_files_as_windows_saves_them(self):
        source = flow("f", "\r\n", assign("greet", text="Grüße €"))
        for encoding in "utf-8-sig", "utf-16", "windows-1252":
            declared = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
            name = self.write("my flow (1).xml", (declared + source).encode(encoding))
            self.assertEqual(self.tarry("run", name).json(), {"text": "Grüße €"}, encoding)

    def test_a_failure_says_where_and_why(self):
        failed = self.tarry("run", "gate.xml", status=1)
        self.assertIn("has no key", failed.err)
        self.assertRegex(failed.err, 'failed at hold: .*no variable "case" .bad_value.\n.*tarry retry ')

    def test_a_second_command_reaches_it(self):
        running = self.run_gate("a")
        self.assertIn("woke 1 wait", self.tarry("signal", "go", "--key", "a", "--payload", "hello").out)
        self.assertHas(running.wait().json(), got="hello")

    def test_a_cancel_ends_it_with_status_1(self):
        running = self.run_gate("a")
        self.tarry("cancel", "a")
        self.assertIn("Run a cancelled", running.wait(1).err)

    def test_an_interrupted_run_can_be_followed(self):
        self.assertIn("tarry follow a", self.run_gate("a").stop(130, signal.SIGINT).err)
        self.assertIn("tarry cancel a", self.run_gate("b").stop(130).err)
        following = self.spawn("follow", "a")
        following.expect("waiting")
        self.tarry("signal", "go", "--key", "a")
        following.wait()

    def test_the_second_takes_over_when_the_first_ends(self):
        first, second = self.run_gate("a"), self.run_gate("b")
        self.tarry("signal", "go", "--key", "a")
        first.wait()
        self.tarry("signal", "go", "--key", "b")
        second.wait()

    def test_the_second_takes_over_when_the_first_is_killed(self):
        first, second = self.run_gate("a"), self.run_gate("b")
        first.kill()
        self.tarry("signal", "go", "--key", "b")
        second.wait()
        self.assertHas(self.tarry("show", "a", "--json").json(), status="waiting")


class Serve(Case):
    def test_it_deploys_and_keeps_a_private_token(self):
        engine = self.serve(arguments=[self.write("gate.xml", GATE)], env={"TARRY_TOKEN": ""})
        path = self.folder / "tarry-data/token"
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
        engine.token = path.read_text().strip()
        engine.crash_and_restart()
        self.assertHas(engine.get("/v1/flows/gate"), version=1)
        self.assertNotIn(engine.token, str(engine.process))

    def test_the_folder_and_the_port_are_its_own(self):
        engine = self.serve()
        self.assertIn(engine.url, self.tarry("serve", "--listen", "127.0.0.1:0", status=1).err)
        taken = engine.url.removeprefix("http://")
        self.assertIn("--listen", self.tarry("serve", "--data", "other", "--listen", taken, status=1).err)

    def test_a_named_folder_beats_the_address_in_the_environment(self):
        engine = self.serve()
        env = {"TARRY_URL": engine.url, "TARRY_TOKEN": engine.token}
        self.tarry("deploy", self.write("gate.xml", GATE), "--data", "other", env=env)
        self.assertEqual(engine.items("/v1/flows"), [])


class Clients(Case):
    """The same session gives the same output, however the store is reached."""

    def session(self, *options):
        def out(*arguments, status=0):
            return self.tarry(*arguments, *options, status=status).out

        self.assertIn("release 1", out("deploy", self.write("gate.xml", GATE)))
        self.assertIn("dry run", out("deploy", self.write("f.xml", flow("f")), "--dry-run"))
        out("start", "f", status=1)
        for id in "abc":
            self.assertEqual(out("start", "gate", f"case=key-{id}", "--id", id), f"{id}\n")
        self.assertRegex(out("runs", "--key", "key-b"), r"^RUN .*\nb +gate +key-b +waiting .*signal go.*\n$")
        self.assertRegex(out("runs", "--limit", "2"), r"^RUN .*\nb .*\nc .*\n$")
        self.assertRegex(out("jobs", "a"), r"^RUN .*\na +gate +hold .*\n$")
        self.assertEqual(out("pause", "a"), "Run a is paused.\n")
        self.assertIn("woke 1 wait", out("signal", "go", "--key", "key-a", "--payload", "[1]"))
        self.assertIn("woke 0 waits", out("signal", "go", "--key", "key-z"))
        self.assertEqual(out("resume", "a"), "Run a is completed.\n")
        self.assertRegex(out("show", "a"), r"(?s)Status +completed\n.*got_data +\[1\]\n")
        self.assertRegex(out("history", "a"), r"hold +signal_wait +finished +received.* \(by admin\)")
        self.assertEqual(out("cancel", "b", "a", "c", status=1), "Run b is cancelled.\nRun c is cancelled.\n")
        out("start", "gate", "--id", "d", status=1)
        self.assertIn("Run d is failed at hold", out("retry", "d", status=1))
        self.assertEqual(out("jobs", "--json"), '{"items":[],"next":null}\n')

    def test_without_an_engine(self):
        self.session()
        self.assertIn("No engine is running", self.tarry("start", "gate", "case=e").err)

    def test_beside_an_engine(self):
        self.serve()
        self.session()

    def test_by_address(self):
        engine = self.serve(arguments=["--data", "elsewhere"])
        self.session("--url", engine.url, "--token", engine.token)
        self.assertIn("token", self.tarry("runs", "--url", engine.url, "--token", "wrong", status=1).err)


class NothingHappensBeforeARefusal(Case):
    def test_an_unknown_flow_deploys_nothing(self):
        self.write("f.xml", flow("first"))
        self.write("e.xml", '<event name="e"/>')
        refusals = [
            (
                ["f.xml", "--flow", "frist"],
                'no flow "frist" in f.xml or among those deployed; did you mean "first"',
            ),
            (["e.xml"], "there is no flow in e.xml"),
            (["f.xml", "--id", ""], "--id is empty"),
        ]
        for arguments, cause in refusals:
            self.assertIn(cause, self.tarry("run", *arguments, status=1).err)
        self.assertFalse((self.folder / "tarry-data").exists())
        engine = self.serve(flow("older/one", assign("a", v="1")))
        for arguments, cause in refusals:
            self.assertIn(cause, self.tarry("run", *arguments, status=1).err)
        self.assertEqual([each["name"] for each in engine.items("/v1/flows")], ["older/one"])
        self.assertEqual(self.tarry("run", "f.xml", "--flow", "older/one").json(), {"v": "1"})


class OptionsOfTheEngine(Case):
    def test_those_that_a_running_engine_cannot_take_are_pointed_out(self):
        engine = self.serve()
        self.write("f.xml", flow("f"))
        other = "2040-01-01T00:00:00Z"
        for place in [], ["--url", engine.url, "--token", engine.token]:
            refused = self.tarry("run", "f.xml", "--clock", other, *place, status=1)
            self.assertIn(
                f"--clock cannot set the time of the engine that is running at {engine.url}", refused.err
            )
        self.assertEqual(engine.items("/v1/flows"), [])
        self.assertNotIn("no effect", self.tarry("run", "f.xml", "--clock", engine.now).err)
        warned = self.tarry("run", "f.xml", "--allow-hosts", "a.test", env={"TARRY_CLOCK": other}).err
        self.assertIn("TARRY_CLOCK has no effect", warned)
        self.assertIn("--allow-hosts has no effect", warned)

    def test_a_client_trusts_the_authority_that_it_is_given(self):
        make_certificate(self.folder / "server.pem", "IP:127.0.0.1")
        engine = self.serve(arguments=["--tls-cert", "server.pem", "--tls-key", "server.key"])
        remote = ["--url", engine.url, "--token", engine.token]
        self.write("f.xml", flow("f"))
        self.assertIn("with --ca-file", self.tarry("flows", *remote, status=1).err)
        self.assertIn("in none.pem", self.tarry("flows", *remote, "--ca-file", "none.pem", status=1).err)
        self.assertNotIn("no effect", self.tarry("run", "f.xml", *remote, "--ca-file", "server.pem").err)
        self.assertIn("completed", self.tarry("runs", *remote, "--ca-file", "server.pem").out)
