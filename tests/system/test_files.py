"""Files: their ways in and out, who may use them, and their end."""

import hashlib
import hmac
import json
import random
import sqlite3
from contextlib import closing

from cluster import ClusterCase
from flows import GATE, assign, flow, on, task, trigger, wait
from harness import Case, eventually, run_path
from stores import OnPostgres

CHUNK = 256 * 1024
PDF = b"%PDF-1.7\n" + bytes(range(256)) * 3
LARGE = random.Random(1).randbytes(9 * 1024 * 1024 + 7)
FORM = {"Content-Type": "multipart/form-data; boundary=XyZ"}
BINARY = {"Content-Type": "application/pdf"}
KEEP = flow("keep")
HOOK = flow("hook", trigger("webhook", auth="none"))


def read(variable):
    return assign("read", text="{{file_text(" + variable + ")}}")


def form(*parts):
    """Each part is the parameters of its Content-Disposition, and its content."""
    heads = (
        f"--XyZ\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode() + body for head, body in parts
    )
    return b"\r\n".join([*heads, b"--XyZ--\r\n"])


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def bearer(engine, role):
    return {"Authorization": "Bearer " + engine.post("/v1/tokens", {"name": role, "role": role})["token"]}


def upload(engine, content=b"secret", name="a.txt", headers=None):
    answer = engine.request("POST", "/v1/files", content, headers, name=name)
    assert answer.status == 201, answer
    return answer.body


def fetch(engine, file, headers=None, **query):
    return engine.request("GET", "/v1/files/" + file["id"], None, headers, **query)


def begin_upload(case, engine):
    """Sends a third of what it announces."""
    connection = case.enterContext(engine.connect())
    head = f"POST /v1/files HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {engine.token}\r\n"
    connection.sendall(f"{head}Content-Length: {len(LARGE)}\r\n\r\n".encode() + LARGE[: len(LARGE) // 3])
    eventually(lambda: case.count("chunks") > 3, "chunks to be stored")
    return connection


class Files(Case):
    def count(self, table):
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as store:
            return store.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    def await_emptiness(self):
        tables = "chunks", "files", "holdings"
        eventually(lambda: not any(map(self.count, tables)), "the files to be collected")

    def assertBytes(self, engine, file, content):
        self.assertHas(file, size=len(content), sha256=sha256(content))
        self.assertEqual(sha256(fetch(engine, file).body), sha256(content))

    def assertReads(self, engine, run, text="secret"):
        run = engine.outcome(run)
        self.assertEqual((run["error"], run["variables"].get("text")), (None, text))

    def assertDenied(self, engine, run):
        self.assertIn(
            "this run has not been given the file",
            engine.outcome(run)["error"]["message"],
        )

    def test_files_of_any_size_come_back_as_they_were(self):
        engine = self.serve()
        sizes = 0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 33 * CHUNK, len(LARGE)
        files = [upload(engine, LARGE[:size], "a.bin") for size in sizes]
        files.append(upload(engine, iter([LARGE[:100], LARGE[100:]]), "unannounced.bin"))
        engine.crash_and_restart()
        for file, size in zip(files, (*sizes, len(LARGE))):
            self.assertBytes(engine, file, LARGE[:size])

    def test_a_download_is_never_a_page_and_its_name_is_harmless(self):
        engine = self.serve()
        file = upload(
            engine,
            b"<script>",
            '../x\\Mü"\r\n\x1b\u202e.html',
            {"Content-Type": "text/html"},
        )
        self.assertHas(file, name='Mü"____.html', type="text/html")
        headers = fetch(engine, file).headers
        self.assertEqual(
            [
                headers[name]
                for name in (
                    "Content-Disposition",
                    "X-Content-Type-Options",
                    "Content-Security-Policy",
                )
            ],
            [
                "attachment; filename=\"M______.html\"; filename*=UTF-8''M%C3%BC%22____.html",
                "nosniff",
                "sandbox; default-src 'none'",
            ],
        )
        self.assertHas(
            upload(engine, form(('name="f"; filename="b.pdf"', PDF)), None, FORM),
            name="b.pdf",
            type="application/pdf",
        )
        self.assertEqual(
            engine.request("POST", "/v1/files", form(('name="f"', PDF)), FORM).status,
            422,
        )

    def test_webhooks_give_files_beside_what_is_text(self):
        engine = self.serve(HOOK)
        for content in PDF, LARGE:
            body = form(
                ('name="case"', "Müller".encode()),
                ('name="doc"; filename="a.pdf"', content),
                ('name="doc"; filename="b.txt"', b"two\r\n--Xy"),
                ('name="none"; filename=""', b""),
            )
            request = engine.outcome(engine.request("POST", "/hooks/hook", body, FORM).body)["variables"][
                "request"
            ]
            self.assertHas(request["data"], case="Müller", none="")
            self.assertEqual(list(request["files"]), ["doc"])
            self.assertBytes(engine, request["files"]["doc"][0], content)
            self.assertBytes(engine, request["files"]["doc"][1], b"two\r\n--Xy")
            if content is PDF:
                self.assertEqual(request["data"]["doc"][1], "two\r\n--Xy")
        for content in PDF, LARGE:
            request = engine.outcome(engine.request("POST", "/hooks/hook", content, BINARY).body)[
                "variables"
            ]["request"]
            self.assertBytes(engine, request["file"], content)
        plain = engine.request("POST", "/hooks/hook", "hi", {"Content-Type": "text/plain"}).body
        self.assertNotIn("file", engine.outcome(plain)["variables"]["request"])

    def test_a_streamed_webhook_is_checked_and_a_refused_one_leaves_nothing(self):
        signed = flow("signed", trigger("webhook", auth="hmac", secret="KEY"))
        engine = self.serve(
            HOOK,
            signed,
            flow("closed", trigger("webhook")),
            env={"TARRY_SECRET_KEY": "k"},
        )
        body = form(('name="doc"; filename="a.pdf"', LARGE))
        signature = {"X-Hub-Signature-256": hmac.new(b"k", body, "sha256").hexdigest()}
        for path, content, headers, status in [
            ("signed", body.replace(b"a.pdf", b"b.pdf"), FORM | signature, 401),
            ("signed", body, FORM, 401),
            ("closed", body, FORM | {"Authorization": None}, 401),
            ("unknown", body, FORM, 404),
            ("hook", body[:-20], FORM, 400),
            ("hook", form(('name="text"', LARGE)), FORM, 413),
            ("hook", LARGE, {"Content-Type": "application/json"}, 413),
            ("hook", None, BINARY | {"Content-Length": str(2**30 + 1)}, 413),
        ]:
            self.assertEqual(
                engine.request("POST", f"/hooks/{path}", content, headers).status,
                status,
                path,
            )
        self.await_emptiness()
        self.assertEqual(engine.request("POST", "/hooks/signed", body, FORM | signature).status, 202)

    def test_respond_answers_with_a_file(self):
        echo = flow(
            "echo",
            trigger("webhook", mode="sync"),
            task("respond", "r", file="{{request.file}}"),
        )
        engine = self.serve(echo)
        answer = engine.request(
            "POST",
            "/hooks/echo",
            LARGE,
            BINARY | {"Content-Disposition": "attachment; filename=a.pdf"},
        )
        self.assertEqual(sha256(answer.body), sha256(LARGE))
        self.assertEqual(answer.headers["Content-Disposition"], 'attachment; filename="a.pdf"')

    def test_text_becomes_a_file_and_a_file_text(self):
        make = flow("make", assign("make", doc='{{to_file("Müller", "a.csv")}}'), read("doc"))
        decode = flow("decode", assign("d", doc='{{file_from_base64(text, "a.pdf")}}'))
        engine = self.serve(
            make,
            decode,
            flow("read", read("doc")),
            flow("old", read('doc, "windows-1252"')),
        )
        run = engine.start("make")
        self.assertReads(engine, run, "Müller")
        self.assertHas(run["variables"]["doc"], name="a.csv", type="text/csv; charset=utf-8")
        self.assertBytes(engine, run["variables"]["doc"], "Müller".encode())
        decoded = engine.start("decode", {"text": "JVBE\r\n Rv8A"})["variables"]["doc"]
        self.assertBytes(engine, decoded, b"%PDF\xff\0")
        self.assertIn("character 3", engine.start("decode", {"text": "JV*E"})["error"]["message"])
        old = {"doc": upload(engine, "a\nMüller".encode("cp1252"))}
        self.assertReads(engine, engine.start("old", old), "a\nMüller")
        self.assertIn(
            "line 2 of a.txt is not UTF-8",
            engine.start("read", old)["error"]["message"],
        )
        self.assertReads(
            engine,
            engine.start("read", {"doc": upload(engine, "Mü".encode("utf-16"))}),
            "Mü",
        )

    def test_a_file_passes_only_from_whoever_has_it(self):
        handed = '{"doc": {{doc}}}'
        ways = {
            "inline": [task("subflow", "s", flow="read", input=handed, mode="inline")],
            "child": [task("subflow", "s", flow="read", input=handed, mode="child")],
            "signal": [
                task(
                    "signal_fire",
                    "s",
                    signal="go",
                    correlation="{{run_id()}}",
                    payload="{{doc}}",
                ),
                wait(
                    "w",
                    "go",
                    correlation="{{run_id()}}",
                    payload_var="got",
                    ab_start="run",
                ),
                read("got_data"),
            ],
        }
        entry = trigger("webhook", auth="none"), assign("a", doc="{{doc ?? request.data}}")
        engine = self.serve(
            flow("read", read("doc")),
            *(flow(name, *entry, *steps) for name, steps in ways.items()),
        )
        file = upload(engine)
        for name in ways:
            self.assertHas(engine.outcome(engine.start(name, {"doc": file})), status="completed")
            self.assertDenied(engine, engine.post(f"/hooks/{name}", file))

    def test_signals_records_children_and_patches_bring_files(self):
        engine = self.serve(
            flow("waits", wait("w", "go", payload_var="got"), read("got_data")),
            flow("late", wait("w", "go"), read("doc")),
            flow("heard", trigger("signal", signal="new"), read("payload_data")),
            flow("filed", trigger("record", table="t"), read("record.doc")),
            flow("maker", assign("m", doc='{{to_file("secret", "a")}}')),
            flow(
                "parent",
                task("subflow", "s", flow="maker", mode="child"),
                read("s_output.doc"),
            ),
        )
        run = engine.start("waits")
        engine.signal("go", payload=upload(engine))
        self.assertReads(engine, run)
        run = engine.start("late")
        engine.call("PATCH", run_path(run, "/variables"), {"doc": upload(engine)})
        engine.signal("go")
        self.assertReads(engine, run)
        self.assertReads(engine, engine.signal("new", payload=upload(engine))["started"][0])
        self.assertReads(engine, engine.start("parent"))
        file = upload(engine)
        engine.call("PUT", "/v1/records/t/1", {"doc": file})
        self.assertReads(engine, engine.items("/v1/runs", flow="filed")[0])
        for run in engine.items("/v1/runs"):
            engine.call("DELETE", run_path(run))
        engine.advance("2d")
        self.assertEqual((self.count("files"), fetch(engine, file).body), (1, b"secret"))
        engine.call("DELETE", "/v1/records/t/1")
        self.await_emptiness()

    def test_a_stored_signal_keeps_its_file(self):
        listens = wait("w", "go", on("timeout"), payload_var="got", ab_start="run", timeout="9d")
        engine = self.serve(
            flow(
                "f",
                task("sleep", "z", duration=3, unit="days"),
                listens,
                read("got_data"),
            )
        )
        run = engine.start("f")
        engine.signal("go", payload=upload(engine))
        engine.signal("unheard", payload=upload(engine), ttl="4d")
        engine.advance("3d")
        self.assertReads(engine, run)
        self.assertEqual(self.count("files"), 2)
        engine.advance("2d")
        self.assertEqual(self.count("files"), 1)

    def test_a_worker_has_its_uploads_and_the_input_of_its_work(self):
        large = '[{{doc}}, "' + "x" * 5000 + '"]'
        engine = self.serve(flow("f", task("worker", "w", queue="q", input=large), read("w_output")))
        worker, given, other = (
            bearer(engine, "worker"),
            upload(engine, PDF),
            upload(engine),
        )
        own = upload(engine, b"mine", headers=worker)
        runs = [
            engine.start("f", {"doc": given, "other": other}),
            engine.start("f", {"doc": given}),
        ]
        first, second = (
            item["id"] for item in engine.post("/v1/work/take", {"queue": "q", "max": 2})["items"]
        )
        self.assertEqual(fetch(engine, given, worker, work=first).body, PDF)
        self.assertEqual(fetch(engine, own, worker).body, b"mine")
        self.assertEqual(fetch(engine, own, bearer(engine, "worker")).status, 404)
        self.assertEqual(fetch(engine, given, worker).status, 404)
        self.assertEqual(fetch(engine, other, worker, work=first).status, 404)
        for lease, output in (first, own), (second, other):
            engine.request("POST", f"/v1/work/{lease}/complete", {"output": output}, worker)
        self.assertReads(engine, runs[0], "mine")
        self.assertDenied(engine, runs[1])
        self.assertEqual(fetch(engine, given, worker, work=first).status, 404)

    def test_a_file_goes_with_its_last_run_and_an_unused_one_after_a_day(self):
        engine = self.serve(KEEP, GATE, arguments=["--retention", "5d"])
        shared, aged, unused = upload(engine, LARGE), upload(engine), upload(engine)
        first, second = engine.start("keep", {"doc": shared}), engine.start("keep", {"doc": [shared]})
        engine.start("keep", {"doc": aged})
        engine.call("DELETE", run_path(first))
        engine.advance("25h")
        self.assertEqual(
            [fetch(engine, file).status for file in (shared, aged, unused)],
            [200, 200, 404],
        )
        engine.call("DELETE", run_path(second))
        self.assertEqual(fetch(engine, shared).status, 404)
        engine.advance("5d")
        self.await_emptiness()

    def test_an_upload_that_is_cut_off_is_collected(self):
        engine = self.serve()
        begin_upload(self, engine).close()
        self.await_emptiness()
        begin_upload(self, engine)
        engine.crash_and_restart()
        self.assertEqual(self.count("files"), 1)
        engine.advance("61m")
        self.await_emptiness()


class FilesOnPostgres(Files, OnPostgres):
    def count(self, table):
        return int(self.sql(f"SELECT count(*) FROM {table}"))

    def test_another_engine_serves_the_files_of_a_dead_one_and_clears_up(self):
        first, second = self.serve(KEEP), self.serve()
        begin_upload(self, first)
        file = first.start("keep", {"doc": upload(first, LARGE)})["variables"]["doc"]
        first.kill()
        second.advance("61m")
        eventually(lambda: self.count("files") == 1, "the unfinished file to be collected")
        self.assertBytes(second, file, LARGE)


class Commands(Case):
    def test_with_and_without_an_engine(self):
        self.write("big.pdf", LARGE)
        self.write("a.txt", "Müller")
        run = self.tarry("run", self.write("f.xml", flow("f", read("doc"))), "doc@a.txt")
        self.assertEqual(run.json()["text"], "Müller")
        for has_engine in False, True:
            if has_engine:
                self.serve(clock=None)
            file = self.tarry("upload", "big.pdf").json()
            self.assertHas(file, name="big.pdf", type="application/pdf", sha256=sha256(LARGE))
            self.tarry("download", file["id"], "copy")
            self.assertIn(
                "there is no file",
                self.tarry("download", "file-0", "copy", status=1).err,
            )
            self.assertEqual(sha256((self.folder / "copy").read_bytes()), sha256(LARGE))
            self.assertEqual(
                self.tarry("start", "f", "doc@a.txt", "--json").json()["variables"]["text"],
                "Müller",
            )
        self.assertIn(
            "terminal",
            self.tarry("download", file["id"], "-", columns=80, status=1).out,
        )
        self.assertIn("cannot read gone", self.tarry("start", "f", "doc@gone", status=1).err)
        self.assertEqual(list(self.folder.glob("*.partial")), [])

    def test_scenarios_give_and_expect_files(self):
        copy = assign("c", copy='{{to_file(upper(file_text(doc ?? request.files.doc)), "b.txt")}}')
        self.write(
            "f.xml",
            flow(
                "f",
                trigger("webhook", auth="none"),
                copy,
                task("worker", "w", queue="q"),
            ),
        )
        self.write("a.pdf", PDF)
        cues = f"""<file name="a.txt">one</file><file name="a.pdf" path="a.pdf"/>
            <mock-worker queue="q" files="scan=a.pdf">{json.dumps({"n": 1})}</mock-worker>
            <scenario name="start"><start flow="f" files="doc=a.txt"/>
              <expect-file variable="copy" name="b.txt">ONE</expect-file>
              <expect-file variable="w_output.scan" path="a.pdf"/></scenario>
            <scenario name="hook"><webhook flow="f" files="doc=a.txt">{{"doc\\"; x=": 1}}</webhook>
              <expect-file variable="copy">ONE</expect-file></scenario>"""
        self.tarry("test", self.write("f.test.xml", f"<scenarios>{cues}</scenarios>"))
        for wrong in cues.replace(">one<", ">two<"), cues.replace('"w_output.scan"', '"copy"'):
            played = self.tarry(
                "test",
                self.write("f.test.xml", f"<scenarios>{wrong}</scenarios>"),
                status=1,
            )
            self.assertIn("the file copy is not as expected", played.out)


class Moving(ClusterCase):
    def test_a_backup_and_a_copy_have_the_files(self):
        content = LARGE[: 2 * CHUNK + 5]
        engine = self.serve(KEEP, clock=None)
        file = engine.start("keep", {"doc": upload(engine, content)})["variables"]["doc"]
        self.tarry("backup", "saved")
        self.tarry("copy", "--data", "saved", "--to", self.database)
        self.assertEqual(sha256(fetch(self.join(), file).body), sha256(content))
