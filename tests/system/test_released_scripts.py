"""Scripts written for tarry 0.1 keep their meaning.

Each line of the corpus has a script and what 0.1, which ran them on Duktape, made of it. So this test passes
with that program in TARRY too, which is how to check a new line. docs/upgrading.md lists what differs.
"""

import json
from pathlib import Path

from flows import event, flow, include, script
from harness import Case

CORPUS = Path(__file__).with_name("released_scripts.jsonl")
INPUT = {"id": 2**63 - 25}
SHARED = [
    event("told"),
    include("money", "exports.round = function (n) { return Math.round(n) }"),
    include("broken", "module.exports = {fail: function () {\n throw new TypeError('no') }}"),
]


class Released(Case):
    def result(self, run):
        run = self.engine.outcome(run)
        found = {
            "variables": {
                name: value for name, value in run["variables"].items() if INPUT.get(name, ...) != value
            },
            "error": run["error"] and run["error"]["message"],
            "log": [each["message"] for each in self.engine.history(run["id"]) if each["event"] == "log"],
        }
        return {name: value for name, value in found.items() if value}

    def results(self, sources):
        self.engine = self.serve(
            *SHARED, *(flow(f"f{n}", script("s", each)) for n, each in enumerate(sources))
        )
        return [self.result(self.engine.start(f"f{n}", INPUT)) for n in range(len(sources))]

    def test_they_keep_their_meaning(self):
        cases = [json.loads(line) for line in CORPUS.read_text().splitlines()]
        sources = [case.pop("source") for case in cases]
        for source, expected, found in zip(sources, cases, self.results(sources)):
            with self.subTest(source):
                self.assertEqual(json.dumps(found), json.dumps(expected))
