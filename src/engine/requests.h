/* Turns what runs ask for into store operations. */
#pragma once

#include "core/request.h"
#include "store/ops/rows.h"

struct live;
struct turn;

typedef void request_handler(struct turn *turn, struct live *live, const struct request *request);

void requests_carry_out(struct turn *turn, struct live *live);

/* Where a request comes from, and its reply goes. */
struct task_address request_asker(const struct live *live, const struct request *request);
void reply_to(struct turn *turn, const struct task_address *task, json_t *reply);
void reply_by(struct turn *turn, const struct task_address *task, json_t *reply, const char *by);
