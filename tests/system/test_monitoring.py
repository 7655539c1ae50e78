"""Statistics, queues, labelled metrics, warnings, traces and the requests in the history."""

import json
import re
import subprocess

from cluster import ClusterCase, together
from flows import (
    GATE,
    assign,
    element,
    flow,
    foreach,
    notification,
    on,
    retry,
    sleep,
    task,
    trigger,
    wait,
)
from harness import START, Case, run_path
from peers import Peer, Reply, in_turn
from stores import OnPostgres

BAD = flow("bad", task("fail", "oops", retry(2, delay="0s"), message="no luck"), key="{{case}}")
JOB = flow("job", task("worker", "work", on("timeout"), queue="{{queue}}", timeout="1h"))
PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def steps(engine, name, **query):
    return {row["task"]: row for row in engine.items(f"/v1/flows/{name}/stats", **query)}


def metrics(engine, **options):
    text = engine.get("/metrics", **options).decode()
    return {name: float(value) for name, value in re.findall(r"^tarry_(.+) (\S+)$", text, re.M)}


def bearer(engine, role, **limits):
    token = engine.post("/v1/tokens", {"name": "limited", "role": role, **limits})["token"]
    return {"headers": {"Authorization": f"Bearer {token}"}}


def warning_after(duration, step):
    return step.replace(" ", f' warn_after="{duration}" ', 1)


class Statistics(Case):
    def printed(self, engine, *command):
        return self.tarry(*command, "--url", engine.url, "--token", engine.token).out

    def test_steps_by_version_and_time_through_crashes_and_retention(self):
        engine = self.serve(GATE, BAD, arguments=["--retention", "1h"])
        runs = [engine.start("gate", {"case": case}) for case in range(24)]
        for case in range(20):
            engine.advance("1m")
            engine.signal("go", case)
        engine.steer(runs[20], "cancel")
        engine.start("bad")
        engine.crash_and_restart()
        engine.advance("100m")
        engine.deploy(GATE.replace("1d", "200d"))
        engine.start("gate", {"case": "new"})
        engine.get(run_path(runs[0]), expect=404)
        hold = steps(engine, "gate")["hold"]
        self.assertHas(hold, started=25, finished=20, failed=0, cancelled=1, waiting=4)
        self.assertAlmostEqual(hold["median_ms"], 600_000, delta=60_000)
        self.assertAlmostEqual(hold["p95_ms"], 1_140_000, delta=114_000)
        self.assertHas(
            steps(engine, "gate", version=2)["hold"],
            started=1,
            waiting=1,
            median_ms=None,
        )
        self.assertHas(steps(engine, "gate", last="1h")["hold"], started=1, finished=0)
        span = {"since": "2030-01-01T00:05:00Z", "until": "2030-01-01T00:08:00Z"}
        self.assertHas(
            steps(engine, "gate", **span)["hold"],
            started=0,
            finished=3,
            median_ms=360_000,
        )
        self.assertHas(steps(engine, "bad")["oops"], started=2, failed=2, waiting=0, failed_runs=1)
        self.assertHas(
            engine.get("/v1/flows/gate/stats")["runs"],
            started=25,
            completed=20,
            cancelled=1,
        )

        hours = engine.get("/v1/stats")
        self.assertHas(
            hours,
            period_ms=3_600_000,
            unfinished=dict(running=0, waiting=4, paused=0, failed=1),
        )
        self.assertEqual(
            hours["items"][-3],
            dict(at=START, started=25, completed=20, failed=1, cancelled=1),
        )
        self.assertEqual(
            sum(each["started"] for each in engine.items("/v1/stats", flow="bad", last="3h", limit=99)),
            1,
        )
        self.assertRegex(self.printed(engine, "stats", "gate"), r"hold +25 +20 +0 +1 +4 +10m")
        self.assertRegex(self.printed(engine, "stats"), r"2030-01-01 00:00:00 +25 +20 +1 +1")

        engine.advance("100d")
        engine.crash_and_restart()
        engine.advance()
        widened = engine.get("/v1/flows/gate/stats", **span)
        self.assertHas(widened, since=START, until="2030-01-02T00:00:00.000Z")
        self.assertHas(widened["items"][0], started=25, finished=20, waiting=1)
        engine.get("/v1/flows/gate/stats", version=3, expect=404)
        for wrong in (
            {"since": span["until"], "until": span["since"]},
            {"last": "1h", **span},
            {"version": 0},
        ):
            engine.get("/v1/flows/gate/stats", expect=422, **wrong)

    def test_waiting_runs_move_with_a_migration(self):
        engine = self.serve(flow("f", foreach("[1, 2, 3]", wait("old", "go"), as_="n", parallel=3)))
        runs = [engine.start("f") for _ in range(2)]
        engine.deploy(flow("f", foreach("[1, 2, 3]", wait("new", "go"), as_="n", parallel=3)))
        engine.post(run_path(runs[0], "/migrate"), {"map": {"old": "new"}})
        self.assertHas(steps(engine, "f", version=1)["old"], started=6, waiting=1)
        self.assertHas(steps(engine, "f", version=2)["new"], started=0, waiting=1)

    def test_queues_and_their_metrics(self):
        engine = self.serve(JOB, GATE)
        runs = [engine.start("job", {"queue": 'a "b"'}) for _ in range(5)]
        engine.advance("1m")
        taken = engine.post("/v1/work/take", {"queue": 'a "b"', "max": 2, "lease": "10m"})["items"]
        engine.post(f"/v1/work/{taken[0]['id']}/complete")
        engine.steer(runs[2], "cancel")
        engine.post("/v1/work/take", {"queue": "idle"})
        asked = engine.now
        engine.advance("1m")
        self.assertEqual(
            engine.items("/v1/queues", limit=1),
            [
                dict(
                    name='a "b"',
                    depth=2,
                    leases=1,
                    oldest_at=START,
                    oldest_run=runs[3]["id"],
                    asked_at=asked,
                ),
                dict(
                    name="idle",
                    depth=0,
                    leases=0,
                    oldest_at=None,
                    oldest_run=None,
                    asked_at=asked,
                ),
            ],
        )
        self.assertRegex(
            self.printed(engine, "queues"),
            r'a "b" +2 +1 +1m ago +2m ago +' + runs[3]["id"],
        )
        text = engine.get("/metrics")
        checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
        self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, b""))
        expected = {
            r'queue_depth{queue="a \"b\""}': 2,
            r'queue_oldest_seconds{queue="a \"b\""}': 120,
            'queue_unasked_seconds{queue="idle"}': 60,
            'flow_runs{flow="job",status="waiting"}': 3,
            'flow_runs_started_total{flow="job"}': 5,
            'run_duration_seconds_sum{flow="job"}': 60,
            'step_duration_seconds_bucket{flow="job",task="work",le="15"}': 0,
            'step_duration_seconds_bucket{flow="job",task="work",le="60"}': 1,
        }
        self.assertHas(metrics(engine), **expected)

        engine.start("gate", {"case": 1})
        of_gate, of_idle = bearer(engine, "viewer", flows=["g*"]), bearer(engine, "worker", queues=["idle"])
        self.assertEqual([each["name"] for each in engine.items("/v1/queues", **of_idle)], ["idle"])
        engine.get("/v1/queues", expect=403, **of_gate)
        engine.get("/v1/flows/job/stats", expect=(403, 404), **of_gate)
        engine.get("/v1/stats", flow="job", expect=(403, 404), **of_gate)
        for _ in "before the figures are folded", "after":
            seen = engine.get("/v1/stats", **of_gate)
            self.assertEqual((seen["items"][-1]["started"], seen["unfinished"]["waiting"]), (1, 1))
            self.assertNotRegex(" ".join(metrics(engine, **of_gate)), "job|idle|commits")
            engine.crash_and_restart()
            engine.advance()

        engine.advance("2h")
        self.assertEqual(
            [each["depth"] + each["leases"] for each in engine.items("/v1/queues")],
            [0, 0],
        )
        engine.advance("7d")
        self.assertEqual(engine.items("/v1/queues"), [])

    def test_a_trace_reaches_calls_work_and_children(self):
        peer = Peer(self)
        child = flow(
            "child",
            task("http", "call", url=peer.url),
            task("worker", "work", queue="q"),
        )
        top = flow(
            "top",
            trigger("webhook", auth="token"),
            sleep("rest", 1),
            task("subflow", "s", flow="child", mode="child"),
        )
        engine = self.serve(child, top)
        run = engine.start("top", headers={"traceparent": PARENT, "tracestate": "a=1,b=2"})
        engine.post("/hooks/top", "{}", headers={"Traceparent": f"cc{PARENT[2:]}-later"})
        engine.post("/v1/runs", {"flow": "top", "traceparent": PARENT.upper()})
        for wrong in (
            PARENT[:-1],
            f"ff{PARENT[2:]}",
            f"{PARENT}-x",
            f"00-{'0' * 32}{PARENT[35:]}",
        ):
            engine.post("/v1/runs", {"flow": "top", "traceparent": wrong}, expect=422)
        engine.start("top", headers={"traceparent": "nonsense", "tracestate": "c=3"})
        self.assertEqual(run["traceparent"], PARENT)
        engine.crash_and_restart()
        engine.advance("1s")
        engine.advance()
        expected = [(PARENT, "a=1,b=2"), (PARENT, None), (PARENT, None), (None, None)]
        self.assertCountEqual(zip(peer.seen("traceparent"), peer.seen("tracestate")), expected)
        work = engine.post("/v1/work/take", {"queue": "q", "max": 9})["items"]
        self.assertCountEqual(
            [(each.get("traceparent"), each.get("tracestate")) for each in work],
            expected,
        )


class StatisticsOnPostgres(Statistics, OnPostgres):
    pass


class InACluster(ClusterCase):
    def test_figures_are_exact_whichever_engine_did_the_work(self):
        engines = self.cluster(2, flow("f", assign("a", v=1), task("worker", "work", queue="q")))
        together(lambda i: engines[i % 2].start("f"), range(400))
        engines[0].kill()
        self.assertHas(steps(engines[1], "f")["work"], started=400, waiting=400)
        self.assertHas(engines[1].items("/v1/queues")[0], depth=400)
        self.assertNotEqual(self.sql("SELECT count(*) FROM stat_sheets"), "0")


class Warnings(Case):
    def test_each_overdue_step_and_run_is_reported_once_with_where_to_look(self):
        peer = Peer(self)
        slow = flow(
            "slow",
            warning_after("1h", sleep("quick", 1)),
            warning_after("90m", task("worker", "ship", retry(2, delay="1h"), queue="q")),
            key="{{case}}",
            warn_after="3h",
        )
        alarms = [notification(name, f"run.{name}", url=peer.url) for name in ("overdue", "failed")]
        engine = self.serve(slow, BAD, *alarms, arguments=["--public-url", "https://flows.example/t/"])
        run = engine.start("slow", {"case": "A-1"}, id="a b")
        engine.steer(engine.start("slow"), "cancel")
        engine.advance("1s")
        (work,) = engine.post("/v1/work/take", {"queue": "q"})["items"]
        engine.post(f"/v1/work/{work['id']}/fail")
        engine.advance("89m")
        engine.steer(run, "pause")
        engine.crash_and_restart()
        self.assertEqual(peer.requests, [])
        engine.advance("1m")
        engine.advance("9d")
        engine.start("bad", {"case": 7}, id="b")
        engine.advance("1s")
        peer.await_requests(3)
        of_step, of_run, failure = (json.loads(request.body) for request in peer.requests)
        where = dict(
            flow="slow",
            key="A-1",
            step="ship",
            link="https://flows.example/t/#/runs/a%20b",
        )
        message = 'the step "ship" should have ended by 2030-01-01T01:30:01.000Z'
        self.assertHas(of_step, name="run.overdue", parm1="a b", parm2=message, **where)
        self.assertHas(
            of_run,
            parm2="the run should have ended by 2030-01-01T03:00:00.000Z",
            **where,
        )
        self.assertHas(failure, name="run.failed", parm1="b", flow="bad", key="7", step="oops")
        self.assertIn(message, [entry["message"] for entry in engine.history(run)])

    def test_blocks_and_passes_and_bad_values(self):
        passes = foreach(
            "[1, 9]",
            warning_after("5s", sleep("each", "{{n}}")),
            as_="n",
            id="all",
            warn_after="8s",
        )
        engine = self.serve(flow("f", passes))
        engine.start("f")
        engine.advance("1m")
        overdue = [event["parm2"].split('"')[1] for event in engine.items("/v1/events", name="run.overdue")]
        self.assertEqual(overdue, ["each", "all"])
        for wrong in "0s", "soon":
            refusal = engine.deploy(flow("g", sleep("s", 1), warn_after=wrong), expect=422)
            self.assertIn("warn_after", json.dumps(refusal))


class Requests(Case):
    def test_the_history_shows_what_was_sent_but_no_secret(self):
        peer = Peer(self, in_turn(Reply(503), Reply()))
        shop = "{{setting('SHOP')}}"
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        calls = [
            task(
                "http",
                "json",
                retry(2, delay="0s"),
                url=f"http://ann:hush@{peer.host}/orders?page=2&api_key=hush&shop={shop}#hush",
                header={
                    "Authorization": "Bearer hush",
                    "X-Shop": f"no. {shop}",
                    "Accept": "text/plain",
                },
                body='{"n": 1, "Password" : "hu\\"sh, hush", '
                '"tokens": [{"a": "hush"}], "note": "a \\"key\\": b"}',
            ),
            task(
                "http",
                "form",
                url=peer.url,
                header=form,
                body="u=ann&pwd=hush&x={{secret()}}",
                credential="c",
            ),
            task(
                "http",
                "xml",
                url=f"{peer.url}/a/{shop}",
                xml=f"<a><w:Password t='x'>hush</w:Password><b>{shop}</b></a>",
            ),
            task("http", "long", url="{{setting('HOOK')}}", body="ä" * 9000),
        ]
        credential = element("credential", name="c", type="body", secret="C", url=peer.url)
        env = {
            "TARRY_SETTING_SHOP": "hush & <so>",
            "TARRY_SETTING_HOOK": f"{peer.url}/hush?c=hush",
            "TARRY_SECRET_C": "hush",
        }
        engine = self.serve(credential, flow("f", *calls), env=env)
        run = engine.outcome(engine.start("f"))
        self.assertHas(run, status="completed")
        history = engine.history(run)
        self.assertNotIn("hush", json.dumps(history))
        first, second, third, fourth = (entry["request"] for entry in history if "request" in entry)
        self.assertHas(
            first,
            method="POST",
            url=f"{peer.url}/orders?page=2&api_key=[secret]&shop=[secret]",
        )
        self.assertHas(
            first["headers"],
            Authorization="[secret]",
            Accept="text/plain",
            **{"X-Shop": "no. [secret]"},
        )
        self.assertHas(
            json.loads(first["body"]),
            n=1,
            Password="[secret]",
            tokens="[secret]",
            note='a "key": b',
        )
        self.assertEqual(second["body"], "u=ann&pwd=[secret]&x=[secret]")
        self.assertEqual(
            third["body"],
            "<a><w:Password t='x'>[secret]</w:Password><b>[secret]</b></a>",
        )
        self.assertEqual(
            [third["url"], fourth["url"]],
            [f"{peer.url}/a/[secret]", f"{peer.url}/?[secret]"],
        )
        self.assertRegex(fourth["body"], "^ä{400,512}…$")
        self.assertIn(f"POST {peer.url}/orders?page=2", self.tarry("history", run["id"]).out)


class Scenarios(Case):
    def test_warnings_and_traces(self):
        call = task("http", "call", url="https://shop.example/")
        self.write("f.xml", flow("f", call, warning_after("1h", wait("pay", "paid"))))
        cues = f"""<mock-call url="*"/><start flow="f" traceparent="{PARENT}"/>
            <expect-call><header name="traceparent">{PARENT}</header></expect-call>
            <advance by="59m"/><expect-event name="run.overdue" times="0"/>
            <advance by="1m"/><expect-event name="run.overdue" times="1">"pay"</expect-event>"""
        self.write(
            "good.test.xml",
            f'<scenarios flows="f.xml"><scenario name="s">{cues}</scenario></scenarios>',
        )
        self.tarry("test", "good.test.xml")
        self.write(
            "bad.test.xml",
            (self.folder / "good.test.xml").read_text().replace('"pay"', '"call"'),
        )
        self.assertIn("should have ended", self.tarry("test", "bad.test.xml", status=1).out)
