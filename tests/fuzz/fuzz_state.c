/* Whatever is stored for a run of everything.xml, scopes.xml or process.bpmn in inputs/definition/, the core
 * works with it or escapes with ERROR_DAMAGED. The lines of an input are:
 *
 *     a ! if it must not be found damaged, a + for scopes.xml or a * for process.bpmn, the status as a digit,
 *         the moves of player.h
 *     the state
 *     any number of parts, each a number, a space and its text */
#include "fuzz.h"
#include "player.h"

#include "base/file.h"
#include "core/state.h"
#include "language/language.h"

#include <stdlib.h>

enum { MOVES_MAX = 10 };

static const struct sample {
    const char *mark, *flow, *path;
} samples[] = {{"+", "scopes", FUZZ_INPUTS "/definition/scopes.xml"},
               {"*", "process", FUZZ_INPUTS "/definition/process.bpmn"},
               {"", "everything", FUZZ_INPUTS "/definition/everything.xml"}};

static struct catalogue *the_catalogue(void) {
    static struct catalogue catalogue;
    if (catalogue.language)
        return &catalogue;
    catalogue_init(&catalogue, &built_in_language);
    struct diagnostics found = {&catalogue.arena};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct buffer xml = {&catalogue.arena};
        REQUIRE(file_read(samples[i].path, MIB, &xml, &(struct error){0}));
        catalogue_add_document(&catalogue, NULL, xml.data, xml.length, &found);
    }
    catalogue_validate(&catalogue, &found);
    REQUIRE(found.error_count == 0);
    return &catalogue;
}

struct game {
    struct player *player;
    const char *moves, *mark;
};

static struct game read_game(struct arena *arena, const char *input) {
    char *rest = arena_text(arena, input), *head = strsep(&rest, "\n");
    head += *head == '!';
    const struct sample *sample = samples;
    while (!text_starts_with(head, sample->mark))
        sample++;
    struct player *player = player_new(arena, the_catalogue(), sample->flow);
    head += strlen(sample->mark);
    if (*head >= '0' + RUN_RUNNING && *head <= '0' + RUN_CANCELLED)
        player->facts.status = (enum run_status)(*head++ - '0');
    player->state = rest ? strsep(&rest, "\n") : "";
    for (char *line; (line = strsep(&rest, "\n"));) {
        int64_t number = strtoll(line, &line, 10);
        if (*line)
            map_put_number(&player->parts, number, line + 1);
    }
    return (struct game){player, arena_copy(arena, head, strnlen(head, MOVES_MAX)), sample->mark};
}

static void play(void *context) {
    struct game *game = context;
    for (const char *move = game->moves; *move; move++)
        player_move(game->player, *move);
    player_view(game->player);
}

static void read_as_history(void *context) {
    struct player *player = context;
    json_of(player->world.arena,
            value_to_json(player->world.arena, history_decode(player->world.arena, player->state)));
}

static bool is_sound(void (*use)(void *), void *context) {
    struct error error;
    if (attempt(use, context, &error))
        return true;
    REQUIRE(error.kind == ERROR_DAMAGED && is_message(error.message));
    return false;
}

void fuzz(struct arena *arena, const char *input, size_t length) {
    (void)length;
    struct game game = read_game(arena, input);
    check_json(arena, game.player->state, strlen(game.player->state));
    if (game.player->state[0] == '[')
        is_sound(read_as_history, game.player);
    REQUIRE(is_sound(play, &game) || *input != '!');
}

/* Changing bytes seldom leaves JSON, so most mutations change a member instead, or make the input's moves. */

struct mutation {
    struct arena *arena;
    unsigned seed;
    const struct flow *flow;
    json_t **objects, **members;
    size_t object_count, member_count;
};

static size_t below(struct mutation *m, size_t limit) {
    return (size_t)rand_r(&m->seed) % limit;
}

static void gather(struct mutation *m, json_t *value) {
    const char *key;
    size_t i;
    json_t *member;
    *ARENA_PUSH(m->arena, m->members, m->member_count) = value;
    if (json_is_object(value) || json_is_array(value))
        *ARENA_PUSH(m->arena, m->objects, m->object_count) = value;
    json_object_foreach(value, key, member)
        gather(m, member);
    json_array_foreach(value, i, member)
        gather(m, member);
}

static json_t *any_value(struct mutation *m) {
    static const char *const odd[] = {"-1",
                                      "true",
                                      "null",
                                      "\"\"",
                                      "{}",
                                      "[]",
                                      "0.5",
                                      "36028797018963968",
                                      "9223372036854775807",
                                      "-9223372036854775808"};
    switch (below(m, 4)) {
    case 0:
        return value_from_integer(m->arena, (int64_t)below(m, (size_t)1 << (1 + below(m, 9))));
    case 1:
        return json_of(m->arena, odd[below(m, COUNT_OF(odd))]);
    case 2:
        return value_from_text(m->arena, m->flow->ids.entries[below(m, m->flow->ids.count)].text);
    default:
        return value_keep(m->arena, json_deep_copy(m->members[below(m, m->member_count)]));
    }
}

static const char *change_member(struct mutation *m, const char *text) {
    json_t *whole = value_try_parse(m->arena, text, strlen(text));
    if (!json_is_object(whole))
        return text;
    gather(m, whole);
    json_t *object = m->objects[below(m, m->object_count)], *value = below(m, 4) ? any_value(m) : NULL;
    const char *key = (char[]){(char)('a' + below(m, 26)), '\0'};
    void *at = below(m, 3) ? json_object_iter(object) : NULL;
    for (size_t skipped = at ? below(m, json_object_size(object)) : 0; skipped > 0; skipped--)
        at = json_object_iter_next(object, at);
    key = at ? arena_text(m->arena, json_object_iter_key(at)) : key;
    if (json_is_array(object) && value)
        json_array_insert(object, below(m, json_array_size(object) + 1), value);
    else if (json_is_array(object))
        json_array_remove(object, below(m, json_array_size(object) + 1));
    else if (value)
        value_put(object, key, value);
    else
        json_object_del(object, key);
    return value_to_json(m->arena, whole);
}

/* To any activation, be it one that would never get such a command. */
static void queue_command(struct mutation *m, struct player *player) {
    json_t *state = value_try_parse(m->arena, player->state, strlen(player->state));
    json_t *threads = json_object_get(state, "t");
    int64_t tail = value_integer_at(state, "r");
    if (json_array_size(threads) == 0 || tail < 0 || tail > MOVES_MAX)
        return;
    json_t *to = json_object_get(json_array_get(threads, below(m, json_array_size(threads))), "a");
    gather(m, state);
    map_put_number(&player->parts, COMMAND_PARTS + tail,
                   arena_format(m->arena, "{\"k\":%zu,\"a\":%lld,\"t\":%lld,\"e\":\"e\",\"d\":%s}",
                                1 + below(m, COMMAND_RECORD), (long long)value_integer_at(to, "n"),
                                (long long)value_integer_at(to, "u"), value_to_json(m->arena, any_value(m))));
    value_put_integer(state, "r", tail + 1);
    player->state = value_to_json(m->arena, state);
}

static void mutate(struct mutation *m, struct game *game) {
    struct player *player = game->player;
    struct map_entry *part =
        player->parts.count ? &player->parts.entries[below(m, player->parts.count)] : NULL;
    if (below(m, 6) == 0) {
        static const char choices[] = "......ssssttwfexprrcm0001234ggFkjvl";
        char *moves = arena_allocate(m->arena, MOVES_MAX + 1);
        for (size_t i = below(m, MOVES_MAX) + 1; i-- > 0;)
            moves[i] = choices[below(m, strlen(choices))];
        game->moves = moves;
    } else if (below(m, 12) == 0) {
        queue_command(m, player);
    } else if (part && part->value && below(m, 3) == 0) {
        part->value = (void *)change_member(m, part->value);
    } else {
        player->state = change_member(m, player->state);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    struct arena arena = {0};
    struct mutation m = {&arena, seed};
    struct buffer out = {&arena};
    if (below(&m, 5) == 0) {
        size = LLVMFuzzerMutate(data, size, max_size);
        if (size > 0 && *data == '!')
            memmove(data, data + 1, --size);
        return size;
    }
    struct game game = read_game(&arena, arena_copy(&arena, (const char *)data, size));
    m.flow = catalogue_flow(the_catalogue(), game.player->facts.flow);
    if (below(&m, 8) == 0) /* the target has survived these, so a fault cannot be lost here */
        is_sound(play, &(struct game){game.player,
                                      arena_copy(&arena, game.moves, below(&m, strlen(game.moves) + 1))});
    else
        mutate(&m, &game);
    buffer_format(&out, "%s%d%s\n%s", game.mark, game.player->facts.status, game.moves, game.player->state);
    for (size_t i = 0; i < game.player->parts.count; i++)
        if (game.player->parts.entries[i].value)
            buffer_format(&out, "\n%lld %s", (long long)game.player->parts.entries[i].number,
                          (const char *)game.player->parts.entries[i].value);
    if (out.length <= max_size)
        memcpy(data, out.data, size = out.length);
    arena_free(&arena);
    return size;
}
