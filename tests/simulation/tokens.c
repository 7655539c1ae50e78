/* Plays the history of each run of a process as the standard's game of tokens, on the drawing and without the
 * engine's state. Nothing may begin without the tokens that it needs, no token may lie still that could move,
 * and none may be left when its graph ends. */
#include "drawing.h"

#include "base/text.h"
#include "base/value.h"

/* A shape in one instance of its graph. */
struct spot {
    int64_t tokens;
    int64_t unbegun, unfinished; /* instances of a multi-instance activity */
    int64_t undoable, owed;      /* completions that a compensation would undo, and that one must */
    bool has_begun;
    bool has_failed[INSTANCES_MAX]; /* so it may begin again without a token */
    struct board *insides[INSTANCES_MAX];
};

/* One instance of a process or subprocess. */
struct board {
    const struct shape *graph;
    struct spot *spots;
    int64_t *on_lines;
    int64_t starts; /* that are to come */
};

struct game {
    struct map completions; /* by id: see earlier_completions */
    const struct shape *just_ended;
    int64_t run;
    struct board *board;
    bool is_off;
    int64_t step; /* of its last entry */
};

struct move {
    struct simulation *s;
    struct game *game;
    struct board *board;
    const struct shape *shape;
    size_t instance;
};

static void demand(const struct move *m, bool holds, const char *problem) {
    if (!holds)
        violation(m->s, "in run %lld, %s %s", (long long)m->game->run, m->shape->id, problem);
}

static struct board *new_board(struct simulation *s, const struct shape *graph) {
    struct board *board = ARENA_NEW(&s->arena, struct board);
    *board = (struct board){graph, ARENA_ARRAY(&s->arena, struct spot, graph->shape_count),
                            ARENA_ARRAY(&s->arena, int64_t, graph->line_count), 1};
    return board;
}

static struct spot *spot_of(const struct board *board, const struct shape *shape) {
    return &board->spots[shape->index];
}

/* ---- When a shape may begin ---- */

/* Whether a token in `from` can get to a line into `join` that is full, or else to one that is empty. */
static bool can_reach(const struct board *board, const struct shape *from, const struct shape *join,
                      bool is_full, bool *is_visited) {
    const struct shape *graph = board->graph;
    if (from == join || is_visited[from->index])
        return false;
    is_visited[from->index] = true;
    for (size_t i = 0; i < graph->line_count; i++) {
        const struct line *line = graph->lines[i];
        if (line->from == from && (line->to == join ? (board->on_lines[i] > 0) == is_full
                                                    : can_reach(board, line->to, join, is_full, is_visited)))
            return true;
    }
    for (size_t i = 0; i < graph->shape_count; i++)
        if (graph->shapes[i]->host == from && can_reach(board, graph->shapes[i], join, is_full, is_visited))
            return true;
    return false;
}

static int64_t full_lines(const struct board *board, const struct shape *to, int64_t *all) {
    int64_t full = 0;
    for (size_t i = 0; i < board->graph->line_count; i++) {
        *all += board->graph->lines[i]->to == to;
        full += board->graph->lines[i]->to == to && board->on_lines[i] > 0;
    }
    return full;
}

static bool has_token(const struct board *board, const struct shape *shape) {
    return spot_of(board, shape)->tokens > 0 || full_lines(board, shape, &(int64_t){0}) > 0;
}

static bool awaits_token(const struct move *m) {
    const struct shape *graph = m->board->graph;
    for (size_t i = 0; i < graph->shape_count; i++) {
        if (!has_token(m->board, graph->shapes[i]))
            continue;
        bool *is_visited = ARENA_ARRAY(&m->s->arena, bool, 2 * graph->shape_count);
        if (can_reach(m->board, graph->shapes[i], m->shape, false, is_visited) &&
            !can_reach(m->board, graph->shapes[i], m->shape, true, is_visited + graph->shape_count))
            return true;
    }
    return false;
}

/* By tokens alone. */
static bool is_enabled(const struct move *m) {
    int64_t all = 0, full = full_lines(m->board, m->shape, &all);
    if (m->shape->entrance == ENTRANCE_START)
        return m->board->starts > 0;
    return full > 0 && (m->shape->entrance == ENTRANCE_ALL         ? full == all
                        : m->shape->entrance == ENTRANCE_FIRST     ? full >= m->shape->quantity
                        : m->shape->entrance == ENTRANCE_INCLUSIVE ? !awaits_token(m)
                                                                   : true);
}

/* ---- Moves ---- */

static void clear_spot(struct spot *spot) {
    *spot = (struct spot){.undoable = spot->undoable, .owed = spot->owed, .has_begun = spot->has_begun};
}

static void clear(struct board *board) {
    board->starts = 0;
    for (size_t i = 0; i < board->graph->shape_count; i++) {
        clear_spot(&board->spots[i]);
        board->spots[i].owed = 0;
    }
    for (size_t i = 0; i < board->graph->line_count; i++)
        board->on_lines[i] = 0;
}

static void take_from_lines(const struct move *m) {
    int64_t all = 0, full = full_lines(m->board, m->shape, &all);
    demand(m, is_enabled(m), "has begun without the tokens that it must wait for");
    if (all > 1 && m->shape->entrance != ENTRANCE_ANY)
        ledger_note(m->shape->entrance == ENTRANCE_ALL     ? "parallel_join"
                    : m->shape->entrance == ENTRANCE_FIRST ? "complex_join"
                    : full > 1 && full < all               ? "partial_join"
                                                           : "inclusive_join");
    for (size_t i = 0; i < m->board->graph->line_count; i++) {
        if (m->board->graph->lines[i]->to != m->shape || m->board->on_lines[i] == 0)
            continue;
        if (m->board->on_lines[i]-- > 1 && m->shape->entrance != ENTRANCE_ANY)
            ledger_note("crowded_join");
        if (m->shape->entrance == ENTRANCE_ANY)
            return;
    }
}

static void take_token(const struct move *m) {
    const struct shape *shape = m->shape;
    struct spot *host = spot_of(m->board, shape->host ? shape->host : shape);
    switch (shape->entrance) {
    case ENTRANCE_ANY:
    case ENTRANCE_ALL:
    case ENTRANCE_INCLUSIVE:
    case ENTRANCE_FIRST:
        take_from_lines(m);
        break;
    case ENTRANCE_START:
        demand(m, m->board->starts-- > 0, "has begun twice");
        break;
    case ENTRANCE_RACE:
        demand(m, host->tokens-- > 0, "has won a race that was over");
        ledger_note("race_won");
        break;
    case ENTRANCE_BOUNDARY:
        demand(m, shape->interrupts ? host->tokens > 0 : host->has_begun, "has fired without its activity");
        if (shape->interrupts)
            clear_spot(host);
        ledger_note(shape->interrupts ? "boundary_interrupted" : "boundary_forked");
        break;
    case ENTRANCE_EVENT:
        if (shape->interrupts)
            clear(m->board);
        ledger_note(shape->interrupts ? "graph_interrupted" : "graph_forked");
        break;
    case ENTRANCE_UNDO:
        break;
    }
}

/* Several rounds of an event subprocess share a board. */
static void begin(const struct move *m) {
    struct spot *spot = spot_of(m->board, m->shape);
    if (spot->has_failed[m->instance]) {
        spot->has_failed[m->instance] = false;
        return;
    }
    if (spot->unbegun == 0) {
        take_token(m);
        spot->tokens++;
        spot->unbegun = spot->unfinished = m->shape->instance_count;
    }
    spot->unbegun -= spot->unbegun > 0;
    spot->has_begun = true;
    struct board **inside = &spot->insides[m->instance];
    if (*inside)
        (*inside)->starts++;
    else if (m->shape->shape_count > 0)
        *inside = new_board(m->s, m->shape);
    for (size_t i = 0; m->shape->compensates && i < m->board->graph->shape_count; i++) {
        if (m->board->spots[i].unfinished > 0) /* its instances count only once all have ended */
            continue;
        m->board->spots[i].owed += m->board->spots[i].undoable;
        m->board->spots[i].undoable = 0;
    }
}

static void check_empty(struct move m, struct board *board) {
    demand(&m, board->starts == 0, "has ended before it began");
    for (size_t i = 0; i < board->graph->shape_count; i++) {
        m.shape = board->graph->shapes[i];
        demand(&m, !has_token(board, m.shape), "has a token, and its graph has ended");
        demand(&m, board->spots[i].owed <= 0, "was not compensated");
    }
}

static void give_tokens(const struct move *m, const char *result) {
    for (size_t i = 0; i < m->board->graph->line_count; i++) {
        const struct line *line = m->board->graph->lines[i];
        bool is_late = line->to->entrance == ENTRANCE_FIRST && spot_of(m->board, line->to)->has_begun;
        if (line->from == m->shape && !is_late)
            m->board->on_lines[i] += m->shape->tells_way ? text_equal(result, line->id) : line->is_taken;
    }
}

/* Those in instances of its subprocess that have ended. */
static int64_t *earlier_completions(const struct move *m, const struct shape *shape) {
    struct map *counts = &m->game->completions;
    counts->arena = &m->s->arena;
    if (!map_get(counts, shape->id))
        map_put(counts, shape->id, ARENA_NEW(counts->arena, int64_t));
    return map_get(counts, shape->id);
}

static void finish(const struct move *m, const char *result, bool is_skipped) {
    struct spot *spot = spot_of(m->board, m->shape);
    struct board **inside = &spot->insides[m->instance];
    demand(m, spot->tokens > 0, "has ended without a token");
    if (*inside && spot->tokens == 1) {
        if (!is_skipped)
            check_empty(*m, *inside);
        for (size_t i = 0; !is_skipped && i < m->shape->shape_count; i++)
            *earlier_completions(m, m->shape->shapes[i]) += (*inside)->spots[i].undoable;
        *inside = NULL;
    }
    spot->has_failed[m->instance] = false;
    spot->undoable += m->shape->has_handler && !is_skipped;
    if (m->shape->instance_count > 1 && spot->unfinished == 1)
        ledger_note("instances_done");
    if (m->shape->keeps_token || (spot->unfinished > 0 && --spot->unfinished > 0))
        return;
    spot->tokens--;
    give_tokens(m, result);
    if (m->shape->terminates)
        clear(m->board);
}

/* Finds the board of a shape, by the `pass` of its entry. Returns how much of that it has used. */
static size_t locate(struct move *m, const struct shape *shape, const json_t *pass) {
    size_t used = 0;
    m->board = m->game->board;
    if (shape->container->container) {
        used = locate(m, shape->container, pass);
        m->board = m->board ? spot_of(m->board, shape->container)->insides[m->instance] : NULL;
    }
    m->instance = shape->instance_count ? (size_t)json_integer_value(json_array_get(pass, used++)) : 0;
    return used;
}

/* The history need not show that such a step has begun. */
static bool is_instant(const json_t *entry) {
    const char *type = value_text_at(entry, "type");
    return text_equal(type, "event") || text_equal(type, "gateway") || text_equal(type, "manual") ||
           text_equal(type, "set");
}

/* An activity can be skipped before it has begun. One with boundary events can also be skipped until those
 * are put away, which moves no token. */
static void skip_idle(const struct move *m, const char *result) {
    if (m->game->just_ended == m->shape)
        return;
    m->game->just_ended = m->shape;
    take_token(m);
    spot_of(m->board, m->shape)->has_begun = true;
    give_tokens(m, result);
}

static void compensate(const struct move *m) {
    struct spot *spot = m->board ? spot_of(m->board, m->shape) : NULL;
    int64_t *earlier = earlier_completions(m, m->shape);
    if (spot && spot->owed > 0)
        spot->owed--;
    else if (*earlier > 0)
        --*earlier;
    else
        demand(m, !spot || spot->undoable-- > 0, "is compensated too often");
    ledger_note("compensated");
}

static void play(struct move *m, const char *event, const json_t *entry) {
    locate(m, m->shape, json_object_get(entry, "pass"));
    if (text_equal(event, "undoing")) {
        compensate(m);
    } else if (text_equal(event, "started") || text_equal(event, "finished") ||
               text_equal(event, "skipped")) {
        if (m->shape->entrance == ENTRANCE_UNDO)
            return;
        demand(m, m->board, "has moved in a subprocess that is not under way");
        if (text_equal(event, "skipped") && spot_of(m->board, m->shape)->tokens == 0) {
            skip_idle(m, value_text_or_empty(entry, "result"));
            return;
        }
        m->game->just_ended = text_equal(event, "started") ? NULL : m->shape;
        if (text_equal(event, is_instant(entry) ? "finished" : "started"))
            begin(m);
        if (!text_equal(event, "started"))
            finish(m, value_text_or_empty(entry, "result"), text_equal(event, "skipped"));
    } else if (m->board && (text_equal(event, "failed") || text_equal(event, "retrying"))) {
        spot_of(m->board, m->shape)->has_failed[m->instance] = true;
    }
}

static const struct shape *process_of(const struct shape *shape) {
    return shape->container ? process_of(shape->container) : shape;
}

/* A jump puts a token anywhere, a cancel takes all, and a migration to another drawing brings other rules. */
static bool ends_game(const struct simulation *s, const struct game *game, const char *event) {
    const char *flow = game->board ? game->board->graph->id : "";
    return text_equal(event, "jumped") || text_equal(event, "run_cancelling") ||
           (text_equal(event, "run_migrated") && *flow == 'f' && s->is_redrawn[flow[1] - '0']);
}

void play_entry(struct simulation *s, int64_t run, const json_t *entry) {
    const char *id = value_text_or_empty(entry, "task"), *event = value_text_at(entry, "event");
    struct game *game = map_get_number(&s->games, run);
    if (!game)
        map_put_number(&s->games, run, game = ARENA_NEW(&s->arena, struct game));
    struct move m = {
        s, game,
        .shape = map_get(&s->shapes, arena_copy(&s->arena, id, strlen(id) - text_ends_with(id, "_")))};
    game->run = run;
    game->step = s->step;
    if ((game->is_off |= ends_game(s, game, event)))
        return;
    if (m.shape && !game->board)
        game->board = new_board(s, process_of(m.shape));
    if (m.shape) {
        play(&m, event, entry);
    } else if (game->board && text_equal(event, "run_completed")) {
        m.shape = game->board->graph;
        check_empty(m, game->board);
        ledger_note("game_over");
    }
}

static void check_still(struct move m, struct board *board) {
    for (size_t i = 0; board && i < board->graph->shape_count; i++) {
        m.board = board;
        m.shape = board->graph->shapes[i];
        demand(&m, !is_enabled(&m), "has the tokens that it needs, and has not begun");
        for (size_t j = 0; j < INSTANCES_MAX; j++)
            check_still(m, board->spots[i].insides[j]);
    }
}

void check_games(struct simulation *s) {
    for (size_t i = 0; i < s->games.count; i++) {
        struct game *game = s->games.entries[i].value;
        if (game->board && !game->is_off && game->step == s->step &&
            ledger_query(s, "SELECT 1 FROM seen WHERE number = ? AND status = 2", number_text(s, game->run)))
            check_still((struct move){s, game}, game->board);
    }
}
