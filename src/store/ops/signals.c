#include "store/ops/signals.h"

#include "store/ops/sql.h"

// clang-format off

/* A wait's `mode` is 0 if it observes and 1 if it consumes, and 2 more while it is suspended.
 *
 * A fan-out owns the waits of its class whose numbers lie between `since` and its signal, unless their
 * deadline had passed. Later signals begin above the last fan-out. */
#define OWED_THROUGH(name, key, mode) \
    "coalesce((SELECT max(signal) FROM fanouts WHERE name = " name " AND key = " key " AND mode = " mode "), 0)"
#define FREE_WAITS(name, key, mode) \
    "FROM waits WHERE name = " name " AND key = " key " AND mode = " mode \
    " AND number > " OWED_THROUGH(name, key, mode) " AND due > :now"

/* Of a row of `waits`. Its run may not be stored yet, and one from format 1 has no `flow`. */
#define WAIT_FLOW "coalesce(waits.flow, " FLOW_OF("waits.run") ")"
#define WAIT_IN_PATTERNS " [flow_patterns: AND " MATCHES(WAIT_FLOW, ":flow_patterns") "]"

#define OLDEST_CONSUMER_OF(name, key, and_since) \
    "SELECT * FROM (SELECT number, " TASK_COLUMNS " " FREE_WAITS(name, key, "1") and_since \
    " ORDER BY number LIMIT 1) AS oldest"
#define OLDEST_CONSUMER(name, key, and_since) \
    OLDEST_CONSUMER_OF(name, key, and_since) " UNION ALL " OLDEST_CONSUMER_OF(name, "''", and_since) \
    " ORDER BY number LIMIT 1"
#define REMOVE_TAKER(signal) \
    "taker <- DELETE FROM waits WHERE (run, activation) = (SELECT run, activation FROM signals WHERE number = " signal ")" \
    " RETURNING " TASK_COLUMNS ";"

/* A signal for some flows cannot own a range of waits. So it first moves its waits to a class of their own, under a
 * name that no signal can have. */
#define CLASS_NAME "[!flow_patterns::name][flow_patterns:(:name || '\n' || " DRAWN ")]"
#define ADD_FANOUT(key, mode) \
    "[flow_patterns: UPDATE waits SET name = " CLASS_NAME " WHERE (run, activation) IN" \
    " (SELECT run, activation " FREE_WAITS(":name", key, mode) WAIT_IN_PATTERNS ");]" \
    "INSERT INTO fanouts (name, key, mode, signal, since, at)" \
    " SELECT " CLASS_NAME ", " key ", " mode ", " DRAWN ", " OWED_THROUGH(CLASS_NAME, key, mode) ", :now" \
    " WHERE EXISTS (SELECT 1 " FREE_WAITS(CLASS_NAME, key, mode) ");"
#define FANOUT_WAITS \
    "fanouts f JOIN waits w ON w.name = f.name AND w.key = f.key AND w.mode = f.mode" \
    " AND w.number > f.since AND w.number < f.signal AND w.due > f.at"
#define DRAIN(signal) \
    "woken <- DELETE FROM waits WHERE (run, activation) IN" \
    " (SELECT w.run, w.activation FROM " FANOUT_WAITS " WHERE f.signal = " signal " LIMIT :wake_limit)" \
    " RETURNING number, " TASK_COLUMNS ";" \
    "DELETE FROM fanouts WHERE signal = " signal " AND NOT EXISTS (SELECT 1 FROM waits w" \
    " WHERE w.name = fanouts.name AND w.key = fanouts.key AND w.mode = fanouts.mode" \
    " AND w.number > fanouts.since AND w.number < fanouts.signal AND w.due > fanouts.at);"

DEFINE_OP(find_signal,
    "UPDATE signals SET label = NULL WHERE label = :label AND due <= :now;"
    "SELECT number, flows AS flow_patterns FROM signals WHERE label = :label;");

/* For a wait without a key that was opened while the batch waited for its locks. */
#define LOCK_KEYLESS_WAIT \
    "nothing <- SELECT pg_advisory_xact_lock(" LOCK_HASH(":name || chr(10)") ") FROM " KEYLESS_WAIT(":name") " AS keyless;"

static struct key_lock fire_signal_lock(const struct op *op) {
    const struct fire_signal_in *in = &((const struct fire_signal_op *)op)->in;
    return (struct key_lock){in->name, in->key};
}

DEFINE_OP(fire_signal,
    "INSERT INTO signals (number, label, name, key, at, due, is_broadcast, likeness, status, run, activation, task,"
    " sender, flows, body) SELECT " DRAWN ", :label, :name, coalesce(:key, ''), :now, :expires_ms, :is_broadcast,"
    " :likeness, [is_broadcast: 2, NULL, NULL, NULL, :sender, :flow_patterns, :payload]"
    " [!is_broadcast: CASE WHEN run IS NULL THEN 1 ELSE 2 END, run, activation, task, :sender, :flow_patterns, :payload"
    "  FROM (SELECT 1) AS one LEFT JOIN (" OLDEST_CONSUMER(":name", ":key", WAIT_IN_PATTERNS) ") AS taker ON true];"
    "SELECT " DRAWN " AS number;"
    "[!is_broadcast: " REMOVE_TAKER(DRAWN) "]"
    ADD_FANOUT("''", "0") "[key: " ADD_FANOUT(":key", "0") "]"
    "[is_broadcast: " ADD_FANOUT("''", "1") "[key: " ADD_FANOUT(":key", "1") "]]"
    "SELECT count(*) AS fanout_count, max(w.mode) AS fanout_has_consumer FROM " FANOUT_WAITS
    " WHERE f.signal = " DRAWN " HAVING count(*) > 0;"
    ONLY_AFTER_ROWS DRAIN(DRAWN),
    .draws_number = true, .key_lock = fire_signal_lock, .lock_sql = LOCK_KEYLESS_WAIT);

static struct key_lock address_signal_lock(const struct op *op) {
    const struct address_signal_in *in = &((const struct address_signal_op *)op)->in;
    return (struct key_lock){in->name, in->key};
}

DEFINE_OP(address_signal,
    "INSERT INTO signals (number, label, name, key, at, due, is_broadcast, likeness, status, run, activation, task,"
    " sender, flows, body) SELECT " DRAWN ", :label, :name, coalesce(:key, ''), :now, :expires_ms, 0, :likeness, 2,"
    " run, activation, task, :sender, :flow_patterns, :payload FROM waits WHERE run = :run"
    " [activation: AND activation = :activation] AND name || '' = :name AND key IN ('', coalesce(:key, ''))"
    " AND mode < 2 AND due > :now AND NOT " IS_OWED " ORDER BY number LIMIT 1;"
    "SELECT " DRAWN " AS number;"
    REMOVE_TAKER(DRAWN),
    .draws_number = true, .key_lock = address_signal_lock, .lock_sql = LOCK_KEYLESS_WAIT);

DEFINE_OP(return_signal,
    "UPDATE signals SET (run, activation, task) = (SELECT run, activation, task FROM ("
    OLDEST_CONSUMER("signals.name", "signals.key", " AND since < :number AND signals.due > :now"
        " AND (signals.flows IS NULL OR " MATCHES(WAIT_FLOW, "signals.flows") ")") ") AS taker)"
    " WHERE number = :number;"
    "UPDATE signals SET status = 1 WHERE number = :number AND run IS NULL;"
    "signal <- SELECT number, sender, body AS payload FROM signals WHERE number = :number;"
    REMOVE_TAKER(":number"),
    .lock_sql = LOCK_NAMES("signals WHERE number = :number"));

DEFINE_OP(claim_signal, "UPDATE signals SET status = 2 WHERE number = :number AND status = 1 RETURNING 1 AS is_claimed;");
DEFINE_OP(note_triggered_run, "UPDATE signals SET status = 2, run = :run WHERE number = :signal;");

#define EXPIRED_SIGNALS \
    "FROM signals WHERE due <= :now AND number NOT IN (SELECT signal FROM fanouts) ORDER BY due LIMIT :limit"

DEFINE_OP(expire_signals, "DELETE FROM signals WHERE number IN (SELECT number " EXPIRED_SIGNALS ");",
    .lock_sql = LOCK_NAMES("(SELECT name, status " EXPIRED_SIGNALS ") AS due WHERE status = 1"));

DEFINE_OP(next_fanouts,
    "signals <- SELECT number, sender, body AS payload FROM signals WHERE number IN"
    " (SELECT signal FROM fanouts GROUP BY signal ORDER BY signal LIMIT :limit) ORDER BY number" UNCLAIMED ";");

DEFINE_OP(drain_fanout, DRAIN(":signal"));

#define SIGNAL_COLUMNS \
    "number, label, name, key, at AS at_ms, due AS expires_ms, is_broadcast, status, run, flows AS for_flows, " \
    LABEL_OF("signals.run") " AS run_label"

/* A pattern that matches the text of another matches all that the other does. */
#define IS_WITHIN_PATTERNS \
    "(" MATCHES(FLOW_OF("signals.run"), ":flow_patterns") " OR (flows IS NOT NULL AND NOT EXISTS (SELECT 1 FROM " \
    TEXTS_OF("signals.flows") " AS own WHERE NOT " MATCHES("own.value", ":flow_patterns") ")))"

/* In a database without an encoding, the functions on text count bytes. */
#define PAYLOAD_START \
    "[!sql_ascii: substr(body, 1, 16384)]" \
    "[sql_ascii: regexp_replace(substr(body || ' ', 1, 16385), '[^\\x80-\\xbf][\\x80-\\xbf]*$', '')]"
#define PAYLOAD_LENGTH "[!sql_ascii: length(body)][sql_ascii: length(convert_to(body, 'SQL_ASCII'), 'UTF8')]"

DEFINE_OP(list_signals,
    "signals <- SELECT " SIGNAL_COLUMNS ", task, " PAYLOAD_START " AS payload_start, " PAYLOAD_LENGTH " AS payload_length"
    " FROM signals WHERE due + 0 > :now"
    " [key: AND likeness = :likeness AND key || '' = :key [name: AND name || '' = :name]"
    "  [status: AND status * 1 = :status]]"
    " [!key: [name: AND name = :name AND status [status: = :status][!status: IN (1, 2)]]"
    "  [!name: [status: AND status + 0 = :status]]] [flow_patterns: AND " IS_WITHIN_PATTERNS "]" IN_PAGE ";");

DEFINE_OP(like_signals,
    "signals <- SELECT " SIGNAL_COLUMNS " FROM signals WHERE number IN"
    " (SELECT number FROM signals [likeness: WHERE likeness = :likeness] ORDER BY number DESC LIMIT :limit)"
    " [flow_patterns: AND (" IS_WITHIN_PATTERNS " OR (name = :name AND status = 1 AND flows IS NULL))]"
    " ORDER BY number DESC;");

#define ADD_WAIT(since) \
    "INSERT INTO waits (" TASK_COLUMNS ", flow, name, key, mode, number, since, due, reader)" \
    " SELECT " TASK_VALUES ", :flow, :name, coalesce(:key, ''), :consumes, " DRAWN ", " since ", :deadline_ms, :reader"

static struct key_lock lock_to_open(const struct wait_row *wait) {
    return (struct key_lock){wait->name, wait->key, .is_for_all_keys = !wait->key};
}

static struct key_lock open_wait_lock(const struct op *op) {
    return lock_to_open(&((const struct open_wait_op *)op)->in.wait);
}

DEFINE_OP(open_wait, ADD_WAIT(DRAWN) ";", .draws_number = true, .key_lock = open_wait_lock);

static struct key_lock look_back_lock(const struct op *op) {
    return lock_to_open(&((const struct look_back_op *)op)->in.wait);
}

DEFINE_OP(look_back,
    ADD_WAIT(":since") " WHERE NOT EXISTS (" OLDEST_STORED ");"
    "[consumes: signal <- UPDATE signals SET status = 2, run = :run, activation = :activation, task = :task"
    " WHERE number = (" OLDEST_STORED ") RETURNING number, sender, body AS payload;]"
    "[!consumes: signal <- SELECT number, sender, body AS payload FROM signals WHERE number = (" OLDEST_STORED ");]",
    .draws_number = true, .key_lock = look_back_lock);

LOCKS_OWN_WAIT(expire_wait)
DEFINE_OP(expire_wait, "DELETE FROM waits WHERE " OF_TASK " AND NOT " IS_OWED " RETURNING 1 AS has_expired;",
    .key_lock = expire_wait_lock);

LOCKS_OWN_WAIT(drop_wait)
DEFINE_OP(drop_wait, "DELETE FROM waits WHERE " OF_TASK ";", .key_lock = drop_wait_lock);

DEFINE_OP(suspend_waits, "UPDATE waits SET mode = mode + 2 WHERE run = :run AND mode < 2 AND NOT " IS_OWED ";",
    .lock_sql = LOCK_NAMES("waits WHERE run = :run"));

DEFINE_OP(take_suspended_waits,
    "waits <- DELETE FROM waits WHERE run = :run AND mode >= 2 RETURNING number, " TASK_COLUMNS ", name,"
    " " WAIT_FLOW " AS flow,"
    " nullif(key, '') AS key, mode - 2 AS consumes, since, due AS deadline_ms, reader;");

#define PLACE_OF_PIECE(end) "[postgres:strpos][!postgres:instr](body, piece.value || '" end "')"
#define HAS_PIECE(row) "EXISTS (SELECT 1 FROM " row " AND (" PLACE_OF_PIECE(",") " > 0 OR " PLACE_OF_PIECE("}") " > 0))"

DEFINE_OP(find_waits,
    "waits <- SELECT number, " TASK_COLUMNS " FROM waits"
    " WHERE [run: run = :run AND name || '' = :name [key: AND key || '' = :key]] [!run: name = :name [key: AND key = :key]]"
    " AND mode % 2 = :consumes AND due > :now AND NOT " IS_OWED WAIT_IN_PATTERNS
    " [pieces: AND NOT EXISTS (SELECT 1 FROM " TEXTS_OF(":pieces") " AS piece"
    "  WHERE NOT " HAS_PIECE("runs WHERE runs.number = waits.run")
    "  AND NOT " HAS_PIECE("parts WHERE parts.run = waits.run AND parts.number = waits.part") ")] LIMIT :limit;");

DEFINE_OP(list_waits,
    "waits <- SELECT task, name, key, since FROM waits WHERE run = :run ORDER BY activation LIMIT :limit;");

DEFINE_OP(put_receipt,
    "INSERT INTO receipts (run, reader, signal) VALUES (:run, :reader, :signal)"
    " ON CONFLICT (run, reader) DO UPDATE SET signal = excluded.signal WHERE excluded.signal > receipts.signal;");

DEFINE_OP(get_receipts, "receipts <- SELECT reader, signal FROM receipts WHERE run = :run;");
DEFINE_OP(drop_receipts, "DELETE FROM receipts WHERE run = :run;");

// clang-format on
