"""Definitions, scenarios and JSON as people save, paste and send them. Each gives the result of the clean
one, or a message that names the cause."""

import codecs
import json
import re
import subprocess

from flows import GATE, assign, flow, task, trigger
from harness import PATIENCE_S, TARRY, Case

NBSP, ZERO_WIDTH = "\u00a0", "\u200b"
TEXT = "Grüße, 5 €"
CLEAN = f"""<flow name="f" key="{{{{run_id()}}}}">
  <foreach id="each" in="[1, 2]" as="n" collect="n * 1.5" into="all"/>
  <task type="decision" id="check">
    <config><condition>size(all) == 2 and true</condition></config>
    <on result="no"><end/></on>
  </task>
  <task type="sleep" id="rest" description="briefly">
    <config><duration>1</duration><unit>milliseconds</unit></config>
  </task>
  <task type="set" id="greet">
    <config>
      <var name="text">{TEXT}</var>
      <var name="lines">a
b</var>
      <var name="data">{{"list": {{{{all}}}}}}</var>
    </config>
  </task>
</flow>
"""
RESULT = {"all": [1.5, 3], "text": TEXT, "lines": "a\nb", "data": {"list": [1.5, 3]}}
SCENARIOS = f"""<scenarios flows="f.xml">
  <scenario name="greets">
    <start flow="f">{{"given": "{TEXT}"}}</start>
    <advance by="0.5s"/>
    <expect-run status="completed"/>
    <expect-variable name="text">{TEXT}</expect-variable>
    <expect-variable name="given">{TEXT}</expect-variable>
  </scenario>
</scenarios>
"""


def declared(encoding, xml):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{xml}'


def saved(text):
    """The bytes of a document in each form that tells its own encoding."""
    return {
        "UTF-8 with a mark": text.encode("utf-8-sig"),
        "CRLF": text.replace("\n", "\r\n").encode(),
        "CR": text.replace("\n", "\r").encode(),
        "blank lines around": f"\n \n{text}\n\t\n".encode(),
        "PowerShell's >": codecs.BOM_UTF16_LE + f"{text}\n".replace("\n", "\r\n").encode("utf-16-le"),
        "UTF-16BE": codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        "UTF-16 without a mark": text.encode("utf-16-le"),
        "UTF-32": text.encode("utf-32"),
    }


def saved_xml(xml):
    def with_attributes(attributes, text=xml):
        return re.sub(r"^<[\w:]+", rf"\g<0> {attributes}", text).encode()

    prefixed = re.sub(r"<(/?)(?=\w)", r"<\1t:", xml)
    schema = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="urn:t t.xsd"'
    return {
        **saved(xml),
        **{
            name: declared(name, xml).encode(name) for name in ("windows-1252", "windows-1250", "ISO-8859-15")
        },
        "Windows-1252 called Latin-1": declared("ISO-8859-1", xml).encode("cp1252"),
        "UTF-8 called UTF-16": declared("utf-16", xml).encode(),
        "character references": xml.encode("ascii", "xmlcharrefreplace"),
        "a default namespace": with_attributes(f'xmlns="urn:t" {schema} xml:lang="de"'),
        "prefixed elements": with_attributes('xmlns:t="urn:t"', prefixed),
        "prefixed attributes": with_attributes('xmlns:t="urn:t"', re.sub(r' (\w+=")', r" t:\1", prefixed)),
        "capitals": re.sub(r'</?[\w-]+| \w+="', lambda name: name[0].upper(), xml).encode(),
        "spaces in values": re.sub(r'="(.*?)"', rf'=" \1{NBSP}{ZERO_WIDTH}"', xml).encode(),
        "pasted indentation": xml.replace("\n  ", f"\n{NBSP}\u2003").encode(),
    }


class Definitions(Case):
    def test_each_form_runs_like_the_clean_one(self):
        engine = self.serve()
        forms = {
            "clean": CLEAN.encode(),
            **saved_xml(CLEAN),
            "keywords": re.sub("decision|milliseconds|and true|size", lambda word: word[0].upper(), CLEAN),
            "spaces in an expression": CLEAN.replace(" == 2 ", f"{NBSP}==\u202f2{ZERO_WIDTH} "),
            "a prefix declared further out": '<t:definitions xmlns:t="urn:t">'
            + re.sub(r"<(/?)(?=\w)", r"<\1t:", CLEAN)
            + "</t:definitions>",
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(engine.post("/v1/definitions", content)["diagnostics"], [])
                run = engine.start("f")
                engine.advance("1s")
                self.assertHas(engine.run(run), variables=RESULT, key=run["id"], status="completed")

    def test_the_command_line_reads_them_too(self):
        for name in "PowerShell's >", "windows-1250":
            self.assertEqual(self.tarry("run", self.write("f.xml", saved_xml(CLEAN)[name])).json(), RESULT)

    def test_the_rest_are_refused_for_their_cause(self):
        engine = self.serve()
        for content, line, cause in [
            (CLEAN.encode("cp1252"), 12, "the byte 0xFC is not UTF-8; save the file as UTF-8"),
            (declared("ANSI", CLEAN).encode("cp1252"), 1, 'the encoding "ANSI" cannot be read'),
            ("<!-- mine -->" + declared("utf-8", CLEAN), 1, "declaration must come first"),
            (CLEAN + "\x1a", 19, "U+001A is an invisible character"),
            (CLEAN.replace("a\nb", "a\vb"), 13, "U+000B is an invisible character"),
            (CLEAN.replace('"check"', "“check”"), 3, "“ is a typographic character"),
            (CLEAN.replace(' id="check"', f'{NBSP}id="check"'), 3, "U+00A0 is a no-break space"),
            (CLEAN.replace("== 2", "== „2“"), 4, "„ is a typographic character"),
            (CLEAN.replace("== 2", "== «2»"), 4, "« is a typographic character"),
            (CLEAN.replace("== 2", "== −2"), 4, "− is a typographic character"),
            (CLEAN.replace("== 2", '== "2”'), 4, "a typographic one does not count"),
            (CLEAN.replace("size(all)", "size(a\u00adll)"), 4, "U+00AD is an invisible character"),
            (CLEAN.replace("1.5", "1,5"), 2, "a number has no comma"),
            (CLEAN.replace(">1<", ">1.000<"), 8, '"1.000" could have thousands or a fraction'),
            (CLEAN.replace(">1<", ">1,5<"), 8, "must be a positive whole number"),
        ]:
            with self.subTest(cause):
                (found,) = engine.post("/v1/definitions", content, expect=422)["diagnostics"]
                self.assertIn(cause, found["message"])
                self.assertHas(found, line=line)

    def test_a_json_template_that_is_taken_as_text_says_why(self):
        engine = self.serve()
        for template, cause in [
            ("{“a”: 1}", "typographic"),
            ("[“a”]", "typographic"),
            (f'{{"a":{NBSP}1}}', "no-break space"),
            ('[{"a": 1,5}]', "a number has no comma"),
            ("['a']", "double quotes"),
        ]:
            (found,) = engine.deploy(flow("f", assign("a", v=template)))["diagnostics"]
            self.assertHas(found, code="not-json")
            self.assertIn(cause, found["message"])

    def test_a_decimal_comma_is_read_unless_it_could_set_off_thousands(self):
        engine = self.serve()

        def waiting(**timeout):
            return flow("f", task("signal_wait", "w", signal="s", **timeout))

        for timeout in dict(timeout_tage="1,5"), dict(timeout="1,50 d"), dict(timeout="P1,500D"):
            engine.deploy(waiting(**timeout))
            self.assertHas(engine.start("f")["executing"][0], until="2030-01-02T12:00:00.000Z")
        for timeout in dict(timeout_tage="1,500"), dict(timeout="1,500s"), dict(timeout="1.500ms"):
            (found,) = engine.deploy(waiting(**timeout), expect=422)["diagnostics"]
            self.assertIn("thousands or a fraction", found["message"])

    def test_a_pasted_schedule_fires(self):
        engine = self.serve(flow("f", trigger("schedule", cron=f"0{NBSP}8 *  * TUE")))
        engine.advance("1d")
        self.assertEqual(
            [run["started_at"] for run in engine.items("/v1/runs")], ["2030-01-01T08:00:00.000Z"]
        )


class Scenarios(Case):
    def setUp(self):
        super().setUp()
        self.write("f.xml", CLEAN)

    def test_each_form_passes_like_the_clean_one(self):
        forms = [SCENARIOS, SCENARIOS.replace("0.5s", "0,5 S"), *saved_xml(SCENARIOS).values()]
        for number, content in enumerate(forms):
            self.write(f"{number}.TEST.xml", content)
        self.assertIn(f"\n{len(forms)} passed, 0 failed.", self.tarry("test", ".").out)

    def test_the_rest_are_refused_for_their_cause(self):
        self.write("a.test.xml", SCENARIOS.encode("cp1252"))
        self.write("b.test.xml", SCENARIOS.replace('"given":', "“given”:"))
        out = self.tarry("test", ".", status=1).out
        self.assertIn("a.test.xml:3:34: error: the byte 0xFC is not UTF-8", out)
        self.assertRegex(out, "b.test.xml:3:.*“ is a typographic character")


DATA = {"text": TEXT, "price": 1.5, "path": "C:\\Data"}
NOT_JSON = [
    ('{"text": "Grüße"}'.encode("latin-1"), "not UTF-8"),
    ("{“text”: 1}", "“ is a typographic character"),
    (f'{{"text":{NBSP}1}}', "U+00A0 is a no-break space"),
    ("{'text': 1}", "double quotes"),
    ('{"price": 1,5}', "a number has no comma"),
    ('{"price": 1,\r\n}', "remove the comma"),
    ('{"price": NaN}', "no NaN"),
    ("```json\n{}\n```", "remove the ``` lines"),
    ('{"paid": True}', "lower case"),
    ('{"path": "C:\\Data"}', "write a backslash as"),
    ('{"a": 1 // one\n}', "no comments"),
]


def saved_json(value):
    return saved(json.dumps(value, ensure_ascii=False, indent=2))


class JsonOnTheCommandLine(Case):
    def setUp(self):
        super().setUp()
        self.serve(flow("f"))

    def start(self, given, status=0):
        return self.tarry("start", "f", "--json", "--input", given, status=status)

    def test_each_form_of_a_file_gives_the_same_variables(self):
        for name, content in saved_json(DATA).items():
            with self.subTest(name):
                self.assertHas(self.start("@" + self.write("in.json", content)).json(), variables=DATA)

    def test_standard_input(self):
        done = subprocess.run(
            [TARRY, "start", "f", "--json", "--data", "tarry-data", "--input", "@-"],
            input=saved_json(DATA)["PowerShell's >"],
            cwd=self.folder,
            capture_output=True,
            timeout=PATIENCE_S,
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertHas(json.loads(done.stdout), variables=DATA)

    def test_the_rest_are_refused_for_their_cause(self):
        for content, cause in NOT_JSON:
            self.assertIn(cause, self.start("@" + self.write("in.json", content), status=1).err)
        self.assertIn("it is empty", self.start("@" + self.write("in.json", "\r\n"), status=1).err)
        self.assertIn("put @ before its name", self.start("in.json", status=1).err)
        self.assertIn("the shell has removed the quotes", self.start("{text:hello}", status=1).err)


class JsonOverHttp(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(flow("f"), flow("hook", trigger("webhook")), GATE)

    def hook(self, content, type="application/json"):
        return self.engine.request("POST", "/hooks/hook", content, {"Content-Type": type})

    def hooked(self, *arguments):
        answer = self.hook(*arguments)
        self.assertEqual(answer.status, 202, answer.body)
        return self.engine.outcome(answer.body)["variables"]["request"]["data"]

    def test_each_form_gives_the_same_data(self):
        engine = self.engine
        for name, content in saved_json(DATA).items():
            with self.subTest(name):
                run = engine.post("/v1/runs", saved_json({"Flow": "f", "INPUT": DATA})[name])
                self.assertHas(run, variables=DATA)
                run = engine.start("gate", {"case": "k"})
                engine.post(
                    "/v1/signals", saved_json({"name": "go", "correlation": "k", "payload": DATA})[name]
                )
                self.assertHas(engine.outcome(run)["variables"], got_data=DATA)
                engine.call("PUT", "/v1/records/t/1", content)
                self.assertEqual(engine.get("/v1/records/t/1"), DATA)
                self.assertEqual(self.hooked(content), DATA)

    def test_a_webhook_follows_the_declared_character_set(self):
        body = json.dumps(DATA, ensure_ascii=False)
        for charset in "windows-1252", "ISO-8859-15", "utf-16be":
            self.assertEqual(self.hooked(body.encode(charset), f"Application/JSON; Charset={charset}"), DATA)
        form = "application/x-www-form-urlencoded"
        self.assertEqual(
            self.hooked(b"a=Gr%FC%DFe&b=\xfc", f"{form}; charset=latin1"), {"a": "Grüße", "b": "ü"}
        )
        self.assertEqual(self.hooked(codecs.BOM_UTF8 + b"a=Gr%FC%DFe", form), {"a": "Gr%FC%DFe"})

    def test_the_rest_are_refused_for_their_cause(self):
        for content, cause in NOT_JSON:
            for method, path in ("POST", "/v1/runs"), ("POST", "/v1/signals"), ("PUT", "/v1/records/t/1"):
                self.assertIn(cause, self.engine.call(method, path, content, expect=400)["detail"])
            self.assertIn(cause, self.hook(content).body["detail"])
        self.assertEqual(self.engine.items("/v1/runs"), [])
