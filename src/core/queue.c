/* The command queue of a run. */
#include "core/state.h"

#include "base/emit.h"

#include <assert.h>

enum { COMMANDS_PER_LOAD = 32 };

bool queue_is_empty(const struct queue *queue) {
    return queue->head == queue->tail && !queue->arrivals;
}

void run_deliver(struct run *run, struct command command) {
    struct queue *queue = &run->queue;
    if (command.kind == COMMAND_TIMER && command.to.activation == 0) {
        run->has_continuation = false;
        return;
    }
    struct queued_command *arrival = ARENA_NEW(run->arena, struct queued_command);
    arrival->command = command;
    *(queue->arrivals ? &queue->last_arrival->next : &queue->arrivals) = arrival;
    queue->last_arrival = arrival;
}

static const char *encode(struct run *run, const struct command *command) {
    struct buffer out = {.arena = run->arena};
    emit_object(&out, NULL);
    emit_integer(&out, "k", command->kind);
    emit_integer_if_set(&out, "p", command->to.part);
    emit_integer_if_set(&out, "a", command->to.activation);
    emit_text_if_set(&out, "s", command->task);
    emit_integer(&out, "t", command->at_ms);
    emit_integer_if_set(&out, "c", command->consumed_signal);
    if (command->data)
        emit_value(&out, "d", command->data);
    emit_object_end(&out);
    return buffer_text(&out);
}

static struct command decode(struct run *run, const char *text) {
    json_t *stored = run_parse_stored(run, text);
    int64_t kind = value_integer_at(stored, "k");
    if (kind < COMMAND_TIMER || kind > COMMAND_REPLY)
        run_damaged("a queued command is of no known kind");
    return (struct command){.kind = (enum command_kind)kind,
                            .to = {value_integer_at(stored, "p"), value_integer_at(stored, "a")},
                            .task = value_text_at(stored, "s"),
                            .at_ms = value_integer_at(stored, "t"),
                            .data = json_object_get(stored, "d"),
                            .consumed_signal = value_integer_at(stored, "c")};
}

struct command queue_take(struct run *run) {
    struct queue *queue = &run->queue;
    if (queue->head == queue->tail) {
        struct queued_command *arrival = queue->arrivals;
        assert(arrival);
        queue->arrivals = arrival->next;
        return arrival->command;
    }
    if (queue->loaded.count == 0)
        queue->loaded = run_load_parts(run, COMMAND_PARTS + queue->head, COMMAND_PARTS + queue->tail - 1,
                                       COMMANDS_PER_LOAD);
    if (queue->loaded.count == 0 || queue->loaded.items->number != COMMAND_PARTS + queue->head)
        run_damaged("a queued command is missing");
    queue->head++;
    queue->loaded.count--;
    return decode(run, queue->loaded.items++->text);
}

void queue_save(struct run *run) {
    struct queue *queue = &run->queue;
    if (queue->head > queue->stored_head)
        run_drop_parts(run, COMMAND_PARTS + queue->stored_head, COMMAND_PARTS + queue->head - 1);
    if (queue->head == queue->tail)
        queue->head = queue->tail = 0;
    for (; queue->arrivals; queue->arrivals = queue->arrivals->next)
        run_put_part(run, COMMAND_PARTS + queue->tail++, encode(run, &queue->arrivals->command));
    queue->stored_head = queue->head;
}
