"""For tests of limits: an engine whose memory and processor time are capped."""

import json
import resource
from pathlib import Path

from flows import flow
from harness import PATIENCE_S, Case

KIB, MIB = 1024, 1024 * 1024
MEMORY_MAX_MIB, PROCESSOR_MAX_S = 1536, PATIENCE_S - 5


class Capped(Case):
    def setUp(self):
        super().setUp()
        checks = f"quarantine_size_mb=16:malloc_context_size=2:hard_rss_limit_mb={MEMORY_MAX_MIB}"
        self.engine = self.serve(flow("plain"), env={"ASAN_OPTIONS": checks})
        resource.prlimit(self.engine.process.pid, resource.RLIMIT_CPU, (PROCESSOR_MAX_S, PROCESSOR_MAX_S))

    def tearDown(self):
        self.assertHas(self.engine.start("plain"), status="completed")
        status = Path(f"/proc/{self.engine.process.pid}/status").read_text()
        self.assertLess(int(status.split("VmHWM:")[1].split()[0]) / KIB, MEMORY_MAX_MIB)

    def outcome(self, *steps, **variables):
        self.engine.deploy(flow("f", *steps))
        run = self.engine.start("f", variables)
        return self.engine.run(run, wait=f"{PATIENCE_S - 10}s", brief=True)

    def check_works(self, *steps, **variables):
        self.assertHas(self.outcome(*steps, **variables), status="completed", error=None)

    def check_fails(self, limit, *steps, **variables):
        run = self.outcome(*steps, **variables)
        self.assertHas(run, status="failed")
        self.assertIn(limit, run["error"]["message"])

    def check_refused(self, limit, path, body, method="POST"):
        self.assertIn(limit, json.dumps(self.engine.call(method, path, body, expect=(413, 422))))

    def check_invalid(self, limit, *steps):
        self.check_refused(limit, "/v1/definitions", flow("f", *steps))
