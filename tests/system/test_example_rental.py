"""The walk through docs/bpmn.md, with the example's worker on Camunda's client."""

import shutil
import subprocess

from harness import ROOT, Case, eventually

EXAMPLE = ROOT / "examples/rental"


class Rental(Case):
    def test_a_rental_is_collected_and_a_dear_one_is_compensated(self):
        engine = self.serve(arguments=[EXAMPLE], clock=None)

        def tarry(*arguments):
            return self.tarry(*arguments, "--url", engine.url, "--token", engine.token)

        shutil.copy(EXAMPLE / "worker.mjs", self.folder)
        (self.folder / "node_modules").symlink_to(ROOT / "web/node_modules")
        token = tarry("token", "create", "rental-worker", "--role", "worker").out.strip()
        worker = subprocess.Popen(
            [shutil.which("node"), self.folder / "worker.mjs"],
            env={"TARRY_URL": engine.url, "TARRY_TOKEN": token},
            stdout=subprocess.DEVNULL,
        )
        self.addCleanup(worker.wait)
        self.addCleanup(worker.kill)

        runs = {}
        for key, rate in ("R-1", 70), ("R-2", 201):
            runs[key] = engine.start("rental", {"businessKey": key, "days": 60, "rate": 90}, id=key)
            (request,) = eventually(lambda: engine.items("/v1/approvals", run=key))
            tarry("complete", request["id"], f"rate={rate}")
        eventually(lambda: len(engine.run(runs["R-1"])["executing"]) == 2)
        tarry("signal", "collected", "--key", "R-1")
        for key, last in ("R-1", "rented_out"), ("R-2", "called_off"):
            self.assertHas(engine.run(runs[key], wait="20s"), status="completed")
            self.assertIn(last, [entry["task"] for entry in engine.history(runs[key])])
        self.assertHas(engine.run(runs["R-1"])["variables"], rate=70, machine="EX-12", payment="P-R-1")
