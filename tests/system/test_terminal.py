"""The command line, on a terminal."""

import json
import re
import signal

from flows import GATE, flow, log, task, wait
from harness import Case

COLOUR = re.compile(r"\x1b\[\d*m")
ERASURE = re.compile(r"\r\x1b\[\d+A\x1b\[J")
HOSTILE = "a\x1b]0;title\x07\x9b2J\u202e\r\nforged"


class Terminal(Case):
    def test_a_wait_counts_down_on_the_engines_clock(self):
        engine = self.serve()
        running = self.spawn("run", self.write("gate.xml", GATE), "case=a", columns=80)
        running.expect("signal go, key a, timeout in 1d")
        engine.advance("23h")
        running.expect("timeout in 1h")
        last_screen = ERASURE.split(running.stop(130, signal.SIGINT).out)[-1]
        self.assertNotIn("timeout in", last_screen)
        self.assertIn("tarry follow", last_screen)

    def test_serve_prints_a_link_that_signs_in_with_its_own_token_only(self):
        arguments = "serve", "--listen", "127.0.0.1:0"
        serving = self.spawn(*arguments, columns=200, env={"TARRY_TOKEN": ""})
        serving.expect("The API's token")
        shown = serving.stop().out
        if "console" not in shown:
            self.skipTest("built without the console")
        self.assertIn("/#token=" + (self.folder / "tarry-data/token").read_text().strip(), shown)
        serving = self.spawn(*arguments, columns=200, env={"TARRY_TOKEN": "chosen-by-the-operator"})
        serving.expect("The console is at")
        self.assertNotIn("chosen-by", serving.stop().out)

    def test_tables_fit(self):
        self.serve(GATE).start("gate", {"case": "order-17", "text": "long " * 100}, id="r")
        for arguments in ["runs"], ["history", "r"], ["show", "r"], ["jobs"]:
            lines = COLOUR.sub("", self.tarry(*arguments, columns=80).out).splitlines()
            self.assertLessEqual(max(map(len, lines)), 80, lines)
        self.assertIn("signal go, key order-17, timeout in 1d", self.tarry("runs", columns=80).out)

    def test_colour_can_be_turned_off(self):
        self.serve(GATE).start("gate", {"case": "a"})
        self.assertRegex(self.tarry("runs", columns=80).out, COLOUR)
        for env in {"NO_COLOR": "1"}, {"TERM": "dumb"}:
            self.assertNotIn("\x1b", self.tarry("runs", columns=80, env=env).out)

    def assert_harmless(self, text):
        text = ERASURE.sub("", COLOUR.sub("", text)).replace("\r\n", "\n")
        self.assertNotRegex(text, "[\0-\t\x0b-\x1f\x7f-\x9f\u202e]|(?m:^forged)")
        self.assertIn("\\u001b", text)

    def test_control_characters_in_data_are_shown_as_escapes(self):
        steps = [
            log("say", "{{text}}"),
            wait("hold", "go", correlation="{{text}}", description="{{text}}"),
            task("fail", "stop", message="{{text}}"),
        ]
        engine = self.serve(flow("f", *steps, key="{{text}}"))
        engine.start("f", {"text": HOSTILE, HOSTILE: [HOSTILE]}, id="r")
        following = self.spawn("follow", "r", columns=200)
        following.expect("signal go")
        for _ in "waiting", "failed":
            for arguments in ["runs"], ["show", "r"], ["history", "r"]:
                for columns in 200, None:
                    self.assert_harmless(self.tarry(*arguments, columns=columns).out)
            engine.signal("go", HOSTILE)
        self.assert_harmless(following.wait(1).out)
        shown = self.tarry("show", "r", "--json", columns=80).out
        self.assert_harmless(shown)
        self.assertEqual(json.loads(shown)["variables"]["text"], HOSTILE)

    def test_control_characters_in_files_and_arguments_are_too(self):
        name = self.write("\x1b[2J.xml", f"<flow>{HOSTILE}</flow>")
        self.assert_harmless(self.tarry("validate", name, status=1, columns=80).out)
        self.assert_harmless(self.tarry(HOSTILE, status=2, columns=80).out)
