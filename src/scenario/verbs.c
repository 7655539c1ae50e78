/* The vocabulary of scenarios. */
#include "scenario/stage.h"

const struct verb *const verbs[] = {
    &setting_verb,       &file_verb,
    &mock_call_verb,     &mock_worker_verb,
    &start_verb,         &webhook_verb,
    &signal_verb,        &event_verb,
    &decide_verb,        &complete_verb,
    &reassign_verb,      &person_verb,
    &record_verb,        &delete_record_verb,
    &set_verb,           &cancel_verb,
    &pause_verb,         &resume_verb,
    &retry_verb,         &skip_verb,
    &jump_verb,          &advance_verb,
    &restart_verb,       &expect_run_verb,
    &expect_runs_verb,   &expect_variable_verb,
    &expect_file_verb,   &expect_task_verb,
    &expect_undone_verb, &expect_record_verb,
    &expect_reply_verb,  &expect_call_verb,
    &expect_mail_verb,   &expect_work_verb,
    &expect_event_verb,
};
const size_t verb_count = COUNT_OF(verbs);
