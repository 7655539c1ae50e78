#include "support/testing.h"

#include "base/limits.h"
#include "base/map.h"

TEST(allocations_are_zeroed_aligned_and_apart) {
    struct {
        unsigned char *bytes;
        size_t size;
    } taken[250];
    uint64_t seed = 1;
    for (int pass = 0; pass < 2; pass++) { /* the second reuses a dirty block */
        for (size_t i = 0; i < COUNT_OF(taken); i++) {
            taken[i].size = seeded_below(&seed, i % 50 == 49 ? 100 * KIB : 200);
            taken[i].bytes = arena_allocate(scratch, taken[i].size);
            assert_int_equal((uintptr_t)taken[i].bytes % 8, 0);
            for (size_t j = 0; j < taken[i].size; j++)
                assert_int_equal(taken[i].bytes[j], 0);
            memset(taken[i].bytes, (int)i + 1, taken[i].size);
        }
        for (size_t i = 0; i < COUNT_OF(taken); i++)
            for (size_t j = 0; j < taken[i].size; j++)
                assert_int_equal(taken[i].bytes[j], i + 1);
        arena_reset(scratch);
    }
}

TEST(reset_keeps_little_and_free_keeps_nothing) {
    arena_allocate_raw(scratch, 10);
    arena_allocate_raw(scratch, MIB);
    assert_true(scratch->total_bytes > MIB);
    arena_reset(scratch);
    assert_in_range(scratch->total_bytes, 1, 64 * KIB);
    arena_free(scratch);
    assert_memory_equal(scratch, &(struct arena){0}, sizeof *scratch);
}

TEST(pushed_items_start_zeroed_and_survive_growth) {
    size_t *items = NULL, count = 0;
    for (size_t i = 0; i < 1000; i++) {
        size_t *item = ARENA_PUSH(scratch, items, count);
        assert_int_equal(*item, 0);
        *item = i + 1;
    }
    assert_int_equal(count, 1000);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(items[i], i + 1);
}

TEST(texts_are_copied) {
    assert_string_equal(arena_copy(scratch, "abcdef", 3), "abc");
    assert_string_equal(arena_copy(scratch, NULL, 0), "");
    assert_string_equal(arena_text(scratch, "abc"), "abc");
    assert_null(arena_text(scratch, NULL));
    assert_string_equal(arena_format(scratch, "%s-%d", "a", 7), "a-7");
    assert_string_equal(arena_format(scratch, "%s", ""), "");
}

static char released[8];

static void note_release(void *name) {
    released[strlen(released)] = *(char *)name;
}

TEST(resources_are_released_once_newest_first) {
    arena_defer(scratch, note_release, arena_text(scratch, "a"));
    arena_defer(scratch, note_release, arena_text(scratch, "b"));
    assert_string_equal(released, "");
    arena_reset(scratch);
    assert_string_equal(released, "ba");
    arena_free(scratch);
    assert_string_equal(released, "ba");
}

static void allocate_too_much(void *arena) {
    arena_allocate_raw(arena, SIZE_MAX - 3);
}

TEST(an_impossible_allocation_escapes) {
    struct error error;
    assert_false(attempt(allocate_too_much, scratch, &error));
    assert_int_equal(error.kind, ERROR_MEMORY);
}

TEST(a_buffer_joins_what_is_added) {
    struct buffer buffer = {.arena = scratch};
    assert_string_equal(buffer_text(&buffer), "");
    buffer_add(&buffer, NULL, 0);
    buffer_add(&buffer, "abc", 2);
    buffer_add_char(&buffer, ' ');
    buffer_add_integer(&buffer, INT64_MIN);
    buffer_add_text(&buffer, " ");
    buffer_add_integer(&buffer, 0);
    buffer_format(&buffer, " %03d", 5);
    assert_string_equal(buffer_text(&buffer), "ab -9223372036854775808 0 005");
}

TEST(a_buffer_grows_at_every_length) {
    for (size_t length = 0; length < 400; length++) {
        struct buffer buffer = {.arena = scratch};
        buffer_add_char(&buffer, 'x');
        buffer_format(&buffer, "%s", repeated("x", length));
        assert_int_equal(buffer.length, length + 1);
        assert_int_equal(strspn(buffer_text(&buffer), "x"), length + 1);
    }
}

TEST(a_map_replaces_in_place_and_keeps_its_order) {
    struct map map = {.arena = scratch};
    assert_null(map_get(&map, "b"));
    map_put(&map, "b", "first");
    map_put(&map, "", "empty");
    map_put(&map, arena_text(scratch, "b"), "second");
    assert_int_equal(map.count, 2);
    assert_string_equal(map.entries[0].value, "second");
    assert_string_equal(map_get(&map, ""), "empty");
    map_put(&map, "b", NULL);
    assert_null(map_get(&map, "b"));
}

TEST(maps_agree_with_an_array) {
    enum { KEYS = 500 };
    struct map texts = {.arena = scratch}, numbers = {.arena = scratch};
    void *model[KEYS] = {0};
    uint64_t seed = 2;
    for (int step = 0; step < 5000; step++) {
        size_t index = seeded_below(&seed, KEYS);
        char *text = arena_format(scratch, "key%zu", index);
        int64_t number = ((int64_t)index - KEYS / 2) * (INT64_C(1) << 40);
        assert_ptr_equal(map_get(&texts, text), model[index]);
        assert_ptr_equal(map_get_number(&numbers, number), model[index]);
        model[index] = step % 5 == 0 ? NULL : text;
        map_put(&texts, text, model[index]);
        map_put_number(&numbers, number, model[index]);
        if (step % 97 == 3) {
            struct map copy = map_copy(scratch, &texts);
            map_put(&texts, text, "only in the original");
            texts = copy;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(allocations_are_zeroed_aligned_and_apart),
        UNIT(reset_keeps_little_and_free_keeps_nothing),
        UNIT(pushed_items_start_zeroed_and_survive_growth),
        UNIT(texts_are_copied),
        UNIT(resources_are_released_once_newest_first),
        UNIT(an_impossible_allocation_escapes),
        UNIT(a_buffer_joins_what_is_added),
        UNIT(a_buffer_grows_at_every_length),
        UNIT(a_map_replaces_in_place_and_keeps_its_order),
        UNIT(maps_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
