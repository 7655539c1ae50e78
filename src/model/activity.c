#include "model/activity.h"

#include "base/emit.h"

bool step_always(const struct step *step) {
    (void)step;
    return true;
}

void activity_type_emit(const struct activity_type *type, struct buffer *out) {
    emit_object(out, NULL);
    emit_text(out, "type", type->name);
    emit_text_if_set(out, "alias", type->alias);
    emit_text(out, "description", type->description);
    param_list_emit(type->params, out, "params");
    emit_list(out, "results");
    for (const char *const *result = type->results; result && *result; result++)
        emit_text(out, NULL, *result);
    if (!type->results)
        emit_text(out, NULL, "done");
    emit_list_end(out);
    emit_list(out, "outputs");
    for (size_t i = 0; i < type->output_count; i++) {
        const struct output_spec *output = &type->outputs[i];
        emit_object(out, NULL);
        emit_text(out, "name",
                  arena_format(out->arena, "<%s>%s", output->stem ? output->stem : "id",
                               output->suffix ? output->suffix : ""));
        emit_text(out, "description", output->description);
        emit_object_end(out);
    }
    emit_list_end(out);
    emit_object_end(out);
}
