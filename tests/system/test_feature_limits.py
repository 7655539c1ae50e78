"""The limits of single features, just under and far over."""

from capped import KIB, MIB, Capped
from drawings import (
    ZEEBE,
    boundary,
    catching,
    conditional,
    draw,
    instances,
    model,
    setting,
    shape,
    text,
    timer,
)
from flows import assign, element, flow, on, sleep, task
from models import process
from test_files import FORM, HOOK, form, upload


def names(count):
    return [f"n{n}" for n in range(count)]


def computing(expression):
    return assign("t", a="{{size(" + expression + ")}}")


def approval(*fields, **config):
    step = task("approval", "t", on("rejected"), approvers="ann", **config)
    return step.replace("</config>", "".join(fields) + "</config>")


class FeatureLimits(Capped):
    def check_waits(self, *steps, **variables):
        self.engine.deploy(flow("f", *steps))
        run = self.engine.start("f", variables, brief=True)
        self.assertHas(run, status="waiting", error=None)
        return run

    def check_process(self, limit, rows, **shapes):
        """Without a `limit` it must deploy and start."""
        source = model(process("p", draw(rows, **shapes)), zeebe=ZEEBE)
        if limit:
            self.check_refused(limit, "/v1/definitions", source)
        else:
            self.engine.post("/v1/definitions", source)
            self.assertHas(self.engine.start("p", {"a": 1}), error=None)

    def test_files(self):
        read = computing("file_text(file)")
        self.check_works(read, file=upload(self.engine, b"x" * (32 * MIB - 8)))
        self.check_fails("32 MiB", read, file=upload(self.engine, b"x" * 40 * MIB))
        for length in 2**30 + 1, 2**60:
            answer = self.engine.request("POST", "/v1/files", None, {"Content-Length": str(length)}, name="a")
            self.assertIn("1 GiB", answer.body["detail"])

        self.engine.deploy(HOOK)

        def send(*parts):
            return self.engine.request("POST", "/hooks/hook", form(*parts), FORM)

        large, small = ('name="a"; filename="a"', b"x" * 8 * MIB), ('name="b"; filename="b"', b"x")
        self.assertEqual(send(large, *[small] * 999).status, 202)
        self.assertIn("1,000 files", send(large, *[small] * 20000).body["detail"])
        self.assertEqual(send(large, (f'name="{"x" * 15 * KIB}"', b"")).status, 202)
        self.assertIn("16 KiB", send(large, (f'name="{"x" * 8 * MIB}"', b"")).body["detail"])

        made = assign("make", files="{{[to_file('x', 'x') for n in range(count)]}}")
        self.check_waits(made, approval(files="{{files}}"), count=100)
        self.check_fails("100 files", made, approval(files="{{files}}"), count=1000)

    def test_csv_xml_and_lists(self):
        read = computing("from_csv(text)")
        self.check_works(read, text=(",".join(names(16384)) + "\n") * 2)
        self.check_fails("16384", read, text="a," * 300000)
        write = computing("to_csv(rows)")
        self.check_works(write, rows=[dict.fromkeys(names(16384), 1)])
        self.check_fails("16384", write, rows=[{name: 1} for name in names(40000)])
        read = computing("from_xml(text)")
        self.check_works(read, text="<a>" * 60 + "</a>" * 60)
        self.check_fails("60 deep", read, text="<a>" * 300000)
        self.check_works(computing("range(1000000)"))
        self.check_fails("1000000", computing("range(1000000000000000)"))

    def test_scopes_locks_and_calendars(self):
        def watched(count):
            return element("scope", *[element("watch", sleep(name, 1)) for name in names(count)])

        self.check_works(watched(100))
        self.check_invalid("100 watches", watched(2000))
        self.check_works(task("set", "t", *[element("catch", code=name) for name in names(100)]))
        self.check_invalid("100 catches", task("set", "t", *[element("catch", code=n) for n in names(5000)]))
        self.check_works(element("scope", lock="{{key}}", limit=1000000), key="x" * KIB)
        self.check_fails("1024", element("scope", lock="{{key}}"), key="x" * MIB)
        self.check_invalid("1000000", element("scope", lock="a", limit=10**15))

        def calendar(spans):
            return element(
                "calendar", name="c", hours=",".join(f"{n % 24}:00-{n % 24}:30" for n in range(spans))
            )

        self.engine.deploy(calendar(24))
        self.check_refused("24 spans", "/v1/definitions", calendar(500000))
        count = assign("t", a="{{add_workdays(now(), days, 'c')}}")
        self.check_works(count, days=490 * 260)
        self.check_fails("500 years", count, days=10**15)

    def test_processes(self):
        def watched(count):
            return {name: boundary("A", timer("P1D")) for name in names(count)}

        self.check_process(None, "start A", **watched(100))
        self.check_process("100 events", "start A", **watched(2000))
        many = draw("start a", a=shape("task", instances(text("loopCardinality", 10**12))))
        self.engine.post("/v1/definitions", model(process("p", many)))
        self.assertIn("1,000,000", self.engine.start("p")["error"]["message"])
        deep = '<subProcess id="s%d">'
        nested = "".join(deep % n for n in range(100000)) + "</subProcess>" * 100000
        self.check_refused("deep", "/v1/definitions", model(process("p", nested)))
        for feel in "", "=":
            for opening, closing in ("(", ")"), ("-", ""):
                for limit, depth in (None, 120), ("128", 200000):
                    self.check_process(limit, f"start xor ?{feel}{opening * depth}a{closing * depth}>0 end")
            self.check_process(None, f"start xor ?{feel}{'a+' * 1000}a>0 end")
            self.check_process("1024", f"start xor ?{feel}{'a+' * 200000}a>0 end")

    def test_a_process_at_its_limit_on_tokens_needs_few_commits(self):
        for count, rows, wait in (10000, "start a w", timer("P1D")), (
            1000,
            "start a w b",
            conditional("${true}"),
        ):
            shapes = {
                "a": shape("task", completionQuantity=count),
                "w": catching(wait),
                "b": setting("x", "1"),
            }
            self.engine.post("/v1/definitions", model(process("p", draw(rows, **shapes))))
            run = self.engine.start("p", brief=True)
            self.engine.advance()
            run = self.engine.run(run, brief=True)
            self.assertHas(run, error=None)
            self.assertLess(run["revision"], 50)

    def test_forms_and_handovers(self):
        def fields(count):
            return [element("field", name=name) for name in names(count)]

        self.check_waits(approval(*fields(100)))
        self.check_invalid("100 fields", approval(*fields(5000)))
        choice = approval(element("field", name="a", choices="{{choices}}"))
        self.check_waits(choice, choices=names(1000))
        self.check_fails("1,000 choices", choice, choices=names(30000))
        self.check_fails("128 KiB", choice, choices=[name * 200 for name in names(1000)])

        [request] = self.engine.items("/v1/approvals", run=self.check_waits(approval(*fields(1)))["id"])
        path = f"/v1/approvals/{request['id']}"
        for name in names(100):
            self.engine.post(f"{path}/reassign", {"approver": name})
        self.assertIn(
            "100 times", self.engine.post(f"{path}/reassign", {"approver": "z"}, expect=409)["detail"]
        )
        self.check_refused("8 KiB", path, {"decision": "approved", "fields": {"n0": "x" * MIB}})
        self.engine.post(path, {"decision": "approved", "fields": {"n0": "x" * 8 * KIB}})

    def test_lists_in_requests(self):
        self.engine.start("plain", id="r")
        for limit, most, path, make in [
            ("100 names", 100, "/v1/tokens", lambda n: {"name": "a", "role": "viewer", "flows": names(n)}),
            ("100 names", 100, "/v1/tokens", lambda n: {"name": "a", "role": "worker", "queues": names(n)}),
            ("1000 items", 1000, "/v1/bulk", lambda n: {"action": "pause", "ids": ["r"] * n}),
            ("bytes", 2000, "/v1/bulk", lambda n: {"action": "pause", "flow": "plain", "reason": "x" * n}),
            ("bytes", 256, "/v1/bulk", lambda n: {"action": "pause", "flow": "plain", "request_id": "x" * n}),
            ("bytes", 256, "/v1/bulk", lambda n: {"action": "pause", "search": "x" * n}),
        ]:
            self.engine.post(path, make(most))
            self.check_refused(limit, path, make(30000))
        self.engine.get("/v1/runs", count_limit=100000)
        self.assertIn("100000", self.engine.get("/v1/runs", count_limit=10**15, expect=422)["detail"])
        self.engine.deploy(flow("f", search=",".join(names(10))))
        self.check_refused("256 bytes", "/v1/definitions", flow("f", search=",".join(names(30000))))

        def fetch(count, expect):
            topics = [{"topicName": name, "lockDuration": 1} for name in names(count)]
            body = {"workerId": "w", "maxTasks": 2**31 - 1, "topics": topics}
            return self.engine.post("/engine-rest/external-task/fetchAndLock", body, expect=expect)

        self.assertEqual(fetch(1000, 200), [])
        self.assertIn("1,000", fetch(20000, 400)["message"])
