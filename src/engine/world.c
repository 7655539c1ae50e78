#include "engine/world.h"

#include "base/limits.h"
#include "base/text.h"
#include "effects/effect.h"
#include "engine/files.h"
#include "engine/parts.h"
#include "engine/state.h"
#include "engine/stats.h"
#include "engine/turn.h"
#include "engine/warmth.h"

#include <stdlib.h>

/* The links of chains that go round in a circle, in the latest minute that had any. */
struct circling {
    int64_t minute, count;
};

void world_open(struct engine *engine) {
    engine->circling = ARENA_NEW(&engine->lasting, struct circling);
}

static const char *read_setting(void *owner, const char *name) {
    struct turn *turn = owner;
    const struct engine_options *options = &turn->engine->options;
    const char *value = options->setting ? options->setting(options->owner, name)
                                         : getenv(arena_format(turn->arena, "TARRY_SETTING_%s", name));
    return value ? utf8_repair(turn->arena, value, strlen(value)) : NULL;
}

static const char *read_secret(void *owner, const char *name) {
    struct turn *turn = owner;
    const char *stand_in = turn->engine->options.stand_in_secret;
    return stand_in ? stand_in : secret_read(turn->arena, name);
}

static bool admits_circling(void *owner) {
    struct turn *turn = owner;
    struct circling *circling = turn->engine->circling;
    int64_t minute = turn->now_ms / MINUTE_MS;
    if (minute != circling->minute && circling->count <= CIRCLING_LINKS_MAX)
        circling->count = 0;
    /* Once tripped, it stays so until a whole minute has passed without any. */
    if (minute > circling->minute + 1)
        circling->count = 0;
    circling->minute = minute;
    return ++circling->count <= CIRCLING_LINKS_MAX;
}

struct world world_of(struct turn *turn) {
    return (struct world){turn->arena,
                          turn->now_ms,
                          parts_load,
                          read_setting,
                          turn,
                          admits_circling,
                          .secret = read_secret,
                          .recall_value = warmth_recall,
                          .remember_value = warmth_remember,
                          .count_step = stats_count_step,
                          .files = &files_of_runs,
                          .checks_trees = turn->engine->options.checks_trees,
                          .parts_at_once = MAX_OF(turn->portion, 1)};
}
