/* Puts the engine's messages and times into a person's language and time zone. */
#pragma once

#include "base/buffer.h"
#include "base/zone.h"
#include "messages/match.h"

/* Zeroed, it reads English in UTC. */
struct reader {
    bool is_german;
    const struct zone *zone;
};

/* `languages` is a tag such as de-AT, or an Accept-Language header. `zone` is like Europe/Berlin. What is
 * NULL or unknown gives English or UTC. */
struct reader reader_of(struct arena *arena, const char *languages, const char *zone);

/* One of the engine's messages, or `english` itself if it has no row. */
const char *reader_text(struct arena *arena, struct reader reader, const char *english);

/* The same for a failure, whose error code tells whether a user has written the message. */
const char *reader_failure(struct arena *arena, struct reader reader, const char *english, const char *code);
enum author author_of_failure(const char *code);

/* Such as `2027-01-31 09:00 CET`, or `31.01.2027, 09:00 MEZ`. */
const char *reader_time(struct arena *arena, struct reader reader, int64_t time_ms);

/* Writes an object with `code`, `arguments` and, if there is a reader, `text`. */
void match_emit(const struct match *match, const struct reader *reader, struct buffer *out, const char *key);
