"""The limits that all flows have, just under and far over."""

from capped import KIB, MIB, Capped
from flows import assign, flow, foreach, goto, on, parallel, script, task, wait
from harness import not_under_thread_sanitizer
from peers import Peer, Reply


def nest(depth, inside, wrap):
    for _ in range(depth):
        inside = wrap(inside)
    return inside


class Limits(Capped):
    def test_requests_definitions_and_records(self):
        text = "x" * (8 * MIB - 100)
        for method, path, make in [
            ("POST", "/v1/runs", lambda text: {"flow": "plain", "input": {"a": text}}),
            ("POST", "/v1/signals", lambda text: {"name": "go", "payload": text}),
            ("POST", "/v1/definitions", lambda text: flow("large", f"<!-- {text} -->")),
            ("PUT", "/v1/records/t/1", lambda text: {"a": text}),
        ]:
            self.engine.call(method, path, make(text))
            self.check_refused("8 MiB", path, make(text * 8), method)
        self.check_refused("8 MiB", "/v1/records/t/1", {"b": text}, "PATCH")

    def test_payloads_bodies_and_replies(self):
        peer = Peer(self, lambda request: Reply(body=b"x" * int(request.query("size") or 0)))
        half = "x" * (4 * MIB - 8)
        for step in (
            lambda text: task("signal_fire", "t", signal="go", payload=text),
            lambda text: task("http", "t", url=peer.url, body=text),
        ):
            self.check_works(step("{{half}}" * 2), half=half)
            self.check_fails("MiB", step("{{half}}" * 1000), half=half)
        self.check_works(task("http", "t", url=f"{peer.url}?size={8 * MIB}"))
        self.check_fails("8 MiB", task("http", "t", url=f"{peer.url}?size={200 * MIB}"))

    def test_headers(self):
        def answer(request):
            return Reply(
                headers={
                    f"X-{n}": "x" * int(request.query("size")) for n in range(int(request.query("lines")))
                }
            )

        peer = Peer(self, answer)

        def call(lines=0, size=0, sent=1):
            return task("http", "t", url=f"{peer.url}?lines={lines}&size={size}", header={"X-A": "x" * sent})

        self.check_works(call(sent=23 * KIB))
        self.check_fails("24 KiB", call(sent=MIB))
        self.check_works(call(lines=490, size=110))
        self.check_fails("500", call(lines=50000, size=1))
        self.check_fails("64 KiB", call(lines=100, size=60 * KIB))

    def test_variables(self):
        copies = [assign(f"t{n}", **{f"v{n}": "{{big}}"}) for n in range(200)]
        big = "x" * (8 * MIB - 100)
        self.check_works(*copies[:3], big=big)
        self.check_fails("32 MiB", *copies, big=big)
        for doubling in "{{a}}{{a}}", "{{[a, a]}}", "{{to_json([a, a])}}":
            self.check_fails("32 MiB", assign("grow", a=doubling), goto("grow"), a="x" * 100 * KIB)
        self.check_fails(
            "32 MiB", foreach("items", collect="big", into="all"), items=[0] * 1000, big=MIB * "x"
        )

    def test_names_keys_and_durations(self):
        for member, most, limit in ("name", 256, "256"), ("id", 256, "256"), ("correlation", KIB, "1024"):
            self.engine.post("/v1/signals", {"name": "go", member: "x" * most})
            self.check_refused(limit, "/v1/signals", {"name": "go", member: "x" * MIB})
        self.check_fails("1024", wait("t", "go", correlation="{{key}}"), key="x" * MIB)
        self.engine.signal("go", ttl="36500d")
        for duration in "99999d", "9" * 5000 + "d":
            self.check_refused("100 years", "/v1/signals", {"name": "go", "ttl": duration})

    def test_nesting_of_steps(self):
        self.check_works(nest(63, assign("t", a=1), parallel))
        self.check_invalid("64", "<parallel><branch>" * 100000 + "</branch></parallel>" * 100000)

    def test_nesting_of_values_and_expressions(self):
        start = '{"flow": "plain", "input": {"a": %s}}'
        self.engine.post("/v1/runs", start % ("[" * 126 + "]" * 126))
        self.check_refused("128", "/v1/runs", start % ("[" * 4000000 + "]" * 4000000))
        self.check_fails("128", assign("grow", a="{{[a]}}"), goto("grow"), a=1)
        for opening, closing in ("(", ")"), ("[", "]"), ("-", ""), ("text(", ")"), ("true ? 1 : ", ""):
            self.check_works(assign("t", a="{{" + opening * 126 + "1" + closing * 126 + "}}"))
            self.check_invalid("128", assign("t", a="{{" + opening * 500000 + "1" + closing * 500000 + "}}"))

    def test_nesting_of_subflows(self):
        for mode in "inline", "child":
            call = task("subflow", "call", flow="f", mode=mode, input='{"left": {{left - 1}}}')
            deeper = task("decision", "more", on("yes", call), condition="left > 0")
            self.check_works(deeper, left=32)
            self.check_fails("32", deeper, left=10**9)

    @not_under_thread_sanitizer
    def test_scripts(self):
        grow = "var all = []; for (var i = 0; i < vars.mib; i++) all.push(new Uint8Array(1 << 20))"
        self.check_works(script("t", grow), mib=58)
        self.check_fails("64 MiB", script("t", grow), mib=100000)
        send = "for (var i = 0; i < vars.count; i++) workflow.fireEvent('e')"
        self.check_works(script("t", send), count=10000)
        self.check_fails("10,000", script("t", send), count=10**9)
        self.check_fails("5 s", script("t", "for (;;);"))

    def test_approvers(self):
        ask = task("approval", "t", on("rejected"), approvers="{{who}}")
        self.engine.deploy(flow("ask", ask))
        self.assertHas(self.engine.start("ask", {"who": [f"p{n}" for n in range(1000)]}), status="waiting")
        self.check_fails("1,000", ask, who=[f"p{n}" for n in range(300000)])

    def test_steps_without_a_wait_and_the_history_of_them(self):
        loop = assign("count", n="{{n - 1}}"), task(
            "decision", "more", on("yes", goto("count")), condition="n > 0"
        )
        self.check_works(*loop, n=333000)
        self.check_fails("1,000,000", *loop, n=10**12)
        history = self.engine.history(self.engine.items("/v1/runs", status="failed", brief=True)[0])
        self.assertEqual([entry["event"] for entry in history].count("gap"), 1)
        self.assertTrue(10100 <= len(history) < 10400, len(history))
