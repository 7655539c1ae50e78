#include "engine/checking.h"

#include "base/emit.h"
#include "base/text.h"
#include "core/inspection.h"
#include "engine/batch.h"
#include "engine/foreign.h"
#include "engine/ids.h"
#include "engine/portions.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "store/ops/checking.h"
#include "store/ops/owned.h"
#include "store/ops/releases.h"
#include "store/ops/runs.h"

#include <sodium.h>
#include <stdlib.h>

enum { RUNS_AT_ONCE = 256, ROWS_AT_ONCE = 16, CHUNKS_AT_ONCE = 256 };

struct check {
    struct turn *turn;
    const char *cursor; /* of the last thing that has been checked */
    int64_t count;
    struct buffer *damage;
    const void *row; /* that is being checked */
};

static void name_damage(struct check *check, const char *what, const char *problem) {
    emit_object(check->damage, NULL);
    emit_text(check->damage, "what", what);
    emit_text(check->damage, "problem", problem);
    emit_object_end(check->damage);
}

/* Returns whether the turn has room for more. */
static bool examine(struct check *check, void (*read)(void *check), const void *row, const char *cursor,
                    const char *what) {
    struct error error;
    check->row = row;
    if (!attempt(read, check, &error)) {
        if (error.kind != ERROR_DAMAGED)
            escape_with(&error);
        name_damage(check, what, error.message);
    }
    check->cursor = cursor;
    check->count++;
    return !turn_is_heavy(check->turn);
}

/* The chunks between the first entries and the newest may have been dropped. */
static void read_history(struct turn *turn, int64_t run, int64_t length) {
    for (int64_t read = 0; read < length;) {
        const struct get_history_op *op = TURN_QUERY(turn, get_history, .run = run, .first = read + 1,
                                                     .last = length, .limit = CHUNKS_AT_ONCE);
        if (op->chunks.count == 0)
            escape(ERROR_DAMAGED, "its history ends at entry %lld of %lld", (long long)read,
                   (long long)length);
        for (size_t i = 0; i < op->chunks.count; i++) {
            const struct history_chunk *chunk = &op->chunks.items[i];
            bool follows = chunk->first == read + 1 || (read >= HISTORY_FIRST_KEPT && chunk->first > read &&
                                                        chunk->first <= length - HISTORY_NEWEST_KEPT + 1);
            if (!follows || !chunk->body ||
                (int64_t)json_array_size(history_decode(turn->arena, chunk->body)) !=
                    chunk->last - chunk->first + 1)
                escape(ERROR_DAMAGED, "its history lacks entries after number %lld", (long long)read);
            read = chunk->last;
        }
    }
}

static void find_owed_rows(struct turn *turn, int64_t run, struct owed_rows owed) {
    struct map stored = {.arena = turn->arena};
    const struct task_rows_op *op = owed.count > 0 ? TURN_QUERY(turn, task_rows, .run = run) : NULL;
    for (size_t i = 0; op && i < op->rows.count; i++)
        map_put(&stored,
                arena_format(turn->arena, "%s %lld", op->rows.items[i].table_name,
                             (long long)op->rows.items[i].activation),
                turn);
    for (const struct owed_row *each = owed.items; owed.count-- > 0; each++)
        if (!map_get(&stored, arena_format(turn->arena, "%s %lld", each->table, (long long)each->activation)))
            escape(ERROR_DAMAGED, "its task \"%s\" would wait for ever, as the table %s has no row for it",
                   each->task, each->table);
}

/* Of a run that needs another program's task type, the threads cannot be read. */
static void read_run(void *context) {
    struct check *check = context;
    struct turn *turn = check->turn;
    const struct run_row *row = check->row;
    if (row->damage || !row->flow || !row->state)
        escape(ERROR_DAMAGED, "%s", row->damage ? row->damage : "it has no state");
    bool has_ended = run_status_is_final((enum run_status)row->status);
    struct catalogue *catalogue = release_get(turn, has_ended ? 0 : row->release);
    struct run_facts facts = {row->number,  "", row->flow, row->key, (enum run_status)row->status,
                              row->ended_ms};
    const char *lack = has_ended ? NULL : foreign_lack(turn, catalogue, row->flow);
    struct run *run = lack ? run_load_sealed(&turn->world, facts, row->state, lack)
                           : run_load(&turn->world, catalogue, facts, row->state);
    find_owed_rows(turn, row->number, run_inspect(run));
    read_history(turn, row->number, run_history_length(run));
}

static const char *number_text(struct turn *turn, int64_t number) {
    return arena_format(turn->arena, "%lld", (long long)number);
}

static void check_runs(struct check *check) {
    struct turn *turn = check->turn;
    const struct runs_after_op *op = TURN_QUERY(turn, runs_after, .after = strtoll(check->cursor, NULL, 10),
                                                .limit = turn_share(turn, RUNS_AT_ONCE));
    for (size_t i = 0; i < op->runs.count; i++) {
        const struct run_row *row = TURN_QUERY(turn, get_run, .number = op->runs.items[i].number)->run;
        if (row && !examine(check, read_run, row, number_text(turn, row->number),
                            arena_format(turn->arena, "run %s", id_text(turn, row->number, row->label))))
            return;
    }
}

static void read_release(void *context) {
    struct check *check = context;
    struct catalogue *catalogue = release_get(check->turn, ((const struct numbered *)check->row)->number);
    for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        release_load_sources(check->turn, catalogue, kind);
        for (size_t i = 0; i < catalogue->definitions[kind].count; i++) {
            const struct map_entry *entry = &catalogue->definitions[kind].entries[i];
            if (entry->value && !release_read(catalogue, entry->value))
                escape(ERROR_DAMAGED, "its definition \"%s\" cannot be read", entry->text);
        }
    }
}

static void check_releases(struct check *check) {
    struct turn *turn = check->turn;
    const struct releases_after_op *op =
        TURN_QUERY(turn, releases_after, .after = strtoll(check->cursor, NULL, 10),
                   .limit = turn_share(turn, ROWS_AT_ONCE));
    for (size_t i = 0; i < op->releases.count; i++) {
        const char *number = number_text(turn, op->releases.items[i].number);
        if (!examine(check, read_release, &op->releases.items[i], number,
                     arena_format(turn->arena, "release %s", number)))
            return;
    }
}

static void read_record(void *context) {
    struct check *check = context;
    const char *body = ((const struct record_row *)check->row)->body;
    if (!body || !json_is_object(value_parse_own(check->turn->arena, body, strlen(body), &(struct error){0})))
        escape(ERROR_DAMAGED, "it is no JSON object");
}

static void check_records(struct check *check) {
    struct turn *turn = check->turn;
    const struct records_after_op *op =
        TURN_QUERY(turn, records_after, .after = check->cursor, .limit = turn_share(turn, RUNS_AT_ONCE));
    for (size_t i = 0; i < op->records.count; i++) {
        const struct record_row *row = &op->records.items[i];
        char *what = arena_format(turn->arena, "record %s", row->key), *line_break = strchr(what, '\n');
        if (line_break)
            *line_break = '/';
        if (!examine(check, read_record, row, row->key, what))
            return;
    }
}

static void read_file(void *context) {
    struct check *check = context;
    const struct file_row *file = check->row;
    struct arena *scratch = arena_nested(check->turn->arena);
    crypto_hash_sha256_state state;
    unsigned char hash[crypto_hash_sha256_BYTES];
    char hex[2 * sizeof hash + 1];
    crypto_hash_sha256_init(&state);
    for (int64_t number = 0, read = 0; read < file->size; number++, arena_free(scratch)) {
        struct op *op = &NEW_OP(get_chunk, .id = file->id, .number = number)->op;
        struct blob bytes = ((struct get_chunk_op *)batch_bypass_into(check->turn, scratch, op))->bytes;
        if (bytes.length == 0)
            escape(ERROR_DAMAGED, "it ends after %lld of its %lld bytes", (long long)read,
                   (long long)file->size);
        crypto_hash_sha256_update(&state, (const unsigned char *)bytes.data, bytes.length);
        read += (int64_t)bytes.length;
    }
    crypto_hash_sha256_final(&state, hash);
    if (!file->sha256 || !text_equal(sodium_bin2hex(hex, sizeof hex, hash, sizeof hash), file->sha256))
        escape(ERROR_DAMAGED, "its bytes do not have the SHA-256 with which it was stored");
}

static void check_files(struct check *check) {
    struct turn *turn = check->turn;
    const struct whole_files_after_op *op =
        TURN_QUERY(turn, whole_files_after, .after = check->cursor, .limit = ROWS_AT_ONCE);
    for (size_t i = 0; i < op->files.count; i++) {
        const struct file_row *file = &op->files.items[i];
        examine(check, read_file, file, file->id,
                arena_format(turn->arena, "file %s (%s)", file->id, file->name ? file->name : ""));
    }
}

/* All at once. */
static void check_strays(struct check *check) {
    struct turn *turn = check->turn;
    const struct stray_rows_op *op = TURN_QUERY(turn, stray_rows);
    for (size_t i = 0; i < op->tables.count; i++) {
        const struct stray_count *table = &op->tables.items[i];
        if (table->count > 0)
            name_damage(check, arena_format(turn->arena, "table %s", table->table_name),
                        arena_format(turn->arena, "it has rows of runs that are not there: %lld",
                                     (long long)table->count));
    }
}

const struct choice check_kinds[] = {{"release"}, {"run"}, {"record"}, {"file"}, {"stray"}, {0}};

enum { KIND, CURSOR };

static const struct param_spec params[] = {
    [KIND] = {"kind", PARAM_CHOICE, "What to check.", .is_required = true, .choices = check_kinds},
    [CURSOR] = {"cursor", PARAM_VALUE, "From the answer before."},
};

static void perform(struct turn *turn, struct call *call) {
    static void (*const checks[])(struct check *) = {check_releases, check_runs, check_records, check_files,
                                                     check_strays};
    const char *cursor = json_string_value(call->arguments[CURSOR]);
    struct check check = {turn, cursor ? cursor : "", .damage = call_reply(call, 200)};
    emit_object(check.damage, NULL);
    emit_list(check.damage, "damage");
    checks[call_choice(call, KIND) - 1](&check);
    emit_list_end(check.damage);
    emit_integer(check.damage, "count", check.count);
    emit_text(check.damage, "next", check.count > 0 ? check.cursor : NULL);
    emit_object_end(check.damage);
}

const struct operation check_operation = {"Checks a part of the store.", ACCESS_READ, perform,
                                          PARAM_LIST_OF(params)};
