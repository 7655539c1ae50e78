"""The stores that released formats have left in tests/formats/N/. Each has the runs of the format before it.

To freeze a new format, and only once it is settled, write its additions as frozen_2.py does, and run that.
"""

import gzip
import re
import subprocess
from urllib.parse import urlsplit

from flows import assign, flow
from harness import ROOT, START, Case, eventually, run_path
from mail_server import MailServer
from peers import Peer, Reply, Silence

FORMATS = ROOT / "tests/formats"
LISTS = "/v1/flows", "/v1/runs", "/v1/signals", "/v1/jobs", "/v1/approvals", "/v1/events", "/v1/tokens"


def thawed(name, format=1):
    return gzip.decompress((FORMATS / str(format) / f"{name}.gz").read_bytes())


def surroundings(peer):
    """The stored calls go to a name that does not exist, so that any peer can answer them as a proxy."""
    return {"http_proxy": peer.url, "no_proxy": "127.0.0.1", "TARRY_SECRET_ERP": "s3cret"}


def dump(url, *options):
    """Without the commands for psql, which hold a random key."""
    return re.sub(
        r"(?m)^\\(un)?restrict .*", "", subprocess.check_output(["pg_dump", *options, url], text=True)
    )


def snapshot(engine, *more_lists):
    shown = {path: engine.items(path, limit=1000) for path in (*LISTS, *more_lists)}
    shown["/v1/runs"] = [run for run in shown["/v1/runs"] if run["flow"] != "swarm"]  # see frozen_2.py
    for run in shown["/v1/runs"]:
        for path in run_path(run, "/history"), run_path(run, "/commands"):
            shown[path] = engine.items(path)
    return shown


def settle(engine):
    """Lets an engine take over the calls that were cut off, which on PostgreSQL takes real time."""
    for run in engine.items("/v1/runs", status="running"):
        if run["flow"] in ("call", "cancelling", "hook") and run["id"] != "retrying":
            engine.outcome(run)
    engine.advance()


def do_the_work(engine, lease):
    engine.post(f"/v1/work/{lease}/complete", {"output": -2})
    done = []
    while items := engine.post("/v1/work/take", {"queue": "batches", "complete": done})["items"]:
        done = [{"id": item["id"], "output": -item["input"]} for item in items]


def finish(engine, told):
    """Gives each run of a filled store what it waits for."""
    for name in "child", "signalled":
        engine.signal("go", name, payload=f"for {name}")
    engine.signal("news", payload="new")
    engine.signal("summon", payload="here")
    engine.steer("paused", "resume")
    engine.call("PATCH", "/v1/runs/failed/variables", {"n": 1})
    engine.steer("failed", "retry")
    engine.call("PATCH", "/v1/runs/condition/variables", {"got": True})
    engine.call("PATCH", "/v1/records/order/17", {"paid": True})
    engine.post("/v1/runs/event/events", {"name": "ping", "data": "pong"})
    do_the_work(engine, told["lease"])
    engine.advance("3d")
    engine.post("/v1/runs/ticket/events", {"name": "solved", "data": "thanks"})
    form = {"Content-Type": "application/x-www-form-urlencoded", "Authorization": None}
    assert engine.request("POST", told["link"], "decision=approved", form).status < 400
    engine.request("POST", "/hooks/hook", "", {"Idempotency-Key": "once"}, q="again")
    engine.advance()


class Filling(Case):
    """Fills a store with the runs of format 1, and kills its engine."""

    def start_waits(self, engine):
        for name in "sleep", "blink", "inline", "child", "observer", "approval", "cancelling":
            engine.start(name, id=name)
        for name in "signalled", "timed-out", "paused", "ended":
            engine.start("signal", {"case": name, "exact": [2**63 - 1, 19.99, "ä\n"]}, id=name)
        for name, variables, id in [
            ("crowd", {"items": list(range(100))}, "crowd"),
            ("batches", {"items": [1, 2, 3, 4, 5]}, "batches"),
            ("race", {}, "event"),
            ("race", {}, "condition"),
            ("ticket", {"team": "support"}, "ticket"),
            ("throttle", {}, "passed"),
            ("throttle", {}, "throttled"),
            ("call", {"path": "busy"}, "retrying"),
            ("failing", {"n": 0}, "failed"),
        ]:
            engine.start(name, variables, id=id)
        engine.call("PUT", "/v1/records/order/17", {"total": 1500, "owner": "ann"})
        engine.advance()

    def move_them_on(self, engine):
        """Returns what callers have been told."""
        engine.steer("paused", "pause")
        for name in "paused", "ended", "failed":
            engine.signal("go", name, payload=f"for {name}", id=f"to-{name}")
        engine.signal("news", payload="old")
        first, second = engine.post("/v1/work/take", {"queue": "batches", "max": 2, "lease": "1h"})["items"]
        engine.post(f"/v1/work/{first['id']}/complete", {"output": -1})
        (request,) = engine.items("/v1/approvals", approver="ann")
        engine.post(f"/v1/approvals/{request['id']}", {"decision": "approved", "comment": "fine"})
        link = engine.items("/v1/events", name="approval.requested")[-1]["parm2"]
        engine.deploy(flow("sleep", assign("note", got="the newer release")))
        token = engine.post("/v1/tokens", {"name": "reader", "role": "viewer"})["token"]
        return {"lease": second["id"], "link": urlsplit(link).path, "token": token}

    def crash(self, engine, told):
        told["shown"] = snapshot(engine)
        engine.kill()

    def fill(self, *store):
        silence = Silence()
        peer = Peer(self, lambda request: Reply(503) if request.path.endswith("busy") else silence(request))
        engine = self.serve(arguments=[*store, *MailServer(self).options()], env=surroundings(peer))
        engine.post("/v1/definitions", (FORMATS / "1/flows.xml").read_bytes())
        self.start_waits(engine)
        told = self.move_them_on(engine)
        engine.start("call", {"path": "silent"}, id="calling")
        engine.steer("cancelling", "cancel")
        engine.request("POST", "/hooks/hook", "", {"Idempotency-Key": "once"}, q="asked")
        eventually(lambda: sum(each.path.endswith("silent") for each in peer.requests) == 3, "the calls")
        told["keys"] = sorted(filter(None, peer.seen("Idempotency-Key")))
        self.crash(engine, told)

        # A command that opens the store itself leaves its effects and most of a broadcast to the next engine.
        alone = {"env": {"TARRY_CLOCK": START}}
        self.tarry("start", "mail", "--id", "mail", *store, **alone)
        self.tarry("start", "script", "word=hey", "large=" + "x" * 5000, "--id", "script", *store, **alone)
        self.tarry("signal", "all", "--broadcast", "--payload", "!", *store, **alone)
        return told
