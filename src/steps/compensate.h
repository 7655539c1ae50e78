/* What each block has whose children are undos. It adds a `begin`, and an `advance` that chooses them. */
#pragma once

#include "core/step.h"

void compensate_adopt(struct activation *block, struct thread *undo);
void compensate_child_ended(struct activation *block, struct thread *undo);

#define COMPENSATING_METHODS                                                                                 \
    .keeps_undos = true, .is_atomic = true, .adopt = compensate_adopt,                                       \
    .child_ended = compensate_child_ended, .migrate = migrates_freely
