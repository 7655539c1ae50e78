#include "engine/deployments.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/diff.h"
#include "engine/notices.h"
#include "engine/releases.h"
#include "engine/schedules.h"
#include "engine/turn.h"
#include "store/ops/releases.h"

static bool are_same(const struct definition *a, const struct definition *b) {
    return a == b || (a && b && a->number == b->number);
}

struct changes changes_between(struct turn *turn, struct catalogue *before, struct catalogue *after) {
    struct changes changes = {before, after};
    for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        const struct map *olds = &before->definitions[kind], *news = &after->definitions[kind];
        size_t kept_count = 0;
        for (size_t i = 0; i < news->count; i++) {
            struct definition *new = news->entries[i].value, *old = new ? map_get(olds, new->name) : NULL;
            kept_count += old != NULL;
            if (new && !are_same(old, new))
                *ARENA_PUSH(turn->arena, changes.items, changes.count) =
                    (struct definition_change){kind, new->name, old, new};
        }
        for (size_t i = 0; i < olds->count && kept_count < olds->count; i++)
            if (!map_get(news, olds->entries[i].text))
                *ARENA_PUSH(turn->arena, changes.items, changes.count) =
                    (struct definition_change){kind, olds->entries[i].text, olds->entries[i].value};
    }
    return changes;
}

static void emit_version(struct buffer *out, const char *key, const struct definition *definition) {
    if (definition)
        emit_integer(out, key, definition->version);
    else
        emit_text(out, key, NULL);
}

static const char *source_of(struct catalogue *catalogue, struct definition *definition) {
    return definition ? catalogue_source(catalogue, definition) : NULL;
}

void changes_emit(struct turn *turn, const struct changes *changes, bool with_diffs, struct buffer *out,
                  const char *key) {
    emit_list(out, key);
    for (size_t i = 0; i < changes->count; i++) {
        const struct definition_change *change = &changes->items[i];
        emit_object(out, NULL);
        emit_text(out, "kind", definition_kind_name(change->kind));
        emit_text(out, "name", change->name);
        emit_text(out, "change", !change->before ? "added" : change->after ? "changed" : "removed");
        emit_version(out, "previous_version", change->before);
        emit_version(out, "version", change->after);
        if (with_diffs)
            emit_text(out, "diff",
                      diff_texts(turn->arena, source_of(changes->before, change->before),
                                 source_of(changes->after, change->after)));
        emit_object_end(out);
    }
    emit_list_end(out);
}

static bool inlines_from_documents(const struct catalogue *draft, const struct flow *flow) {
    for (size_t i = 0; flow->may_run_inline && i < flow->step_count; i++) {
        const struct step *step = flow->steps[i];
        const char *name = step->type && step->type->inline_flow ? step->type->inline_flow(step) : NULL;
        const struct definition *callee = name ? catalogue_find(draft, DEFINITION_FLOW, name) : NULL;
        if (callee && callee->element)
            return true;
    }
    return false;
}

static bool only_puts_flows(const struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].kind != DEFINITION_FLOW || !changes->items[i].after)
            return false;
    return true;
}

/* Others depend on a flow only in that it exists, unless they run it inline. */
static bool may_affect_others(const struct changes *changes) {
    if (!only_puts_flows(changes))
        return true;
    const struct map *flows = &changes->after->definitions[DEFINITION_FLOW];
    for (size_t i = 0; i < flows->count; i++) {
        struct definition *other = flows->entries[i].value;
        if (!other || other->element)
            continue;
        release_read(changes->before, other);
        if (!other->meaning || inlines_from_documents(changes->after, other->meaning))
            return true;
    }
    return false;
}

void changes_validate(const struct changes *changes, struct diagnostics *found) {
    if (may_affect_others(changes))
        catalogue_validate(changes->after, found);
    else
        catalogue_validate_documents(changes->after, found);
}

bool changes_check_base(struct turn *turn, struct call *call, const struct changes *changes, int64_t base) {
    struct changes since = {release_get(turn, base), changes->before};
    for (size_t i = 0; i < changes->count; i++) {
        const struct definition_change *change = &changes->items[i];
        struct definition *known = catalogue_find(since.before, change->kind, change->name);
        if (!are_same(known, change->before))
            *ARENA_PUSH(turn->arena, since.items, since.count) =
                (struct definition_change){change->kind, change->name, known, change->before};
    }
    if (since.count == 0)
        return true;
    const char *kind = definition_kind_name(since.items[0].kind), *name = since.items[0].name;
    struct buffer *out = call_begin_problem(
        call, 409,
        since.count == 1
            ? arena_format(turn->arena,
                           "nothing was deployed, because the %s \"%s\" has changed since release %lld", kind,
                           name, (long long)base)
            : arena_format(
                  turn->arena,
                  "nothing was deployed, because the %s \"%s\" and %zu more have changed since release %lld",
                  kind, name, since.count - 1, (long long)base));
    emit_integer(out, "release", changes->before->release);
    changes_emit(turn, &since, true, out, "conflicts");
    emit_object_end(out);
    return false;
}

static void on_added(struct turn *turn, struct add_definition_op *op, void *context) {
    (void)turn;
    struct definition *definition = context;
    definition->number = op->number;
    definition->version = op->version;
}

static void on_next_version(struct turn *turn, struct next_version_op *op, void *definition) {
    (void)turn;
    ((struct definition *)definition)->version = op->version;
}

/* Of the processes of one document, the first holds the text. The others take a second round, for its number.
 */
static void number_new_definitions(struct turn *turn, const struct changes *changes, bool is_dry_run,
                                   struct map *holders) {
    for (size_t i = 0; i < changes->count; i++) {
        struct definition *new = changes->items[i].after;
        if (!new || new->number)
            continue;
        const char *kind = definition_kind_name(new->kind);
        const struct definition *holder = map_get(holders, new->source);
        if (is_dry_run)
            TURN_QUEUE_THEN(turn, next_version, on_next_version, new, .kind = kind, .name = new->name);
        else if (!holder || holder->number)
            TURN_QUEUE_THEN(turn, add_definition, on_added, new, .kind = kind, .name = new->name,
                            .source = holder ? "" : new->source, .shares = holder ? holder->number : 0);
        if (!holder)
            map_put(holders, new->source, new);
    }
    if (batch_is_pending(turn)) /* which has nothing else, since the call is alone in its turn */
        batch_carry_out(turn);
}

static void audit_change(struct turn *turn, const struct call *call, const struct definition_change *change,
                         int64_t release) {
    json_t *details = value_new_object(turn->arena);
    value_put_text(details, "kind", definition_kind_name(change->kind));
    value_put_integer(details, "release", release);
    if (change->after)
        value_put_integer(details, "version", change->after->version);
    audit_add(turn, actor_of(call), change->after ? call->operation->audit : AUDIT_REMOVE,
              (struct audit_target){.flow = change->kind == DEFINITION_FLOW ? change->name : NULL,
                                    .name = change->name,
                                    .details = details});
}

int64_t changes_publish(struct turn *turn, const struct call *call, const struct changes *changes) {
    int64_t newest = changes->before->release, number = newest + 1;
    struct map holders = {.arena = turn->arena};
    number_new_definitions(turn, changes, call->operation->is_dry_run, &holders);
    if (call->operation->is_dry_run || changes->count == 0)
        return newest;
    number_new_definitions(turn, changes, false, &holders);
    struct buffer manifest = {.arena = turn->arena}, list = {.arena = turn->arena};
    catalogue_write_manifest(changes->after, &manifest);
    changes_emit(turn, changes, false, &list, NULL);
    TURN_QUERY(turn, add_release, .number = number, .manifest = buffer_text(&manifest),
               .actor = actor_of(call).name, .reason = call->reason, .changes = buffer_text(&list),
               .restores = changes->after->release < newest ? changes->after->release : 0);
    schedules_update(turn, changes->after);
    for (size_t i = 0; i < changes->count; i++)
        audit_change(turn, call, &changes->items[i], number);
    value_put_integer(turn_notice(turn, "release_published"), "release", number);
    if (only_puts_flows(changes))
        release_derive(turn, changes->before, changes->after, number);
    releases_forget_newest(turn->engine);
    return number;
}
