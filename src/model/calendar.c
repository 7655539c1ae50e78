#include "model/calendar.h"

#include "base/text.h"
#include "model/reading.h"

enum { NAME, TIMEZONE, DAYS, HOURS };

static const struct param_spec specs[] = {
    [NAME] = {"name", PARAM_NAME},
    [TIMEZONE] = {"timezone", PARAM_NAME, .fallback = "UTC"},
    [DAYS] = {"days", PARAM_SOURCE, .fallback = "mon-fri", .keeps_empty = true},
    [HOURS] = {"hours", PARAM_SOURCE, .fallback = "00:00-24:00", .keeps_empty = true},
    DESCRIPTION_ATTRIBUTE};

static void report_attribute(struct reading *r, const struct xml_element *element, const char *name,
                             const struct error *error) {
    const struct xml_attribute *attribute = xml_attribute(element, name);
    report_error(r->found, attribute ? attribute->position : element->position, "bad-value", "%s: %s", name,
                 error->message);
}

static void read_holiday(struct reading *r, const struct xml_element *element, struct calendar *calendar) {
    static const struct param_spec attributes[] = {
        {"date", PARAM_NAME, .is_required = true}, {"name", PARAM_SOURCE}, DESCRIPTION_ATTRIBUTE};
    json_t *values[COUNT_OF(attributes)] = {0};
    struct error error;
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(attributes), values);
    expect_empty(r, element);
    if (values[0] && !calendar_add_holiday(calendar, json_string_value(values[0]), &error))
        report_attribute(r, element, "date", &error);
    else if (values[0])
        value_append(json_object_get(calendar->texts, "holidays"), values[0]);
}

/* One that cannot be used is left without a zone. That tzdata has lost the zone of a stored one is no damage:
 * it fails the steps that need it, which can be retried. */
void *calendar_read(struct reading *r, const struct xml_element *element,
                    const struct definition *definition) {
    json_t *values[COUNT_OF(specs)] = {0};
    size_t errors = r->found->error_count;
    struct error error;
    struct calendar *calendar = ARENA_NEW(r->arena, struct calendar);
    calendar->dates.arena = r->arena;
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    report_stray_text(r, element);
    calendar->zone_name = values[TIMEZONE] ? json_string_value(values[TIMEZONE]) : "UTC";
    calendar->texts = value_new_object(r->arena);
    value_put_text(calendar->texts, "zone", calendar->zone_name);
    value_put_text(calendar->texts, "days", json_string_value(values[DAYS]));
    value_put_text(calendar->texts, "hours", json_string_value(values[HOURS]));
    value_put(calendar->texts, "holidays", value_new_list(r->arena));
    const struct zone *zone = zone_load(r->arena, calendar->zone_name, &error);
    if (!zone && r->is_deploying)
        report_attribute(r, element, "timezone", &error);
    if (values[DAYS] && !calendar_set_days(calendar, json_string_value(values[DAYS]), &error))
        report_attribute(r, element, "days", &error);
    if (values[HOURS] && !calendar_set_hours(calendar, json_string_value(values[HOURS]), &error))
        report_attribute(r, element, "hours", &error);
    for (const struct xml_element *child = element->children; child; child = child->next) {
        if (xml_is(child, "holiday"))
            read_holiday(r, child, calendar);
        else
            report_unknown_element(r, child, "a <calendar>", "holiday");
    }
    if (r->found->error_count == errors && !calendar_has_workdays(calendar))
        report_error(r->found, element->position, "bad-value",
                     "the calendar \"%s\" has no working time, as each of its days is a holiday",
                     definition->name);
    calendar->zone = r->found->error_count == errors ? zone : NULL;
    return calendar;
}

bool catalogue_check_calendar(const struct catalogue *catalogue, const char *name, struct arena *arena,
                              struct error *error) {
    if (catalogue_find(catalogue, DEFINITION_CALENDAR, name))
        return true;
    const char *advice = catalogue_suggest(catalogue, DEFINITION_CALENDAR, name, arena);
    return error_set(error, ERROR_INVALID, "there is no calendar \"%.200s\"%s", name,
                     *advice ? advice : "; deploy a <calendar> of that name");
}

const struct calendar *catalogue_calendar(struct catalogue *catalogue, const char *name, struct arena *arena,
                                          struct error *error) {
    if (!catalogue_check_calendar(catalogue, name, arena, error))
        return NULL;
    const struct calendar *calendar = catalogue_meaning(catalogue, DEFINITION_CALENDAR, name);
    return calendar->zone ? calendar
                          : error_null(error, ERROR_INVALID,
                                       "the calendar \"%s\" needs the time zone %s, which tzdata lacks", name,
                                       calendar->zone_name);
}

void calendar_check_name(const struct catalogue *catalogue, const struct argument *argument,
                         struct diagnostics *found) {
    struct error error;
    if (argument && argument->constant &&
        !catalogue_check_calendar(catalogue, json_string_value(argument->constant), found->arena, &error))
        report_error(found, argument->position, "bad-value", "%s", error.message);
}
