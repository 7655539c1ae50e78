/* What each operation does. docs/format.md explains the tables. */
#include "store/script.h"

// clang-format off

/* What another engine is working on is left to it. */
#define UNCLAIMED " /*+ FOR UPDATE SKIP LOCKED */"

/* Lists go on after the number `first`, or before `last`. */
#define PAGE " [first: AND number > :first] [last: AND number < :last] ORDER BY number [descending: DESC] LIMIT :amount"

/* A fan-out owns the waits of its class whose numbers lie between `since` and its signal, unless their
 * deadline had passed. Later signals begin above the last fan-out. */
#define OWED_THROUGH(name, key, mode) \
    "coalesce((SELECT max(signal) FROM fanouts WHERE name = " name " AND key = " key " AND mode = " mode "), 0)"
#define IS_OWED \
    "EXISTS (SELECT 1 FROM fanouts f WHERE f.name = waits.name AND f.key = waits.key AND f.mode = waits.mode" \
    " AND f.signal > waits.number AND f.since < waits.number AND f.at < waits.due)"
#define FREE_WAITS(name, key, mode, at) \
    "FROM waits WHERE name = " name " AND key = " key " AND mode = " mode \
    " AND number > " OWED_THROUGH(name, key, mode) " AND due > " at

#define OLDEST_CONSUMER_OF(name, key, at, and_since) \
    "SELECT * FROM (SELECT number, run, activation, part, task " FREE_WAITS(name, key, "1", at) and_since \
    " ORDER BY number LIMIT 1) AS oldest"
#define OLDEST_CONSUMER(name, key, at, and_since) \
    OLDEST_CONSUMER_OF(name, key, at, and_since) " UNION ALL " OLDEST_CONSUMER_OF(name, "''", at, and_since) \
    " ORDER BY number LIMIT 1"

#define ADD_FANOUT(key, mode) \
    "INSERT INTO fanouts (name, key, mode, signal, since, at)" \
    " SELECT :name, " key ", " mode ", :number, " OWED_THROUGH(":name", key, mode) ", :now" \
    " WHERE EXISTS (SELECT 1 " FREE_WAITS(":name", key, mode, ":now") ");"
#define FANOUT_WAITS \
    "fanouts f JOIN waits w ON w.name = f.name AND w.key = f.key AND w.mode = f.mode" \
    " AND w.number > f.since AND w.number < f.signal AND w.due > f.at"
#define DRAIN(signal) \
    "DELETE FROM waits WHERE (run, activation) IN" \
    " (SELECT w.run, w.activation FROM " FANOUT_WAITS " WHERE f.signal = " signal " LIMIT :amount)" \
    " RETURNING number, run, activation, part, task;" \
    "DELETE FROM fanouts WHERE signal = " signal " AND NOT EXISTS (SELECT 1 FROM waits w" \
    " WHERE w.name = fanouts.name AND w.key = fanouts.key AND w.mode = fanouts.mode" \
    " AND w.number > fanouts.since AND w.number < fanouts.signal AND w.due > fanouts.at);"

#define ADD_WAIT(since) \
    "INSERT INTO waits (run, activation, part, task, name, key, mode, number, since, due, reader)" \
    " SELECT :run, :activation, :part, :task, :name, coalesce(:key, ''), :mode, :number, " since ", :due, :reader"

#define SIZE "size % 1000000000 AS size" /* so that a damaged one cannot overflow a sum */
#define RENAME_IN(table) "UPDATE " table " SET task = :task WHERE " OF_TASK ";"

#define DUE_TIMERS "FROM timers WHERE due <= :due ORDER BY due, run, activation LIMIT :amount" UNCLAIMED
#define DROP_OWNED \
    "DELETE FROM timers WHERE run = :number;" \
    "DELETE FROM waits WHERE run = :number;" \
    "DELETE FROM effects WHERE run = :number;" \
    "DELETE FROM work WHERE run = :number;" \
    "UPDATE approvals SET status = 5, ended_at = :now WHERE run = :number AND status = 1;" \
    "DELETE FROM throttled WHERE run = :number;" \
    "DELETE FROM receipts WHERE run = :number;"

const struct script scripts[OP_KIND_COUNT] = {
    [OP_GET_TAG] = {"SELECT tag AS name, link_key AS key FROM store;"},
    /* A write that harms nothing, and that no database can skip. */
    [OP_PROBE] = {"UPDATE store SET numbers_used = numbers_used + 1;"},

    /* The newest release, unless `number` is set. `flag`: with its manifest. */
    [OP_GET_RELEASE] = {
        "SELECT number [flag: , body] FROM releases [number: WHERE number = :number] ORDER BY number DESC LIMIT 1;"},
    [OP_ADD_RELEASE] = {"INSERT INTO releases (number, at, body) VALUES (:number, :now, :body);"},
    [OP_GET_DEFINITION] = {"SELECT body FROM definitions WHERE number = :number;"},
    /* `label` is its kind. Versions go on counting even if the name was out of use for a time. */
    [OP_ADD_DEFINITION] = {
        "INSERT INTO definitions (number, kind, name, version, body)"
        " SELECT :number, :label, :name, coalesce(max(version), 0) + 1, :body FROM definitions"
        " WHERE kind = :label AND name = :name RETURNING number, version;", .draws_number = true},

    [OP_FIND_RUN] = {"SELECT number FROM runs WHERE label = :label;"},
    [OP_GET_RUN] = {"SELECT " RUN_COLUMNS ", body FROM runs WHERE number = :number;"},
    [OP_LOCK_RUN] = {"SELECT " RUN_COLUMNS ", body FROM runs WHERE number = :number;"},
    /* `reader` names the record that has started it, if any. */
    [OP_ADD_RUN] = {
        "INSERT INTO runs (number, label, flow, version, release, key, status, parent, part, activation, at,"
        " ended_at, revision, record, body) VALUES (:number, :label, :flow, :version, :release, :key, :status,"
        " :parent, :part, :activation, :at, [flag: :ended_at][!flag: NULL], 1, :reader, :body);"},
    /* `flag`: it has ended. */
    [OP_UPDATE_RUN] = {
        "UPDATE runs SET revision = revision + 1, body = :body [status: , status = :status]"
        " [flag: , ended_at = :ended_at] [release: , release = :release, version = :version]"
        " WHERE number = :number AND CAST(revision AS bigint) = :revision;"},
    [OP_MARK_DAMAGED] = {
        "UPDATE runs SET revision = revision + 1, message = :message, status = :status"
        " [flag: , ended_at = :ended_at] WHERE number = :number;"},
    [OP_STRIP_RUN] = {DROP_OWNED},
    [OP_ERASE_RUN] = {
        DROP_OWNED
        "DELETE FROM parts WHERE run = :number;"
        "DELETE FROM history WHERE run = :number;"
        "DELETE FROM approvals WHERE run = :number;"
        "DELETE FROM runs WHERE number = :number;"},
    /* Naming every status lets one index serve a flow's runs with and without that filter. */
    [OP_LIST_RUNS] = {
        "SELECT number FROM runs WHERE true"
        " [key: AND key = :key [flow: AND flow || '' = :flow] [status: AND status + 0 = :status]]"
        " [!key: [flow: AND flow = :flow [!status: AND status IN (1, 2, 3, 4, 5, 6)]] [status: AND status = :status]]"
        PAGE ";"},
    [OP_GET_PARTS] = {
        "SELECT number, body FROM parts WHERE run = :run AND number BETWEEN :first AND :last"
        " ORDER BY number LIMIT :amount;"},
    [OP_PUT_PART] = {
        "INSERT INTO parts (run, number, body) VALUES (:run, :first, :body)"
        " ON CONFLICT (run, number) DO UPDATE SET body = excluded.body;"},
    [OP_DROP_PARTS] = {"DELETE FROM parts WHERE run = :run AND number BETWEEN :first AND :last;"},
    [OP_ADD_HISTORY] = {
        "INSERT INTO history (run, last, first, at, body) VALUES (:run, :last, :first, :now, :body);"},
    [OP_TRIM_HISTORY] = {
        "DELETE FROM history WHERE run = :run AND last BETWEEN :first AND :last AND first >= :first;"},
    /* The chunks that end between `first` and `last`. */
    [OP_GET_HISTORY] = {
        "SELECT first, last, at, body FROM history WHERE run = :run AND last BETWEEN :first AND :last"
        " ORDER BY last [descending: DESC] LIMIT :amount;"},

    /* `flag`: it shows in the job queue. */
    [OP_PUT_TIMER] = {
        "INSERT INTO timers (run, activation, part, task, due, is_job)"
        " VALUES (:run, :activation, :part, :task, :due, :flag)"
        " ON CONFLICT (run, activation) DO UPDATE SET due = excluded.due, is_job = excluded.is_job;"},
    [OP_DROP_TIMER] = {"DELETE FROM timers WHERE run = :run AND activation = :activation;"},
    [OP_TAKE_TIMERS] = {
        "DELETE FROM timers WHERE (run, activation) IN (SELECT run, activation " DUE_TIMERS ")"
        " RETURNING run, activation, part, task, due;"},
    /* Rows by `mode`: 1 the next timer, throttle, schedule and effect, 2 the next signal to expire, 3 any fan-out. */
    [OP_NEXT_DEADLINES] = {
        "SELECT * FROM (SELECT 1 AS mode, due FROM timers ORDER BY due LIMIT 1) AS timer UNION ALL"
        " SELECT * FROM (SELECT 1, due FROM throttles ORDER BY due LIMIT 1) AS throttle UNION ALL"
        " SELECT * FROM (SELECT 1, due FROM schedules ORDER BY due LIMIT 1) AS schedule UNION ALL"
        " SELECT * FROM (SELECT 1, due FROM effects WHERE due > 0 ORDER BY due LIMIT 1) AS effect UNION ALL"
        " SELECT * FROM (SELECT 2, due FROM signals ORDER BY due LIMIT 1) AS signal UNION ALL"
        " SELECT * FROM (SELECT 3, at FROM fanouts LIMIT 1) AS fanout;"},
    /* By due time, after the job (`due`, `first`, `activation`) if `first` is set. */
    [OP_LIST_JOBS] = {
        "SELECT run, activation, task, due, (SELECT label FROM runs WHERE number = run) AS run_label,"
        " (SELECT flow FROM runs WHERE number = run) AS flow FROM timers WHERE is_job = 1 [run: AND run = :run]"
        " [first: AND (due, run, activation) [descending: <][!descending: >] (:due, :first, :activation)]"
        " ORDER BY due [run: + 0] [descending: DESC], run [descending: DESC], activation [descending: DESC]"
        " LIMIT :amount;"},

    /* A label is free again once its signal has expired, whether or not that has been removed yet. */
    [OP_FIND_SIGNAL] = {
        "UPDATE signals SET label = NULL WHERE label = :label AND due <= :now;"
        "SELECT number FROM signals WHERE label = :label;"},
    /* `flag`: a broadcast. `key` is NULL for none, and `version` is the same for keys that look alike.
     * Gives the signal's `signal` number, then the consuming wait
     * with `flag` set, then the `amount` of other waits that it wakes, then the first of those. */
    [OP_FIRE_SIGNAL] = {
        "INSERT INTO signals (number, label, name, key, at, due, is_broadcast, likeness, status, run, activation, task,"
        " body) SELECT :number, :label, :name, coalesce(:key, ''), :now, :due, :flag, :version,"
        " [flag: 2, NULL, NULL, NULL, :body]"
        " [!flag: CASE WHEN run IS NULL THEN 1 ELSE 2 END, run, activation, task, :body"
        "  FROM (SELECT 1) AS one LEFT JOIN (" OLDEST_CONSUMER(":name", ":key", ":now", "") ") AS taker ON true];"
        "SELECT :number AS signal;"
        "[!flag: DELETE FROM waits WHERE (run, activation) = (SELECT run, activation FROM signals WHERE number = :number)"
        " RETURNING run, activation, part, task, 1 AS flag;]"
        ADD_FANOUT("''", "0") "[key: " ADD_FANOUT(":key", "0") "]"
        "[flag: " ADD_FANOUT("''", "1") "[key: " ADD_FANOUT(":key", "1") "]]"
        "SELECT count(*) AS amount, max(w.mode) AS mode FROM " FANOUT_WAITS
        " WHERE f.signal = :number HAVING count(*) > 0;"
        "-- only after rows\n"
        DRAIN(":number"), .draws_number = true},
    /* Offers a consumed signal again. Gives its `body`, and the wait that takes it, if any. */
    [OP_RETURN_SIGNAL] = {
        "UPDATE signals SET (run, activation, task) = (SELECT run, activation, task FROM ("
        OLDEST_CONSUMER("signals.name", "signals.key", ":now", " AND since < :signal AND signals.due > :now") ") AS taker)"
        " WHERE number = :signal;"
        "UPDATE signals SET status = 1 WHERE number = :signal AND run IS NULL;"
        "SELECT number AS signal, body FROM signals WHERE number = :signal;"
        "DELETE FROM waits WHERE (run, activation) = (SELECT run, activation FROM signals WHERE number = :signal)"
        " RETURNING run, activation, part, task, 1 AS flag;"},
    [OP_EXPIRE_SIGNALS] = {
        "DELETE FROM signals WHERE number IN (SELECT number FROM signals WHERE due <= :now"
        " AND number NOT IN (SELECT signal FROM fanouts) ORDER BY due LIMIT :amount);"},
    /* With a `key`, `version` is its likeness. */
    [OP_LIST_SIGNALS] = {
        "SELECT number, label, name, key, at, due, is_broadcast AS flag, status, run, task,"
        " substr(body, 1, 16384) AS body, length(body) AS amount,"
        " (SELECT label FROM runs WHERE runs.number = signals.run) AS run_label FROM signals WHERE due + 0 > :now"
        " [key: AND likeness = :version AND key || '' = :key [name: AND name || '' = :name]"
        "  [status: AND status * 1 = :status]]"
        " [!key: [name: AND name = :name AND status [status: = :status][!status: IN (1, 2)]]"
        "  [!name: [status: AND status + 0 = :status]]]" PAGE ";"},
    [OP_NEXT_FANOUTS] = {
        "SELECT number AS signal, body FROM signals WHERE number IN"
        " (SELECT signal FROM fanouts GROUP BY signal ORDER BY signal LIMIT :amount) ORDER BY number" UNCLAIMED ";"},
    [OP_DRAIN_FANOUT] = {DRAIN(":signal")},

    /* `key` is NULL for any, and `due` is the deadline. */
    [OP_OPEN_WAIT] = {ADD_WAIT(":number") ";", .draws_number = true},
    /* Gives the oldest stored signal after `since`, or else opens the wait. */
    [OP_LOOK_BACK] = {
        ADD_WAIT(":since") " WHERE NOT EXISTS (" OLDEST_STORED ");"
        "[mode: UPDATE signals SET status = 2, run = :run, activation = :activation, task = :task"
        " WHERE number = (" OLDEST_STORED ") RETURNING number AS signal, body;]"
        "[!mode: SELECT number AS signal, body FROM signals WHERE number = (" OLDEST_STORED ");]",
        .draws_number = true},
    /* Gives a row if the timeout wins. */
    [OP_EXPIRE_WAIT] = {
        "DELETE FROM waits WHERE run = :run AND activation = :activation AND NOT " IS_OWED " RETURNING run;"},
    [OP_DROP_WAIT] = {"DELETE FROM waits WHERE run = :run AND activation = :activation;"},
    [OP_SUSPEND_WAITS] = {"UPDATE waits SET mode = mode + 2 WHERE run = :run AND mode < 2 AND NOT " IS_OWED ";"},
    [OP_TAKE_SUSPENDED_WAITS] = {
        "DELETE FROM waits WHERE run = :run AND mode >= 2 RETURNING number, run, activation, part, task, name,"
        " nullif(key, '') AS key, mode - 2 AS mode, since, due, reader;"},
    /* Never backwards: a second migration with the same map copies a stale receipt. */
    [OP_NOTE_SIGNAL] = {
        "INSERT INTO receipts (run, reader, signal) VALUES (:run, :reader, :signal)"
        " ON CONFLICT (run, reader) DO UPDATE SET signal = excluded.signal WHERE excluded.signal > receipts.signal;"},
    [OP_GET_RECEIPTS] = {"SELECT reader, signal FROM receipts WHERE run = :run;"},
    [OP_DROP_RECEIPTS] = {"DELETE FROM receipts WHERE run = :run;"},
    /* For a trigger. Gives a row unless a wait has consumed the signal meanwhile; with `run`, notes who took it. */
    [OP_CLAIM_SIGNAL] = {
        "UPDATE signals SET status = 2 [run: , run = :run] WHERE number = :signal [!run: AND status = 1]"
        " RETURNING number;"},

    /* `label` is its kind and `name` its lane. One with `owner` 0 is queued, and one with -1 is put off until
     * `due`. `version` counts the tries of one that the engine repeats by itself, and is 0 for others. */
    [OP_ADD_EFFECT] = {
        "INSERT INTO effects (number, run, activation, part, task, kind, lane, owner, due, attempt, size, body)"
        " VALUES (:number, :run, :activation, :part, :task, :label, :name, :owner, 0, :version, :span, :body);"},
    /* The oldest `amount` of a lane, but no more once they add up to `span` bytes. */
    [OP_TAKE_EFFECTS] = {
        "UPDATE effects SET owner = :owner WHERE owner + 0 = 0 AND number IN (SELECT number FROM"
        " (SELECT number, sum(size) OVER (ORDER BY number) - size AS ahead FROM"
        "  (SELECT number, " SIZE " FROM effects WHERE owner = 0 AND lane = :name ORDER BY number LIMIT :amount" UNCLAIMED ")"
        "  AS oldest) AS sized WHERE ahead < :span) RETURNING number, kind AS label, attempt AS version, body;"},
    [OP_FINISH_EFFECT] = {
        "DELETE FROM effects WHERE number = :number AND owner = :owner RETURNING run, activation, part, task;"},
    [OP_DROP_EFFECTS] = {"DELETE FROM effects WHERE run = :run AND activation = :activation RETURNING number;"},
    [OP_DEFER_EFFECT] = {
        "UPDATE effects SET owner = -1, due = :due, attempt = attempt + 1 WHERE number = :number AND owner = :owner"
        " RETURNING run, task;"},
    [OP_WAKE_EFFECTS] = {
        "UPDATE effects SET owner = 0, due = 0 WHERE number IN"
        " (SELECT number FROM effects WHERE due > 0 AND due <= :due ORDER BY due LIMIT :amount" UNCLAIMED ")"
        " RETURNING lane AS name;"},
    [OP_OWNED_EFFECTS] = {"SELECT number FROM effects WHERE owner = :owner;"},
    [OP_RELEASE_EFFECT] = {"UPDATE effects SET owner = 0 WHERE number = :number AND owner = :owner;"},
    [OP_QUEUED_LANES] = {"SELECT DISTINCT lane AS name FROM effects WHERE owner = 0 [name: AND lane = :name LIMIT 1];"},

    /* Work is on offer from `at` on, which a lease moves, and until `due`. `version` counts its leases, `span` is the
     * length of the last, and `amount` its size. */
    [OP_OFFER_WORK] = {
        "INSERT INTO work (run, activation, part, task, queue, due, deadline, attempt, lease_ms, size, body)"
        " VALUES (:run, :activation, :part, :task, :name, :at, :due, :version, :span, :amount, :body);"},
    /* Up to `amount` items and about `last` bytes, for a lease of `span`. */
    [OP_TAKE_WORK] = {
        "UPDATE work SET attempt = attempt + 1, lease_ms = :span, due = :due WHERE due + 0 <= :now AND"
        " (run, activation) IN (SELECT run, activation FROM"
        " (SELECT run, activation, sum(size) OVER (ORDER BY due, run, activation) - size AS ahead FROM"
        "  (SELECT run, activation, due, " SIZE " FROM work WHERE queue = :name AND due <= :now AND deadline > :now"
        "   ORDER BY due, run, activation LIMIT :amount" UNCLAIMED ") AS oldest) AS sized WHERE ahead < :last)"
        " RETURNING run, activation, task, attempt AS version, body,"
        " (SELECT label FROM runs WHERE runs.number = work.run) AS run_label;"},
    [OP_NEXT_WORK] = {"SELECT due FROM work WHERE queue = :name AND due > :now ORDER BY due LIMIT 1;"},
    [OP_RENEW_LEASE] = {
        "UPDATE work SET due = :now + [span: :span][!span: lease_ms] WHERE " IS_LEASED " RETURNING due;"},
    [OP_FINISH_WORK] = {"DELETE FROM work WHERE " IS_LEASED " RETURNING run, activation, part, task;"},
    [OP_DROP_WORK] = {"DELETE FROM work WHERE run = :run AND activation = :activation RETURNING run;"},

    /* `amount` is the task's limit, in any `span`. */
    [OP_JOIN_THROTTLE] = {
        "INSERT INTO throttled (run, activation, part, task, key, number, most, span)"
        " VALUES (:run, :activation, :part, :task, :key, :number, :amount, :span);", .draws_number = true},
    [OP_LEAVE_THROTTLE] = {"DELETE FROM throttled WHERE run = :run AND activation = :activation RETURNING key;"},
    /* Gives the number of its `last` pass and the largest limit and span so far, then the oldest that wait. */
    [OP_LOCK_THROTTLE] = {
        "INSERT INTO throttles (key, due, last, most, span) VALUES (:key, :now, 0, 0, 0)"
        " ON CONFLICT (key) DO UPDATE SET due = excluded.due RETURNING last, most AS amount, span;"
        "SELECT run, activation, part, task, most AS amount, span,"
        " (SELECT status FROM runs WHERE runs.number = throttled.run) AS status"
        " FROM throttled WHERE key = :key ORDER BY number LIMIT :amount;"},
    [OP_GET_PASS] = {"SELECT at FROM passes WHERE key = :key AND number = :number;"},
    [OP_ADD_PASS] = {"INSERT INTO passes (key, number, at) VALUES (:key, :number, :now);"},
    [OP_SET_THROTTLE] = {
        "UPDATE throttles SET due = :due, last = :last, most = :amount, span = :span WHERE key = :key;"
        "DELETE FROM passes WHERE key = :key AND number <= :last - :amount;"},
    [OP_DROP_THROTTLE] = {"DELETE FROM passes WHERE key = :key; DELETE FROM throttles WHERE key = :key;"},
    [OP_DUE_THROTTLES] = {"SELECT key FROM throttles WHERE due <= :due ORDER BY due LIMIT :amount" UNCLAIMED ";"},

    /* `body` is the cron text and `name` the zone. All of them, or with `amount` those that are `due`. */
    [OP_GET_SCHEDULES] = {
        "SELECT flow, cron AS body, zone AS name, due FROM schedules"
        " [amount: WHERE due <= :due ORDER BY due LIMIT :amount" UNCLAIMED "];"},
    [OP_PUT_SCHEDULE] = {
        "INSERT INTO schedules (flow, cron, zone, due) VALUES (:flow, :body, :name, :due)"
        " ON CONFLICT (flow, cron, zone) DO UPDATE SET due = excluded.due;"},
    [OP_DROP_SCHEDULE] = {"DELETE FROM schedules WHERE flow = :flow AND cron = :body AND zone = :name;"},

    /* `name` is the approver, `label` the title, `body` the details and `message` the comment. */
    [OP_ADD_APPROVAL] = {
        "INSERT INTO approvals (number, run, activation, part, task, approver, status, at, deadline, title, details)"
        " VALUES (:number, :run, :activation, :part, :task, :name, 1, :now, :due, :label, :body);"},
    [OP_LIST_APPROVALS] = {
        "SELECT number, run, activation, part, task, approver AS name, status, at, deadline AS due, ended_at,"
        " title AS label, details AS body, comment AS message,"
        " (SELECT label FROM runs WHERE runs.number = approvals.run) AS run_label FROM approvals WHERE true"
        " [run: AND run = :run [activation: AND activation = :activation] [name: AND approver || '' = :name]"
        "  [status: AND status + 0 = :status]]"
        " [!run: [name: AND approver = :name [!status: AND status IN (1, 2, 3, 4, 5)]] [status: AND status = :status]]"
        PAGE ";"},
    [OP_DECIDE_APPROVAL] = {
        "UPDATE approvals SET status = :status, comment = :message, ended_at = :now"
        " WHERE number = :number AND status = 1 AND deadline > :now RETURNING number;"},
    [OP_CLOSE_APPROVALS] = {
        "UPDATE approvals SET status = :status, ended_at = :now"
        " WHERE run = :run AND activation = :activation AND status + 0 = 1;"},

    /* `key` is the table and the id, with a line break between. */
    [OP_GET_RECORD] = {"SELECT body FROM records WHERE key = :key;"},
    [OP_LOCK_RECORD] = {"SELECT body FROM records WHERE key = :key;"},
    [OP_PUT_RECORD] = {
        "INSERT INTO records (key, body) VALUES (:key, :body) ON CONFLICT (key) DO UPDATE SET body = excluded.body;"},
    [OP_DROP_RECORD] = {"DELETE FROM records WHERE key = :key;"},
    [OP_RUNS_OF_RECORD] = {"SELECT number FROM runs WHERE record = :key AND ended_at IS NULL ORDER BY number;"},
    /* `label` says where it comes from, and `amount` counts its notifications that are still to go out. */
    [OP_ADD_EVENT] = {
        "INSERT INTO events (number, name, at, status, pending, failures, source, message, parm1, parm2)"
        " VALUES (:number, :name, :now, :status, :amount, [message: 1][!message: 0], :label, :message, :parm1, :parm2);"},
    /* A notification has gone out, or with `message` has not; `flag`: it is over either way. */
    [OP_UPDATE_EVENT] = {
        "UPDATE events SET pending = pending - :flag,"
        " [message: status = 3, message = :message, failures = failures + :flag]"
        " [!message: status = CASE WHEN failures = 0 AND pending = 1 THEN 2 ELSE status END,"
        "  message = CASE WHEN failures = 0 AND pending = 1 THEN NULL ELSE message END] WHERE number = :number;"},
    [OP_LIST_EVENTS] = {
        "SELECT number, name, at, status, source AS label, message, parm1, parm2 FROM events WHERE true"
        " [name: AND name = :name [!status: AND status IN (1, 2, 3)]] [status: AND status = :status]" PAGE ";"},

    /* A wait that was overdue and gets more time is suspended, so that it looks back at what it has missed. */
    [OP_MOVE_DEADLINE] = {
        "UPDATE waits SET due = :due, mode = CASE WHEN mode < 2 AND due <= :now AND :due > :now THEN mode + 2"
        " ELSE mode END WHERE " OF_TASK " AND NOT " IS_OWED ";"
        "UPDATE work SET deadline = :due WHERE " OF_TASK ";"
        "UPDATE approvals SET deadline = :due WHERE " OF_TASK ";"},
    [OP_RENAME_TASK] = {
        RENAME_IN("timers") RENAME_IN("waits") RENAME_IN("effects") RENAME_IN("work") RENAME_IN("throttled")
        RENAME_IN("approvals")},
    [OP_GET_WAITS] = {
        "SELECT task, name, key, since FROM waits WHERE run = :run ORDER BY activation LIMIT :amount;"},
    /* The newest with the likeness `version`, or the newest of all. */
    [OP_LIKE_SIGNALS] = {
        "SELECT number, label, name, key, at, due, status, run, is_broadcast AS flag,"
        " (SELECT label FROM runs WHERE runs.number = signals.run) AS run_label FROM signals"
        " [version: WHERE likeness = :version] ORDER BY number DESC LIMIT :amount;"},
    [OP_OLD_RUNS] = {"SELECT number FROM runs WHERE ended_at <= :due ORDER BY ended_at LIMIT :amount" UNCLAIMED ";"},
    [OP_DROP_OLD_EVENTS] = {
        "DELETE FROM events WHERE at <= :due AND number IN"
        " (SELECT number FROM events ORDER BY number LIMIT :amount" UNCLAIMED ");"},
    /* Up to two rows: when the first run ended, and the time of the first platform event. */
    [OP_OLDEST_ENDED] = {
        "SELECT ended_at AS at FROM runs WHERE ended_at IS NOT NULL ORDER BY ended_at LIMIT 1;"
        "SELECT at FROM events ORDER BY number LIMIT 1;"},
    [OP_COUNT_RUNS] = {"SELECT count(*) AS amount FROM runs WHERE status = :status;"},
    /* `status` is its role, and `key` its hash. */
    [OP_ADD_TOKEN] = {
        "INSERT INTO tokens (number, name, role, at, hash) VALUES (:number, :name, :status, :now, :key)"
        " ON CONFLICT (hash) DO NOTHING;"},
    [OP_LIST_TOKENS] = {
        "SELECT number, name, role AS status, at FROM tokens WHERE true [key: AND hash = :key]" PAGE ";"},
    [OP_DROP_TOKEN] = {"DELETE FROM tokens WHERE number = :number RETURNING number, name, role AS status, at;"},
};
