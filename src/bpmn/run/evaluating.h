#pragma once

#include "core/step.h"

/* As the thread sees its variables, with the members of `locals`, which may be NULL, before them. */
bool process_evaluate(struct thread *thread, json_t *locals, const struct argument *argument, json_t **value,
                      struct error *error);
bool process_test(struct thread *thread, json_t *locals, const struct argument *condition, bool *truth,
                  struct error *error);

/* Fails the step that the thread has begun. */
void process_fail(struct thread *thread, const struct error *error);

extern const struct param_spec process_value_param, process_condition_param;
