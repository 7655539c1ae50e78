#include "activities/triggers.h"

#include "activities/message.h"
#include "activities/schemes.h"
#include "base/media.h"
#include "base/text.h"
#include "model/credential.h"

static const struct choice modes[] = {{"async"}, {"sync"}, {0}};
static const struct choice auths[] = {{"token"}, {"hmac"}, {"none"}, {0}};

static const struct param_spec webhook_params[] = {
    [WEBHOOK_MODE] = {"mode", PARAM_CHOICE,
                      "async answers once the run is stored; sync, with its first respond.",
                      .fallback = "async", .choices = modes},
    [WEBHOOK_METHODS] = {"methods", PARAM_NAME, "The HTTP methods that it takes, separated by commas.",
                         .fallback = "POST"},
    [WEBHOOK_TIMEOUT] = {"timeout", PARAM_DURATION, "How long a sync caller is kept waiting.",
                         .fallback = "30s", .is_positive = true},
    [WEBHOOK_AUTH] = {"auth", PARAM_CHOICE, "An API token, a signature of the body, or nothing.",
                      .fallback = "token", .choices = auths},
    [WEBHOOK_SCHEME] = {"scheme", PARAM_CHOICE, "For hmac: whose way of signing it is.",
                        .choices = scheme_choices},
    [WEBHOOK_SECRET] = {"secret", PARAM_NAME, "For hmac: the NAME of the variable TARRY_SECRET_NAME.",
                        .names_secret = true},
    [WEBHOOK_SECOND_SECRET] = {"second_secret", PARAM_NAME,
                               "Another that is accepted, while the secret is being changed.",
                               .names_secret = true},
    [WEBHOOK_REPLAY_WINDOW] = {"replay_window", PARAM_DURATION,
                               "How far a signed time may be from the engine's.", .fallback = "5m",
                               .is_positive = true},
    [WEBHOOK_SIGNATURE_HEADER] = {"signature_header", PARAM_NAME, "For hmac: the header with the signature.",
                                  .fallback = "X-Hub-Signature-256"},
    [WEBHOOK_DEDUPE] = {"dedupe", PARAM_TEXT,
                        "What is the same in a repeated request: a header's name, or placeholders.",
                        .fallback = "Idempotency-Key", .is_deferred = true},
    [WEBHOOK_CHARSET] = CHARSET_PARAM,
};

static void check_token(const struct trigger *trigger, size_t param, const char *text,
                        struct diagnostics *found) {
    if (text && !media_is_token(text))
        report_error(found, trigger->config.arguments[param]->position, "bad-value",
                     "%s: \"%s\" is not a name that HTTP allows", webhook_params[param].name, text);
}

/* What is wrong with a parameter about signatures, which is given. */
static const char *signing_problem(struct arena *arena, const struct trigger *trigger, size_t param) {
    const char *name = webhook_params[param].name, *text = trigger_text(trigger, param);
    if (param == WEBHOOK_SIGNATURE_HEADER)
        return trigger_text(trigger, WEBHOOK_SCHEME) ? "the scheme has its own signature_header; remove one"
                                                     : NULL;
    if (!text_equal(trigger_text(trigger, WEBHOOK_AUTH), "hmac"))
        return arena_format(arena, "the %s would never be checked; add <auth>hmac</auth>", name);
    if (webhook_params[param].names_secret && text && !is_secret_name(text))
        return arena_format(arena, "%s " SECRET_NAME_RULE, name);
    if (param == WEBHOOK_REPLAY_WINDOW && !scheme_signs_time(trigger))
        return "replay_window needs a scheme that signs the time: stripe, slack or standard";
    return NULL;
}

static void check_webhook(const struct trigger *trigger, struct diagnostics *found) {
    struct argument *const *given = trigger->config.arguments;
    if (text_equal(trigger_text(trigger, WEBHOOK_AUTH), "hmac") && !trigger_text(trigger, WEBHOOK_SECRET))
        report_error(found, trigger->position, "missing-param",
                     "auth hmac needs <secret>, the NAME of a variable TARRY_SECRET_NAME");
    for (size_t i = WEBHOOK_SCHEME; i <= WEBHOOK_SIGNATURE_HEADER; i++) {
        const char *problem =
            given[i] && given[i]->constant ? signing_problem(found->arena, trigger, i) : NULL;
        if (problem)
            report_error(found, given[i]->position, "bad-value", "%s", problem);
    }
    const char *problem = message_charset_problem(found->arena, trigger_text(trigger, WEBHOOK_CHARSET));
    if (problem)
        report_error(found, given[WEBHOOK_CHARSET]->position, "bad-value", "%s", problem);
    for (const char **method = text_split_list(found->arena, trigger_text(trigger, WEBHOOK_METHODS)); *method;
         method++)
        check_token(trigger, WEBHOOK_METHODS, *method, found);
    check_token(trigger, WEBHOOK_SIGNATURE_HEADER, trigger_text(trigger, WEBHOOK_SIGNATURE_HEADER), found);
    check_token(trigger, WEBHOOK_DEDUPE, trigger_text(trigger, WEBHOOK_DEDUPE), found);
}

static bool is_synchronous(const struct trigger *trigger) {
    return text_equal(trigger_text(trigger, WEBHOOK_MODE), "sync");
}

const struct trigger_type webhook_trigger = {"webhook",
                                             "Starts a run for each request to /hooks/FLOW.",
                                             PARAM_LIST_OF(webhook_params),
                                             check_webhook,
                                             is_synchronous,
                                             .is_single = true,
                                             .variables = (const char *const[]){"request", NULL}};

static const struct param_spec signal_params[] = {
    [SIGNAL_TRIGGER_NAME] = {"signal", PARAM_NAME, "The signal's name.", .is_required = true},
};

const struct trigger_type signal_trigger = {
    "signal", "Starts a run for each signal that no consuming wait takes.", PARAM_LIST_OF(signal_params),
    .variables = (const char *const[]){"korrelation", "payload", "payload_data", NULL}};

static const struct param_spec record_params[] = {
    [RECORD_TRIGGER_TABLE] = {"table", PARAM_NAME, "The table.", .is_required = true},
    [RECORD_TRIGGER_CONDITION] = {"condition", PARAM_CONDITION, "Only for new records that meet this.",
                                  .is_deferred = true},
    [RECORD_TRIGGER_CANCEL_WHEN] = {"cancel_when", PARAM_CONDITION,
                                    "An update that meets this cancels the run.", .is_deferred = true},
};

const struct trigger_type record_trigger = {"record", "Starts a run for each new record of a table.",
                                            PARAM_LIST_OF(record_params),
                                            .variables = (const char *const[]){"record", "record_id", NULL}};
