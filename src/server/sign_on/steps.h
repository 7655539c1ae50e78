/* The requests of a sign-in that need the provider. */
#pragma once

#include "server/sign_on/visit.h"

extern const struct operation begin_sign_in_operation, finish_sign_in_operation;

/* Answers the visit's call, or prepares it anew as one for the engine. False if it has refused the visit. */
bool sign_in_perform(struct visit *visit);
