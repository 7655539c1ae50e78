/* The commands that change the course of runs, named one by one or chosen by a filter. */
#include "cli/commands/commands.h"

#include "base/duration.h"
#include "base/text.h"
#include "cli/connection.h"
#include "cli/filters.h"
#include "cli/hints.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "client/phrases.h"

#include <stdlib.h>

static const struct option task_option = {"task", "TASK", "The task, if several have a timer"};
static const struct option skipped_option = {"task", "TASK", "The step; by default the one that has failed"};
static const struct option result_option = {"result", "RESULT",
                                            "The result with which it ends, for its <on>"};
static const struct option to_option = {"to", "STEP", "The step to go on with"};
static const struct option force_option = {
    "force", NULL, "Wait for no shielded task, and give up a clean-up that is under way"};
static const struct option at_option = {"at", "TIME",
                                        "Move the timer to this time, or to this duration from now"};
static const struct option map_option = {"map", "OLD=NEW,...", "The steps that have been renamed"};
static const struct option dry_run_option = {"dry-run", NULL, "Only check; change nothing"};
static const struct option count_option = {"dry-run", NULL, "Only say how many runs the filter means"};

static const struct action {
    const struct command_spec *command;
    const char *statuses; /* of the runs that it applies to */
    const char *done;
    bool is_bulk; /* the engine can do it to all that pass a filter */
} actions[] = {
    {&cancel_command, "running, waiting, paused, failed", "cancelled", true},
    {&pause_command, "running, waiting", "paused", true},
    {&resume_command, "paused", "resumed", true},
    {&retry_command, "failed", "retried", true},
    {&skip_command, "running, waiting, paused, failed", "moved on", true},
    {&jump_command, "running, waiting, paused, failed", "moved"},
    {&wake_command, "running, waiting", "woken"},
    {&migrate_command, "running, waiting, paused, failed", "migrated"},
    {&erase_command, "completed, cancelled", "erased"},
};

struct target {
    const char *id;
    size_t place;         /* in the order in which they were named or found */
    int64_t child_number; /* of one that is to be cancelled, has a parent and has not ended; or 0 */
};

struct steering {
    struct invocation *invocation;
    struct client *client;
    const struct action *action;
    json_t *body;
    struct target *targets;
    size_t count, refused, failed;
    bool is_chosen; /* by a filter, so only a summary is printed */
    bool goes_on;
    struct arena scratch;
};

static json_t *read_map(struct invocation *invocation) {
    json_t *map = value_new_object(invocation->arena);
    for (const char **pair = text_split_list(invocation->arena, option_text(invocation, &map_option)); *pair;
         pair++) {
        const char *equals = strchr(*pair, '=');
        if (!equals || equals == *pair || !equals[1])
            misuse(invocation, "--map must be like old=new, not \"%s\"", *pair);
        body_add(invocation->arena, map,
                 text_trim(invocation->arena, arena_copy(invocation->arena, *pair, (size_t)(equals - *pair))),
                 text_trim(invocation->arena, equals + 1));
    }
    return map;
}

/* For the others, --task is only a filter. */
static bool takes_task(const struct invocation *invocation) {
    return invocation->command == &skip_command || invocation->command == &wake_command;
}

static json_t *body_of(struct steering *s) {
    struct invocation *invocation = s->invocation;
    json_t *body = value_new_object(invocation->arena);
    const char *at = option_text(invocation, &at_option);
    int64_t span_ms;
    struct error error;
    if (at && duration_parse(at, &span_ms, &error))
        at = arena_text(invocation->arena, timestamp_format(client_now_ms(s->client) + span_ms).text);
    body_add(invocation->arena, body, "at", at);
    body_add(invocation->arena, body, "reason", option_text(invocation, &reason_option));
    if (takes_task(invocation))
        body_add(invocation->arena, body, "task", option_text(invocation, &task_option));
    body_add(invocation->arena, body, "pass", option_text(invocation, &pass_option));
    body_add(invocation->arena, body, "result", option_text(invocation, &result_option));
    body_add(invocation->arena, body, "to", option_text(invocation, &to_option));
    if (option_flag(invocation, &force_option))
        value_put(body, "force", json_true());
    if (option_text(invocation, &map_option))
        value_put(body, "map", read_map(invocation));
    if (option_flag(invocation, &dry_run_option))
        value_put(body, "dry_run", json_true());
    return body;
}

/* `run` is NULL if it is not known. A child's id ends with its number, which is above that of its parent. */
static void add_target(struct steering *s, const char *id, const json_t *run) {
    struct target target = {id, s->count};
    const char *dash = strrchr(value_text_or_empty(run, "id"), '-');
    if (s->action->command == &cancel_command && dash && value_text_at(run, "parent") &&
        !value_text_at(run, "ended_at"))
        target.child_number = strtoll(dash + 1, NULL, 10);
    *ARENA_PUSH(s->invocation->arena, s->targets, s->count) = target;
}

/* A run fails if its child is cancelled before it is. */
static int parents_first(const void *a, const void *b) {
    const struct target *first = a, *second = b;
    if (first->child_number != second->child_number)
        return first->child_number < second->child_number ? -1 : 1;
    return (first->place > second->place) - (first->place < second->place);
}

static struct answer look_at(struct steering *s, const char *id, const char *query) {
    return client_try(s->client, &s->scratch, "GET", run_target(&s->scratch, id, query), NULL);
}

static void name_runs(struct steering *s) {
    const struct invocation *invocation = s->invocation;
    bool order_matters = s->action->command == &cancel_command && invocation->operand_count > 1;
    for (size_t i = 0; i < invocation->operand_count; i++, arena_reset(&s->scratch)) {
        const char *id = invocation->operands[i];
        add_target(s, id, order_matters ? look_at(s, id, "?brief=true").body : NULL);
    }
}

/* All are found before any is touched, since the action changes what the filter matches. */
static void choose_runs(struct steering *s) {
    struct invocation *invocation = s->invocation;
    const char *cursor = NULL;
    struct map seen = {.arena = invocation->arena};
    json_t *filters = filters_read(invocation, s->client);
    bool means_failed = s->action->command == &skip_command && !option_text(invocation, TASK_FILTER);
    if (!option_text(invocation, STATUS_FILTER))
        value_put_text(filters, "status", means_failed ? "failed" : s->action->statuses);
    do {
        struct buffer target = {.arena = &s->scratch};
        buffer_add_text(&target, "/v1/runs?brief=true&limit=1000");
        query_add_all(&target, filters);
        query_add(&target, "cursor", cursor);
        struct answer page = client_send(s->client, &s->scratch, "GET", buffer_text(&target), NULL);
        for (size_t i = 0; i < json_array_size(json_object_get(page.body, "items")); i++) {
            const json_t *run = json_array_get(json_object_get(page.body, "items"), i);
            const char *id = arena_text(invocation->arena, value_text_or_empty(run, "id"));
            if (!map_get(&seen, id))
                add_target(s, id, run);
            map_put(&seen, id, s);
        }
        cursor = arena_text(invocation->arena, value_text_at(page.body, "next"));
        arena_reset(&s->scratch);
    } while (cursor);
}

static void draw_bar(const struct steering *s, size_t done) {
    if (s->is_chosen)
        progress_draw(done, s->count);
}

static void report_state(struct steering *s, const json_t *run) {
    const struct command_spec *command = s->action->command;
    const char *status = value_text_or_empty(run, "status");
    const json_t *task = foremost_task(run);
    bool moves = command == &wake_command || command == &skip_command || command == &jump_command;
    bool is_held_up = value_flag_at(task, "shielded") || value_text_at(task, "undoes");
    bool names_place = moves || is_held_up || text_equal(status, "failed");
    /* Reading the engine's clock takes a request. */
    const char *place = names_place ? phrase_run(&s->scratch, run, client_now_ms(s->client)) : "";
    print_line(stdout, style_of_status(status), "Run %s is %s%s%s", value_text_or_empty(run, "id"),
               phrase_status(run), *place ? " at " : ".", place);
    hint_at_repair(s->invocation, run);
}

static void report(struct steering *s, const char *id, const json_t *run) {
    const struct command_spec *command = s->action->command;
    const char *status = value_text_or_empty(run, "status");
    s->failed += text_equal(status, "failed") && command != &migrate_command;
    s->goes_on |= (text_equal(status, "waiting") || text_equal(status, "running")) &&
                  !option_flag(s->invocation, &dry_run_option);
    if (option_flag(s->invocation, &json_option))
        print_json(&s->scratch, run);
    else if (s->is_chosen)
        return;
    else if (command == &erase_command || option_flag(s->invocation, &dry_run_option))
        print_line(stdout, STYLE_GOOD,
                   command == &erase_command ? "Run %s is erased." : "Run %s can be migrated.", id);
    else if (command == &migrate_command)
        print_line(stdout, STYLE_GOOD, "Run %s is on version %lld.", id,
                   (long long)value_integer_at(run, "version"));
    else
        report_state(s, run);
}

/* One refusal does not keep the other runs from their turn, but a request that no run could take does. */
static void steer_one(struct steering *s, const struct target *run) {
    const char *id = run->id;
    bool erases = s->action->command == &erase_command;
    const char *target =
        run_target(&s->scratch, id, erases ? "" : arena_format(&s->scratch, "/%s", s->action->command->name));
    struct answer answer = client_try(s->client, &s->scratch, erases ? "DELETE" : "POST", target, s->body);
    if (answer.status == 409 && run->child_number) { /* its parent may have taken it along */
        struct answer present = look_at(s, id, "");
        if (!present.problem && text_equal(value_text_or_empty(present.body, "status"), "cancelled"))
            answer = present;
    }
    if (!answer.problem) {
        report(s, id, answer.body);
        return;
    }
    draw_bar(s, s->count);
    if (answer.status != 404 && answer.status != 409 &&
        !(answer.status == 422 && s->action->command == &migrate_command))
        escape(ERROR_INVALID, "%s", answer.problem);
    print_line(stderr, STYLE_PLAIN, "tarry: %s", answer.problem);
    s->refused++;
}

static void steer_each(struct steering *s) {
    if (s->is_chosen)
        choose_runs(s);
    else
        name_runs(s);
    if (s->count > 1)
        qsort(s->targets, s->count, sizeof *s->targets, parents_first);
    for (size_t i = 0; i < s->count; i++, arena_reset(&s->scratch)) {
        draw_bar(s, i);
        steer_one(s, &s->targets[i]);
    }
    draw_bar(s, s->count);
}

static void steer_in_bulk(struct steering *s) {
    json_t *order = value_merge(s->invocation->arena, s->body, filters_read(s->invocation, s->client));
    value_put_text(order, "action", s->action->command->name);
    const json_t *bulk = bulk_follow(s->client, client_post(s->client, "/v1/bulk", order));
    bulk_print_refusals(bulk);
    s->count = (size_t)value_integer_at(bulk, "total");
    s->refused = s->count - (size_t)value_integer_at(bulk, "done");
    s->failed = (size_t)value_integer_at(bulk, "failed");
    s->goes_on = s->count > s->refused + s->failed && s->action->command != &cancel_command &&
                 s->action->command != &pause_command;
}

static int count_chosen(struct steering *s) {
    json_t *order = filters_read(s->invocation, s->client);
    value_put_text(order, "action", s->action->command->name);
    value_put(order, "dry_run", json_true());
    const json_t *answer = client_post(s->client, "/v1/bulk", order);
    long long total = value_integer_at(answer, "total");
    if (option_flag(s->invocation, &json_option))
        print_json(s->invocation->arena, answer);
    else
        print_line(stdout, STYLE_PLAIN, "%lld run%s would be %s.", total, PLURAL(total), s->action->done);
    return EXIT_SUCCESS;
}

static void free_scratch(void *steering) {
    arena_free(&((struct steering *)steering)->scratch);
}

static int steer(struct invocation *invocation) {
    struct steering *s = ARENA_NEW(invocation->arena, struct steering);
    *s = (struct steering){invocation, .action = actions};
    arena_defer(invocation->arena, free_scratch, s);
    while (s->action->command != invocation->command)
        s->action++;
    s->is_chosen =
        filters_given(invocation) > (takes_task(invocation) && option_text(invocation, &task_option));
    if (s->is_chosen == (invocation->operand_count > 0))
        misuse(invocation,
               "name the runs, or else choose them with a filter such as --flow, --status or --key");
    if (invocation->command == &jump_command && !option_text(invocation, &to_option))
        misuse(invocation, "name the step to go on with: --to STEP");
    bool only_counts = s->action->is_bulk && option_flag(invocation, &count_option);
    if (only_counts && !s->is_chosen)
        misuse(invocation, "--dry-run counts the runs that a filter means, so name none");
    s->client = client_open(invocation, CLIENT_VISITS);
    if (only_counts)
        return count_chosen(s);
    s->body = body_of(s);
    /* A bulk action tells of no single run, and takes no pass. */
    if (s->is_chosen && s->action->is_bulk && !option_flag(invocation, &json_option) &&
        !option_text(invocation, &pass_option))
        steer_in_bulk(s);
    else
        steer_each(s);
    FILE *summary = option_flag(invocation, &json_option) ? stderr : stdout;
    if (s->count == 0)
        print_line(summary, STYLE_WAITING, "No run matches.");
    else if (s->is_chosen)
        print_line(summary, s->refused + s->failed ? STYLE_WAITING : STYLE_GOOD, "%zu of %zu run%s %s%s%s.",
                   s->count - s->refused, s->count, PLURAL(s->count),
                   option_flag(invocation, &dry_run_option) ? "can be " : "", s->action->done,
                   s->failed ? arena_format(invocation->arena, "; %zu of those failed", s->failed) : "");
    if (s->goes_on)
        client_note_idleness(s->client);
    return s->refused + s->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#define STEERING(name, summary) name, "[RUN...]", summary, steer, 0, ANY_NUMBER
#define STEP_OPTIONS FILTER_OPTIONS, &reason_option, &json_option, CLIENT_OPTIONS
#define STEERING_OPTIONS TASK_FILTER, STEP_OPTIONS

const struct command_spec cancel_command = {
    STEERING("cancel", "Cancel runs"), OPTIONS(&force_option, &count_option, STEERING_OPTIONS),
    "Their waits and timers go, finished steps are undone, and the flow's <on-cancel> steps run. A shielded "
    "task\n"
    "that is under way is awaited first. --force does not reach child runs, which clean up by themselves.\n"
    "Parents are cancelled before their children."};
const struct command_spec pause_command = {
    STEERING("pause", "Pause runs"), OPTIONS(&count_option, STEERING_OPTIONS),
    "A paused run still takes signals. They and its timers are kept until it is resumed."};
const struct command_spec resume_command = {STEERING("resume", "Let paused runs go on"),
                                            OPTIONS(&count_option, STEERING_OPTIONS)};
const struct command_spec retry_command = {STEERING("retry", "Begin the failed task of failed runs anew"),
                                           OPTIONS(&count_option, STEERING_OPTIONS),
                                           "  tarry retry --flow order"};
const struct command_spec skip_command = {
    STEERING("skip", "End a failed or waiting step, and go on after it"),
    OPTIONS(&skipped_option, &pass_option, &result_option, &count_option, STEP_OPTIONS),
    "The step sets no variables, and is never undone.\n\n  tarry skip order-17 --task payment --result "
    "received"};
const struct command_spec jump_command = {
    STEERING("jump", "Cut short what is under way, and go on with another step"),
    OPTIONS(&to_option, &pass_option, STEERING_OPTIONS),
    "The step may be earlier or later. Nothing is undone on the way.\n\n  tarry jump order-17 --to reserve"};
const struct command_spec wake_command = {STEERING("wake", "Fire a task's timer now, or move it"),
                                          OPTIONS(&task_option, &pass_option, &at_option, STEP_OPTIONS),
                                          "A sleep ends, a wait times out, and the delay before a retry is "
                                          "over.\n\n  tarry wake order-17 --task payment --at 3d"};
const struct command_spec migrate_command = {
    STEERING("migrate", "Move runs to the newest release, keeping their waits"),
    OPTIONS(&map_option, &dry_run_option, STEERING_OPTIONS),
    "Each executing task needs a counterpart of its type, with the same id or one from --map.\n\n  tarry "
    "migrate --flow order --map pause=cool_down --dry-run"};
const struct command_spec erase_command = {STEERING("erase", "Erase ended runs and their history for good"),
                                           OPTIONS(STEERING_OPTIONS)};
