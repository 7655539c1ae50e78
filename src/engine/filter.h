/* Which runs a request means. Lists and bulk actions take the same parameters for that. */
#pragma once

#include "engine/call.h"
#include "store/marks.h"
#include "store/ops/finding.h"

enum {
    FILTER_FLOW,
    FILTER_STATUS,
    FILTER_KEY,
    FILTER_KEY_PREFIX,
    FILTER_SEARCH,
    FILTER_TASK,
    FILTER_CAUSE,
    FILTER_WAITING_FOR,
    FILTER_WAITING_SINCE,
    FILTER_VARIABLE,
    FILTER_VALUE,
    FILTER_PARENT,
    FILTER_VERSION,
    FILTER_STARTED_AFTER,
    FILTER_STARTED_BEFORE,
    FILTER_ENDED_AFTER,
    FILTER_ENDED_BEFORE,
    FILTER_PARAM_COUNT
};

/* Neighbours in a list of parameters, from `first` on. */
#define FILTER_PARAMS(first)                                                                                 \
    [first] = {"flow", PARAM_NAME, "Only runs of this flow."},                                               \
    {"status", PARAM_NAME, "Only runs with one of these statuses, separated by commas."},                    \
    {"key", PARAM_NAME, "Only runs with this business key."},                                                \
    {"key_prefix", PARAM_NAME, "Only runs whose key begins so, in any letter case."},                        \
    {"search", PARAM_NAME, "A run's id, or a key or any part of it, in any letter case."},                   \
    {"task", PARAM_NAME, "Only runs that are executing this step, or have failed there."},                   \
    {"cause", PARAM_NAME, "Only runs that have failed with this cause, as /v1/failures gives it."},          \
    {"waiting_for", PARAM_DURATION, "Only runs that have been at a step for this long or longer."},          \
    {"waiting_since", PARAM_TIME, "Only runs that have been at a step since this time or longer."},          \
    {"variable", PARAM_NAME, "With value: a variable that the flow names in its search attribute."},         \
    {"value", PARAM_NAME, "Only runs whose variable has this value, in any letter case."},                   \
    {"parent", PARAM_NAME, "Only runs that this run has started."},                                          \
    {"version", PARAM_COUNT, "Only runs on this version of their flow."},                                    \
    {"started_after", PARAM_TIME, "Only runs that started at this time or later."},                          \
    {"started_before", PARAM_TIME, "Only runs that started before this time."},                              \
    {"ended_after", PARAM_TIME, "Only runs that ended at this time or later."}, {                            \
        "ended_before", PARAM_TIME, "Only runs that ended before this time."                                 \
    }

/* Both ends are included. */
struct window {
    bool is_set;
    int64_t from_ms, to_ms;
};

/* What is NULL, 0 or not set lets all pass. Texts that are compared in any letter case are folded. */
struct filter {
    const json_t *flows; /* a list of names: the flow asked for, or those within the caller's limit */
    unsigned statuses;   /* a bit for each enum run_status */
    const char *key, *key_prefix;
    const char *search;
    int64_t searched_run; /* whose id `search` is */
    struct mark step;     /* without a flow; its kind is 0 if there is no such filter */
    int64_t at_step_by_ms;
    struct mark variable; /* likewise */
    int64_t parent, version;
    struct window started, ended;
};

/* Reads the arguments from `first` on, and holds them to the caller's limit. False if it has refused the
 * call. */
bool filter_read(struct turn *turn, struct call *call, size_t first, struct filter *filter);

/* Among failed runs alone, a step means the one that has failed, and not those beside it. */
void filter_set_statuses(struct filter *filter, unsigned statuses);

/* The `flows` of a filter, given that argument or NULL. */
const json_t *flows_asked_for(struct turn *turn, const struct call *call, const char *flow);

/* For a filter that is to be applied again later. */
json_t *filter_to_json(struct arena *arena, const struct filter *filter);
struct filter filter_from_json(const json_t *stored);

/* What a filter asks about a run. */
struct suspect {
    const struct run_outline *run;
    const char *folded_key; /* NULL if it has none, or the filter does not ask */
    int64_t at_step_ms;     /* the earliest among its marks that fit `step`, or TIME_NEVER */
    bool has_variable;
};

/* Those of the runs that exist, by their numbers. */
struct map suspects_load(struct turn *turn, struct arena *arena, const struct filter *filter,
                         const struct index_entry *entries, size_t count);

bool filter_admits(const struct filter *filter, const struct suspect *suspect);
bool mark_fits(struct mark mark, struct mark pattern);
