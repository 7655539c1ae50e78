"""The throttle task."""

from datetime import datetime

from flows import flow, foreach, parallel, task, wait
from harness import START, Case


def throttle(key="carrier", limit=2):
    return task("throttle", "t", key=key, limit=limit, per="10s")


class Throttles(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(flow("a", throttle()), flow("b", throttle()), flow("c", throttle("other")))

    def start(self, flows):
        return [self.engine.start(name) for name in flows]

    def passed_at(self, runs):
        """In seconds from the start, or None."""
        ends, start = [self.engine.run(run)["ended_at"] for run in runs], datetime.fromisoformat(START)
        return [end and (datetime.fromisoformat(end) - start).total_seconds() for end in ends]

    def test_the_span_slides_over_all_flows_with_the_key(self):
        runs = self.start("a")
        self.engine.advance("7s")
        runs += self.start("bababc")
        self.engine.advance("1m")
        self.assertEqual(self.passed_at(runs), [0, 7, 10, 17, 20, 27, 7])

    def test_a_restart_forgets_nothing_and_downtime_gives_no_burst(self):
        runs = self.start("aa")
        self.engine.crash_and_restart()
        runs += self.start("aaaaa")
        self.engine.kill()
        self.engine.now = "2030-01-01T00:10:00Z"
        self.engine.launch()
        self.engine.advance("1m")
        self.assertEqual(self.passed_at(runs), [0, 0, 600, 600, 610, 610, 620])

    def test_a_cancelled_run_uses_no_pass(self):
        runs = self.start("aaaaa")
        self.engine.steer(runs.pop(2), "cancel")
        self.engine.advance("1m")
        self.assertEqual(self.passed_at(runs), [0, 0, 10, 10])

    def test_paused_runs_hold_up_nobody_and_queue_again(self):
        runs = self.start("aaaaaaa")
        for run in runs[2:5]:
            self.engine.steer(run, "pause")
        self.engine.advance("1m")
        for run in runs[2:5]:
            self.engine.steer(run, "resume")
        self.engine.advance("1m")
        self.assertEqual(self.passed_at(runs), [0, 0, 60, 60, 70, 10, 10])

    def test_so_does_a_failed_run(self):
        trap = [wait("hold", "go"), task("fail", "f")]
        self.engine.deploy(flow("doomed", parallel(throttle(), trap)))
        runs = self.start(["a", "a", "doomed", "a", "a"])
        self.engine.signal("go")
        self.engine.advance("1m")
        self.assertEqual(self.passed_at(runs), [0, 0, None, 10, 10])

    def test_a_large_limit_lets_that_many_pass_at_once(self):
        each = foreach("items", throttle(limit=150), parallel=400, collect="now()", into="times")
        self.engine.deploy(flow("wide", each))
        run = self.engine.start("wide", {"items": [0] * 400})
        self.engine.advance("1m")
        seconds = [time[17:19] for time in self.engine.run(run)["variables"]["times"]]
        self.assertEqual(seconds, ["00"] * 150 + ["10"] * 150 + ["20"] * 100)
