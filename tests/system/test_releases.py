"""Releases: their history, stale deployments, pruning, dry runs, going back and exporting."""

from flows import (
    activity,
    assign,
    element,
    event,
    fire,
    flow,
    include,
    notification,
    rule,
    task,
    trigger,
    wait,
)
from harness import Case
from stores import OnPostgres

CRM = element("credential", name="crm", type="bearer", url="https://crm.example", secret="CRM")
GATE = wait("gate", "go")
OTHER_KINDS = {
    ("activity", "own"): activity("own", "function onExecute() {}"),
    ("credential", "crm"): CRM,
    ("include", "tools"): include("tools", "exports.one = 1;"),
    ("event", "sold"): event("sold"),
    ("rule", "sale"): rule("sale", "orders", fire("sold")),
    ("notification", "tell"): notification("tell", "sold", to="ann@example.com"),
    ("calendar", "office"): element("calendar", name="office"),
}


def setter(name, value):
    return flow(name, "\n", assign("s", v=value), "\n")


def summary(changes):
    return [(each["name"], each["previous_version"], each["version"]) for each in changes]


class Releases(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(env={"TARRY_SECRET_KNOWN": "s3cret", "TARRY_SETTING_KNOWN": "1"})

    def token(self, name, role, **limits):
        token = self.engine.post("/v1/tokens", {"name": name, "role": role, **limits})["token"]
        return {"headers": {"Authorization": f"Bearer {token}"}}

    def names(self, **query):
        return [each["name"] for each in self.engine.items("/v1/definitions", **query)]

    def test_history_and_going_back(self):
        engine, ci = self.engine, self.token("ci", "deployer")
        daily = flow("daily", trigger("schedule", cron="@daily"), assign("s", v="1"))
        engine.deploy(setter("f", "good"), daily)
        engine.deploy(setter("f", "bad"), setter("g", "new"), prune=True, reason="ticket 7", **ci)
        engine.advance("2d")
        self.assertEqual(engine.items("/v1/runs"), [])
        trial = engine.post("/v1/releases/1/restore", dry_run=True)
        self.assertEqual(engine.post("/v1/releases/1/restore", **ci)["release"], 3)
        self.assertHas(engine.post("/v1/releases/1/restore"), release=3, changes=[])
        first, second, third = engine.items("/v1/releases", limit=2)
        self.assertHas(first, release=1, by="admin")
        self.assertHas(second, by="ci", reason="ticket 7", at=first["at"], restores="(absent)")
        self.assertEqual(
            summary(second["changes"]),
            [("f", 1, 2), ("g", None, 1), ("daily", 1, None)],
        )
        self.assertHas(third, by="ci", restores=1)
        self.assertEqual(summary(third["changes"]), summary(trial["changes"]))
        self.assertEqual(
            [each["release"] for each in engine.items("/v1/releases", name="g", limit=1)],
            [2, 3],
        )
        self.assertEqual(engine.get("/v1/releases/3", since=1)["changes"], [])
        self.assertEqual(engine.get("/v1/flows/g", version=1)["source"], setter("g", "new"))
        self.assertEqual(engine.start("f")["variables"]["v"], "good")
        engine.advance("1d")
        self.assertEqual(len(engine.items("/v1/runs", flow="daily")), 1)
        for dry_run in True, False:
            self.assertEqual(
                summary(engine.deploy(setter("f", "best"), dry_run=dry_run)["changes"]),
                [("f", 1, 3)],
            )
        rows = [(row["action"], row["flow"]) for row in engine.items("/v1/audit", by="ci")]
        self.assertEqual(rows[:3], [("deploy", "f"), ("deploy", "g"), ("remove", "daily")])
        self.assertEqual(rows[3:], [("restore", "f"), ("restore", "daily"), ("remove", "g")])
        for path in "/v1/releases/5", "/v1/flows/f?version=4":
            engine.get(path, expect=404)
        engine.post("/v1/releases/5/restore", expect=404)

    def test_a_stale_deployment_is_refused_where_it_collides(self):
        engine = self.engine
        engine.deploy(setter("a", 1), setter("b", 1), setter("gone", 1), base=0)
        engine.deploy(setter("a", 2), setter("new", 1))
        engine.call("DELETE", "/v1/flows/gone")
        for name, versions in {
            "a": (1, 2),
            "new": (None, 1),
            "gone": (1, None),
        }.items():
            refusal = engine.deploy(setter(name, 3), setter("b", 3), base=1, expect=409)
            self.assertEqual(summary(refusal["conflicts"]), [(name, *versions)])
        refusal = engine.deploy(setter("b", 1), base=1, prune=True, dry_run=True, expect=409)
        self.assertIn('"a" and 1 more have changed since release 1', refusal["detail"])
        engine.post("/v1/releases/1/restore", base=2, expect=409)
        self.assertEqual(engine.deploy(setter("a", 2), setter("b", 3), base=1)["release"], 4)
        for base in 5, -1, 1.5, "x":
            engine.deploy(setter("b", 4), base=base, expect=422)

    def test_every_kind_is_listed_read_and_removed(self):
        engine = self.engine
        engine.deploy(
            flow("uses", task("own", "t"), description="Große Wäsche"),
            *OTHER_KINDS.values(),
        )
        self.assertEqual(self.names(limit=3), ["uses", *(name for _, name in OTHER_KINDS)])
        self.assertEqual((self.names(kind="rule"), self.names(search="WÄSCH")), (["sale"], ["uses"]))
        self.assertEqual(
            engine.get("/v1/definitions/credential/crm")["missing"],
            ["TARRY_SECRET_CRM"],
        )
        for path, user in {
            "activity/own": "flow uses",
            "event/sold": "notification tell",
        }.items():
            self.assertIn(
                user,
                engine.call("DELETE", f"/v1/definitions/{path}", expect=409)["detail"],
            )
        engine.deploy(flow("uses", task("own", "t")), prune=True, expect=422)
        engine.call("DELETE", "/v1/definitions/flow/uses")
        for (kind, name), source in reversed(OTHER_KINDS.items()):
            path = f"/v1/definitions/{kind}/{name}"
            self.assertHas(engine.get(path), kind=kind, version=1, source=source)
            engine.call("DELETE", path)
            engine.get(path, expect=404)
            self.assertEqual(engine.get(path, version=1)["source"], source)
        self.assertEqual((self.names(), len(self.names(release=1))), ([], 8))

    def test_a_viewers_dry_run(self):
        engine, viewer = self.engine, self.token("vera", "viewer")
        engine.deploy(setter("f", "old"), setter("stale", 1))
        needy = flow(
            "needy",
            trigger("webhook", auth="hmac", secret="HOOK", second_secret="KNOWN"),
            assign(
                "s",
                a="{{setting('KNOWN')}}",
                b="{{setting('HOST')}}",
                c="{{hmac_secret('sha256', 'KEY', a)}}",
            ),
        )
        files = setter("f", "new"), needy, CRM
        trial = engine.deploy(*files, dry_run=True, prune=True, **viewer)
        self.assertEqual(
            [(each["name"], each["change"]) for each in trial["changes"]],
            [
                ("f", "changed"),
                ("needy", "added"),
                ("stale", "removed"),
                ("crm", "added"),
            ],
        )
        self.assertEqual(
            trial["changes"][0]["diff"],
            f'@@ -1,3 +1,3 @@\n <flow name="f">\n'
            f'-{assign("s", v="old")}\n+{assign("s", v="new")}\n </flow>\n',
        )
        self.assertEqual(
            [f"{each['name']} {each['variable']}" for each in trial["missing"]],
            [
                "needy TARRY_SECRET_HOOK",
                "needy TARRY_SETTING_HOST",
                "needy TARRY_SECRET_KEY",
                "crm TARRY_SECRET_CRM",
            ],
        )
        engine.deploy(*files, dry_run=False, expect=403, **viewer)
        engine.post("/v1/releases/1/restore", dry_run=True, **viewer)
        engine.deploy(*files, dry_run=True, expect=403, **self.token("w", "worker"))
        self.assertEqual((self.names(), len(engine.items("/v1/releases"))), (["f", "stale"], 1))

    def test_limits_to_flows(self):
        engine = self.engine
        deployer, viewer = (self.token(role, role, flows=["shop_*"]) for role in ("deployer", "viewer"))
        engine.deploy(setter("shop_a", 1), setter("shop_b", 1), setter("hr", 1), CRM)
        engine.deploy(setter("hr", 2))
        for foreign in setter("hr", 2), setter("hr", 3), CRM.replace("CRM", "OTHER"):
            engine.deploy(foreign, expect=403, **deployer)
            engine.deploy(foreign, dry_run=True, expect=403, **viewer)
        engine.post("/v1/releases/1/restore", expect=403, **deployer)
        trial = engine.deploy(setter("shop_a", 2), CRM, prune=True, dry_run=True, **viewer)
        self.assertEqual(trial["missing"], [])
        engine.deploy(setter("shop_a", 2), prune=True, **deployer)
        self.assertEqual((self.names(), self.names(**viewer)), (["shop_a", "hr", "crm"], ["shop_a"]))
        seen = [
            (each["release"], summary(each["changes"])) for each in engine.items("/v1/releases", **viewer)
        ]
        self.assertEqual(
            seen,
            [
                (1, [("shop_a", None, 1), ("shop_b", None, 1)]),
                (3, [("shop_a", 1, 2), ("shop_b", 1, None)]),
            ],
        )
        self.assertEqual(len(engine.get("/v1/releases/1", **viewer)["changes"]), 2)
        for path in "releases/2", "flows/hr?version=1", "definitions/credential/crm":
            engine.get(f"/v1/{path}", expect=403, **viewer)

    def test_an_unchanged_flow_follows_what_it_uses(self):
        engine = self.engine

        def own(value):
            return activity("own", f"function onExecute() {{ vars.v = {value}; }}")

        caller = flow("caller", task("subflow", "inner", flow="inner", mode="inline"))
        engine.deploy(flow("f", GATE, task("own", "t")), own(1), caller, setter("inner", 1))
        old = engine.start("f")
        self.assertEqual(engine.start("caller")["status"], "completed")
        self.assertIn("inner/gate", engine.deploy(flow("inner", GATE), expect=422)["detail"])
        engine.deploy(own(2))
        new = engine.start("f")
        for value in range(2, 20):  # more releases than stay in memory
            engine.deploy(setter("inner", value))
        engine.signal("go", broadcast=True)
        self.assertEqual([engine.outcome(run)["variables"]["v"] for run in (old, new)], [1, 2])


class ReleasesOnPostgres(Releases, OnPostgres):
    pass


class Commands(Case):
    def test_deploying_an_export_changes_nothing(self):
        odd = ["../up", ".hidden", "a.test", "a%2Etest", "ü" * 120, "ü" * 121]
        prefixed = '<!-- why -->\r\n<t:flow name="prefixed"><t:end/></t:flow>'
        bundle = "".join([*(setter(name, "ä") for name in odd), prefixed, *OTHER_KINDS.values()])
        self.write("in/all.xml", f'\ufeff<definitions xmlns:t="urn:t">{bundle}</definitions>')
        self.write("in/lone.xml", assign("lone", v=1))
        self.tarry("deploy", "in")
        for _ in range(2):
            self.assertIn("15 definitions of release 1", self.tarry("export", "out/all").out)
        self.assertIn("Nothing has changed", self.tarry("deploy", "--prune", "out/all").out)
        self.assertEqual((self.folder / "out/all/credentials/crm.xml").read_text(), CRM + "\n")
        self.write("out/all/flows/lone.xml", assign("lone", v=2))
        self.assertIn(
            "lone.xml is there and differs",
            self.tarry("export", "out/all", status=1).err,
        )
        self.tarry("remove", "--kind", "notification", "tell")
        self.assertIn(
            "tell.xml is not part of this release",
            self.tarry("export", "out/all", "--force").err,
        )
        self.assertEqual(self.tarry("deploy", "--json", "out/all/flows").json()["changes"], [])

    def test_pruning_what_the_files_use_says_so(self):
        caller = self.write("caller.xml", flow("caller", task("subflow", "call", flow="f")))
        self.tarry("deploy", caller, self.write("f.xml", setter("f", 1)))
        self.assertIn("must hold all that they use", self.tarry("deploy", caller, "--prune", status=1).err)

    def test_history_diffs_and_rollback(self):
        self.tarry("deploy", self.write("f.xml", setter("f", "old")))
        self.assertIn("no earlier release", self.tarry("rollback", status=1).err)
        self.write("f.xml", f"<definitions>{setter('f', 'new')}{CRM}</definitions>")
        line = f"\n+{assign('s', v='new')}\n"
        trial = self.tarry("deploy", "--dry-run", "f.xml").out
        self.assertIn(line, trial)
        self.assertIn("The engine lacks TARRY_SECRET_CRM, which the credential crm needs.", trial)
        self.tarry("deploy", "f.xml", "--reason", "ticket 7")
        self.assertIn(
            line,
            self.tarry("deploy", "--base", "1", self.write("g.xml", setter("f", 3)), status=1).err,
        )
        self.assertRegex(self.tarry("definitions").out, r"credential +crm +1 +TARRY_SECRET_CRM")
        self.assertIn(
            "credential crm: version 1 removed\nDeployed as release 3.",
            self.tarry("rollback").out,
        )
        self.assertRegex(
            self.tarry("releases").out,
            r"restores 1: .*\n2 .* admin +flow f v2, credential crm v1 +ticket 7",
        )
        self.assertIn(line, self.tarry("releases", "2").out)
        self.assertEqual(self.tarry("definitions", "flow", "f", "2").out, setter("f", "new") + "\n")
