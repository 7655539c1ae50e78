#include "engine/finder.h"

#include "base/text.h"
#include "engine/batch.h"
#include "engine/turn.h"

enum { FEW = 1000, SIFTED_AT_ONCE_MAX = 2000, READ_AT_ONCE_MAX = 20000 };

/* Of a search, best first. */
enum leg { LEG_ID, LEG_WHOLE_KEY, LEG_BEGINNING, LEG_ELSEWHERE, LEG_COUNT };

struct hunt {
    struct turn *turn;
    struct arena *scratch; /* for one batch of entries */
    struct quest quest;
    struct finds finds;
    enum leg leg;
    struct filter filter; /* of that leg */
    struct walk walk;
};

static enum run_index leading_index(const struct filter *filter) {
    enum run_index index = 0;
    while (index < INDEX_PLAIN && !index_serves(index, filter))
        index++;
    return index;
}

bool filter_orders_by_number(const struct filter *filter) {
    return !filter->search && leading_index(filter) >= INDEX_KEY;
}

static enum leg leg_of(const struct filter *filter, const struct suspect *suspect) {
    if (!filter->search || suspect->run->number == filter->searched_run)
        return LEG_ID;
    if (!text_starts_with(suspect->folded_key, filter->search))
        return LEG_ELSEWHERE;
    return text_equal(suspect->folded_key, filter->search) ? LEG_WHOLE_KEY : LEG_BEGINNING;
}

static bool admits(const struct hunt *h, const struct suspect *suspect) {
    return suspect && filter_admits(h->quest.filter, suspect) && leg_of(h->quest.filter, suspect) == h->leg;
}

static int64_t missing(const struct hunt *h) {
    return h->quest.wanted - (int64_t)h->finds.count;
}

static struct bookmark bookmark_at(const struct hunt *h, struct index_entry entry) {
    return (struct bookmark){h->leg, entry.time_ms, entry.number};
}

/* A run with two marks of the same time comes twice in a row. */
static void keep(struct hunt *h, struct index_entry entry) {
    struct finds *finds = &h->finds;
    if (missing(h) > 0 && (finds->count == 0 || finds->items[finds->count - 1].number != entry.number))
        *ARENA_PUSH(h->turn->arena, finds->items, finds->count) = bookmark_at(h, entry);
}

static void keep_sorted(struct hunt *h, struct entries candidates) {
    const struct walk *walk = &h->walk;
    struct map suspects =
        suspects_load(h->turn, h->scratch, h->quest.filter, candidates.items, candidates.count);
    struct entries found = {0};
    for (size_t i = 0; i < suspects.count; i++) {
        struct index_entry entry = entry_of(walk->index, suspects.entries[i].value);
        int order = entries_compare(&entry, &walk->last);
        if (admits(h, suspects.entries[i].value) &&
            (!walk->last.number || (walk->is_descending ? order < 0 : order > 0)))
            *ARENA_PUSH(h->scratch, found.items, found.count) = entry;
    }
    ROWS_SORT(found, entries_compare);
    for (size_t i = 0; i < found.count; i++)
        keep(h, found.items[walk->is_descending ? found.count - 1 - i : i]);
}

/* False if no other index has few enough. */
static bool take_short_cut(struct hunt *h) {
    for (enum run_index index = 0; index < INDEX_COUNT; index++) {
        if (index == h->walk.index || !index_serves(index, &h->filter))
            continue;
        struct entries all = walk_on(&(struct walk){h->turn, &h->filter, index}, h->scratch, FEW + 1);
        if (all.count <= FEW) {
            keep_sorted(h, all);
            return true;
        }
    }
    return false;
}

/* Of a run's several marks, only the earliest counts. */
static void sift(struct hunt *h, struct entries entries) {
    struct map suspects = suspects_load(h->turn, h->scratch, h->quest.filter, entries.items, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        const struct suspect *suspect = map_get_number(&suspects, entries.items[i].number);
        if (admits(h, suspect) && entry_of(h->walk.index, suspect).time_ms == entries.items[i].time_ms)
            keep(h, entries.items[i]);
    }
    h->quest.effort -= (int64_t)entries.count;
}

static void walk_leg(struct hunt *h) {
    int64_t limit = MIN_OF(missing(h), SIFTED_AT_ONCE_MAX);
    for (bool is_first = true; missing(h) > 0; is_first = false, arena_reset(h->scratch)) {
        struct walk before = h->walk;
        struct entries entries = walk_on(&h->walk, h->scratch, limit);
        bool is_exact = walk_is_exact(&h->walk), is_last = (int64_t)entries.count < limit;
        if (is_first && !is_exact && !is_last) {
            struct walk after = h->walk;
            h->walk = before;
            if (take_short_cut(h))
                return;
            h->walk = after;
        }
        for (size_t i = 0; is_exact && i < entries.count; i++)
            keep(h, entries.items[i]);
        if (!is_exact)
            sift(h, entries);
        if (is_last)
            return;
        if (h->quest.effort <= 0 && missing(h) > 0) {
            h->finds.is_cut_short = true;
            h->finds.reached = bookmark_at(h, h->walk.last);
            return;
        }
        limit = is_exact ? MIN_OF(missing(h), READ_AT_ONCE_MAX)
                         : MIN_OF(MIN_OF(4 * limit, SIFTED_AT_ONCE_MAX), h->quest.effort);
    }
}

/* A cursor has no room for a key, so that is read from the run at which it stands. */
static bool find_place(struct hunt *h) {
    struct index_entry *last = &h->walk.last;
    if (h->quest.after.leg == h->leg)
        *last = (struct index_entry){h->quest.after.number, h->quest.after.time_ms};
    if (!last->number || h->walk.index != INDEX_FOLDED_KEY)
        return true;
    struct map suspects = suspects_load(h->turn, h->turn->arena, &h->filter, last, 1);
    const struct suspect *suspect = map_get_number(&suspects, last->number);
    last->folded_key = suspect ? suspect->folded_key : NULL;
    return last->folded_key && text_starts_with(last->folded_key, h->filter.key_prefix);
}

/* Longer keys come in the order of the alphabet, whichever way the list goes. */
static void hunt_leg(struct hunt *h) {
    h->filter = *h->quest.filter;
    const char *search = h->filter.search;
    if (h->leg == LEG_WHOLE_KEY || h->leg == LEG_BEGINNING)
        h->filter.key_prefix = search;
    h->walk = (struct walk){h->turn,
                            &h->filter,
                            leading_index(&h->filter),
                            h->quest.is_descending && h->leg != LEG_BEGINNING,
                            .takes_whole_key = h->leg == LEG_WHOLE_KEY,
                            .skips_whole_key = h->leg == LEG_BEGINNING};
    if (search && h->leg == LEG_ID) {
        if (h->filter.searched_run && !h->quest.after.number)
            keep_sorted(h, (struct entries){&(struct index_entry){h->filter.searched_run}, 1});
    } else if (find_place(h)) {
        walk_leg(h);
    } else {
        h->finds.has_lost_place = true;
    }
}

struct finds find_runs(struct turn *turn, struct quest quest) {
    struct hunt h = {turn, arena_nested(turn->arena), quest};
    int64_t leg_count = quest.filter->search ? LEG_COUNT : 1;
    for (int64_t leg = MAX_OF(quest.after.leg, 0);
         leg < leg_count && missing(&h) > 0 && !h.finds.is_cut_short && !h.finds.has_lost_place; leg++) {
        h.leg = (enum leg)leg;
        hunt_leg(&h);
    }
    arena_free(h.scratch);
    return h.finds;
}
