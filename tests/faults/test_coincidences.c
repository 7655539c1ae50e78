/* What goes wrong only if two things fall into one turn. */
#include "rig.h"

#include "base/timestamp.h"

#include <sqlite3.h>

static void deploy_approval(const char *id) {
    const char *flow =
        TEXT("<flow name='f'><task type='approval' id='%s'><on result='rejected'/><config>"
             "<approvers>ann@example.org</approvers><remind>1h</remind></config></task></flow>",
             id);
    assert_int_equal(ask("POST", "/v1/definitions", flow).status, 200);
}

TEST(a_reminder_in_the_turn_of_a_migration_has_the_new_id_of_its_task) {
    rig_reset();
    rig_open();
    deploy_approval("old");
    assert_int_equal(ask("POST", "/v1/runs", "{\"flow\":\"f\",\"id\":\"a\"}").status, 201);
    deploy_approval("new");
    rig_settle();
    rig.holds_effects = true;
    engine_set_clock(rig.engine, rig.now_ms + HOUR_MS);
    assert_int_equal(ask("POST", "/v1/runs/a/migrate", "{\"map\":{\"old\":\"new\"}}").status, 200);
    rig_close();
    sqlite3 *database;
    sqlite3_stmt *mail;
    assert_int_equal(sqlite3_open(STORE_PATH, &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, "SELECT task FROM effects", -1, &mail, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(mail), SQLITE_ROW);
    assert_string_equal((const char *)sqlite3_column_text(mail, 0), "new");
    sqlite3_finalize(mail);
    sqlite3_close(database);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_reminder_in_the_turn_of_a_migration_has_the_new_id_of_its_task)};
    rig_install();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
