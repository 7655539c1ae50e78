"""PostgreSQL sends the runs of a turn as one set, however large they are."""

from pathlib import Path

from cluster import ClusterCase
from flows import flow, sleep
from harness import not_under_thread_sanitizer

RUNS, ROW_MIB = 100, 1


def peak_mib(engine):
    return int(Path(f"/proc/{engine.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


class Sets(ClusterCase):
    @not_under_thread_sanitizer
    def test_a_set_of_runs_that_is_too_large_is_divided_on_the_same_connection(self):
        engine = self.serve(
            flow("f", sleep("rest", 1, "hours")),
            arguments=["--database", self.database],
            env={"ASAN_OPTIONS": "quarantine_size_mb=4"},
        )
        for _ in range(RUNS):
            engine.start("f")
        self.sql(f"UPDATE runs SET body = body || repeat(' ', {ROW_MIB << 20})")
        sessions = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        sessions += " AND application_name LIKE 'tarry%' ORDER BY pid"
        pids, before = self.sql(sessions), peak_mib(engine)
        engine.advance("1h")
        self.assertEqual(len(engine.items("/v1/runs", status="completed", brief=True)), RUNS)
        self.assertLess(peak_mib(engine) - before, 120)  # a turn's 64, but not the whole set as well
        self.assertEqual(self.sql(sessions), pids)
