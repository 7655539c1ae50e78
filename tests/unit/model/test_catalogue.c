#include "fixture.h"

/* Stands in for the database: a definition's number is its index plus one. */
struct shelf {
    const char *sources[8];
    size_t count;
    size_t load_count;
    const char *manifest;
};

static const char *load_source(void *owner, int64_t number) {
    struct shelf *shelf = owner;
    shelf->load_count++;
    if (number < 1 || number > (int64_t)shelf->count)
        escape(ERROR_STORE, "no source");
    return shelf->sources[number - 1];
}

static struct catalogue *open_release(struct shelf *shelf) {
    struct catalogue *catalogue = new_catalogue();
    catalogue->load_source = load_source;
    catalogue->owner = shelf;
    catalogue_read_manifest(catalogue, 7, shelf->manifest ? shelf->manifest : "{}", &catalogue->arena, NULL);
    catalogue->release = 7;
    return catalogue;
}

static void release(struct shelf *shelf, const char *xml) {
    struct catalogue *catalogue = open_release(shelf);
    assert_int_equal(deploy(catalogue, xml).error_count, 0);
    const struct map *flows = &catalogue->definitions[DEFINITION_FLOW];
    for (size_t i = 0; i < flows->count; i++) {
        struct definition *definition = flows->entries[i].value;
        if (definition->number == 0) {
            shelf->sources[shelf->count++] = definition->source;
            definition->number = (int64_t)shelf->count;
        }
    }
    struct buffer manifest = {.arena = scratch};
    catalogue_write_manifest(catalogue, &manifest);
    shelf->manifest = buffer_text(&manifest);
}

TEST(a_version_counts_the_changes_of_its_own_flow) {
    static const struct {
        const char *xml, *manifest;
    } rows[] = {
        {"<definitions/>", "{}"},
        {FLOW(""), "{\"flow\":{\"f\":[1,1]}}"},
        {"<?xml version='1.0'?>\r\n" FLOW("") "\r\n", "{\"flow\":{\"f\":[1,1]}}"},
        {"<definitions>" FLOW("") "<flow name='g'/></definitions>", "{\"flow\":{\"f\":[1,1],\"g\":[1,2]}}"},
        {FLOW("<end/>"), "{\"flow\":{\"f\":[2,3],\"g\":[1,2]}}"},
        {"<!-- why -->" FLOW("<end/>"), "{\"flow\":{\"f\":[3,4],\"g\":[1,2]}}"},
    };
    struct shelf shelf = {0};
    EACH_ROW(rows) {
        release(&shelf, row->xml);
        assert_string_equal(shelf.manifest, row->manifest);
    }
    assert_int_equal(catalogue_flow(open_release(&shelf), "f")->version, 3);
}

TEST(what_was_deployed_is_read_back_once_on_first_use) {
    static const char *const rows[] = {
        "<!-- alone -->\n" LOG("f", ""),
        "<definitions><flow name='g'/><!-- note --> stray " FLOW(LOG("a", "text")) "</definitions>",
    };
    EACH_ROW(rows) {
        struct shelf shelf = {0};
        release(&shelf, *row);
        struct catalogue *catalogue = open_release(&shelf);
        assert_int_equal(shelf.load_count, 0);
        const struct flow *flow = catalogue_flow(catalogue, "f");
        assert_string_equal(written_json(config_constant(&flow->body.first->config, 0)), "\"m\"");
        assert_ptr_equal(catalogue_flow(catalogue, "f"), flow);
        assert_null(catalogue_flow(catalogue, "F"));
        assert_int_equal(shelf.load_count, 1);
    }
}

TEST(a_name_is_defined_in_one_document_only) {
    static const char first[] = "<definitions>\n<flow name='orders'/><flow name='b'/></definitions>",
                      second[] = "<flow name='orders'/>";
    struct catalogue *catalogue = new_catalogue();
    struct diagnostics found = {.arena = scratch};
    assert_string_equal(catalogue_add_document(catalogue, "a.xml", first, strlen(first), &found), "orders");
    assert_null(catalogue_add_document(catalogue, "b.xml", second, strlen(second), &found));
    assert_string_equal(listed(&found), "b.xml:1:1 error duplicate-id: the flow \"orders\" is already "
                                        "defined in line 2 of a.xml; rename one");
    assert_string_equal(catalogue_suggest(catalogue, DEFINITION_FLOW, "order", scratch),
                        "; did you mean \"orders\"?");
}

TEST(stored_flows_give_errors_but_no_warnings) {
    struct shelf shelf = {
        {FLOW("stray\n<task type='gone' id='a'/>")}, 1, .manifest = "{\"flow\":{\"f\":[1,1]}}"};
    struct diagnostics found = deploy(open_release(&shelf), "<flow name='g'/>");
    assert_string_equal(listed(&found),
                        "deployed flow f:2:7 error unknown-type: there is no task type \"gone\"");
    found = deploy(open_release(&shelf), FLOW(""));
    assert_string_equal(listed(&found), "");
}

static void load_flow(void *shelf) {
    catalogue_flow(open_release(shelf), "f");
}

TEST(damage_escapes) {
    static const struct {
        const char *manifest, *source;
        enum error_kind kind;
        const char *message;
    } rows[] = {
        {"{\"flow\":", "", ERROR_DAMAGED, "release 7 is damaged"},
        {"{\"flow\":{\"f\":[1,1]}}", "<flow>", ERROR_DAMAGED,
         "the flow \"f\" of release 7 cannot be read: <flow> of line 1"},
        {"{\"flow\":{\"f\":[1,1]}}", FLOW("<goto task='x'/>"), ERROR_DAMAGED, "there is no step \"x\""},
        {"{\"flow\":{\"f\":[1,2]}}", "", ERROR_STORE, "no source"},
    };
    EACH_ROW(rows) {
        struct error error;
        assert_false(
            attempt(load_flow, &(struct shelf){{row->source}, 1, .manifest = row->manifest}, &error));
        assert_int_equal(error.kind, row->kind);
        assert_contains(error.message, row->message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_version_counts_the_changes_of_its_own_flow),
        UNIT(what_was_deployed_is_read_back_once_on_first_use),
        UNIT(a_name_is_defined_in_one_document_only),
        UNIT(stored_flows_give_errors_but_no_warnings),
        UNIT(damage_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
