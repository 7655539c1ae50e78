"""Usage: differences.py TESTS
Amends a copy of the release's tests/ where today's program rightly differs. All else must pass."""

import sys
from pathlib import Path


def without(test: str) -> tuple[str, str]:
    return f"def test_{test}", f"def not_{test}"


# The file, its text, what takes the place of that, and why.
DIFFERENCES = [
    # Additions
    ("access", *without("it_has_every_route"), "There are more routes."),
    ("access", '{route: operation["x-roles"] for route, operation in described.items()}',
     '{route: [role for role in described[route]["x-roles"] if role in ROLES] for route in ALLOWED}',
     "There are more routes and roles."),
    ("approvals", '"at": self.engine.now}', '"at": self.engine.now, "decided_by": "admin", "channel": "api"}',
     "A decision says who made it, and how."),
    ("workers", '"message": "jammed again"}', '"message": "jammed again", "code": "worker_failed"}',
     "An error has a code."),
    ("cli", '"case"\\n.*tarry retry', '"case" .bad_value.\\n.*tarry retry', "A command shows that code."),
    ("http", "{peer.url} answered {status}", "{peer.url}/{status} (task c) answered {status}",
     "A call's error names its path and task."),
    ("http", 'f"GET {url}: "', 'f"GET {url} (task c): "', "The same."),
    # Corrected results
    ("approvals", "bob has rejected: too dear", "admin rejected for bob via cli: too dear",
     "It was not bob."),
    ("mail", "self.assertEqual(self.deliver(to=most).recipients, most)",
     "self.deliver(to=most); "
     "self.assertEqual(sum((m.recipients for m in self.server.mails[-10:]), []), most)",
     "A mail server need take only 100 recipients at a time."),
    ("scripts", 'self.assertFails(run, "5 s")',
     '[self.engine.outcome(run) for _ in "123"]; self.assertFails(run, "5 s")',
     "A script's time is that of the processor, so on a busy machine it ends later."),
    # Lifted refusals
    ("cli", '["runs", "extra"]', '["runs", "a", "extra"]', "The command takes a word to search for."),
    ("scripts", *without("newer_syntax_is_named"), "Scripts are current ECMAScript."),
    ("scripts", "new ArrayBuffer(2e9)", "new Uint8Array(2e9).fill(1)", "Memory counts once it is used."),
    ("full_disk",
     'self.assertRegex(self.tarry("serve", "--listen", "0", status=1, program=self.program).err, self.cause)',
     "", "An engine starts on a full disk."),
    # The same to a user
    ("approvals", "&#60;b&#62;Größe", "&lt;b&gt;Größe", "HTML has two ways to write that."),
    ("repair", r"█+░+ 2 of 3\r\x1b\[K\S*3 of 3 runs retried", "3 of 3 runs retried",
     "The engine retries them itself, and is done before there is progress to show."),
    ("formats", '"SELECT name, sql FROM sqlite_schema', '"SELECT name, type FROM sqlite_schema',
     "A new store's tables are worded differently from an upgraded one's."),
    # Races in the tests
    ("full_disk", 'lambda: self.engine.request("POST", "/v1/signals", {"name": "x"}).status == 503',
     'lambda: all(self.engine.request("POST", "/v1/signals", {"name": "x"}).status == 503 for _ in range(9))',
     "A signal that shares its commit with a timer can be refused while there is room for one alone."),
    ("cluster_faults", "os.kill(engine.process.pid, signal.SIGSTOP)",
     "os.kill(engine.process.pid, signal.SIGSTOP); os.waitid(os.P_PID, engine.process.pid, os.WSTOPPED)",
     "On a busy machine, an engine can commit between that signal and its stop."),
    # About the release's own build
    ("install", "class Installation(Case)", "class Installation", "It installs that."),
    ("install", *without("both_forms_export"), "The library has more functions."),
    ("install", *without("it_cannot_exit"), "It reads the archive, which a host has to be linked with anew."),
    ("unit/library/test_activities.c",
     "HOSTED(a_repeated_transaction_repeats_the_handler_but_not_its_work),", "",
     "It writes into a private struct."),
]  # fmt: skip


def main() -> None:
    for name, text, replacement, reason in DIFFERENCES:
        path = Path(sys.argv[1]) / (name if "/" in name else f"system/test_{name}.py")
        source = path.read_text()
        if text not in source:
            sys.exit(f"{path} does not have {text!r} ({reason})")
        path.write_text(source.replace(text, replacement))


if __name__ == "__main__":
    main()
