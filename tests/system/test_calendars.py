"""Calendars in expressions, waits and schedules. The clock starts on Tuesday, 1 January 2030."""

from flows import activity, assign, element, event, fire, flow, on, rule, script, sleep, task, trigger, wait
from harness import Case

SCENARIO = """<scenarios><scenario name="it">
  <mock-call url="*"/><advance by="8d"/><expect-runs count="2" status="completed"/><expect-runs count="3"/>
</scenario></scenarios>"""


def office(*holidays):
    dates = [element("holiday", date=date) for date in ("01-01", *holidays)]
    return element("calendar", *dates, name="de", timezone="Europe/Berlin", days="Mo-Fr", hours="9-17")


class Calendars(Case):
    def test_each_kind_of_wait_counts_days_and_hours(self):
        late = on("timeout")
        waits = {
            "04 00:00": task("sleep", "t", duration=3, unit="days", calendar="de"),
            "04 16:00": task("sleep", "t", duration=24, unit="hours", calendar="{{name}}"),
            "07 08:00": task("sleep", "t", until="2030-01-05T12:00Z", calendar="de"),
            "21 08:00": task("sleep", "t", until='{{add_workdays(now(), 14, "de", "09:00")}}'),
            "07 00:00": wait("t", "s", late, timeout_days=4, calendar="de"),
            "08 00:00": wait("t", "s", late, timeout="1w", calendar="de"),
            "02 10:00": task("event_wait", "t", late, event="e", timeout="2h", calendar="de"),
            "03 09:00": task("condition_wait", "t", late, condition="false", timeout="9h", calendar="de"),
            "09 00:00": task("worker", "t", late, queue="q", timeout="{{days}}d", calendar="de"),
            "10 09:00": task("approval", "t", on("*"), approvers="ann", timeout="7d1h", calendar="de"),
        }
        engine = self.serve(office(), *(flow(f"f{i}", step) for i, step in enumerate(waits.values())))
        runs = [engine.start(f"f{i}", {"name": "de", "days": 6}) for i in range(len(waits))]
        engine.crash_and_restart()
        engine.advance("30d")
        self.assertEqual([engine.run(run)["ended_at"][8:16].replace("T", " ") for run in runs], list(waits))

    def test_scripts_count_as_expressions_do(self):
        calls = '[add_workdays(now(), 3, "de", "09:00"), add_worktime(now(), "9h", "de")]'
        steps = assign("a", expected="{{%s}}" % calls), script("s", f"vars.found = {calls}")
        wrong = flow("g", script("s", "add_workdays(now(), 1, 'fr')"))
        engine = self.serve(office("01-03"), flow("f", *steps), wrong)
        variables = engine.outcome(engine.start("f"))["variables"]
        self.assertEqual(variables["found"], variables["expected"])
        self.assertIn("2030-01-07T08:00", variables["found"][0])
        self.assertIn('there is no calendar "fr"', engine.outcome(engine.start("g"))["error"]["message"])

    def test_reminders_leave_out_the_weekend(self):
        ask = task("approval", "t", on("*"), approvers="ann", remind="{{span}}", calendar="de")
        engine = self.serve(office(), flow("f", ask))
        engine.start("f", {"span": "2d"})
        due = []
        for span in "2d", "4d", "0s":
            due += [job["due"][8:10] for job in engine.items("/v1/jobs")]
            engine.advance(span)
        self.assertEqual(due, ["03", "07", "09"])

    def test_a_run_keeps_its_calendar_and_keys_and_rules_get_the_newest(self):
        next_day = '{{add_workdays(now(), 1, "de")}}'
        engine = self.serve(
            office(),
            flow("f", sleep("z", 1), assign("s", day=next_day), key=next_day),
            event("due"),
            rule("r", "t", fire("due", parm1=next_day)),
        )
        old = engine.start("f")
        engine.deploy(office("2030-01-02"))
        new = engine.start("f")
        engine.call("PUT", "/v1/records/t/1", {})
        engine.advance("1s")
        days = [(run["key"][8:10], run["variables"]["day"][8:10]) for run in map(engine.run, (old, new))]
        self.assertEqual(days, [("02", "02"), ("03", "03")])
        self.assertEqual([each["parm1"][8:10] for each in engine.items("/v1/events")], ["03"])

    def test_a_computed_name_that_is_unknown_fails_its_task(self):
        ask = task("approval", "t", on("*"), approvers="ann", remind="1d", calendar="{{name}}")
        engine = self.serve(
            office(), flow("a", ask), flow("b", assign("s", x="{{add_workdays(now(), 1, name)}}"))
        )
        for name in "ab":
            error = engine.run(engine.start(name, {"name": "fr"}))["error"]
            self.assertIn('there is no calendar "fr"', error["message"])

    def test_its_words_remain_free_for_activities_and_variables(self):
        source = "function onExecute() { vars.add_workdays = activity.config.calendar; }"
        own = activity("calendar", source, element("param", name="calendar"))
        engine = self.serve(
            own, flow("f", task("calendar", "t", calendar="x"), assign("s", y="{{add_workdays}}"))
        )
        run = engine.start("f")
        engine.advance()
        self.assertEqual(engine.run(run)["variables"]["y"], "x")

    def test_a_schedule_fires_on_working_days_through_deployments_and_downtime(self):
        engine = self.serve(office(), flow("f", trigger("schedule", cron="30 6 * * *", calendar="de")))
        engine.advance("2d")
        engine.deploy(office("01-03"))
        engine.advance("2d")
        engine.kill()
        engine.now = "2030-01-08T12:00:00Z"
        engine.launch()
        engine.advance("1d")
        times = [run["variables"]["scheduled_at"][8:16] for run in engine.items("/v1/runs")]
        self.assertEqual(times, ["02T05:30", "04T05:30", "07T05:30", "09T05:30"])

    def test_a_scenario_has_calendars_and_overlap(self):
        nightly = trigger("schedule", cron="0 3 * * *", calendar="de", overlap="skip")
        nap = task("sleep", "z", duration=9, unit="hours", calendar="de")
        steps = task("http", "call", url="https://erp.example/{{format_time(scheduled_at, '%d')}}"), nap
        self.write("f.xml", element("definitions", office(), flow("f", nightly, *steps)))
        self.write("f.test.xml", SCENARIO)
        self.tarry("test", "f.test.xml")
