/* The addresses of the sign-on, its threads and their queue. */
#include "server/sign_on/sign_on.h"

#include "base/emit.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/timestamp.h"
#include "server/sign_on/steps.h"

#include <stdlib.h>

/* From a request's arrival, so that a provider that hangs does not keep those in line for long. */
#define PATIENCE_MS (20 * SECOND_MS)

#define CROWDED "too many sign-ins are waiting for the provider; try again shortly"

enum { THREAD_COUNT = 8, QUEUE_MAX = 200 };

/* Anybody can be refused as often as they like, so only so many refusals an hour are written down. */
enum { STRANGERS_PER_HOUR = 10, VOUCHED_PER_HOUR = 200 };

struct allowance {
    int64_t renewal_ms; /* on the steady clock */
    int64_t left, omitted;
};

struct sign_on {
    const struct sign_on_settings *settings;
    struct engine *engine;
    struct trust *trust;
    pthread_t threads[THREAD_COUNT];
    size_t thread_count;
    atomic_bool is_stopping;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_changed;
    struct call_list queue;
    size_t queued_count;
    bool is_closing;
    struct allowance strangers, vouched;
};

static const struct operation describe_operation = {"Says whether there is a provider."};

static const struct route own_routes[] = {
    {"GET", "/sign-on", &describe_operation},
    {"POST", "/sign-on/begin", &begin_sign_in_operation},
    {"POST", "/sign-on/finish", &finish_sign_in_operation},
    {"POST", "/sign-on/end", &sign_out_operation, ALL_ROLES},
};

const struct route *sign_on_route(const char *method, const char *target) {
    if (!text_starts_with(target, "/sign-on"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(own_routes); i++)
        if (text_equal(own_routes[i].method, method) && text_equal(own_routes[i].path, target))
            return &own_routes[i];
    return NULL;
}

/* Whether this refusal is to be written down. If so, `*omitted` tells how many before it were not. */
static bool may_record(struct sign_on *sign_on, bool is_vouched_for, int64_t *omitted) {
    struct allowance *allowance = is_vouched_for ? &sign_on->vouched : &sign_on->strangers;
    int64_t now_ms = steady_clock_ms();
    pthread_mutex_lock(&sign_on->lock);
    if (now_ms >= allowance->renewal_ms) {
        allowance->renewal_ms = now_ms + HOUR_MS;
        allowance->left = is_vouched_for ? VOUCHED_PER_HOUR : STRANGERS_PER_HOUR;
    }
    bool may = allowance->left > 0;
    *omitted = allowance->omitted;
    allowance->left -= may;
    allowance->omitted = may ? 0 : allowance->omitted + 1;
    pthread_mutex_unlock(&sign_on->lock);
    return may;
}

struct job {
    struct sign_on *sign_on;
    struct call *call;
};

static void perform(void *context) {
    static const char *const causes[] = {[CAUSE_UNREACHABLE] = "unreachable",
                                         [CAUSE_SETUP] = "setup",
                                         [CAUSE_STALE] = "stale",
                                         [CAUSE_DENIED] = "denied",
                                         [CAUSE_ID_TOKEN] = "id_token",
                                         [CAUSE_NO_NAME] = "no_name",
                                         [CAUSE_UNVERIFIED_EMAIL] = "unverified_email",
                                         [CAUSE_TOO_MANY_GROUPS] = "too_many_groups",
                                         [CAUSE_NO_ROLE] = "no_role"};
    struct sign_on *sign_on = ((struct job *)context)->sign_on;
    struct call *call = ((struct job *)context)->call;
    struct visit visit = {&call->arena,          call,
                          sign_on->settings,     sign_on->trust,
                          &sign_on->is_stopping, call->watch.deadline_ms};
    call->watch.deadline_ms = 0;
    if (!sign_on->is_stopping && !call->is_abandoned && sign_in_perform(&visit))
        return;
    if (sign_on->is_stopping || call->is_abandoned) {
        call_refuse(call, 503, "%s", sign_on->is_stopping ? ENGINE_IS_STOPPING : CROWDED);
        return;
    }
    struct refused_sign_in refusal = {.status = visit.cause == CAUSE_UNREACHABLE ? 503 : 403,
                                      .cause = causes[visit.cause],
                                      .detail = arena_text(visit.arena, visit.reason.message),
                                      .name = visit.name,
                                      .subject = visit.subject};
    if (may_record(sign_on, visit.subject != NULL, &refusal.omitted))
        refused_sign_in_prepare(call, refusal);
    else
        refused_sign_in_answer(call, refusal);
}

static struct call *await_call(struct sign_on *sign_on) {
    pthread_mutex_lock(&sign_on->lock);
    while (!sign_on->queue.first && !sign_on->is_closing)
        pthread_cond_wait(&sign_on->has_changed, &sign_on->lock);
    struct call *call = call_list_take(&sign_on->queue);
    sign_on->queued_count -= call != NULL;
    pthread_mutex_unlock(&sign_on->lock);
    return call;
}

static void *work(void *context) {
    struct sign_on *sign_on = context;
    for (struct call *call; (call = await_call(sign_on));) {
        struct error error;
        if (!attempt(perform, &(struct job){sign_on, call}, &error))
            call_refuse(call, 503, "%s", error.message);
        if (call->status)
            call->answered(call);
        else
            engine_submit(sign_on->engine, call);
    }
    return NULL;
}

static bool enqueue(struct sign_on *sign_on, struct call *call) {
    call->watch.deadline_ms = steady_clock_ms() + PATIENCE_MS;
    pthread_mutex_lock(&sign_on->lock);
    bool has_room = sign_on->queued_count < QUEUE_MAX;
    if (has_room) {
        call_list_add(&sign_on->queue, call);
        sign_on->queued_count++;
        pthread_cond_signal(&sign_on->has_changed);
    }
    pthread_mutex_unlock(&sign_on->lock);
    return has_room;
}

static void describe(void *context) {
    const struct job *job = context;
    const struct sign_on_settings *settings = job->sign_on->settings;
    struct buffer *out = call_reply(job->call, 200);
    emit_object(out, NULL);
    emit_text(out, "console_url", settings ? settings->console_url : NULL);
    emit_text(out, "label", settings ? settings->label : NULL);
    emit_object_end(out);
}

bool sign_on_submit(struct sign_on *sign_on, struct call *call) {
    struct error error;
    if (call->operation == &describe_operation) {
        if (!attempt(describe, &(struct job){sign_on, call}, &error))
            call_refuse(call, 503, "%s", error.message);
    } else if (call->operation != &begin_sign_in_operation && call->operation != &finish_sign_in_operation) {
        return false;
    } else if (!sign_on->settings) {
        call_refuse(call, 404, "this engine was started without --sign-on");
    } else if (enqueue(sign_on, call)) {
        return true;
    } else {
        call_refuse(call, 503, CROWDED);
    }
    call->answered(call);
    return true;
}

struct sign_on *sign_on_open(const struct sign_on_settings *settings, struct engine *engine) {
    struct sign_on *sign_on = calloc(1, sizeof *sign_on);
    if (!sign_on)
        return NULL;
    sign_on->settings = settings;
    sign_on->engine = engine;
    pthread_mutex_init(&sign_on->lock, NULL);
    pthread_cond_init(&sign_on->has_changed, NULL);
    if (!settings)
        return sign_on;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK && !(sign_on->trust = trust_new(settings->ca_file)))
        curl_global_cleanup();
    while (sign_on->trust && sign_on->thread_count < THREAD_COUNT &&
           thread_start(&sign_on->threads[sign_on->thread_count], work, sign_on) == 0)
        sign_on->thread_count++;
    if (sign_on->thread_count == THREAD_COUNT)
        return sign_on;
    sign_on_close(sign_on);
    return NULL;
}

void sign_on_interrupt(struct sign_on *sign_on) {
    sign_on->is_stopping = true;
}

void sign_on_close(struct sign_on *sign_on) {
    if (!sign_on)
        return;
    pthread_mutex_lock(&sign_on->lock);
    sign_on->is_closing = true;
    pthread_cond_broadcast(&sign_on->has_changed);
    pthread_mutex_unlock(&sign_on->lock);
    for (size_t i = 0; i < sign_on->thread_count; i++)
        pthread_join(sign_on->threads[i], NULL);
    if (sign_on->trust) {
        trust_free(sign_on->trust);
        curl_global_cleanup();
    }
    pthread_cond_destroy(&sign_on->has_changed);
    pthread_mutex_destroy(&sign_on->lock);
    free(sign_on);
}
