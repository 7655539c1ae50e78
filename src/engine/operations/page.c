#include "engine/operations/page.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/portions.h"
#include "engine/turn.h"

#define PAGE_BYTES (4 * MIB)

const struct choice page_orders[] = {{"asc"}, {"desc"}, {0}};

static bool read_cursor(struct page *page, const char *text) {
    page->last_name = text;
    for (size_t i = 0; i < page->cursor_length; i++) {
        size_t length = strcspn(text, "_");
        struct number number;
        if (!number_parse(text, length, &number) || !number.is_integer ||
            text[length] != (i + 1 < page->cursor_length ? '_' : '\0') || number.integer > INT64_MAX / 2 ||
            number.integer < INT64_MIN / 2)
            return false;
        page->cursor[i] = number.integer;
        text += length + 1;
    }
    return true;
}

struct page *page_begin(struct turn *turn, struct call *call, size_t cursor_length) {
    struct page *page = ARENA_NEW(turn->arena, struct page);
    *page = (struct page){.call = call,
                          .limit = turn_share(turn, call_integer(call, PAGE_LIMIT)),
                          .is_descending = text_equal(call_text(call, PAGE_ORDER), "desc"),
                          .cursor_length = cursor_length};
    if (call_text(call, PAGE_CURSOR) && !read_cursor(page, call_text(call, PAGE_CURSOR))) {
        call_refuse(call, 422, "cursor must be the \"next\" of an earlier page of this list");
        return NULL;
    }
    page->out = call_reply(call, 200);
    emit_object(page->out, NULL);
    emit_list(page->out, "items");
    return page;
}

struct page_bounds page_bounds(const struct page *page) {
    return (struct page_bounds){.after = page->is_descending ? 0 : page->cursor[0],
                                .before = page->is_descending ? page->cursor[0] : 0,
                                .is_descending = page->is_descending,
                                .limit = page->limit + 1};
}

bool page_has_room(struct page *page) {
    page->has_more |= page->count == page->limit || page->out->length > PAGE_BYTES;
    page->count += !page->has_more;
    return !page->has_more;
}

const char *page_next(const struct page *page) {
    if (!page->has_more || page->cursor_length == 0)
        return page->has_more ? page->last_name : NULL;
    struct buffer cursor = {.arena = page->out->arena};
    for (size_t i = 0; i < page->cursor_length; i++)
        buffer_format(&cursor, "%s%lld", i ? "_" : "", (long long)page->cursor[i]);
    return buffer_text(&cursor);
}

void page_count(struct page *page, int64_t count, int64_t limit) {
    page->total = count;
    page->total_limit = limit;
    page->is_counted = true;
}

void emit_count(struct buffer *out, int64_t count, int64_t limit) {
    emit_integer(out, "count", MIN_OF(count, limit));
    emit_flag(out, "is_count_capped", count > limit);
}

void page_end_list(struct page *page) {
    emit_list_end(page->out);
    emit_text(page->out, "next", page_next(page));
    if (page->is_counted)
        emit_count(page->out, page->total, page->total_limit);
    emit_text_if_set(page->out, "summary", page->summary);
}

void page_end(struct page *page) {
    page_end_list(page);
    emit_object_end(page->out);
}

bool page_next_index(struct page *page, size_t count, size_t *index) {
    int64_t position = page->cursor[0] + 1;
    if (page->is_descending)
        position = page->cursor[0] ? MIN_OF(page->cursor[0] - 1, (int64_t)count) : (int64_t)count;
    if (position < 1 || position > (int64_t)count || !page_has_room(page))
        return false;
    page->cursor[0] = position;
    *index = (size_t)position - 1;
    return true;
}
