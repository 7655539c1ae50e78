#include "expr/feel/temporal.h"

#include "base/duration.h"
#include "base/text.h"
#include "base/zone.h"

#include <stdlib.h>

#define EPOCH_DATE "1970-01-01T"

enum { MONTHS_MAX = 12 * 10000, ZONE_LOADING_BYTES = 512 };

const char *const TEMPORAL_NAMES[] = {"date", "time", "date and time", "days and time duration",
                                      "years and months duration"};

/* A null that is known by its address, and like Jansson's own is never freed. */
static json_t mark = {JSON_NULL, (size_t)-1};

bool temporal_of(const json_t *value, struct temporal *t) {
    if (json_object_get(value, "@") != &mark)
        return false;
    *t = (struct temporal){(enum temporal_kind)value_integer_at(value, "@kind"),
                           value_integer_at(value, "@amount"), json_object_get(value, "@offset") != NULL,
                           value_integer_at(value, "@offset"), value_text_at(value, "@zone")};
    return true;
}

int64_t temporal_time_of_day(struct temporal t) {
    return (t.amount % DAY_MS + DAY_MS) % DAY_MS;
}

json_t *temporal_value(struct invocation *call, struct temporal t) {
    int64_t most = t.kind == TEMPORAL_MONTHS ? MONTHS_MAX : TIME_MAX_MS - TIME_MIN_MS;
    if (t.kind == TEMPORAL_TIME)
        t.amount = temporal_time_of_day(t);
    if (t.kind == TEMPORAL_DATE)
        t = (struct temporal){t.kind, t.amount - temporal_time_of_day(t)};
    if (t.kind < TEMPORAL_SPAN ? t.amount != time_clamp(t.amount) : t.amount > most || t.amount < -most)
        return evaluation_fail(call->evaluation, "the time is outside the years 0000 to 9999");
    json_t *value = value_new_object(call->evaluation->arena);
    value_put(value, "@", &mark);
    value_put_integer(value, "@kind", t.kind);
    value_put_integer(value, "@amount", t.amount);
    value_put_text(value, "@zone", t.zone);
    if (t.has_offset)
        value_put_integer(value, "@offset", t.offset_ms);
    return value;
}

static bool is_offset(const char *zone) {
    return *zone == '+' || *zone == '-' || text_equal(zone, "Z");
}

static bool set_offset(struct temporal *t, const char *zone, bool keeps_instant, struct evaluation *e) {
    int64_t instant_ms = t->amount - t->offset_ms;
    struct written_time written;
    t->has_offset = true;
    t->zone = is_offset(zone) ? NULL : zone;
    if (is_offset(zone)) {
        if (!timestamp_read(arena_format(e->arena, EPOCH_DATE "00:00%s", zone), &written, &e->error))
            return false;
        t->offset_ms = written.offset_ms;
        instant_ms = keeps_instant ? instant_ms : t->amount - t->offset_ms;
    } else {
        const struct zone *rules = zone_load(e->arena, zone, &e->error);
        e->work_bytes += ZONE_LOADING_BYTES;
        if (!rules)
            return false;
        instant_ms = keeps_instant ? instant_ms : zone_time_of(rules, time_clamp(t->amount));
        t->offset_ms = zone_at(rules, time_clamp(instant_ms)).offset_ms;
    }
    t->amount = instant_ms + t->offset_ms;
    return true;
}

bool temporal_place(struct temporal *t, const char *zone, struct evaluation *e) {
    return set_offset(t, zone, false, e);
}

bool temporal_move_to(struct temporal *t, const char *zone, struct evaluation *e) {
    return set_offset(t, zone, true, e);
}

static bool read_duration(const char *text, struct temporal *t, struct error *error) {
    struct period period;
    if (!period_parse(text, &period, error))
        return false;
    bool has_months = strcspn(text, "YM") < strcspn(text, "T");
    *t = has_months ? (struct temporal){TEMPORAL_MONTHS, period.months}
                    : (struct temporal){TEMPORAL_SPAN, period.days * DAY_MS + period.ms};
    return !has_months || (period.days == 0 && period.ms == 0) ||
           error_set(error, ERROR_INVALID,
                     "\"%.60s\" mixes months with days or hours; add two durations to a time", text);
}

/* Its parts are the local time, an offset, and a zone after @ or in brackets. */
bool temporal_read(const char *text, struct evaluation *e, struct temporal *t) {
    if (text[*text == '-'] == 'P')
        return read_duration(text, t, &e->error);
    bool is_time = strspn(text, "T0123456789") == strcspn(text, ":") && strchr(text, ':');
    const char *whole = is_time ? arena_format(e->arena, EPOCH_DATE "%s", text + (*text == 'T')) : text;
    size_t date_length = strnlen(whole, strlen(EPOCH_DATE) - 1);
    size_t local_length = date_length + strcspn(whole + date_length, "Z+-@[");
    const char *offset = whole + local_length, *zone = offset + strcspn(offset, "@[");
    *t = (struct temporal){is_time ? TEMPORAL_TIME : whole[date_length] ? TEMPORAL_DATE_TIME : TEMPORAL_DATE};
    const char *local =
        arena_format(e->arena, "%.*s%sZ", (int)local_length, whole, t->kind == TEMPORAL_DATE ? "T00:00" : "");
    if (!timestamp_parse(local, &t->amount, &e->error))
        return error_set(&e->error, ERROR_INVALID,
                         "\"%.60s\" is no date, time or duration; write it like 2027-01-31, "
                         "2027-01-31T08:00:00Z, 08:00:00 or PT2H",
                         text);
    if (zone > offset && !temporal_place(t, arena_copy(e->arena, offset, (size_t)(zone - offset)), e))
        return false;
    return !*zone || set_offset(t, arena_copy(e->arena, zone + 1, strcspn(zone + 1, "]")), zone > offset, e);
}

static void write_part(struct buffer *out, int64_t count, char unit) {
    if (count != 0)
        buffer_format(out, "%lld%c", (long long)count, unit);
}

static void write_fraction(struct buffer *out, int64_t ms) {
    if (ms % SECOND_MS != 0)
        buffer_format(out, ".%03d", (int)(ms % SECOND_MS));
    while (ms % SECOND_MS != 0 && out->data[out->length - 1] == '0')
        out->length--;
}

static void write_duration(struct buffer *out, struct temporal t) {
    int64_t amount = llabs(t.amount);
    buffer_add_text(out, t.amount < 0 ? "-P" : "P");
    if (amount == 0) {
        buffer_add_text(out, t.kind == TEMPORAL_MONTHS ? "0Y" : "0D");
    } else if (t.kind == TEMPORAL_MONTHS) {
        write_part(out, amount / 12, 'Y');
        write_part(out, amount % 12, 'M');
    } else {
        write_part(out, amount / DAY_MS, 'D');
        buffer_add_text(out, amount % DAY_MS != 0 ? "T" : "");
        write_part(out, amount % DAY_MS / HOUR_MS, 'H');
        write_part(out, amount % HOUR_MS / MINUTE_MS, 'M');
        if (amount % MINUTE_MS != 0) {
            buffer_add_integer(out, amount % MINUTE_MS / SECOND_MS);
            write_fraction(out, amount);
            buffer_add_char(out, 'S');
        }
    }
}

static void write_offset(struct buffer *out, int64_t offset_ms) {
    int seconds = (int)(llabs(offset_ms) / SECOND_MS);
    if (seconds == 0)
        buffer_add_char(out, 'Z');
    else
        buffer_format(out, "%c%02d:%02d", offset_ms < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60);
    if (seconds % 60 != 0)
        buffer_format(out, ":%02d", seconds % 60);
}

void temporal_write(struct buffer *out, struct temporal t, bool as_feel) {
    if (t.kind >= TEMPORAL_SPAN) {
        write_duration(out, t);
        return;
    }
    struct civil_time c = civil_from_time(t.amount);
    if (t.kind != TEMPORAL_TIME)
        buffer_format(out, "%04d-%02d-%02d%s", c.year, c.month, c.day, t.kind == TEMPORAL_DATE ? "" : "T");
    if (t.kind != TEMPORAL_DATE)
        buffer_format(out, "%02d:%02d:%02d", c.hour, c.minute, c.second);
    write_fraction(out, c.millisecond);
    if (t.has_offset && !(t.zone && as_feel))
        write_offset(out, t.offset_ms);
    if (t.zone)
        buffer_format(out, as_feel ? "@%s" : "[%s]", t.zone);
}

json_t *temporals_as_text(struct arena *arena, json_t *value) {
    struct temporal t;
    struct buffer text = {.arena = arena};
    json_t *copy = NULL, *member, *written;
    const char *key;
    size_t index;
    if (temporal_of(value, &t)) {
        temporal_write(&text, t, false);
        return value_from_buffer(arena, &text);
    }
    json_array_foreach(value, index, member)
        if ((written = temporals_as_text(arena, member)) != member)
            json_array_set(copy = copy ? copy : value_keep(arena, json_copy(value)), index, written);
    json_object_foreach(value, key, member)
        if ((written = temporals_as_text(arena, member)) != member)
            value_put(copy = copy ? copy : value_keep(arena, json_copy(value)), key, written);
    return copy ? copy : value;
}
