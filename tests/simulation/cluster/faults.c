/* Bad luck for a node: it is killed, it stalls, or it loses its connections.
 *
 * None strikes between a commit's answer and the effects and answers that follow. To all others, a death
 * there is the same as one that loses the answer, and a stall the same as effects and answers that are slow.
 */
#include "stage.h"

enum { MOVES_MAX = 40, TICKS_TO_BE_REPLACED = 3 };

static struct node *addressed_node(struct simulation *s) {
    return &nodes[s->addressee - s->members];
}

static bool is_writing(const struct node *node) {
    return node->is_in_turn && node->will_write;
}

/* Returns false if it has come to rest or to a lock instead. */
static bool bring_to(struct node *node, enum point point) {
    if (node->is_frozen)
        return false;
    if (node->point == AT_REST)
        start_any(node->s);
    for (int count = 0; count < MOVES_MAX; count++) {
        if (node->point == point && is_writing(node) && (point == AT_COMMIT || one_in(node->s, 3)))
            return true;
        if (!node_move(node))
            break;
    }
    return false;
}

static void bring_anywhere(struct node *node) {
    if (!one_in(node->s, 4))
        bring_to(node, one_in(node->s, 2) ? AT_COMMIT : AT_BATCH);
}

static void cut_both(struct node *node, bool is_silent) {
    cut_line(node, ENGINE_LINE, is_silent);
    cut_line(node, HEART_LINE, is_silent);
}

static bool lose_answer_to_commit(struct node *node) {
    if (!bring_to(node, AT_COMMIT))
        return false;
    int64_t change_count = mirror_change_count();
    narrate(node->s, "engine %lld loses the answer to its commit", (long long)node->member->epoch);
    node->loses_answer = true;
    node_move(node);
    node->loses_answer = false;
    return mirror_change_count() > change_count;
}

static void replace(struct node *node) {
    node_close(node);
    ledger_note("restart");
    node_open(node);
    look(node->s);
}

/* Whatever it still tries cannot reach the database. If its machine has gone with it, the server is not told.
 */
void kill_any(struct simulation *s) {
    struct node *node = addressed_node(s);
    uint64_t moment = (s->seed + node->kill_count++) % 4; /* in turn, so that few seeds have them all */
    if (moment == 1 || moment == 2)
        bring_to(node, moment == 1 ? AT_BATCH : AT_COMMIT);
    else if (moment == 3 && lose_answer_to_commit(node))
        ledger_note("killed_after_commit");
    if (is_writing(node))
        ledger_note(node->point == AT_COMMIT ? "killed_before_commit" : "killed_in_turn");
    bool is_silent = one_in(s, 3);
    narrate(s, "engine %lld is killed%s", (long long)node->member->epoch,
            is_silent ? " with its machine" : "");
    node->is_cut_off = true;
    cut_both(node, is_silent);
    while (node->point != AT_REST)
        node_move(node);
    replace(node);
}

void restart_any(struct simulation *s) {
    struct node *node = addressed_node(s);
    if (node->point != AT_REST)
        return;
    narrate(s, "engine %lld is stopped", (long long)node->member->epoch);
    note_trouble();
    replace(node);
}

static void leave_to_the_others(struct simulation *s) {
    for (int count = 0; count < TICKS_TO_BE_REPLACED; count++) {
        tick(s);
        work_for_a_while(s);
    }
}

static void mend(struct node *node) {
    struct simulation *s = node->s;
    if (!node->is_heart_frozen && !node->is_cut_off)
        return;
    long long epoch = node->member->epoch;
    narrate(s, "engine %lld is back", epoch);
    if (node->is_frozen && !database_ask(s, TEXT(s, "SELECT 1 FROM engines WHERE epoch = %lld", epoch)))
        ledger_note(is_writing(node) ? "woke_in_turn" : "woke");
    node->is_frozen = node->is_heart_frozen = node->is_cut_off = false;
    note_trouble();
}

/* If there is one. They may end while it is away. */
static struct node *node_with_effects(struct simulation *s) {
    EACH_NODE(node) {
        if (ledger_query(s, "SELECT 1 FROM effects WHERE owner = ?", number_text(s, node->member->epoch)))
            s->addressee = node->member;
    }
    return addressed_node(s);
}

void stall_any(struct simulation *s) {
    struct node *node = node_with_effects(s);
    bring_anywhere(node);
    narrate(s, "engine %lld stalls", (long long)node->member->epoch);
    node->is_frozen = node->is_heart_frozen = true;
    if (one_in(s, 3))
        return;
    if (one_in(s, 2))
        end_effects(s, 1 + random_below(s, 4));
    leave_to_the_others(s);
    if (one_in(s, 2))
        mend(node);
}

/* Once taken for dead, the engine begins its effects anew, and is not told that it loses them again. */
void stall_any_heart(struct simulation *s) {
    struct node *node = node_with_effects(s);
    narrate(s, "the heart of engine %lld stalls", (long long)node->member->epoch);
    node->is_heart_frozen = true;
    tick(s);
    tick(s);
    start_any(s);
    for (int count = 0; count < 2 * MOVES_MAX && !node->is_frozen && node_move(node);)
        count++;
    leave_to_the_others(s);
    end_effects(s, 1 + random_below(s, 4));
}

void cut_any(struct simulation *s) {
    struct node *node = addressed_node(s);
    if (one_in(s, 2)) {
        lose_answer_to_commit(node);
        return;
    }
    bring_anywhere(node);
    enum line line = one_in(s, 4) ? HEART_LINE : ENGINE_LINE;
    bool is_silent = one_in(s, 2);
    narrate(s, "engine %lld loses %s connection%s", (long long)node->member->epoch,
            line == HEART_LINE ? "its heart's" : "its", is_silent ? ", and the server is not told" : "");
    if (line == ENGINE_LINE && is_writing(node))
        ledger_note("cut_in_turn");
    cut_line(node, line, is_silent);
}

void cut_off_any(struct simulation *s) {
    struct node *node = addressed_node(s);
    bring_anywhere(node);
    narrate(s, "engine %lld is cut off", (long long)node->member->epoch);
    node->is_cut_off = true;
    cut_both(node, one_in(s, 2));
    if (one_in(s, 2))
        leave_to_the_others(s);
}

void mend_any(struct simulation *s) {
    mend(addressed_node(s));
}

void mend_all(struct simulation *s) {
    (void)s;
    EACH_NODE(node) {
        mend(node);
    }
}
