"""A token that is limited to some flows or queues: it does its own work, and learns and changes nothing else.

All that belongs to the token's flow has "shop_" in its name, and all that belongs to the other has "hr_"."""

import json
import re
import sqlite3
from contextlib import closing

from contract import operations
from flows import element, event, flow, on, parallel, sleep, task, trigger, wait
from harness import Case, run_path
from stores import OnPostgres
from test_access import bearer

# Every route needs a row: the method of Walk that tries it, and any body or query.
# In that, {side} is "shop" or "hr".
ROUTES = {
    "GET /v1/runs": "listing",
    "GET /v1/signals": "listing",
    "GET /v1/jobs": "listing",
    "GET /v1/approvals": "listing",
    "GET /v1/events": "listing",
    "GET /v1/audit": "listing",
    "GET /v1/audit.csv": "listing",
    "GET /v1/flows": "listing",
    "GET /v1/definitions": "listing",
    "GET /v1/releases": "listing",
    "GET /v1/failures": "listing",
    "GET /v1/bulk": "listing",
    "GET /v1/bulk/{id}": "of_bulk",
    "GET /v1/stats": "counting",
    "GET /metrics": "listing",
    "GET /v1/runs/{id}": "of_run",
    "GET /v1/runs/{id}/history": "of_run",
    "GET /v1/runs/{id}/flow": "of_run",
    "GET /v1/runs/{id}/commands": "of_run",
    "GET /v1/runs/{id}/explain": "of_run",
    "GET /v1/runs/{id}/variables": "of_run",
    "GET /v1/flows/{name}": "of_flow",
    "GET /v1/flows/{name}/stats": "of_flow",
    "GET /v1/definitions/{kind}/{name}": "of_flow",
    "GET /v1/releases/{release}": "of_release",
    "GET /v1/files/{id}": "of_file",
    "GET /v1/activities": "neutral",
    "GET /v1/triggers": "neutral",
    "GET /v1/steps": "neutral",
    "GET /v1/me": "of_caller",
    "POST /v1/files": ("of_caller", "bytes"),
    "GET /healthz": "needs_no_token",
    "GET /openapi.json": "needs_no_token",
    "GET /approve/{id}/{signature}": "needs_no_token",
    "POST /approve/{id}/{signature}": "needs_no_token",
    "GET /v1/queues": "shared",
    "GET /v1/records": "shared",
    "GET /v1/records/{table}": "shared",
    "GET /v1/records/{table}/{id}": "shared",
    "PUT /v1/records/{table}/{id}": "shared",
    "PATCH /v1/records/{table}/{id}": "shared",
    "DELETE /v1/records/{table}/{id}": "shared",
    "POST /v1/tokens": ("shared", {"name": "wider", "role": "admin"}),
    "GET /v1/tokens": "shared",
    "DELETE /v1/tokens/{id}": "shared",
    "POST /v1/clock": ("shared", {"advance": "1d"}),
    # From here on they change the token's run, so their order counts.
    "POST /v1/runs": ("of_flow", {"flow": "{side}_flow"}),
    "POST /hooks/{flow}": "of_flow",
    "POST /v1/signals": ("reaching", {"name": "go", "broadcast": True}),
    "POST /v1/bulk": ("reaching", {"action": "retry", "status": "failed"}),
    "POST /v1/bulk/{id}/stop": "of_bulk",
    "POST /v1/work/take": ("reaching", {"queue": "common", "max": 9}),
    "POST /v1/work/report": "of_leases",
    "POST /v1/work/{id}/heartbeat": "of_lease",
    "POST /v1/work/{id}/complete": "of_lease",
    "POST /v1/work/{id}/fail": ("of_lease", {"code": "declined"}),
    "GET /v1/people/{name}": "of_person",
    "PATCH /v1/people/{name}": ("of_person", {"language": "de"}),
    "GET /v1/approvals/{id}": "of_request",
    "GET /v1/approvals/{id}/files/{file}": "of_shown_file",
    "POST /v1/approvals/{id}/reassign": ("of_request", {"approver": "bob"}),
    "POST /v1/approvals/{id}": ("of_request", {"decision": "approved"}),
    "POST /v1/runs/{id}/events": ("of_run", {"name": "ping"}),
    "PATCH /v1/runs/{id}/variables": ("of_run", {"n": 1}),
    "POST /v1/runs/{id}/pause": "of_run",
    "POST /v1/runs/{id}/resume": "of_run",
    "POST /v1/runs/{id}/wake": ("of_run", {"task": "rest"}),
    "POST /v1/runs/{id}/skip": ("of_run", {"task": "rest_more"}),
    "POST /v1/runs/{id}/jump": ("of_run", {"to": "doom"}),
    "POST /v1/runs/{id}/retry": "of_run",
    "POST /v1/definitions": ("of_flow", flow("{side}_flow", task("fail", "doom", message="anew"))),
    "POST /v1/runs/{id}/migrate": "of_run",
    "POST /v1/runs/{id}/cancel": "of_run",
    "DELETE /v1/runs/{id}": "of_run",
    "DELETE /v1/flows/{name}": "of_flow",
    "POST /v1/releases/{release}/restore": "shared",
    "DELETE /v1/definitions/{kind}/{name}": "of_flow",
}

DOOM = task("fail", "doom", message="as planned")


def busy_flow(side):
    """It has one of all that a run can have."""
    declined = element("catch", code="declined")
    return flow(
        f"{side}_flow",
        trigger("webhook", auth="token"),
        wait("first", f"{side}_signal", since_start="false"),
        parallel(
            [sleep("rest", 1, "days"), sleep("rest_more", 1, "days"), sleep("rest_on", 1, "days")],
            wait("listen", "go"),
            task(
                "approval",
                "ask",
                on("rejected"),
                approvers="ann",
                title=f"{side}_title",
                files="{{scan ?? null}}",
            ),
            task("worker", "share", queue="common", input=f'"{side}_input"'),
            task("worker", "one", declined, queue=f"{side}_queue"),
            task("worker", "two", declined, queue=f"{side}_queue"),
        ),
        DOOM,
    )


class Limited(Case):
    def token(self, role="admin", **limits):
        return self.engine.post("/v1/tokens", {"name": "shop_token", "role": role, **limits})["token"]

    def ask(self, token, method, path, body=None, **query):
        return self.engine.request(method, path, body, bearer(token), **query)

    def ok(self, token, method, path, body=None, **query):
        answer = self.ask(token, method, path, body, **query)
        self.assertLess(answer.status, 300, answer.body)
        return answer.body


class Walk(Limited):
    def populate(self, side):
        file = self.engine.post("/v1/files", f"{side}_bytes", name=f"{side}_file")
        self.engine.signal(f"{side}_signal")
        run = self.engine.start(f"{side}_flow", {"scan": file}, id=f"{side}_run")
        self.engine.call("PATCH", run_path(run, "/variables"), {f"{side}_variable": 1})
        leases = self.engine.post("/v1/work/take", {"queue": f"{side}_queue", "max": 2})["items"]
        [request] = self.engine.items("/v1/approvals", run=run["id"])
        self.engine.start(f"{side}_fails", id=f"{side}_failed")
        bulk = self.engine.post("/v1/bulk", {"action": "retry", "flow": f"{side}_fails"})
        self.engine.advance()
        ids = {"file": file["id"], "request": request["id"], "bulk": bulk["id"]}
        return {**ids, "leases": [lease["id"] for lease in leases]}

    def send(self, token, route, side, thing="x"):
        method, pattern = route.split()
        body = ROUTES[route][1] if isinstance(ROUTES[route], tuple) else None
        body = json.dumps(body) if isinstance(body, dict) else body
        path = re.sub(r"{\w+}", "x", re.sub(r"{\w+}", thing, pattern.replace("{kind}", "flow"), count=1))
        body = body and body.replace("{side}", side)
        if method == "GET" and body:
            path, body = f"{path}?{body}", None
        return self.ask(token, method, path, body)[:2]

    def others(self):
        """All that an admin sees of the other flow."""
        paths = [run_path("hr_run", rest) for rest in ("", "/history", "/commands")]
        paths += ["/v1/runs?flow=hr_flow", "/v1/approvals?run=hr_run"]
        paths += [run_path("hr_failed"), f"/v1/bulk/{self.foreign['bulk']}"]
        self.engine.advance()
        flows = [self.engine.get(f"/v1/flows/{name}")["version"] for name in ("hr_flow", "hr_fails")]
        return flows + [self.engine.get(path) for path in paths]

    def test_every_route(self):
        self.engine = self.serve(busy_flow("hr"), flow("hr_fails", DOOM))
        self.engine.deploy(busy_flow("shop"), flow("shop_fails", DOOM))
        described = [" ".join(route) for route in operations(self.engine.get("/openapi.json"))]
        self.assertCountEqual(described, ROUTES, "each route needs a row in ROUTES")
        self.limited = self.token(flows=["shop_*"])
        kinds = {route: row if isinstance(row, str) else row[0] for route, row in ROUTES.items()}
        self.own = self.populate("shop")
        self.alone = {
            r: self.send(self.limited, r, "shop") for r in ROUTES if kinds[r] in ("listing", "counting")
        }
        self.foreign = self.populate("hr")
        before = self.others()
        for route, kind in kinds.items():
            with self.subTest(route):
                getattr(self, kind)(route)
                self.assertEqual(self.others(), before)
        self.assertEqual(len(self.engine.post("/v1/work/take", {"queue": "common", "max": 9})["items"]), 1)

    def works(self, route, thing="x"):
        status, body = self.send(self.limited, route, "shop", thing)
        self.assertLess(status, 300, body)
        self.assertNotIn("hr_", str(body))
        return body

    def listing(self, route):
        self.assertIn("shop_", str(self.works(route)))
        self.counting(route)

    def counting(self, route):
        """Unlike an admin's, its answer has not a trace of what the other flow has done."""
        body = self.works(route)
        self.assertEqual(body, self.alone[route][1])
        self.assertNotEqual(body, self.send(self.engine.token, route, "shop")[1])

    def is_like(self, route, foreign, missing):
        """What is not the token's is refused just as what does not exist."""
        refusal = self.send(self.limited, route, "hr", foreign)
        self.assertIn(refusal[0], (403, 404, 409))
        self.assertEqual(
            str(refusal).replace(foreign, missing), str(self.send(self.limited, route, "hr", missing))
        )

    def of_run(self, route):
        self.is_like(route, "hr_run", "no_run")
        self.works(route, "shop_run")

    def of_file(self, route):
        self.is_like(route, self.foreign["file"], self.foreign["file"][:-8] + "0" * 8)
        self.works(route, self.own["file"])

    def of_lease(self, route):
        self.is_like(route, self.foreign["leases"][0], self.foreign["leases"][0] + "9")
        self.works(route, self.own["leases"][-1] if "heartbeat" in route else self.own["leases"].pop())

    def of_leases(self, route):
        foreign, own = self.foreign["leases"][0], self.own["leases"][0]
        lists = {"complete": [{"id": foreign}], "fail": [{"id": foreign}], "release": [foreign]}
        answer = self.ok(self.limited, *route.split(), {**lists, "renew": [foreign, own]})
        self.assertEqual(answer, {"refused": [foreign] * 4})

    def of_request(self, route):
        self.is_like(route, self.foreign["request"], self.foreign["request"] + "000")
        body = self.works(route, self.own["request"])
        open_requests = self.engine.items("/v1/approvals", run="shop_run", state="requested")
        self.own["request"] = open_requests[0]["id"] if open_requests else body.get("id")

    def of_shown_file(self, route):
        for things, status in (self.own, 200), (self.foreign, 404):
            path = route.split()[1].format(id=things["request"], file=things["file"])
            self.assertEqual(self.ask(self.limited, "GET", path).status, status)

    def of_person(self, route):
        self.assertEqual(self.send(self.limited, route, "hr", "ann")[0], 403)
        self.works(route, "shop_token")

    def of_bulk(self, route):
        self.is_like(route, self.foreign["bulk"], self.foreign["bulk"] + "000")
        self.works(route, self.own["bulk"])

    def of_flow(self, route):
        name = "fails" if route.startswith("DELETE /v1/definitions") else "flow"  # that one is gone by then
        self.assertEqual(self.send(self.limited, route, "hr", f"hr_{name}")[0], 403)
        self.works(route, f"shop_{name}")

    def of_release(self, route):
        """The first brought the other flow, and the second the token's."""
        self.assertEqual(self.send(self.limited, route, "hr", "1")[0], 403)
        self.works(route, "2")

    def reaching(self, route):
        """It names no flow, and finds something of both."""
        body = self.works(route)
        self.assertEqual(body.get("woken") or body.get("total") or len(body["items"]), 1)

    def neutral(self, route):
        self.assertEqual(self.works(route), self.send(self.engine.token, route, "shop")[1])

    def of_caller(self, route):
        self.works(route)

    def needs_no_token(self, route):
        self.assertEqual(self.send(self.limited, route, "hr"), self.send(None, route, "hr"))

    def shared(self, route):
        status, body = self.send(self.limited, route, "shop", "1")
        self.assertEqual(
            (status, body["detail"]), (403, "this concerns all flows, and the token is limited to some")
        )


class WalkOnPostgres(Walk, OnPostgres):
    pass


def listener(name, **config):
    return flow(name, wait("listen", "go", payload_var="got", **config))


class Reach(Limited):
    def statuses(self, *runs):
        self.engine.advance()
        return [self.engine.run(run)["status"] for run in runs]

    def test_signals(self):
        both = [
            each
            for side in ("shop", "hr")
            for each in (
                listener(f"{side}_takes", correlation="{{case}}"),
                listener(f"{side}_looks_back", correlation="{{case}}", since_start="false"),
                flow(f"{side}_starts", trigger("signal", signal="new"), sleep("rest", 1)),
            )
        ]
        self.engine = engine = self.serve(*both, listener("shopX_takes", correlation="{{case}}"))
        shop = self.token("operator", flows="shop_*")

        def fire(key, name="go", **more):
            return self.ok(shop, "POST", "/v1/signals", {"name": name, "correlation": key, **more})

        with self.subTest("older waits of other flows are passed over"):
            runs = [engine.start(name, {"case": 1}) for name in ("hr_takes", "shopX_takes", "shop_takes")]
            self.assertEqual(fire(1)["woken"], 1)
            self.assertEqual(self.statuses(*runs), ["waiting", "waiting", "completed"])
        with self.subTest("a stored signal keeps its limit"):
            fire(2, id="second")
            engine.crash_and_restart()
            runs = [engine.start(f"{side}_looks_back", {"case": 2}) for side in ("hr", "shop")]
            self.assertEqual(self.statuses(*runs), ["waiting", "completed"])
            [miss] = engine.get(run_path(runs[0], "/explain"))["items"][0]["near_misses"]
            self.assertHas(miss, id="second", reason="other_flows")
        with self.subTest("a wide broadcast leaves the waits between its own to later signals"):
            runs = [engine.start("hr_takes" if i % 10 == 0 else "shop_takes", {"case": 3}) for i in range(80)]
            self.assertEqual(fire(3, broadcast=True)["woken"], 72)
            self.assertEqual(engine.signal("go", 3, broadcast=True)["woken"], 8)
            self.assertEqual(set(self.statuses(*runs)), {"completed"})
        with self.subTest("triggers"):
            [started] = fire(4, "new")["started"]
            self.assertEqual(engine.run(started)["flow"], "shop_starts")
            self.assertEqual(engine.items("/v1/runs", flow="hr_starts"), [])
        with self.subTest("an id is repeated only within the same limit"):
            self.assertEqual(
                self.ask(shop, "POST", "/v1/signals", {"name": "go", "id": "second"}).status, 200
            )
            engine.signal("other", id="hr_id")
            self.assertEqual(self.ask(shop, "POST", "/v1/signals", {"name": "go", "id": "hr_id"}).status, 409)
            engine.post("/v1/signals", {"name": "go", "id": "second"}, expect=409)
        with self.subTest("the list has its own, even if nobody took them"):
            fire(5)
            listed = self.ok(shop, "GET", "/v1/signals")["items"]
            self.assertEqual([signal["correlation"] for signal in listed], list("12345"))
            self.assertEqual(listed[-1]["flows"], ["shop_*"])
            narrower = self.token("viewer", flows=["shop_t*"])
            listed = self.ok(narrower, "GET", "/v1/signals")["items"]
            self.assertEqual([signal["correlation"] for signal in listed], ["1"])

    def test_what_flows_have_in_common(self):
        locked = element("scope", wait("listen", "go", correlation="{{case}}"), id="locked", lock="ledger")
        self.engine = engine = self.serve(
            flow("hr_locks", locked), flow("shop_locks", locked), listener("hr_takes")
        )
        shop = self.token("operator", flows=["shop_*"])
        engine.start("hr_locks", {"case": 1}, id="hr_holder")
        with self.subTest("a lock's holder is counted and not named"):
            run = self.ok(shop, "POST", "/v1/runs", {"flow": "shop_locks", "input": {"case": 2}})
            explained = self.ok(shop, "GET", run_path(run, "/explain"))
            self.assertHas(explained["items"][0], holders=[], holder_count=1)
            self.assertNotIn("hr_", str(explained))
        with self.subTest("near misses leave out what other flows took"):
            engine.steer("hr_holder", "cancel")
            engine.start("hr_takes", id="hr_taker")
            engine.signal("go", "02", id="hr_signal")
            engine.signal("go", " 2", id="stored")
            for token, misses in (engine.token, ["stored", "hr_signal"]), (shop, ["stored"]):
                [item] = self.ok(token, "GET", run_path(run, "/explain"))["items"]
                self.assertEqual([miss["id"] for miss in item["near_misses"]], misses)
        with self.subTest("a start does not give the run that has its id"):
            taken = self.ask(shop, "POST", "/v1/runs", {"flow": "shop_locks", "id": "hr_taker"})
            self.assertEqual(taken.status, 409)
        with self.subTest("naming a file does not give it to a run"):
            secret, own = engine.post("/v1/files", "pay"), self.ok(shop, "POST", "/v1/files", "bill")
            engine.start("hr_takes", {"scan": secret})
            self.ok(shop, "PATCH", run_path(run, "/variables"), {"scans": [secret, own]})
            viewer = self.token("viewer", flows=["shop_*"])
            statuses = [self.ask(viewer, "GET", f"/v1/files/{file['id']}").status for file in (secret, own)]
            self.assertEqual(statuses, [404, 200])

    def change_store(self, statement):
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as database, database:
            database.execute(statement)

    def test_a_session_with_two_roles(self):
        self.engine = engine = self.serve(listener("hr_takes"), listener("shop_takes"), listener("it_takes"))
        runs = [engine.start(f"{side}_takes") for side in ("it", "hr", "shop")]
        person = self.token("viewer", ttl="8h")
        grants = [{"role": "viewer", "flows": ["hr_*"]}, {"role": "operator", "flows": ["shop_*"]}]
        rights = json.dumps({"grants": grants, "queues": None, "groups": None})
        engine.stop()
        self.change_store(f"UPDATE tokens SET is_session = 1, rights = '{rights}'")
        self.change_store("UPDATE waits SET flow = NULL")  # as in format 1
        engine.launch()
        listed = self.ok(person, "GET", "/v1/runs")["items"]
        self.assertEqual([run["flow"] for run in listed], ["hr_takes", "shop_takes"])
        self.assertEqual(
            [self.ask(person, "POST", run_path(run, "/pause")).status for run in runs[:2]], [404, 403]
        )
        self.ok(person, "POST", "/v1/signals", {"name": "go", "broadcast": True})
        self.assertEqual(self.statuses(*runs), ["waiting", "waiting", "completed"])
        self.assertEqual(
            [len(engine.items("/v1/tokens", kind=kind)) for kind in ("session", "token")], [1, 0]
        )
        for span, words in ("8h", "session has expired"), ("1d", "does not know"):
            engine.advance(span)
            self.assertIn(words, self.ask(person, "GET", "/v1/me").body["detail"])
            self.assertEqual(engine.items("/v1/tokens"), [])

    def test_workers(self):
        work = task("worker", "work", queue="{{queue}}", input="{{scan ?? null}}")
        self.engine = engine = self.serve(flow("hr_work", work), flow("shop_work", work))
        printer, shop = self.token("worker", queues=["print*"]), self.token("worker", flows=["shop_*"])
        with self.subTest("of some queues"):
            scan = engine.post("/v1/files", "pay")
            runs = [engine.start("hr_work", {"queue": name, "scan": scan}) for name in ("pay", "print_a4")]
            self.assertEqual(self.ask(printer, "POST", "/v1/work/take", {"queue": "pay"}).status, 403)
            [foreign] = engine.post("/v1/work/take", {"queue": "pay"})["items"]
            for verb in "heartbeat", "complete", "fail":
                self.assertEqual(self.ask(printer, "POST", f"/v1/work/{foreign['id']}/{verb}").status, 409)
            batch = {"queue": "print_a4", "complete": [{"id": foreign["id"]}]}
            taken = self.ok(printer, "POST", "/v1/work/take", batch)
            [own] = taken["items"]
            self.assertEqual(taken["refused"], [foreign["id"]])
            downloads = [
                self.ask(printer, "GET", f"/v1/files/{scan['id']}", work=w["id"]) for w in (foreign, own)
            ]
            self.assertEqual([download.status for download in downloads], [404, 200])
            self.assertEqual(
                [q["name"] for q in self.ok(printer, "GET", "/v1/queues")["items"]], ["print_a4"]
            )
            self.ok(printer, "POST", f"/v1/work/{own['id']}/complete")
            self.assertEqual(self.statuses(*runs), ["waiting", "completed"])
        with self.subTest("only * is special in a pattern"):
            odd = ["a_c", "a%", "a?c", "[a]bc", "a\\c", "ABC"]
            worker = self.token("worker", queues=odd)
            for name in "abc", *odd:
                engine.start("hr_work", {"queue": name})
                [item] = engine.post("/v1/work/take", {"queue": name})["items"]
                status = self.ask(worker, "POST", f"/v1/work/{item['id']}/complete").status
                self.assertEqual(status, 200 if name in odd else 409, name)
        with self.subTest("of some flows, held beside one without a limit"):
            poll = {"queue": "common", "wait": "1h"}
            polls = [engine.send("POST", "/v1/work/take", poll, bearer(t)) for t in (shop, engine.token)]
            engine.advance()
            for name, held in ("hr_work", polls[1]), ("shop_work", polls[0]):
                run = engine.start(name, {"queue": "common"})
                self.assertEqual([item["run"] for item in engine.receive(held).body["items"]], [run["id"]])


class ReachOnPostgres(Reach, OnPostgres):
    def change_store(self, statement):
        self.sql(statement)


class Deployers(Limited):
    def test_a_limited_one_changes_only_its_flows(self):
        self.engine = engine = self.serve(event("paid"), listener("hr_takes"))
        deployer = self.token("deployer", flows=["shop_*"])
        remote = {"TARRY_URL": engine.url, "TARRY_TOKEN": deployer}
        self.tarry("deploy", self.write("a.xml", listener("shop_takes")), env=remote)
        unchanged = element("definitions", event("paid"), listener("shop_more"))
        release = self.ok(deployer, "POST", "/v1/definitions", unchanged)["release"]
        shared = [event("new"), element("event", name="paid", description="changed"), event("shop_event")]
        for definition in *shared, listener("hr_takes"), listener("hr_new"):
            for dry_run in "true", "false":
                document = element("definitions", listener("shop_other"), definition)
                refusal = self.ask(deployer, "POST", "/v1/definitions", document, dry_run=dry_run)
                self.assertEqual(refusal.status, 403, (definition, refusal.body))
        misspelt = flow("shop_calls", task("subflow", "call", flow="hr_take"))
        self.assertNotIn("hr_takes", str(self.ask(deployer, "POST", "/v1/definitions", misspelt).body))
        self.assertEqual(engine.deploy(listener("hr_takes"))["release"], release)
