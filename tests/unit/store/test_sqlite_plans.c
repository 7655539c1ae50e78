/* How SQLite prepares and plans the operations. */
#include "fixture.h"

#include "store/open.h"
#include "store/sqlite/inside.h"

/* Scans that stop at a LIMIT, or whose table has few rows. */
static const struct {
    const char *operation, *plan;
    const char *unless; /* the statement has this */
} harmless_scans[] = {
    {"get_identity", "SCAN store"},
    {"probe_writing", "SCAN store"},
    {"newest_release", "SCAN releases"},
    {"add_bulk", "SCAN bulks"},
    {"list_bulks", "SCAN bulks"},
    {"next_bulk", "SCAN bulks USING INDEX bulks_by_due"},
    {"next_deadlines", "SCAN bulks USING INDEX bulks_by_due"},
    {"list_jobs", "SCAN timers USING INDEX timers_by_due", "run = ?"},
    {"list_signals", "SCAN signals", " = ?"},
    {"next_deadlines", "SCAN timers USING COVERING INDEX timers_by_due"},
    {"next_deadlines", "SCAN throttles USING COVERING INDEX throttles_by_due"},
    {"next_deadlines", "SCAN schedules USING COVERING INDEX schedules_by_due"},
    {"next_deadlines", "SCAN work USING INDEX work_leased"},
    {"next_deadlines", "SCAN signals USING COVERING INDEX signals_by_due"},
    {"next_deadlines", "SCAN fanouts USING COVERING INDEX fanouts_by_signal"},
    {"next_deadlines", "SCAN firings"},
    {"due_schedules", "SCAN firings"},
    {"list_schedules", "SCAN firings"},
    {"like_signals", "SCAN signals", "WHERE likeness"},
    {"drop_old_events", "SCAN events"},
    {"oldest_ended", "SCAN events"},
    {"oldest_audit_row", "SCAN audit USING COVERING INDEX audit_by_time"},
    {"read_deltas", "SCAN stat_deltas"},
    {"take_deltas", "SCAN stat_deltas"},
    {"count_leases", "SCAN work USING INDEX work_leased"},
    {"list_tokens", "SCAN tokens"},
    {"first_session_end", "SCAN tokens USING INDEX sessions_by_due"},
    {"first_answer_due", "SCAN answers USING COVERING INDEX answers_by_due"},
    {"list_approvals", "SCAN approvals", " = ?"},
    {"list_events", "SCAN events", " = ?"},
    {"list_schedules", "SCAN schedules USING COVERING INDEX schedules_by_due"},
    {"next_fanouts", "SCAN fanouts USING COVERING INDEX fanouts_by_signal"},
};

struct survey {
    struct sqlite_store *store;
    size_t line_count;
    struct map filled; /* by "operation.result" */
};

static void close_it(void *opened) {
    ((struct store *)opened)->methods->close(opened);
}

static struct survey new_survey(void) {
    struct error error;
    struct store *made = store_open_sqlite(NULL, true, &error);
    assert_non_null(made);
    arena_defer(scratch, close_it, made);
    return (struct survey){(struct sqlite_store *)made, .filled.arena = scratch};
}

static sqlite3_stmt *prepared(struct survey *survey, const char *sql) {
    sqlite3_stmt *handle;
    if (sqlite3_prepare_v2(survey->store->database, sql, -1, &handle, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(survey->store->database));
    return handle;
}

static void check_plan_line(sqlite3 *database, const struct statement *statement, const char *plan) {
    if (!text_starts_with(plan, "SCAN ") && !strstr(plan, "AUTOMATIC"))
        return;
    EACH_ROW(harmless_scans) {
        if (text_equal(row->operation, statement->type->name) && text_equal(row->plan, plan) &&
            !(row->unless && strstr(statement->sql, row->unless)))
            return;
    }
    /* Subqueries are scanned too, but have lines of their own. A name of one letter stands for a table. */
    const char *name = arena_copy(scratch, plan + 5, strcspn(plan + 5, " "));
    bool is_table =
        sqlite3_table_column_metadata(database, NULL, name, NULL, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
    if ((is_table && !text_equal(name, "json_each")) || strlen(name) == 1 || strstr(plan, "AUTOMATIC"))
        fail_msg("%s: %s\n%s", statement->type->name, plan, statement->sql);
}

static void check_plans(struct op *op, void *context) {
    struct survey *survey = context;
    for (struct statement *each = script_statements(&survey->store->scripts, &op->type->sql, op); each;
         each = each->next) {
        sqlite3_stmt *plan = prepared(survey, arena_format(scratch, "EXPLAIN QUERY PLAN %s", each->sql));
        for (; sqlite3_step(plan) == SQLITE_ROW; survey->line_count++)
            check_plan_line(survey->store->database, each, (const char *)sqlite3_column_text(plan, 3));
        sqlite3_finalize(plan);
    }
}

TEST(no_variant_of_any_operation_scans_a_table) {
    struct survey survey = new_survey();
    each_variant(check_plans, &survey);
    assert_true(survey.line_count > (size_t)(op_types_end - op_types));
}

static const char *full_name(const struct op_type *type, const char *result) {
    return arena_format(scratch, "%s.%s", type->name, result);
}

/* Also of the statements that a shortcut replaces, or that run only after rows. */
static void note_results(struct op *op, void *context) {
    struct survey *survey = context;
    for (struct statement *each = script_statements(&survey->store->scripts, &op->type->sql, op); each;
         each = each->next) {
        sqlite3_stmt *handle = prepared(survey, each->sql);
        size_t count = (size_t)sqlite3_column_count(handle);
        const char **names = ARENA_ARRAY(scratch, const char *, count);
        for (size_t i = 0; i < count; i++)
            names[i] = sqlite3_column_name(handle, (int)i);
        struct slots columns = statement_columns(scratch, each, names, count);
        for (size_t i = 0; i < count; i++)
            map_put(&survey->filled,
                    full_name(op->type, each->target ? each->target->name : columns.items[i].name), op);
        sqlite3_finalize(handle);
    }
}

static void check_filled(const struct survey *survey, const struct op_type *type,
                         const struct op_shape *shape) {
    for (const struct op_field *field = shape->fields; field->name; field++) {
        if (field->kind == FIELD_GROUP)
            check_filled(survey, type, field->row());
        else if (!map_get(&survey->filled, full_name(type, field->name)))
            fail_msg("nothing fills %s", full_name(type, field->name));
    }
}

TEST(every_result_of_every_operation_is_filled_by_some_statement) {
    struct survey survey = new_survey();
    each_variant(note_results, &survey);
    for (const struct op_type *const *each = op_types; each < op_types_end; each++)
        check_filled(&survey, *each, (*each)->results());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(no_variant_of_any_operation_scans_a_table),
        UNIT(every_result_of_every_operation_is_filled_by_some_statement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
