"""Every file in examples/ is free of warnings and runs to its end, and so does the README's flow."""

import os
import shutil
import signal
import subprocess
import sys

from harness import ROOT, Case, eventually
from mail_server import MailServer

EXAMPLES = ROOT / "examples"


class Examples(Case):
    def test_they_validate(self):
        self.assertEqual(self.tarry("validate", EXAMPLES, "--json").json()["diagnostics"], [])

    def test_each_has_a_test(self):
        tests = " ".join(name for name in dir(self) if name.startswith("test_"))
        for path in EXAMPLES.glob("*.xml"):
            self.assertIn(path.stem.removesuffix(".test").replace("-", "_"), tests)

    def test_order_and_warehouse_in_either_order(self):
        engine = self.serve(arguments=[EXAMPLES / "order.xml", EXAMPLES / "warehouse.xml"])
        for case, flows in ("A-1", ["order", "warehouse"]), ("A-2", ["warehouse", "order"]):
            for flow in flows:
                engine.start(flow, {"order": case})
                engine.advance("1m")
            runs = {run["flow"]: run for run in engine.items("/v1/runs", key=case, status="completed")}
            self.assertCountEqual(runs, flows)
            parcel = {"carrier": "post", "tracking": f"T-{case}"}
            self.assertHas(runs["order"]["variables"], polls=3, parcel_data=parcel)

    def test_order_fails_when_overdue(self):
        engine = self.serve(arguments=[EXAMPLES / "order.xml"])
        run = engine.start("order", {"order": "A-1"})
        engine.advance("15d")
        self.assertHas(engine.run(run)["error"], task="overdue")

    def test_quotes(self):
        variables = self.tarry("run", EXAMPLES / "quotes.xml").json()
        self.assertEqual([quote["price"] for quote in variables["quotes"]], [12, None, 10.5])
        self.assertHas(variables, best=10.5)

    def test_change(self):
        server = MailServer(self)
        engine = self.serve(arguments=[EXAMPLES / "change.xml", *server.options()])

        def change(method, id, **fields):
            record = engine.call(method, f"/v1/records/change/{id}", fields or None)
            engine.advance()
            return record

        def decide(id, approver, decision):
            (run,) = engine.items("/v1/runs", key=id)
            (request,) = engine.items("/v1/approvals", run=run["id"], approver=f"{approver}@example.org")
            engine.post(f"/v1/approvals/{request['id']}", {"decision": decision})

        for id in "ABCD":
            change("PUT", id, title="New router", owner="olga@example.org", state="new")
        self.assertEqual(len(server.mails), 4 * 5)
        decide("A", "sam", "approved")
        decide("A", "nina", "approved")
        self.assertHas(change("GET", "A"), state="new")
        decide("A", "sue", "approved")
        decide("B", "noah", "rejected")
        change("PATCH", "C", state="withdrawn")
        engine.advance("7d")
        states = [change("GET", id)["state"] for id in "ABCD"]
        self.assertEqual(states, ["approved", "rejected", "withdrawn", "expired"])
        self.assertCountEqual(
            [mail["Subject"] for mail in server.to("olga@example.org")[4:]],
            [f"Change {id} is {state}: New router" for id, state in zip("ABCD", states)],
        )
        self.assertEqual([run["key"] for run in engine.items("/v1/runs", status="cancelled")], ["C"])
        self.assertEqual(engine.items("/v1/approvals", state="requested"), [])

    def test_purchase(self):
        """An operator raises an order, approves for others and erases the run. The trail tells it all."""
        engine = self.serve(arguments=[EXAMPLES / "purchase.xml"])
        token = engine.post("/v1/tokens", {"name": "ops", "role": "operator"})["token"]
        env = {"TARRY_URL": engine.url, "TARRY_TOKEN": token}

        def approve(*fields, status=0):
            request = engine.items("/v1/approvals", state="requested")[0]
            return self.tarry("approve", request["id"], *fields, env=env, status=status)

        engine.start("purchase", {"item": "Server", "amount": 50000, "requester": "rita@example.org"}, id="o")
        approve("cost_centre=4100")
        self.tarry("set", "o", "--input", '{"amount": 500000}', env=env)
        approve()
        self.assertIn("leaves this request to ceo@example.org alone", approve(status=1).err)
        self.assertIn("ops approved for maria@example.org via cli", self.tarry("history", "o", env=env).out)
        for command in "cancel", "erase":
            self.tarry(command, "o", env=env)
        self.assertEqual(
            [(row["by"], row["action"]) for row in engine.items("/v1/audit", run="o")],
            [("ops", action) for action in ("decide", "set", "decide", "cancel", "erase")],
        )


class Shop(Case):
    def launch(self, name, *arguments, **env):
        """Starts one of the example's programs. It is stopped together with its children."""
        program = subprocess.Popen(
            [EXAMPLES / "shop" / name, *arguments],
            env={**os.environ, **env},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.addCleanup(program.communicate)
        self.addCleanup(os.killpg, program.pid, signal.SIGTERM)
        return program

    def setUp(self):
        super().setUp()
        self.mock = self.launch("mock.py", "0").stdout
        url = self.mock.readline().split()[-1]
        env = {
            "TARRY_SETTING_ERP": f"{url}/erp",
            "TARRY_SETTING_BANK": f"{url}/bank",
            "TARRY_SETTING_CARRIER": f"{url}/carrier",
            "TARRY_SECRET_ERP": "open-sesame",
        }
        self.engine = self.serve(arguments=[EXAMPLES / "shop"], env=env)

    def command(self, *arguments):
        done = subprocess.run(arguments, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def order(self, name, items=("tea", "cup"), expect=201):
        return self.engine.post(
            "/hooks/shop", {"order": name, "customer": "ann@example.org", "items": items}, expect=expect
        )

    def check_worker(self, name, **env):
        runs = [self.order(f"A-{n}")["run"] for n in range(3)]
        self.launch(name, TARRY_URL=self.engine.url, TARRY_TOKEN=self.engine.token, **env)
        for n in range(3):
            self.engine.post("/v1/signals", {"name": "collected", "correlation": f"A-{n}"})
        for span, count in ("6s", 2), ("10s", 3):
            self.engine.advance(span)
            eventually(lambda: len(self.engine.items("/v1/runs", status="completed")) == count)
        self.assertIn(
            "Packed 2 items as T-1003", [entry["message"] for entry in self.engine.history(runs[2])]
        )

    def test_a_withdrawn_order_is_taken_back(self):
        run = self.order("A-1")["run"]
        self.engine.advance("6s")
        eventually(lambda: "pack" in [task["task"] for task in self.engine.run(run)["executing"]])
        self.engine.post("/v1/signals", {"name": "withdrawn", "correlation": "A-1"})
        self.assertHas(self.engine.outcome(run), status="completed")
        self.assertEqual([self.mock.readline().split("/")[1] for _ in range(3)], ["carrier", "bank", "erp"])

    def test_with_the_shell_worker(self):
        self.check_worker("worker.sh")

    def test_with_the_python_package_installed_elsewhere(self):
        options = ["--quiet", "--no-index", "--target", "packages"]
        self.command(sys.executable, "-m", "pip", "install", *options, ROOT / "clients/python")
        self.assertTrue((self.folder / "packages/tarry/py.typed").exists())
        worker = shutil.copy(EXAMPLES / "shop/worker.py", self.folder)
        self.check_worker(worker, PYTHONPATH=str(self.folder / "packages"))

    def test_with_the_npm_package_installed_elsewhere(self):
        """It is packed from a copy, since that builds it anew while other tests are using it."""
        source = self.folder / "source"
        shutil.copytree(
            ROOT / "clients/typescript", source / "clients/typescript", ignore=lambda *_: ["dist"]
        )
        shutil.copy(ROOT / "package.json", source)
        (source / "node_modules").symlink_to(ROOT / "node_modules")
        self.command("npm", "pack", source)
        self.write("package.json", "{}")
        self.command("npm", "install", "--offline", "--no-audit", *self.folder.glob("*.tgz"))
        self.command("node", "--eval", "require('tarry/testing').Engine.name")
        self.check_worker(shutil.copy(EXAMPLES / "shop/worker.mjs", self.folder))

    def test_repeated_and_refused_orders(self):
        self.assertEqual(self.order("A-1")["run"], self.order("A-1", expect=202)["id"])
        self.assertEqual(self.order("A-2", [], 422), {"error": "an order needs items"})
