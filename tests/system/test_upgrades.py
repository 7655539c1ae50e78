"""Who upgrades a store of format 1, and what may happen meanwhile."""

import sqlite3
import subprocess
from contextlib import closing
from itertools import count

from cluster import PSQL, ClusterCase, Trap, psql
from flows import GATE, flow, foreach, wait
from frozen import dump, thawed
from harness import START, Case

NEWEST = 2


def in_folder(case, sql, folder="tarry-data"):
    with closing(sqlite3.connect(case.folder / folder / "tarry.db")) as database, database:
        return database.execute(sql).fetchall()


class DataFolder(Case):
    def setUp(self):
        super().setUp()
        self.write("tarry-data/tarry.db", thawed("sqlite.db"))

    def test_any_command_upgrades_it(self):
        in_folder(self, "CREATE VIEW ours AS SELECT key FROM records")
        keys = in_folder(self, "SELECT * FROM ours ORDER BY key")
        listing = self.tarry("runs")
        self.assertIn("throttled", listing.out)
        self.assertEqual(listing.err, "")
        self.assertEqual(in_folder(self, "PRAGMA user_version"), [(NEWEST,)])
        self.assertEqual(in_folder(self, "SELECT * FROM ours ORDER BY key"), keys)

    def test_its_releases_are_listed_and_restored(self):
        first = self.tarry("releases", "--json").json()["items"][-1]
        self.assertHas(first, release=1, by=None)
        self.assertEqual({each["change"] for each in first["changes"]}, {"added"})
        self.tarry("deploy", "--prune", self.write("gate.xml", GATE))
        self.tarry("rollback", "1")
        names = [each["name"] for each in self.tarry("definitions", "--json").json()["items"]]
        self.assertEqual(names, [each["name"] for each in first["changes"]])

    def test_a_backup_keeps_the_format_on_both_sides(self):
        self.tarry("backup", "copy")
        for folder in "tarry-data", "copy":
            self.assertEqual(in_folder(self, "PRAGMA user_version", folder), [(1,)])
        self.assertEqual(
            self.tarry("runs", "--json", "--data", "copy").json(), self.tarry("runs", "--json").json()
        )

    def test_every_table_gets_a_primary_key(self):
        self.tarry("runs")
        keyless = "type = 'table' AND NOT EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE pk)"
        self.assertEqual(in_folder(self, f"SELECT name FROM sqlite_schema t WHERE {keyless}"), [])


class DatabaseCase(ClusterCase):
    def thaw(self):
        psql(self.database, thawed("postgres.sql").decode() + "DELETE FROM tarry.engines")

    def runs(self, status=0):
        return self.tarry("runs", "--json", "--database", self.database, status=status)

    def assertFormat(self, version):
        self.assertEqual(self.sql("SELECT version FROM format"), str(version))

    def session(self, sql):
        """Stays connected after that."""
        session = subprocess.Popen(
            [*PSQL, self.database], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.addCleanup(session.communicate)
        print(f"{sql}; SELECT 1;", file=session.stdin, flush=True)
        session.stdout.readline()
        return session


class WhoUpgrades(DatabaseCase):
    def test_commands_leave_a_live_cluster_to_an_engine(self):
        self.thaw()
        self.session("SET application_name = 'tarry 7'; INSERT INTO tarry.engines VALUES (7, now())")
        self.sql("UPDATE engines SET seen_at = 'epoch'")  # it has only stalled
        before, gate = dump(self.database), self.write("gate.xml", GATE)
        for words in ["runs"], ["deploy", gate], ["run", gate], ["follow", "sleep"], ["signal", "go"]:
            refusal = self.tarry(*words, "--database", self.database, status=1).err
            self.assertRegex(refusal, 'has format 1.*--url.*"tarry serve"')
        self.assertEqual(dump(self.database), before)
        self.join(clock=START)
        self.assertFormat(NEWEST)
        self.runs()

    def test_an_engine_that_is_connecting_anew_counts_as_live(self):
        self.thaw()
        self.sql("INSERT INTO engines VALUES (7, now() + interval '1 min')")
        self.assertIn("has format 1", self.runs(1).err)

    def test_a_command_upgrades_a_store_that_nobody_is_using(self):
        self.thaw()
        self.runs()
        self.assertFormat(NEWEST)

    def test_a_running_engine_does_not_upgrade_a_restored_backup(self):
        engine = self.join(GATE)
        self.sql("UPDATE format SET version = 1")
        self.assertIn(
            "gone back to format 1", engine.post("/v1/runs", {"flow": "gate"}, expect=503)["detail"]
        )


class Interruptions(DatabaseCase):
    def test_a_session_that_is_ended_on_the_way_leaves_format_1(self):
        self.thaw()
        self.sql(
            """
            CREATE SEQUENCE public.fuse MINVALUE -1000 INCREMENT -1;
            CREATE PROCEDURE public.burn() LANGUAGE sql
                AS 'SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(10)
                    WHERE nextval(''public.fuse'') = -100';
            CREATE FUNCTION public.on_row() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN CALL public.burn(); RETURN NULL; END';
            CREATE FUNCTION public.on_schema() RETURNS event_trigger LANGUAGE plpgsql
                AS 'BEGIN CALL public.burn(); END';
            CREATE TRIGGER burn AFTER UPDATE ON store EXECUTE FUNCTION public.on_row();
            CREATE CONSTRAINT TRIGGER at_commit AFTER UPDATE ON format INITIALLY DEFERRED
                FOR EACH ROW EXECUTE FUNCTION public.on_row();
            CREATE EVENT TRIGGER burn ON ddl_command_end WHEN TAG IN ('CREATE TABLE', 'DROP INDEX')
                EXECUTE FUNCTION public.on_schema()"""
        )
        before = dump(self.database, "--schema=tarry")
        for length in count(1):
            self.sql(f"SELECT setval('public.fuse', {length - 100})")
            if not self.runs(status=None).err:
                break
            self.assertEqual(dump(self.database, "--schema=tarry"), before, length)
        self.assertGreater(length, 7)
        self.assertFormat(NEWEST)

    def test_another_engine_waits_and_does_the_upgrade_of_one_that_is_killed(self):
        self.thaw()
        trap = Trap(self, "UPDATE ON format")
        first = self.spawn("runs", "--database", self.database)
        trap.await_catch()
        second = self.spawn("serve", "--listen", "127.0.0.1:0", "--clock", START, "--database", self.database)
        self.await_blocked("locktype = 'relation'")
        first.kill()
        trap.release()
        second.expect("is ready")
        self.assertFormat(NEWEST)

    def test_a_reader_that_has_begun_is_waited_for_without_a_deadlock(self):
        self.thaw()
        reader = self.session("BEGIN; DO 'BEGIN PERFORM FROM tarry.format; END'")
        command = self.spawn("runs", "--database", self.database)
        self.await_blocked("locktype = 'relation'")
        print("SELECT count(*) > 0 FROM tarry.parts; COMMIT;", file=reader.stdin, flush=True)
        self.assertEqual(reader.stdout.readline(), "t\n")
        command.wait()


class TimeLimits(DatabaseCase):
    def slow_down(self, change):
        """That change takes longer than the role may, and notes the limits under which it was made."""
        names = "statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"
        role = f"ALTER ROLE CURRENT_USER IN DATABASE {self.database.rsplit('/', 1)[1]}"
        self.sql(
            f"""
            CREATE TABLE public.limits (setting text);
            CREATE FUNCTION public.dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                INSERT INTO public.limits SELECT setting FROM pg_settings WHERE name IN {names};
                PERFORM pg_sleep(1.2); RETURN NULL; END $$;
            CREATE TRIGGER dawdle AFTER {change} EXECUTE FUNCTION public.dawdle();
            {"".join(f"{role} SET {name} = '1s';" for name in names)}"""
        )

    def test_they_do_not_cut_an_upgrade(self):
        self.thaw()
        self.slow_down("UPDATE ON format")
        self.runs()
        self.assertEqual(self.sql("TABLE public.limits").split(), ["0"] * 3)

    def test_they_do_not_cut_a_copy(self):
        self.write("tarry-data/tarry.db", thawed("sqlite.db"))
        self.join().stop()
        self.slow_down("INSERT ON runs")
        self.tarry("copy", "--to", self.database)
        self.assertEqual(self.sql("TABLE public.limits").split(), ["0"] * 3)


class Copy(DatabaseCase):
    def test_the_source_stays_as_it_was(self):
        self.write("tarry-data/tarry.db", thawed("sqlite.db"))
        self.tarry("copy", "--to", self.database)
        self.assertEqual((self.folder / "tarry-data/tarry.db").read_bytes(), thawed("sqlite.db"))
        self.assertFormat(NEWEST)

    def test_a_refusal_does_not_upgrade_the_target(self):
        self.write("tarry-data/tarry.db", thawed("sqlite.db"))
        self.thaw()
        self.assertIn("copy into an empty one", self.tarry("copy", "--to", self.database, status=1).err)
        self.assertFormat(1)


class Publication(DatabaseCase):
    def check_writes(self):
        keyless = "NOT EXISTS (SELECT FROM pg_index WHERE indrelid = t.oid AND indisprimary)"
        tables = "pg_class t WHERE relnamespace = 'tarry'::regnamespace AND relkind = 'r'"
        engine = self.join(flow("wide", foreach("items", wait("w", "all"), parallel=2)), clock=START)
        self.assertEqual(self.sql(f"SELECT relname FROM {tables} AND ({keyless} OR relreplident <> 'd')"), "")
        for total in 1, 2:
            engine.call("PUT", "/v1/records/t/1", {"total": total})
        run = engine.start("wide", {"items": [1, 2], "large": "x" * 5000})
        engine.signal("all", broadcast=True)
        self.assertHas(engine.outcome(run), status="completed")
        engine.call("DELETE", f"/v1/runs/{run['id']}")
        engine.call("DELETE", "/v1/records/t/1")
        self.sql("UPDATE store SET numbers_used = numbers_used")

    def test_a_new_store_can_be_published(self):
        self.sql("CREATE PUBLICATION everything FOR ALL TABLES")
        self.check_writes()

    def test_one_that_was_made_publishable_by_hand_is_upgraded(self):
        self.thaw()
        self.sql(
            """
            CREATE PUBLICATION everything FOR ALL TABLES;
            ALTER TABLE store ADD PRIMARY KEY (tag);
            ALTER TABLE parts REPLICA IDENTITY USING INDEX parts_run_number_key;
            ALTER TABLE records REPLICA IDENTITY FULL"""
        )
        self.check_writes()
