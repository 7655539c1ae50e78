/* Platform events, the rules that fire them, and the notifications that they send. */
#pragma once

#include "base/mailbox.h"
#include "model/catalogue.h"

#define RUN_FAILED_EVENT "run.failed"
#define RUN_OVERDUE_EVENT "run.overdue"
#define APPROVAL_REQUESTED_EVENT "approval.requested"
#define SCHEDULE_SKIPPED_EVENT "schedule.skipped"

bool event_is_registered(const struct catalogue *catalogue, const char *name);

/* Whether its parm2 is one of the engine's messages, or a run's error. */
bool event_tells_a_message(const char *name);

/* What is wrong with firing this platform event, or NULL. */
const char *platform_event_problem(struct arena *arena, const struct catalogue *catalogue, const char *name);

enum record_change { RECORD_INSERT = 1, RECORD_UPDATE = 2, RECORD_DELETE = 4 };

struct rule_firing {
    const char *event;
    struct argument *parms[2];
    struct rule_firing *next;
};

struct rule {
    const char *name, *table;
    unsigned changes;
    struct argument *condition;
    struct rule_firing *firings;
    const char *script;
};

extern const struct param_spec rule_condition_param, rule_parm_params[2];

/* What a mail has beyond to, subject and body, in a task and in a notification. They follow one another. */
enum { MAIL_CC, MAIL_BCC, MAIL_REPLY_TO, MAIL_HTML, MAIL_ATTACH, MAIL_EXTRA_COUNT };

// clang-format off
#define MAIL_EXTRA_PARAMS \
    {"cc", PARAM_VALUE, "Addresses that get a copy."}, \
    {"bcc", PARAM_VALUE, "Addresses that get a copy, and that the mail does not name."}, \
    {"reply_to", PARAM_VALUE, "Where answers should go."}, \
    {"html", PARAM_HTML, "The text as HTML, in which values are escaped."}, \
    {"attach", PARAM_VALUE, "A file, or a list of files."}
// clang-format on

/* Both take the arguments or values from the first of those parameters on. */
void mail_extras_check(struct argument *const *arguments, struct diagnostics *found);
struct mail_extras mail_extras_of(json_t *const *values, struct file_access files);

/* Those before the url are a mail's. */
enum {
    NOTIFICATION_TO,
    NOTIFICATION_SUBJECT,
    NOTIFICATION_BODY,
    NOTIFICATION_LANGUAGE,
    NOTIFICATION_TIMEZONE,
    NOTIFICATION_EXTRAS,
    NOTIFICATION_URL = NOTIFICATION_EXTRAS + MAIL_EXTRA_COUNT,
    NOTIFICATION_CREDENTIAL
};

struct notification {
    const char *name, *event;
    struct config config;
};

extern const struct param_list notification_params;
