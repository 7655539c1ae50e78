"""What the stores in tests/formats/2/ have beyond the runs of format 1. This has made them:

    TARRY=../../build/tarry python3 -m unittest frozen_2
"""

import gzip
import json

from cluster import ClusterCase
from frozen import FORMATS, Filling, dump, snapshot, surroundings
from peers import Peer, Reply

EARLIER = "2029-12-31T23:57:00.000Z"  # three minutes before the runs of format 1 start
SWARM = 520  # a bulk action needs three commits for so many
LARGE, TWO_CHUNKS = "x" * 5000, "y" * 300_000
TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
PAUSE = {"reason": "ticket 41", "request_id": "once"}
LISTS = "/v1/audit", "/v1/releases", "/v1/failures"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def upload(engine, name, content):
    return engine.post("/v1/files", content, name=name)


def fetch(engine, topic):
    topics = [{"topicName": topic, "lockDuration": 3_600_000}]
    order = {"workerId": "w", "maxTasks": 1, "topics": topics}
    (task,) = engine.post("/engine-rest/external-task/fetchAndLock", order)
    return task


def report(engine, task, verb, **members):
    engine.post(f"/engine-rest/external-task/{task}/{verb}", {"workerId": "w", **members}, expect=204)


def text(value):
    return {"value": value, "type": "String"}


def start_scopes(engine):
    start = {"flow": "watched", "input": {"customer": "Ann", "pokes": []}, "id": "watched"}
    engine.post("/v1/runs", {**start, "traceparent": TRACE})
    engine.signal("poke", payload="early")
    engine.start("undoing", {"large": LARGE}, id="undoing")
    engine.signal("undone")
    for id, n in ("let-go", 0), ("holding", 1), ("wanting", 1):
        engine.start("locking", {"n": n}, id=id)
    engine.start("shielded", id="shielded")
    (charge,) = engine.post("/v1/work/take", {"queue": "charges", "lease": "1h"})["items"]
    engine.steer("shielded", "cancel")
    return {"charge": charge["id"]}


def start_values(engine):
    own = upload(engine, "own.txt", TWO_CHUNKS)
    engine.start("filing", {"own": own}, id="filing")
    engine.start("growing", {"rows": [LARGE], "large": LARGE}, id="growing")
    for _ in range(2):
        engine.signal("grow")
    engine.start("lending", {"kept": LARGE, "replaced": LARGE + "!"}, id="lending")
    engine.call("PATCH", "/v1/runs/lending/variables", {"replaced": "small"})
    engine.start("session", id="session")
    engine.start("form", {"own": own}, id="form")
    return {"upload": upload(engine, "spare.txt", "nobody's")["id"]}


def start_people(engine):
    (request,) = engine.items("/v1/approvals", run="form")
    engine.post(f"/v1/approvals/{request['id']}/reassign", {"approver": "emil"})
    away = {"deputy": "fay", "from": "2029-12-31", "until": "2030-01-05", "language": "de"}
    engine.call("PATCH", "/v1/people/emil", away)
    engine.post("/v1/runs/growing/pause", PAUSE)
    tokens = {
        name: engine.post("/v1/tokens", {"name": name, "role": role, "flows": ["f*"], "ttl": "30d"})["token"]
        for name, role in (("fay", "approver"), ("scanner", "operator"))
    }
    scanner = bearer(tokens["scanner"])
    sent = engine.request("POST", "/v1/files", "in a signal", scanner, name="sent.txt").body
    assert engine.request("POST", "/v1/signals", {"name": "scan", "payload": sent}, scanner).status == 201
    return tokens


def start_tokens(engine):
    engine.start("tokens", {"parts": ["a", "b", "c"], "nudges": 0, "businessKey": "B-1"}, id="tokens")
    report(engine, fetch(engine, "picks")["id"], "complete")
    locked = fetch(engine, "picks")["id"]
    report(
        engine, fetch(engine, "refunds")["id"], "failure", errorMessage="no", retries=2, retryTimeout=300_000
    )
    return {"pick": locked}


def finish_scopes(engine, told):
    engine.signal("poke", payload="late")
    for _ in range(2):
        engine.signal("undone")
    engine.call("PATCH", "/v1/runs/let-go/variables", {"n": 1})
    engine.steer("let-go", "retry")
    for place in "first", "second", "third":
        engine.signal("next", payload=place)
    engine.post(f"/v1/work/{told['charge']}/complete", {"output": "charged"})


def finish_values(engine, told):
    engine.steer("growing", "resume")
    assert engine.post("/v1/runs/growing/pause", PAUSE)["status"] == "waiting", "it is a repeat"
    for _ in range(2):
        engine.signal("grow")
    (loan,) = engine.post("/v1/work/take", {"queue": "loans"})["items"]
    sizes = {name: len(value) for name, value in loan["input"].items()}
    engine.post(f"/v1/work/{loan['id']}/complete", {"output": sizes})
    (request,) = engine.items("/v1/approvals", run="form")
    decision = {"decision": "approved", "fields": {"centre": "42"}}
    assert (
        engine.request("POST", f"/v1/approvals/{request['id']}", decision, bearer(told["fay"])).status == 200
    )


def finish_tokens(engine, told):
    engine.advance("5m")
    report(engine, told["pick"], "complete")
    last = fetch(engine, "picks")
    report(engine, last["id"], "complete", variables={"picked": last["variables"]["part"]})
    report(engine, fetch(engine, "refunds")["id"], "complete", variables={"refund": text("refunded")})
    engine.signal("asked", "B-1", payload={"question": "when?"})
    engine.signal("delivered", "B-1", payload={"carrier": "post"})
    (request,) = engine.items("/v1/approvals", run="tokens")
    engine.post(f"/v1/approvals/{request['id']}", {"decision": "completed", "fields": {"rate": 70}})


def finish_2(engine, told):
    """It moves the clock by five minutes."""
    finish_scopes(engine, told)
    finish_values(engine, told)
    for _ in range(2):  # the queued firing starts after the first
        engine.signal("on", broadcast=True)
        engine.advance()
    finish_tokens(engine, told)


class Freeze(Filling, ClusterCase):
    def fill(self, *store):
        peer = Peer(self, lambda _: Reply(headers={"Set-Cookie": "sid=7"}))
        engine = self.serve(arguments=store, clock=EARLIER, env=surroundings(peer))
        for name in "flows.xml", "processes.bpmn":
            engine.post("/v1/definitions", (FORMATS / "2" / name).read_bytes(), reason="frozen")
        told = {
            **start_scopes(engine),
            **start_values(engine),
            **start_people(engine),
            **start_tokens(engine),
        }
        for _ in range(SWARM):
            engine.start("swarm")
        engine.advance("3m")
        engine.stop()
        return {**told, **super().fill(*store)}

    def crash(self, engine, told):
        told["shown"] = snapshot(engine, *LISTS)
        engine.post("/v1/bulk", {"action": "skip", "flow": "swarm", "task": "hear"})
        engine.kill()

    def keep(self, name, content):
        with open(FORMATS / "2" / f"{name}.gz", "xb") as file:
            file.write(gzip.compress(content, mtime=0))

    def test_freeze(self):
        self.keep("sqlite.json", json.dumps(self.fill()).encode())
        self.keep("sqlite.db", (self.folder / "tarry-data/tarry.db").read_bytes())
        self.keep("postgres.json", json.dumps(self.fill("--database", self.database)).encode())
        self.keep("postgres.sql", dump(self.database, "--no-owner").encode())
