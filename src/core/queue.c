/* The command queue of a run. */
#include "core/state.h"

#include "base/emit.h"

#include <assert.h>

enum { COMMANDS_PER_LOAD = 32 };

bool queue_is_empty(const struct queue *queue) {
    return queue->head == queue->tail && !queue->arrivals;
}

bool queue_claim_review(struct queue *queue) {
    if (queue->review_place > 0)
        return false;
    queue->review_place = queue->tail - queue->head + 1;
    for (const struct queued_command *arrival = queue->arrivals; arrival; arrival = arrival->next)
        queue->review_place++;
    return true;
}

void run_deliver(struct run *run, struct command command) {
    struct queue *queue = &run->queue;
    if (command.kind == COMMAND_TIMER && command.to.activation == 0) {
        run->has_continuation = false;
        return;
    }
    if (command.kind == COMMAND_REPLY && run->is_held_by_effect &&
        command.to.activation == run->holder->number && command.data) {
        run->held_reply = command.data;
        return;
    }
    if (warning_take_timer(run, &command) || locks_take_grant(run, &command) ||
        (run->sealed && sealed_take_reply(run, &command)))
        return;
    struct queued_command *arrival = ARENA_NEW(run->arena, struct queued_command);
    arrival->command = command;
    *(queue->arrivals ? &queue->last_arrival->next : &queue->arrivals) = arrival;
    queue->last_arrival = arrival;
}

void command_encode(const struct command *command, const char *key, struct buffer *out) {
    emit_object(out, key);
    emit_integer(out, "k", command->kind);
    emit_integer_if_set(out, "p", command->to.part);
    emit_integer_if_set(out, "a", command->to.activation);
    emit_text_if_set(out, "s", command->task);
    emit_integer(out, "t", command->at_ms);
    emit_integer_if_set(out, "c", command->consumed_signal);
    emit_text_if_set(out, "e", command->event);
    emit_integer_if_set(out, "h", command->chain);
    emit_text_if_set(out, "b", command->by);
    emit_integer_if_set(out, "n", command->steps_since_wait);
    if (command->data)
        emit_value(out, "d", command->data);
    emit_object_end(out);
}

struct command command_decode(const json_t *stored) {
    int64_t kind = value_integer_at(stored, "k");
    struct command command = {.kind = (enum command_kind)kind,
                              .to = {value_integer_at(stored, "p"), value_integer_at(stored, "a")},
                              .task = value_text_at(stored, "s"),
                              .at_ms = time_clamp(value_integer_at(stored, "t")),
                              .data = json_object_get(stored, "d"),
                              .consumed_signal = value_integer_at(stored, "c"),
                              .event = value_text_at(stored, "e"),
                              .chain = value_integer_at(stored, "h") & 0xFFFF,
                              .by = value_text_at(stored, "b"),
                              .steps_since_wait = value_integer_at(stored, "n") & 0xFFFFFF};
    if (kind < COMMAND_TIMER || kind > COMMAND_RECORD ||
        (kind == COMMAND_RECORD ? !command.data : kind >= COMMAND_EVENT && !command.event))
        run_damaged("a queued command is of no known kind");
    return command;
}

void run_queue_bounds(const struct run *run, int64_t *first, int64_t *end) {
    *first = run->queue.head;
    *end = run->queue.tail;
}

void run_emit_command(struct run *run, int64_t number, struct buffer *out) {
    static const char *const kinds[] = {[COMMAND_TIMER] = "timer",
                                        [COMMAND_REPLY] = "reply",
                                        [COMMAND_EVENT] = "event",
                                        [COMMAND_BROADCAST] = "event",
                                        [COMMAND_RECORD] = "record"};
    struct part_list found = run_load_parts(run, COMMAND_PARTS + number, COMMAND_PARTS + number, 1);
    struct command command = command_decode(found.count ? run_parse_stored(run, found.items[0].text) : NULL);
    if (command.kind == COMMAND_REPLY)
        json_object_del(command.data, "hidden");
    emit_object(out, NULL);
    emit_text(out, "kind",
              command.kind == COMMAND_REPLY && json_object_get(command.data, "signal") ? "signal"
                                                                                       : kinds[command.kind]);
    emit_time(out, "at", command.at_ms);
    emit_text(out, "task", command.task);
    emit_text(out, "name", command.event);
    emit_flag(out, "broadcast", command.kind == COMMAND_BROADCAST);
    emit_text_if_set(out, "by", command.by);
    emit_value(out, "data", command.data);
    emit_object_end(out);
}

struct command queue_take(struct run *run) {
    struct queue *queue = &run->queue;
    queue->review_place -= queue->review_place > 0;
    if (queue->head == queue->tail) {
        struct queued_command *arrival = queue->arrivals;
        assert(arrival);
        queue->arrivals = arrival->next;
        return arrival->command;
    }
    if (queue->loaded.count == 0)
        queue->loaded = run_load_parts(run, COMMAND_PARTS + queue->head, COMMAND_PARTS + queue->tail - 1,
                                       run_parts_at_once(run, COMMANDS_PER_LOAD));
    if (queue->loaded.count == 0 || queue->loaded.items->number != COMMAND_PARTS + queue->head)
        run_damaged("a queued command is missing");
    queue->head++;
    queue->loaded.count--;
    return command_decode(run_parse_stored(run, queue->loaded.items++->text));
}

void queue_save(struct run *run) {
    struct queue *queue = &run->queue;
    if (queue->head > queue->stored_head)
        run_drop_parts(run, COMMAND_PARTS + queue->stored_head, COMMAND_PARTS + queue->head - 1);
    if (queue->head == queue->tail)
        queue->head = queue->tail = 0;
    for (; queue->arrivals; queue->arrivals = queue->arrivals->next) {
        struct buffer text = {.arena = run->arena};
        command_encode(&queue->arrivals->command, NULL, &text);
        run_put_part(run, COMMAND_PARTS + queue->tail++, buffer_text(&text));
    }
    queue->stored_head = queue->head;
}
