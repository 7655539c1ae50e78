"""Definitions that are within 8 MiB, but would take a hundred times that once they are read."""

import json
from pathlib import Path

from flows import assign, flow
from harness import Case, not_under_thread_sanitizer

MIB = 1024 * 1024
MEMORY_MAX_BYTES = 768 * MIB  # with what the sanitizer adds, which is about half


class LargeDefinitions(Case):
    @not_under_thread_sanitizer
    def test_they_are_refused_without_taking_the_memory(self):
        engine = self.serve(env={"ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=2"})
        objects = "[" + "{}," * 700_000 + "{}]"
        for limit, steps in [
            ("250000 elements", ["<a/>" * 2_000_000]),
            ("more than 1000 errors", ["<a/>" * 200_000]),
            ("160 MiB of memory", [assign(f"s{n}", v=objects) for n in range(3)]),
            ("160 MiB of memory", [assign("s", v="{{[" + "a," * 4_000_000 + "a]}}")]),
        ]:
            answer = engine.call("POST", "/v1/definitions", flow("f", *steps), expect=422)
            self.assertIn(limit, json.dumps(answer))
        status = Path(f"/proc/{engine.process.pid}/status").read_text()
        self.assertLess(int(status.split("VmHWM:")[1].split()[0]) * 1024, MEMORY_MAX_BYTES)
