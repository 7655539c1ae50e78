"""The signal and schedule triggers."""

from concurrent.futures import ThreadPoolExecutor

from flows import GATE, flow, log, repeat, task, trigger, wait
from harness import Case

ON_GO = trigger("signal", signal="go")


class Signals(Case):
    def test_every_listening_flow_starts_once_and_the_signal_is_used_up(self):
        engine = self.serve(flow("a", ON_GO, ON_GO), flow("b", ON_GO))
        started = engine.signal("go", "7", payload={"n": 1}, id="once")["started"]
        engine.signal("go", "7", id="once")
        engine.signal("other")
        runs = engine.items("/v1/runs")
        self.assertEqual([(run["id"], run["flow"]) for run in runs], list(zip(started, "ab")))
        variables = {"korrelation": "7", "payload": '{"n":1}', "payload_data": {"n": 1}}
        self.assertEqual([run["variables"] for run in runs], [variables] * 2)
        self.assertEqual([each["name"] for each in engine.items("/v1/signals", state="stored")], ["other"])

    def test_a_consuming_wait_comes_first_and_an_observing_one_does_not(self):
        engine = self.serve(GATE, flow("a", ON_GO), flow("observer", wait("w", "go", consume="no")))
        engine.start("gate", {"case": "1"})
        self.assertHas(engine.signal("go", "1"), woken=1, started="(absent)")
        engine.start("observer")
        answer = engine.signal("go", "1")
        self.assertEqual((answer["woken"], len(answer["started"])), (1, 1))

    def test_a_burst_for_one_case_goes_to_the_run_that_its_first_signal_starts(self):
        engine = self.serve(flow("a", ON_GO, repeat(7, wait("more", "go", correlation="{{korrelation}}"))))
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: engine.signal("go", "1"), range(8)))
        self.assertEqual([run["status"] for run in engine.items("/v1/runs")], ["completed"])

    def test_a_flow_can_fire_it_and_a_redeployment_ends_it(self):
        engine = self.serve(flow("a", ON_GO), flow("sender", task("signal_fire", "s", signal="go")))
        engine.start("sender")
        self.assertIn("and started", self.tarry("signal", "go").out)
        engine.deploy(flow("a"))
        engine.signal("go")
        self.assertEqual(len(engine.items("/v1/runs", flow="a")), 2)

    def test_a_flow_that_starts_itself_without_end_leaves_the_engine_answering(self):
        engine = self.serve(flow("a", ON_GO, task("signal_fire", "s", signal="go")))
        engine.signal("go")
        engine.deploy(flow("a"))
        engine.advance()


def scheduled(cron, *steps, name="f", timezone="UTC"):
    return flow(name, trigger("schedule", cron=cron, timezone=timezone), *steps)


def firings(engine, name="f"):
    """Like "01 06:30": the day and the time in UTC."""
    runs = engine.items("/v1/runs", flow=name)
    return [run["variables"]["scheduled_at"][8:16].replace("T", " ") for run in runs]


class Schedules(Case):
    def test_a_redeployment_keeps_changes_or_ends_it(self):
        engine = self.serve(scheduled("0 * * * *"))
        engine.advance("1h")
        engine.deploy(scheduled("0 * * * *", log("new", "x")))
        engine.advance("1h")
        engine.deploy(scheduled("15 * * * *"))
        engine.advance("1h")
        engine.deploy(flow("f"))
        engine.advance("1d")
        self.assertEqual(firings(engine), ["01 01:00", "01 02:00", "01 02:15"])
        self.assertEqual([run["version"] for run in engine.items("/v1/runs")], [1, 2, 3])

    def test_downtime_is_made_up_for_once_and_a_restart_repeats_nothing(self):
        engine = self.serve(scheduled("30 6 * * *"))
        engine.kill()
        engine.now = "2030-01-05T12:00:00Z"
        engine.launch()
        engine.advance("18h30m")
        engine.crash_and_restart()
        engine.advance("1h")
        self.assertEqual(firings(engine), ["01 06:30", "06 06:30"])

    def berlin(self, clock):
        fixed = scheduled("30 2 * * *", timezone="Europe/Berlin")
        return self.serve(
            fixed, scheduled("*/30 2 * * *", name="star", timezone="Europe/Berlin"), clock=clock
        )

    def test_the_night_that_skips_an_hour(self):
        engine = self.berlin("2030-03-30T12:00:00Z")
        engine.advance("2d")
        self.assertEqual(firings(engine), ["31 01:00", "01 00:30"])
        self.assertEqual(firings(engine, "star"), ["01 00:00", "01 00:30"])

    def test_the_night_that_repeats_an_hour(self):
        engine = self.berlin("2030-10-26T12:00:00Z")
        engine.advance("13h")
        engine.crash_and_restart()
        engine.advance("25h")
        self.assertEqual(firings(engine), ["27 00:30", "28 01:30"])
        twice = ["27 00:00", "27 00:30", "27 01:00", "27 01:30"]
        self.assertEqual(firings(engine, "star"), [*twice, "28 01:00", "28 01:30"])
