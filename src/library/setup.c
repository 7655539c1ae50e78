/* An engine's handle, and what is set before it opens. */
#include "library/inside.h"

#include "base/suggest.h"
#include "base/text.h"

#include <stdlib.h>

static const char *const option_names[OPTION_COUNT] = {[OPTION_PROGRAM] = "program",
                                                       [OPTION_LISTEN] = "listen",
                                                       [OPTION_TOKEN] = "token",
                                                       [OPTION_RETENTION] = "retention",
                                                       [OPTION_AUDIT_RETENTION] = "audit-retention",
                                                       [OPTION_ALLOW_HOSTS] = "allow-hosts",
                                                       [OPTION_CA_FILE] = "ca-file",
                                                       [OPTION_SMTP] = "smtp",
                                                       [OPTION_SMTP_CREDENTIAL] = "smtp-credential",
                                                       [OPTION_MAIL_FROM] = "mail-from",
                                                       [OPTION_CLOCK] = "clock",
                                                       [OPTION_PUBLIC_URL] = "public-url"};

const char *tarry_version(void) {
    return TARRY_VERSION;
}

static void add_built_in_activities(void *context) {
    tarry_engine *engine = context;
    engine->language = engine_language();
    for (size_t i = 0; i < engine->language.activity_count; i++)
        *ARENA_PUSH(&engine->setup, engine->activities, engine->activity_count) =
            engine->language.activities[i];
}

tarry_engine *tarry_new(void) {
    tarry_engine *engine = calloc(1, sizeof *engine);
    struct error error;
    if (!engine)
        return NULL;
    pthread_mutex_init(&engine->lock, NULL);
    if (attempt(add_built_in_activities, engine, &error))
        return engine;
    tarry_free(engine);
    return NULL;
}

void tarry_free(tarry_engine *engine) {
    if (!engine)
        return;
    arena_free(&engine->opened);
    arena_free(&engine->setup);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

struct option_setting {
    const char *name, *value;
};

static void set_option(tarry_engine *engine, tarry_reply *reply, const void *arguments) {
    const struct option_setting *setting = arguments;
    api_require(reply, setting->name, "the option's name");
    struct suggestion near = {.typed = host_name(&reply->call->arena, "the option's name", setting->name)};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!text_equal(option_names[i], near.typed)) {
            suggest_consider(&near, option_names[i]);
            continue;
        }
        if (setting->value && !*setting->value)
            escape(ERROR_INVALID, "the option %s is empty; pass NULL for its default", near.typed);
        engine->options[i] = host_text(&engine->setup, near.typed, setting->value);
        return;
    }
    escape(ERROR_INVALID, "there is no option \"%s\"%s", near.typed,
           suggest_phrase(&reply->call->arena, &near));
}

tarry_status tarry_set_option(tarry_engine *engine, const char *name, const char *value,
                              tarry_reply **reply) {
    return api_set_up(engine, set_option, &(struct option_setting){name, value}, reply);
}

struct log_setting {
    void (*log)(const char *message, void *context);
    void *context;
};

static void set_log(tarry_engine *engine, tarry_reply *reply, const void *arguments) {
    const struct log_setting *setting = arguments;
    (void)reply;
    engine->log = setting->log;
    engine->log_context = setting->context;
}

tarry_status tarry_set_log(tarry_engine *engine, void (*log)(const char *message, void *context),
                           void *context, tarry_reply **reply) {
    return api_set_up(engine, set_log, &(struct log_setting){log, context}, reply);
}
