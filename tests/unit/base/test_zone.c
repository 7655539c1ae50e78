#include "support/testing.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/timestamp.h"
#include "base/zone.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static struct zone_offset offset_at(const char *name, int64_t time_ms) {
    struct error error;
    const struct zone *zone = zone_load(scratch, name, &error);
    if (!zone)
        fail_msg("%s", error.message);
    return zone_at(zone, time_ms);
}

TEST(summer_time_changes_at_the_exact_millisecond) {
    static const struct {
        const char *change;
        int before_hours, after_hours;
    } rows[] = {
        {"1945-05-24T00:00:00Z", 2, 3}, {"2024-03-31T01:00:00Z", 1, 2}, {"2024-10-27T01:00:00Z", 2, 1},
        {"2100-03-28T01:00:00Z", 1, 2}, {"2100-10-31T01:00:00Z", 2, 1},
    };
    EACH_ROW(rows) {
        struct error error;
        int64_t change_ms;
        assert_true(timestamp_parse(row->change, &change_ms, &error));
        assert_int_equal(offset_at("Europe/Berlin", change_ms - 1).offset_ms, row->before_hours * HOUR_MS);
        assert_int_equal(offset_at("Europe/Berlin", change_ms).offset_ms, row->after_hours * HOUR_MS);
    }
}

TEST(unusual_zones_agree_with_the_c_library) {
    static const char *const names[] = {
        "Europe/Berlin",    "Europe/Dublin",    "America/New_York",    "America/Nuuk",
        "America/Santiago", "America/St_Johns", "Africa/Casablanca",   "Africa/Cairo",
        "Asia/Kathmandu",   "Asia/Jerusalem",   "Australia/Lord_Howe", "Pacific/Chatham",
        "Pacific/Apia",     "Antarctica/Troll", "Etc/GMT+5",
    };
    uint64_t seed = 6;
    EACH_ROW(names) {
        struct error error;
        const struct zone *zone = zone_load(scratch, *row, &error);
        assert_non_null(zone);
        setenv("TZ", *row, 1);
        tzset();
        for (int i = 0; i < 5000; i++) {
            time_t seconds = (time_t)seeded_below(&seed, 9000000000) - 3000000000; /* 1874 to 2160 */
            struct tm local;
            localtime_r(&seconds, &local);
            struct zone_offset offset = zone_at(zone, seconds * SECOND_MS);
            assert_int_equal(offset.offset_ms, local.tm_gmtoff * SECOND_MS);
            assert_string_equal(offset.abbreviation, local.tm_zone);
        }
    }
}

TEST(other_names_are_refused) {
    static const char *const names[] = {"", "Europe", "Mars/Olympus", "/UTC", "Europe/../UTC", "leapseconds"};
    EACH_ROW(names) {
        struct error error;
        assert_null(zone_load(scratch, *row, &error));
        assert_int_equal(error.kind, ERROR_INVALID);
        assert_contains(error.message, "not a time zone");
    }
}

TEST(tzdir_names_the_folder_and_utc_needs_none) {
    struct error error;
    setenv("TZDIR", scratch_folder(), 1);
    assert_null(zone_load(scratch, "Europe/Berlin", &error));
    assert_string_equal(offset_at("utc", 0).abbreviation, "UTC");
    setenv("TZDIR", "", 1);
    assert_string_equal(offset_at("Europe/Berlin", 0).abbreviation, "CET");
    unsetenv("TZDIR");
}

TEST(a_truncated_file_is_refused_or_still_right) {
    struct error error;
    struct buffer whole = {.arena = scratch};
    assert_true(file_read("/usr/share/zoneinfo/Asia/Tokyo", MIB, &whole, &error));
    const char *folder = scratch_folder();
    setenv("TZDIR", folder, 1);
    size_t refused = 0;
    for (size_t length = 0; length <= whole.length; length++) {
        FILE *file = fopen(arena_format(scratch, "%s/Cut", folder), "w");
        assert_non_null(file);
        assert_int_equal(fwrite(whole.data, 1, length, file), length);
        fclose(file);
        const struct zone *zone = zone_load(scratch, "Cut", &error);
        if (zone)
            assert_int_equal(zone_at(zone, 0).offset_ms, 9 * HOUR_MS);
        refused += !zone;
    }
    assert_in_range(refused, 1, whole.length);
    unsetenv("TZDIR");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(summer_time_changes_at_the_exact_millisecond),
        UNIT(unusual_zones_agree_with_the_c_library),
        UNIT(other_names_are_refused),
        UNIT(tzdir_names_the_folder_and_utc_needs_none),
        UNIT(a_truncated_file_is_refused_or_still_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
