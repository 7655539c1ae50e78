#include "engine/caller.h"

#include "base/text.h"

const struct choice role_choices[] = {{"admin"},    {"operator"}, {"viewer"}, {"worker"},
                                      {"approver"}, {"deployer"}, {0}};

bool patterns_match(const char *const *patterns, const char *name) {
    for (size_t i = 0; patterns && patterns[i]; i++)
        if (text_matches(patterns[i], name))
            return true;
    return !patterns;
}

bool caller_may(const struct caller *caller, unsigned roles, const char *flow) {
    for (size_t i = 0; i < caller->grant_count; i++)
        if (roles >> caller->grants[i].role & 1 && patterns_match(caller->grants[i].flows, flow))
            return true;
    return caller->kind == CALLER_OWNER && roles & ADMINS;
}

bool caller_has_role(const struct caller *caller, unsigned roles) {
    for (size_t i = 0; i < caller->grant_count; i++)
        if (roles >> caller->grants[i].role & 1)
            return true;
    return caller->kind == CALLER_OWNER && roles & ADMINS;
}

bool caller_may_use_queue(const struct caller *caller, const char *queue) {
    return patterns_match(caller->queues, queue);
}

enum role caller_first_role(const struct caller *caller) {
    enum role role = ROLE_ADMIN;
    while (role < ROLE_NONE && !caller_has_role(caller, 1U << role))
        role++;
    return role;
}
