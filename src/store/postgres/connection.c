#include "store/postgres/inside.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

/* Statements are planned once, often while the tables are still empty, and every one has an index to use. */
#define SETTINGS                                                                                             \
    "SET search_path = tarry; SET client_min_messages = error; SET plan_cache_mode = force_generic_plan; "   \
    "SET jit = off;"                                                                                         \
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET "                 \
    "enable_mergejoin = off;"                                                                                \
    "SET max_parallel_workers_per_gather = 0; SET lock_timeout = '8s'; SET "                                 \
    "idle_in_transaction_session_timeout = '30s';"                                                           \
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = "    \
    "'off'"

static struct error one_line(enum error_kind kind, const char *message) {
    struct error error;
    error_set(&error, kind, "%.*s", (int)strcspn(message, "\n"),
              *message ? message : "the connection is lost");
    return error;
}

/* What the server refuses for its content is no outage, and must not cost other calls their turn. */
struct error connection_error(PGconn *connection, const PGresult *result) {
    static const struct {
        const char *code; /* or its class */
        enum error_kind kind;
    } kinds[] = {{"23505", ERROR_CONFLICT}, {"40001", ERROR_CONFLICT}, {"40P01", ERROR_CONFLICT},
                 {"55P03", ERROR_CONFLICT}, {"53200", ERROR_CONFLICT}, /* the table of locks is full */
                 {"22", ERROR_INVALID},     {"54", ERROR_LIMIT}};
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE),
               *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    enum error_kind kind = ERROR_STORE;
    for (size_t i = 0; code && i < COUNT_OF(kinds); i++)
        kind = text_starts_with(code, kinds[i].code) ? kinds[i].kind : kind;
    return one_line(kind, message ? message : PQerrorMessage(connection));
}

int64_t connection_integer(PGconn *connection, const char *sql) {
    PGresult *result = PQexec(connection, sql);
    bool is_done = PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK;
    struct error error = is_done ? (struct error){0} : connection_error(connection, result);
    int64_t value = is_done && PQntuples(result) > 0 ? strtoll(PQgetvalue(result, 0, 0), NULL, 10) : 0;
    PQclear(result);
    if (!is_done)
        escape_with(&error);
    return value;
}

void connection_run(PGconn *connection, const char *sql) {
    connection_integer(connection, sql);
}

/* libpq's messages quote what it takes for the host, port or database, which must not be a piece of the
 * password. */
static void check_url(const char *url) {
    if (!text_starts_with(url, "postgres://") && !text_starts_with(url, "postgresql://"))
        escape(ERROR_INVALID, "the address must be like postgres://user@host:5432/database");
    const char *start = strstr(url, "//") + 2, *first = strpbrk(start, "@/");
    const char *rest = first && *first == '@' ? first + 1 : start, *later = strchr(rest, '@');
    bool is_in_query =
        later && memchr(rest, '?', (size_t)(later - rest)) && memchr(rest, '=', (size_t)(later - rest));
    PQconninfoOption *options = later && !is_in_query ? NULL : PQconninfoParse(url, NULL);
    PQconninfoFree(options);
    if (!options)
        escape(ERROR_INVALID, "the address cannot be read; check its parameters, and write @, / and %% in a "
                              "password as %%40, %%2F and %%25");
}

static void ignore_notice(void *context, const char *message) {
    (void)context, (void)message;
}

static void configure(void *connection) {
    connection_run(connection, SETTINGS);
}

PGconn *connection_open(const char *url, int64_t epoch) {
    char name[32];
    struct error error;
    check_url(url);
    snprintf(name, sizeof name, "tarry %lld", (long long)epoch);
    /* The address overrides those before it. */
    const char *keys[] = {"connect_timeout",
                          "tcp_user_timeout",
                          "keepalives_idle",
                          "dbname",
                          "client_encoding",
                          "application_name",
                          NULL};
    const char *values[] = {"4", "10000", "10", url, "UTF8", name, NULL};
    PGconn *connection = allocated(PQconnectdbParams(keys, values, true));
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    if (PQstatus(connection) != CONNECTION_OK)
        error = one_line(ERROR_STORE, PQerrorMessage(connection));
    else if (attempt(configure, connection, &error))
        return connection;
    PQfinish(connection);
    escape_with(&error);
}
