/* Sends statements without waiting, and then reads all their results: one round trip for a batch. */
#include "store/postgres/inside.h"

#include "base/text.h"

#include <endian.h>
#include <stdlib.h>

enum { PARAMETERS_MAX = 24, COLUMNS_MAX = 24 };
enum { INT8_TYPE = 20, TEXT_TYPE = 25, INT8_ARRAY_TYPE = 1016, TEXT_ARRAY_TYPE = 1009 };

#define READ_ONLY_CODE "25006"

struct statement {
    const char *name, *sql;
    const struct field *parameters[PARAMETERS_MAX];
    int parameter_count;
    bool is_for_sets;   /* each parameter is an array, and the column `item` says whose a row is */
    int64_t generation; /* of the connection on which it is prepared */
    struct statement *next;
};

/* A result that is still to be read. */
struct sent {
    struct statement *statement;
    struct op **ops; /* NULL for the preparation */
    size_t count;
};

static void add_parameter(struct statement *statement, const struct field *field, struct buffer *sql) {
    int i = 0;
    while (i < statement->parameter_count && statement->parameters[i] != field)
        i++;
    if (!field || i == PARAMETERS_MAX)
        escape(ERROR_STORE, "a statement has a parameter that records lack");
    statement->parameters[i] = field;
    statement->parameter_count = MAX_OF(statement->parameter_count, i + 1);
    buffer_format(sql, "$%d", i + 1);
}

struct statement *statements_parse(struct postgres_store *s, const char *text, bool draws_number,
                                   bool is_for_sets) {
    struct statement *first = NULL, **link = &first;
    for (const char *end; (end = strchr(text, ';')); text = end + 1) {
        struct statement *statement = *link = ARENA_NEW(&s->arena, struct statement);
        struct buffer sql = {.arena = &s->arena};
        for (const char *at = text; at < end; at++) {
            size_t length = *at == ':' && (at == text || at[-1] != ':')
                                ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_12")
                                : 0;
            if (length == 0)
                buffer_add_char(&sql, *at);
            else if (draws_number && text_starts_with(at, ":number"))
                buffer_add_text(&sql, "(SELECT currval('numbers'))");
            else
                add_parameter(statement, field_find(at + 1, length), &sql);
            at += length;
        }
        statement->name = arena_format(&s->arena, "s%d", ++s->statement_count);
        statement->sql = buffer_text(&sql);
        statement->is_for_sets = is_for_sets;
        link = &statement->next;
    }
    return first;
}

static void add_int32(struct buffer *out, int64_t value) {
    uint32_t bytes = htobe32((uint32_t)value);
    buffer_add(out, &bytes, sizeof bytes);
}

static void add_int64(struct buffer *out, int64_t value) {
    uint64_t bytes = htobe64((uint64_t)value);
    buffer_add(out, &bytes, sizeof bytes);
}

/* In binary form: one dimension, may have NULLs, its type, its length, counted from 1. */
static void add_array(struct buffer *out, const struct field *field, struct op **ops, size_t count) {
    const int64_t header[] = {1, field->is_text, field->is_text ? TEXT_TYPE : INT8_TYPE, (int64_t)count, 1};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_int32(out, header[i]);
    for (size_t i = 0; i < count; i++) {
        const char *text = field->is_text ? *field_text(field, &ops[i]->in) : NULL;
        add_int32(out, !field->is_text ? 8 : text ? (int64_t)strlen(text) : -1);
        if (text)
            buffer_add_text(out, text);
        else if (!field->is_text)
            add_int64(out, *field_integer(field, &ops[i]->in));
    }
}

static void expect_sent(struct postgres_store *s, int is_sent, struct sent sent) {
    if (!is_sent) {
        struct error error = connection_error(s->connection, NULL);
        escape_with(&error);
    }
    *ARENA_PUSH(&s->scratch, s->sent, s->sent_count) = sent;
}

static void prepare(struct postgres_store *s, struct statement *statement) {
    Oid types[PARAMETERS_MAX];
    for (int i = 0; i < statement->parameter_count; i++)
        types[i] = statement->parameters[i]->is_text ? (statement->is_for_sets ? TEXT_ARRAY_TYPE : TEXT_TYPE)
                                                     : (statement->is_for_sets ? INT8_ARRAY_TYPE : INT8_TYPE);
    expect_sent(
        s, PQsendPrepare(s->connection, statement->name, statement->sql, statement->parameter_count, types),
        (struct sent){statement});
    statement->generation = s->store.generation;
}

void pipeline_send(struct postgres_store *s, struct statement *statement, struct op **ops, size_t count) {
    s->is_out_of_step = true;
    for (; statement; statement = statement->next) {
        const char *values[PARAMETERS_MAX];
        int lengths[PARAMETERS_MAX], formats[PARAMETERS_MAX];
        uint64_t integers[PARAMETERS_MAX];
        if (statement->generation != s->store.generation)
            prepare(s, statement);
        for (int i = 0; i < statement->parameter_count; i++) {
            const struct field *field = statement->parameters[i];
            struct buffer array = {.arena = &s->scratch};
            formats[i] = 1;
            if (statement->is_for_sets) {
                add_array(&array, field, ops, count);
                values[i] = array.data, lengths[i] = (int)array.length;
            } else if (field->is_text) {
                values[i] = *field_text(field, &ops[0]->in),
                lengths[i] = values[i] ? (int)strlen(values[i]) : 0;
            } else {
                integers[i] = htobe64((uint64_t)*field_integer(field, &ops[0]->in));
                values[i] = (const char *)&integers[i], lengths[i] = sizeof integers[i];
            }
        }
        expect_sent(s,
                    PQsendQueryPrepared(s->connection, statement->name, statement->parameter_count, values,
                                        lengths, formats, 0),
                    (struct sent){statement, ops, count});
    }
}

void pipeline_send_plain(struct postgres_store *s, const char *sql, bool is_for_sets, struct op **ops,
                         size_t count) {
    struct statement *statements = map_get_number(&s->plain, (int64_t)(intptr_t)sql);
    if (!statements)
        map_put_number(&s->plain, (int64_t)(intptr_t)sql,
                       statements = statements_parse(s, sql, false, is_for_sets));
    pipeline_send(s, statements, ops, count);
}

/* A result with a column that records lack, such as that of a lock, is of no interest. */
static void read_rows(const struct sent *sent, PGresult *result, struct arena *arena) {
    const struct field *fields[COLUMNS_MAX];
    int columns = MIN_OF(PQnfields(result), COLUMNS_MAX), item = PQfnumber(result, "item");
    for (int i = 0; i < columns; i++)
        if (!(fields[i] = field_find(PQfname(result, i), strlen(PQfname(result, i)))) && i != item)
            return;
    for (int row = 0; row < PQntuples(result); row++) {
        size_t index = item < 0 ? 0 : strtoull(PQgetvalue(result, row, item), NULL, 10) - 1;
        struct op *op = sent->ops[MIN_OF(index, sent->count - 1)];
        struct record *record = ARENA_PUSH(arena, op->rows, op->row_count);
        for (int i = 0; i < columns; i++) {
            if (!fields[i] || PQgetisnull(result, row, i))
                continue;
            if (fields[i]->is_text)
                *field_text(fields[i], record) =
                    arena_copy(arena, PQgetvalue(result, row, i), (size_t)PQgetlength(result, row, i));
            else
                *field_integer(fields[i], record) = strtoll(PQgetvalue(result, row, i), NULL, 10);
        }
    }
}

static void clear_result(void *slot) {
    PQclear(*(PGresult **)slot);
}

/* Returns false, with the error, if the statement has not done its work. */
static bool check(struct postgres_store *s, const struct sent *sent, PGresult *result, struct error *error) {
    if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK) {
        const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
        s->is_read_only |= code && text_equal(code, READ_ONLY_CODE);
        *error = connection_error(s->connection, result);
        return false;
    }
    if (sent->ops && text_equal(sent->statement->sql, "COMMIT") && !text_equal(PQcmdStatus(result), "COMMIT"))
        return error_set(error, ERROR_STORE, "the transaction was rolled back");
    return !sent->ops || sent->ops[0]->kind != OP_UPDATE_RUN ||
           strtoull(PQcmdTuples(result), NULL, 10) == sent->count ||
           error_set(error, ERROR_CONFLICT, "the run has been changed by someone else");
}

void pipeline_finish(struct postgres_store *s, struct arena *arena) {
    PGresult **result = ARENA_NEW(&s->scratch, PGresult *);
    struct error first, later;
    bool is_well = true;
    arena_defer(&s->scratch, clear_result, result);
    PQpipelineSync(s->connection);
    for (size_t i = 0; i < s->sent_count; i++) {
        const struct sent *sent = &s->sent[i];
        *result = connection_next_result(s->connection, SILENCE_MAX_S);
        bool is_done = check(s, sent, *result, is_well ? &first : &later);
        is_well &= is_done;
        if (!*result || PQstatus(s->connection) != CONNECTION_OK)
            escape_with(is_well ? &(struct error){ERROR_STORE, "the connection is lost"} : &first);
        if (!is_done && !sent->ops)
            sent->statement->generation = 0;
        if (is_well && sent->ops)
            read_rows(sent, *result, arena);
        PQclear(*result);
        *result = NULL;
        PQclear(connection_next_result(s->connection, SILENCE_MAX_S));
    }
    s->sent_count = 0;
    *result = connection_next_result(s->connection, SILENCE_MAX_S);
    s->is_out_of_step = PQresultStatus(*result) != PGRES_PIPELINE_SYNC;
    if (!is_well || s->is_out_of_step)
        escape_with(is_well ? &(struct error){ERROR_STORE, "the connection is lost"} : &first);
}
