/* Pieces of SQL that several files share. script.h explains the notation. */
#pragma once

#include "store/script.h"

// clang-format off

/* The next number of the store's sequence, the same in all statements of an operation that `draws_number`. */
#define DRAWN "[postgres:(SELECT currval('numbers'))][!postgres::drawn]"

/* Ends a SELECT: what another engine is working on is left to it. */
#define UNCLAIMED "[postgres: FOR UPDATE SKIP LOCKED]"

/* For a subquery after IN that has UNCLAIMED. PostgreSQL may otherwise run it again for each row, and it would
 * then pass its limit. */
#define ONCE(select) "([postgres:WITH once AS MATERIALIZED (]" select "[postgres:) SELECT * FROM once])"

/* Ends a WHERE, given `struct page_bounds`. */
#define IN_PAGE \
    " [after: AND number > :after] [before: AND number < :before] ORDER BY number [is_descending: DESC] LIMIT :limit"

/* The items of a JSON list of texts, for after IN. */
#define TEXTS_OF(list) \
    "(SELECT value FROM [postgres:json_array_elements_text(CAST(CAST(" list " AS text) AS json))][!postgres:json_each(" list ")])"

/* The same for a list of numbers. The second follows a column. */
#define NUMBERS_OF(list) \
    "(SELECT CAST(value AS bigint) AS value FROM " TEXTS_OF(list) " AS items)"
#define AMONG(list) " [postgres:= ANY (ARRAY" NUMBERS_OF(list) ")][!postgres:IN " TEXTS_OF(list) "]"

/* For a WHERE, given the argument (text, flows) from call_flows of engine/callers.h: what is within the caller's limit. */
#define IN_FLOWS(flow) " [flows: AND " flow " IN " TEXTS_OF(":flows") "]"
#define RUN_IN_FLOWS(run) " [flows: AND (SELECT flow FROM runs WHERE runs.number = " run ") IN " TEXTS_OF(":flows") "]"

/* The same by a JSON list of patterns, as from call_patterns, which also holds for names that are yet to come. */
#define MATCHES(name, patterns) \
    "EXISTS (SELECT 1 FROM " TEXTS_OF(patterns) " AS patterns WHERE " name \
    " [postgres:LIKE replace(regexp_replace(patterns.value, '([%_\\\\])', '\\\\\\1', 'g'), '*', '%')]" \
    "[!postgres:GLOB replace(replace(patterns.value, '[', '[[]'), '?', '[?]')])"
#define FLOW_OF(run) "(SELECT flow FROM runs WHERE runs.number = " run ")"

/* For a WHERE on `work`, given `struct work_limits`. */
#define IN_WORK_LIMITS \
    " [flow_patterns: AND " MATCHES(FLOW_OF("work.run"), ":flow_patterns") "]" \
    " [queue_patterns: AND " MATCHES("work.queue", ":queue_patterns") "]"

#define OF_TASK "run = :run AND activation = :activation"
#define TASK_COLUMNS "run, activation, part, task"
#define TASK_VALUES ":run, :activation, :part, :task"
#define LABEL_OF(run) "(SELECT label FROM runs r WHERE r.number = " run ")"
#define SAFE_SIZE "size % 1000000000 AS size" /* so that a damaged one cannot overflow a sum */

#define HAS_NOT_ENDED "status IN (1, 2, 3, 5)" /* of a row of `runs` */

/* A group for each flow that has firings queued, and no run in their way. */
#define FREE_QUEUES \
    "FROM firings GROUP BY flow HAVING NOT EXISTS (SELECT 1 FROM runs WHERE runs.flow = firings.flow AND " HAS_NOT_ENDED ")"

/* Of a row of `waits`: a fan-out has claimed it. */
#define IS_OWED \
    "EXISTS (SELECT 1 FROM fanouts f WHERE f.name = waits.name AND f.key = waits.key AND f.mode = waits.mode" \
    " AND f.signal > waits.number AND f.since < waits.number AND f.at < waits.due)"

/* The signal that look_back finds. */
#define OLDEST_STORED \
    "SELECT number FROM signals WHERE name = :name [key: AND key = :key] AND" \
    " [!for_broadcasts: status = 1][for_broadcasts: status = 2 AND is_broadcast = 1] AND number >" \
    " [reader: coalesce((SELECT signal FROM receipts WHERE run = :run AND reader = :reader AND signal > :since),]" \
    " :since [reader: )] AND due > :now AND at < :deadline_ms" \
    " AND (flows IS NULL OR " MATCHES(":flow", "signals.flows") ") ORDER BY number LIMIT 1"

#define IS_LEASED OF_TASK " AND attempt = :lease_count AND lease_ms + 0 <> 0 AND due > :now AND deadline > :now" \
    IN_WORK_LIMITS

/* PostgreSQL's advisory locks on signals; see postgres/batch.c. The server's table of locks is small, so names
 * share 512 of them. */
#define LOCK_HASH(text) "hashtextextended(" text ", 0)"
#define NAME_LOCK LOCK_HASH("name") " & 511"
#define LOCK_NAMES(rows) \
    "nothing <- SELECT pg_advisory_xact_lock(id) FROM (SELECT DISTINCT " NAME_LOCK " AS id FROM " rows \
    " ORDER BY id) AS names;"
#define KEYLESS_WAIT(name) "(SELECT 1 FROM waits WHERE name = " name " AND key = '' AND mode < 2 LIMIT 1)"

/* Defines NAME_lock, the `key_lock` of an operation on the wait of the task that its arguments name. */
#define LOCKS_OWN_WAIT(name) \
    static struct key_lock name##_lock(const struct op *op) { \
        const struct name##_in *in = &((const struct name##_op *)op)->in; \
        return (struct key_lock){.run = in->run, .activation = in->activation}; \
    }

// clang-format on
