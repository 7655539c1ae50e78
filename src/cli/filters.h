/* The options that choose runs. Each has the name of a parameter of the API, with dashes. */
#pragma once

#include "cli/invocation.h"
#include "client/client.h"

extern const struct option filter_options[];

#define FLOW_FILTER (&filter_options[0])
#define STATUS_FILTER (&filter_options[1])
#define TASK_FILTER (&filter_options[2])

/* All but that of the task, which some commands describe in their own way. */
#define FILTER_OPTIONS                                                                                       \
    FLOW_FILTER, STATUS_FILTER, &filter_options[3], &filter_options[4], &filter_options[5],                  \
        &filter_options[6], &filter_options[7], &filter_options[8], &filter_options[9], &filter_options[10], \
        &filter_options[11], &filter_options[12], &filter_options[13], &filter_options[14]

size_t filters_given(const struct invocation *invocation);

/* For the API, or NULL. It also takes a duration ago, and a day or time in UTC as the tables print it. */
const char *option_past_time(struct invocation *invocation, struct client *client,
                             const struct option *option);

/* As arguments of the API. */
json_t *filters_read(struct invocation *invocation, struct client *client);
void query_add_all(struct buffer *target, json_t *arguments);
