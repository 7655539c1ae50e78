#include "engine/named_work.h"

#include "base/limits.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/offers.h"
#include "engine/portions.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "engine/work_inputs.h"

struct candidate {
    struct found_offer offer;
    const struct topic *topic;
    const struct named_item *item; /* once it is leased */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* What one topic asks of the store. */
struct inquiry {
    const struct topic *topic;
    const char *share; /* see workers_dry_queues */
    struct candidates *all;
};

const char *definition_id(struct arena *arena, const char *flow, int64_t version) {
    return arena_format(arena, "%s:%lld" DEFINITION_ID_SUFFIX, flow, (long long)version);
}

const struct flow *flow_in_release(struct turn *turn, int64_t release, const char *name) {
    struct catalogue *catalogue = release_get(turn, release);
    struct definition *definition = name ? catalogue_find(catalogue, DEFINITION_FLOW, name) : NULL;
    return definition ? release_read(catalogue, definition) : NULL;
}

/* Those of the filter's `definition_ids`, or of all, that have the tag and have work on offer. */
static const char *tagged_ids(struct turn *turn, const struct topic *topic) {
    offers_store(turn);
    batch_carry_out(turn);
    const struct offering_versions_op *op = TURN_QUERY(turn, offering_versions, .queue = topic->filter.queue);
    const char *wanted = topic->filter.definition_ids;
    json_t *ids = value_new_list(turn->arena);
    for (size_t i = 0; i < op->versions.count; i++) {
        const struct offering_version *each = &op->versions.items[i];
        const struct flow *flow = flow_in_release(turn, each->release, each->flow);
        if (!flow || !flow->version_tag || !text_equal(flow->version_tag, topic->version_tag))
            continue;
        json_t *id = value_from_text(turn->arena, definition_id(turn->arena, each->flow, each->version));
        if (!wanted || strstr(wanted, value_to_json(turn->arena, id)))
            value_append(ids, id);
    }
    return value_to_json(turn->arena, ids);
}

static const char *share_of(struct turn *turn, const struct topic *topic, const char *flow_patterns) {
    const char *parts[] = {flow_patterns,     topic->filter.flows,     topic->filter.definition_ids,
                           topic->filter.key, topic->filter.variables, topic->version_tag};
    struct buffer share = {.arena = turn->arena};
    buffer_add_text(&share, topic->filter.queue);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            buffer_format(&share, "\n%zu%s", i, parts[i]);
    return buffer_text(&share);
}

static void on_found(struct turn *turn, struct find_offers_op *op, void *context) {
    const struct inquiry *inquiry = context;
    for (size_t i = 0; i < op->offers.count; i++)
        *ARENA_PUSH(turn->arena, inquiry->all->items, inquiry->all->count) =
            (struct candidate){op->offers.items[i], inquiry->topic};
    if (op->offers.count == 0)
        map_put(workers_dry_queues(turn), inquiry->share, turn);
}

static int by_age(const void *a, const void *b) {
    const struct found_offer *first = a, *second = b;
    const int64_t keys[][2] = {{first->since_ms, second->since_ms},
                               {first->run, second->run},
                               {first->activation, second->activation}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* All topics share a round trip to the store. */
static struct candidates find_candidates(struct turn *turn, const struct call *call,
                                         const struct named_demand *demand) {
    struct candidates *all = ARENA_NEW(turn->arena, struct candidates);
    const char *flow_patterns = call_patterns(turn, call);
    for (const struct topic *topic = demand->topics; topic < demand->topics + demand->topic_count; topic++) {
        struct inquiry *inquiry = ARENA_NEW(turn->arena, struct inquiry);
        struct work_filter filter = topic->filter;
        *inquiry = (struct inquiry){topic, share_of(turn, topic, flow_patterns), all};
        if (map_get(workers_dry_queues(turn), inquiry->share) ||
            map_get(workers_dry_queues(turn), filter.queue))
            continue;
        if (topic->version_tag)
            filter.definition_ids = tagged_ids(turn, topic);
        TURN_QUEUE_THEN(turn, find_offers, on_found, inquiry, .filter = filter,
                        .flow_patterns = flow_patterns, .limit = demand->max);
    }
    batch_carry_out(turn);
    ROWS_SORT(*all, by_age);
    return *all;
}

static void on_leased(struct turn *turn, struct lease_offer_op *op, void *candidate) {
    ((struct candidate *)candidate)->item = op->item;
    agenda_note_timer(turn, turn->now_ms + op->in.lease_ms);
}

/* Answers with those that have been leased, unless there is none whose input can be read. */
static bool hand_out(struct turn *turn, struct call *call, struct candidates all) {
    struct take_work_op read = {0};
    for (const struct candidate *each = all.items; each && each < all.items + all.count; each++)
        if (each->item)
            *ARENA_PUSH(turn->arena, read.leased.items, read.leased.count) =
                (struct leased_work){{each->item->run, each->item->activation}, .input = each->item->input};
    work_inputs_read(turn, &read);
    struct handout *handouts = ARENA_ARRAY(turn->arena, struct handout, read.leased.count);
    size_t count = 0;
    for (size_t i = 0; all.items && i < all.count && count < read.leased.count; i++) {
        const struct named_item *item = all.items[i].item;
        const struct leased_work *next = &read.leased.items[count];
        if (item && item->run == next->lease.run && item->activation == next->lease.activation)
            handouts[count++] = (struct handout){all.items[i].topic, item, next->input};
    }
    if (count > 0)
        ((const struct named_demand *)call->watch.demand->own)->answer(turn, call, handouts, count);
    return count > 0;
}

static bool take(struct turn *turn, struct call *call) {
    const struct named_demand *demand = call->watch.demand->own;
    struct candidates all = find_candidates(turn, call, demand);
    int64_t bytes = 0, room = turn_share(turn, demand->max);
    for (size_t i = 0; i < all.count && room > 0 && bytes < (int64_t)DOCUMENT_MAX_BYTES; i++) {
        struct candidate *each = &all.items[i];
        if (i > 0 && by_age(each, each - 1) == 0) /* two topics name one queue */
            continue;
        TURN_QUEUE_THEN(turn, lease_offer, on_leased, each, .run = each->offer.run,
                        .activation = each->offer.activation, .worker = demand->worker,
                        .lease_ms = each->topic->lease_ms);
        bytes += each->offer.size_bytes;
        room--;
    }
    batch_carry_out(turn);
    return hand_out(turn, call, all);
}

static void answer_with_none(struct turn *turn, struct call *call, struct take_work_op *taken) {
    (void)taken;
    ((const struct named_demand *)call->watch.demand->own)->answer(turn, call, NULL, 0);
}

void named_work_await(struct turn *turn, struct call *call, const struct named_demand *demand,
                      int64_t timeout_ms) {
    const char **queues = ARENA_ARRAY(&call->arena, const char *, demand->topic_count + 1);
    for (size_t i = 0; i < demand->topic_count; i++)
        queues[i] = demand->topics[i].filter.queue;
    workers_await(turn, call, (struct demand){.answer = answer_with_none, take, queues, demand}, timeout_ms);
}
