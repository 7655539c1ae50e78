/* One scenario while it is played: an engine without a thread, its store in memory, and a made-up outside.
 * Nothing happens unless a cue makes it, so a scenario goes the same way each time. */
#pragma once

#include "scenario/scenario.h"

struct mock {
    const struct cue *cue;
    int64_t uses;
};

/* What a mock with `takes` has begun. Once that is over, `due_ms` is TIME_NEVER. */
struct slow_call {
    struct effect *effect;
    int64_t due_ms;
    const struct prop *file; /* if its reply is to be one, which can be stored only between turns */
};

struct slow_work {
    const struct cue *mock;
    const char *lease;
    int64_t due_ms, lapse_ms;
};

struct stage {
    struct performer performer; /* first, so that its methods find the stage */
    struct performer *scripts;
    struct arena *arena;
    struct arena scratch; /* for what is repeated at each deadline */
    const struct suite *suite;
    const struct cue *cue; /* being performed */

    struct store *store;
    const struct store_methods *store_methods; /* its real ones */
    struct client *client;                     /* has the engine */
    struct map settings;
    struct map props;     /* by their names */
    const char *run;      /* the id of the one that cues mean unless they say otherwise */
    struct call *webhook; /* the last one; it has a status once it is answered */

    struct mock *mocks;
    size_t mock_count;
    struct slow_call *slow_calls;
    struct slow_work *slow_work;
    size_t slow_call_count, slow_work_count;
    json_t *calls, *mails, *work; /* lists of what has gone out */

    /* Why the scenario has failed, and which run that is about. */
    const char *trouble; /* noticed inside the engine, from where nothing may escape */
    const char *expected, *actual;
    const char *suspect;
};

/* stage.c */
void stage_open(struct stage *stage);
void stage_close(struct stage *stage);  /* never escapes, and works on one that is half open */
void stage_settle(struct stage *stage); /* returns when nothing more can happen at this time */
void stage_advance(struct stage *stage, int64_t until_ms);
void stage_restart(struct stage *stage, int64_t downtime_ms);
int64_t stage_now_ms(const struct stage *stage);
_Noreturn void stage_mismatch(struct stage *stage, const char *summary, const char *expected,
                              const char *actual);

/* runs.c */
#define RUN_ATTRIBUTES                                                                                       \
    {"flow", PARAM_NAME, "Means the newest run of this flow."}, {                                            \
        "key", PARAM_NAME, "Means the newest run with this business key."                                    \
    }
json_t *runs_list(struct stage *stage, const char *flow, const char *key); /* brief, the oldest first */
const char *runs_choose(struct stage *stage, const struct cue *cue); /* an id; escapes if there is none */
/* Makes the first run after the `known` ones the usual one, if there is such a run. */
void runs_adopt(struct stage *stage, size_t known);

/* actions.c */
#define RECORD_ATTRIBUTES                                                                                    \
    {"table", PARAM_NAME, "The table.", .is_required = true}, {                                              \
        "id", PARAM_NAME, "The record.", .is_required = true                                                 \
    }
const char *record_target(struct arena *arena, const struct cue *cue);

#define PASS_ATTRIBUTE                                                                                       \
    { "pass", PARAM_NAME, "The foreach pass, from 0; with one foreach in another, such as 2,0." }
#define VARIABLES_ATTRIBUTES                                                                                 \
    {"task", PARAM_NAME, "The variables as this step sees them."}, PASS_ATTRIBUTE, RUN_ATTRIBUTES

/* Where the API has the variables that a cue with VARIABLES_ATTRIBUTES means. */
const char *variables_target_of(struct stage *stage, const struct cue *cue);

/* mocks.c */
struct mock *mock_find(struct stage *stage, bool (*fits)(const struct cue *, const json_t *),
                       const json_t *wish);
const char *mock_error(const struct cue *mock); /* NULL unless it fails */

/* files.c. A *prop* is a file that a <file> has described. */
struct prop {
    const char *name, *type;
    struct buffer content;
};

#define FILES_ATTRIBUTE                                                                                      \
    { "files", PARAM_TEXT, "Files to add, such as list=prices.csv, with commas." }

const struct prop *prop_named(struct stage *stage, const char *name);
const struct prop *prop_of_reply(struct stage *stage, const struct cue *mock, const char *url);
json_t *prop_upload(struct stage *stage, const struct prop *prop);
/* These two go by the cue's `files`. The first adds them to a copy of the object, which may be NULL. */
json_t *props_add(struct stage *stage, const struct cue *cue, json_t *object);
struct buffer props_write_body(struct stage *stage, const struct cue *cue, json_t *headers);

/* expect_state.c. A variable or an expression. NULL if it is missing, and then `*why` says what is. */
json_t *run_look_up(struct stage *stage, json_t *run, const char *name, const char **why);

/* outside.c */
struct performer outside_performer(void);
bool outside_end_calls(struct stage *stage); /* false if none was due */
int64_t outside_next_due_ms(const struct stage *stage);

/* workers.c */
bool mock_workers_serve(struct stage *stage); /* false if no mock had anything to take or hand back */
int64_t mock_workers_due_ms(const struct stage *stage);

/* match.c. `written` is a pattern of text_matches, or JSON whose objects need only have the members that it
 * names. */
bool value_matches(struct arena *arena, const char *written, const json_t *actual);
bool headers_match(json_t *wanted, json_t *actual);

/* expect_sent.c. Adds a line for each header, and one for any body. */
void message_describe(struct buffer *out, json_t *headers, const char *body);

/* trace.c */
void trace_write(struct stage *stage, struct buffer *out);

static inline const char *cue_text(const struct cue *cue, const char *attribute) {
    return value_text_at(cue->attributes, attribute);
}

static inline int64_t cue_integer(const struct cue *cue, const char *attribute) {
    return value_integer_at(cue->attributes, attribute);
}

static inline bool cue_has(const struct cue *cue, const char *attribute) {
    return json_object_get(cue->attributes, attribute) != NULL;
}

static inline void cue_pass_on(const struct cue *cue, const char *attribute, json_t *body, const char *name) {
    if (cue_has(cue, attribute))
        value_put(body, name, json_object_get(cue->attributes, attribute));
}

extern const struct verb setting_verb, advance_verb, restart_verb, start_verb, signal_verb, event_verb,
    decide_verb, complete_verb, reassign_verb, person_verb, record_verb, delete_record_verb, set_verb,
    cancel_verb, pause_verb, resume_verb, retry_verb, skip_verb, jump_verb, expect_undone_verb, webhook_verb,
    expect_reply_verb, mock_call_verb, mock_worker_verb, expect_run_verb, expect_runs_verb,
    expect_variable_verb, expect_task_verb, expect_record_verb, expect_call_verb, expect_mail_verb,
    expect_work_verb, expect_event_verb, file_verb, expect_file_verb;
