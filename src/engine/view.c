#include "engine/view.h"

#include "base/emit.h"
#include "base/limits.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/turn.h"

enum { BRIEF_EXECUTING_MAX = 10 };

static void emit_damage(const struct run_row *row, struct buffer *out) {
    emit_object(out, "error");
    emit_text(out, "task", NULL);
    emit_text(out, "message", row->damage);
    emit_object_end(out);
    emit_json(out, "variables", "{}");
    emit_json(out, "executing", "[]");
}

void view_run(struct turn *turn, struct live *live, bool is_brief, struct buffer *out) {
    const struct run_row *row = &live->row;
    struct run *run = live_run(turn, live);
    size_t length_before = out->length;
    emit_object(out, NULL);
    emit_text(out, "id", id_text(turn, live->number, row->label));
    emit_text(out, "flow", row->flow);
    emit_integer(out, "version", row->version);
    emit_text(out, "key", row->key);
    emit_text(out, "status", run_status_name((enum run_status)row->status));
    emit_text(out, "parent", row->parent ? id_text(turn, row->parent, row->parent_label) : NULL);
    emit_time(out, "started_at", time_clamp(row->started_ms));
    emit_time(out, "ended_at",
              run_status_is_final((enum run_status)row->status) ? time_clamp(row->ended_ms) : TIME_NEVER);
    emit_integer(out, "revision", row->revision);
    if (run) {
        if (!is_brief)
            run_emit_variables(run, out);
        emit_text_if_set(out, "traceparent", run_trace(run).parent);
        run_emit_error(run, out);
        run_emit_executing(run, is_brief ? BRIEF_EXECUTING_MAX : EXECUTING_SHOWN_MAX, out);
    } else {
        emit_damage(row, out);
    }
    emit_object_end(out);
    arena_count(turn->arena, 2 * (out->length - length_before)); /* a buffer grows by doubling */
    turn->current_run = 0;
}
