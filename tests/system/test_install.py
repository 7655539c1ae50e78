"""What is built and installed beside the program: the library, its example host, the man page and the
completion. scripts/check-install without an argument also checks the .deb, which takes a whole build."""

import os
import re
import subprocess
from pathlib import Path

from harness import ROOT, TARRY, Case

BUILD = Path(TARRY).parent


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0 and not done.stderr, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


class Library(Case):
    def host(self, *arguments):
        env = {"PATH": str(BUILD)}  # where it finds the program for scripts
        return self.spawn("data", *arguments, program=BUILD / "tests/example_host", env=env)

    def test_both_forms_export_the_names_of_the_header_and_no_others(self):
        code = re.sub(r"/\*.*?\*/", "", (ROOT / "include/tarry.h").read_text(), flags=re.S)
        declared = set(re.findall(r"\b(tarry_\w+)\(", code))
        for name, scope in ("libtarry.so", "--dynamic"), ("libtarry.a", "--extern-only"):
            found = output("nm", scope, "--defined-only", "--format=just-symbols", BUILD / name)
            self.assertEqual(set(found.split()), declared, name)

    def test_it_cannot_exit_print_or_catch_signals(self):
        used = output("nm", "--undefined-only", "--format=just-symbols", BUILD / "libtarry.a").split()
        barred = "exit _exit stdout stderr printf puts perror signal __sysv_signal sigaction umask setrlimit"
        self.assertEqual(set(used) & set(barred.split()), set())

    def test_the_header_stands_alone_in_c99_and_cpp(self):
        strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic-errors", ROOT / "include/tarry.h"]
        output("cc", "-x", "c", "-std=c99", *strict)
        output("c++", "-x", "c++", "-std=c++11", *strict)

    def test_the_example_host_is_killed_in_the_middle_of_a_wait(self):
        opened = self.host("open", "T-1", 'The "big" printer').wait()
        self.assertRegex(opened.out, r'filed \S+: The "big" printer\nT-1 is waiting')
        watcher = self.host("watch", "T-1")
        watcher.expect("waiting for T-1")
        watcher.kill()
        solved = self.host("solve", "T-1", "Mended").wait()
        self.assertRegex(solved.out, r'^T-1 is completed: .*"summary":"The \\"big\\" printer: Mended"')

    def test_the_program_does_no_harm_to_a_run_whose_activity_it_lacks(self):
        self.host("open", "T-1", "Fire").wait()
        for command in ["event", "T-1", "solved"], ["cancel", "T-1"], ["show", "T-1"]:
            self.assertIn('no task type "ticket"', self.tarry(*command, "--data", "data", status=1).err)
        self.assertIn("T-1 is completed", self.host("solve", "T-1", "Water").wait().out)
        self.host("open", "T-2", "Flood").wait()
        late = self.spawn(
            "serve", "--data", "data", "--listen", "127.0.0.1:0", "--clock", "2999-01-01T00:00:00Z"
        )
        late.expect("needs the program that deployed it")
        late.stop()
        # The timeout has been kept for the host, and comes before the solution.
        self.assertIn("T-2 is failed", self.host("solve", "T-2", "Sand").wait().out)

    def test_a_host_is_refused_a_folder_that_the_program_holds(self):
        self.spawn("serve", "--data", "data", "--listen", "127.0.0.1:0").expect("ready")
        self.assertIn("another engine", self.host("watch", "T-1").wait(1).err)


class Installation(Case):
    def commands(self):
        return re.findall(r"^  (\w+) ", self.tarry("--help").out, re.M)

    def complete(self, *words):
        script = '. "$0"; COMP_WORDS=(tarry "$@") COMP_CWORD=$#; _tarry; printf "%s\\n" "${COMPREPLY[@]}"'
        offers = output("bash", "-c", script, BUILD / "tarry.bash", *words, cwd=self.folder)
        return sorted(filter(None, offers.split("\n")))

    def test_an_installed_copy_runs_an_example_and_builds_the_host(self):
        sanitizers = re.search(r"^TARRY_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]
        flags = f"-fsanitize={sanitizers}" if sanitizers else ""
        output(ROOT / "scripts/check-install", BUILD, env={**os.environ, "CFLAGS": flags})

    def test_the_page_and_the_completion_have_every_command_and_option(self):
        page = output("groff", "-man", "-ww", "-Tutf8", "-P-cbou", BUILD / "tarry.1")
        self.assertEqual(self.complete(""), sorted([*self.commands(), "help"]))
        for command in self.commands():
            options = re.findall(r"^  (--[\w-]+)", self.tarry(command, "--help").out, re.M)
            section = re.search(rf"^   tarry {command}\b.*?(?=^ {{0,3}}\S)", page, re.M | re.S)[0]
            self.assertEqual([option for option in options if option not in section], [], command)
            self.assertEqual(self.complete(command, "--"), sorted([*options, "--help"]))

    def test_the_completion_offers_files_and_folders_where_they_fit(self):
        self.write("my flow.xml", "")
        self.write("more/other.xml", "")
        self.assertEqual(self.complete("run", "m"), ["more", "my flow.xml"])
        self.assertEqual(self.complete("run", "--data", "m"), ["more"])
        self.assertEqual(self.complete("run", "--data", "=", "m"), ["more"])
        self.assertEqual(self.complete("serve", "--listen", ""), [])
        self.assertEqual(self.complete("show", ""), [])

    def test_the_service_sets_only_variables_that_the_program_reads(self):
        known = self.tarry("serve", "--help").out + (BUILD / "tarry.1").read_text()
        for name in "environment", "tarry.service":
            for variable in re.findall(r"TARRY_\w+", (ROOT / "packaging" / name).read_text()):
                self.assertIn(variable.removesuffix("NAME"), known)
