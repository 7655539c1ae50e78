"""Signals, waits, timeouts and cancels that race each other on different engines."""

from collections import Counter
from itertools import cycle

from cluster import ClusterCase, Trap, together
from flows import GATE, assign, flow, on, repeat, task, trigger, wait
from harness import START, eventually

KEYED = flow("keyed", wait("w", "go", correlation="{{case}}", since_start="false", payload_var="got"))
KEYLESS = flow("keyless", wait("w", "go", since_start="false", payload_var="got"))


def reader(name, count, **config):
    """Gathers that many payloads in `seen`."""
    step = wait("w", "go", since_start="false", payload_var="got", **config)
    return flow(name, repeat(count, step, assign("note", seen="{{seen ?? ''}} {{got}}")))


class Races(ClusterCase):
    def race(self, actions):
        """Each action gets another engine than the one before."""
        return together(lambda action, engine: action(engine), actions, cycle(self.engines))

    def ended(self, name):
        return [self.engines[0].outcome(run) for run in self.engines[0].items("/v1/runs", flow=name)]

    def assertEachOnce(self, runs, count):
        """Every signal has either reached one run, which it names, or is still stored."""
        got = [(run["variables"]["got"], run["id"]) for run in runs if run["variables"].get("got")]
        signals = self.engines[0].items("/v1/signals")
        self.assertEqual(len(signals), count)
        used = [
            (each["payload"], each["consumed_by"]["run"]) for each in signals if each["state"] != "stored"
        ]
        self.assertCountEqual(got, used)

    def test_signals_and_waits_never_miss_each_other(self):
        self.engines = self.cluster(3, KEYED, KEYLESS)
        for name in "keyed", "keyless":
            actions = []
            for n in range(60):
                actions.append(lambda e, n=n: e.start(name, {"case": n % 20}))
                actions.append(lambda e, n=n: e.signal("go", str(n % 20), payload=f"{name} {n}"))
            self.race(actions)
            self.assertEqual({run["status"] for run in self.ended(name)}, {"completed"})
        self.assertEachOnce(self.ended("keyed") + self.ended("keyless"), 120)

    def test_waits_with_and_without_keys_compete(self):
        self.engines = self.cluster(3, KEYED, KEYLESS)
        actions = []
        for n in range(60):
            actions.append(lambda e, n=n: e.start("keyed" if n % 4 else "keyless", {"case": n % 5}))
            actions.append(lambda e, n=n: e.signal("go", str(n % 5), payload=str(n)))
        self.race(actions)
        self.assertEachOnce(self.engines[0].items("/v1/runs"), 60)
        missed = "SELECT count(*) FROM waits w JOIN signals s ON s.status = 1 AND w.key IN ('', s.key)"
        self.assertEqual(self.sql(missed), "0")

    def test_loops_without_a_key_see_every_signal_in_order(self):
        self.engines = self.cluster(3, reader("observer", 60, consume="no"), reader("consumer", 60))
        for name in "observer", "consumer":
            run = self.engines[0].start(name)
            if name == "observer":
                self.race([lambda e, n=n: e.signal("go", str(n), payload=str(n)) for n in range(60)])
            order = [each["payload"] for each in self.engines[0].items("/v1/signals")]
            self.assertEqual(self.engines[1].outcome(run)["variables"]["seen"].split(), order)

    def test_a_signal_a_timeout_and_a_cancel_have_one_winner(self):
        timed = wait("w", "go", on("timeout"), correlation="{{case}}", timeout="{{ms}}ms", payload_var="got")
        self.engines = a, b, c = self.cluster(3, flow("timed", timed))

        def contend(n):
            run = a.start("timed", {"case": n, "ms": 1 + n * 2})
            signal = b.send("POST", "/v1/signals", {"name": "go", "correlation": str(n), "payload": str(n)})
            if n % 2:
                c.steer(run, "cancel", expect=(200, 409))
            return b.receive(signal).status

        self.assertEqual(set(together(contend, range(80))), {201})
        runs = self.ended("timed")
        self.assertEachOnce(runs, 80)
        for run in runs:
            self.assertIn(run["status"], ("completed", "cancelled"))
            self.assertEqual(len([line for line in a.trace(run) if line.startswith("w ")]), 2, a.trace(run))
        self.assertEqual(self.sql("SELECT 1 FROM waits UNION SELECT 1 FROM timers"), "")

    def test_broadcasts_wake_each_wait_once(self):
        self.engines = self.cluster(3, GATE)
        runs = self.race([lambda e: e.start("gate", {"case": 1})] * 200)
        actions = [
            lambda e, n=n: {"payload": str(n), **e.signal("go", "1", payload=str(n), broadcast=n > 1)}
            for n in range(5)
        ]
        answers = self.race(actions + [lambda e: e.start("gate", {"case": 2})] * 7)[:5]
        got = Counter(self.engines[0].outcome(run)["variables"]["got"] for run in runs)
        self.assertEqual(got, {each["payload"]: each["woken"] for each in answers if each["woken"]})
        eventually(lambda: not self.sql("SELECT 1 FROM fanouts"), "the fan-outs to end")

    def test_a_burst_for_one_case_starts_one_run(self):
        more = repeat(11, wait("more", "go", correlation="{{korrelation}}"))
        self.engines = self.cluster(3, flow("case", trigger("signal", signal="go"), more))
        self.race([lambda e: e.signal("go", "1")] * 12)
        self.assertEqual([run["status"] for run in self.ended("case")], ["completed"])

    def test_runs_that_signal_each_other_get_out_of_deadlocks(self):
        send = task("signal_fire", "s", signal="go", correlation="{{other}}")
        take = wait("w", "go", correlation="{{own}}", since_start="false")
        self.engines = self.cluster(3, flow("pair", repeat(3, send, take)))
        self.race([lambda e, n=n: e.start("pair", {"own": n, "other": n ^ 1}) for n in range(40)])
        self.assertEqual(Counter(run["status"] for run in self.ended("pair")), {"completed": 40})


class Locks(ClusterCase):
    def test_a_signal_holds_up_only_its_own_key(self):
        a, b = self.cluster(2, GATE, clock=START)
        trap = Trap(self, "INSERT ON signals", "NEW.body = 'stuck'")
        stuck = a.send("POST", "/v1/signals", {"name": "go", "correlation": "1", "payload": "stuck"})
        trap.await_catch()
        b.start("gate", {"case": 2})
        self.assertHas(b.signal("go", "2"), woken=1)
        same_key = b.send("POST", "/v1/signals", {"name": "go", "correlation": "1", "payload": "after"})
        self.await_blocked("(classid, objid) <> (7, 7)")
        self.assertEqual(self.sql("SELECT key FROM signals"), "2")
        trap.release()
        self.assertEqual([a.receive(each).status for each in (stuck, same_key)], [201, 201])
        self.assertEqual([each["payload"] for each in a.items("/v1/signals")], ["stuck", "", "after"])
