#include "values.h"

#include "fuzz.h"

json_t *sample_variables(struct arena *arena) {
    return json_of(arena,
                   "{\"n\": 7, \"r\": 2.5, \"w\": 3.0, \"m\": -9223372036854775808, \"h\": 1e308,"
                   " \"s\": \"Grüße \\\"/?#&%\\\\ {{n}}\\n\", \"d\": \"12\", \"e\": \"\", \"p\": \"..\","
                   " \"t\": \"2027-03-28T00:59:59.999Z\", \"b\": true, \"z\": null,"
                   " \"l\": [1, \"2\", [3], {\"k\": 4}], \"o\": {\"k\": {\"k\": [0.1]}, \"ä\": false},"
                   " \"order\": \"A-17\", \"record_id\": \"C-1\", \"record\": {\"title\": \"Router\"},"
                   " \"request\": {\"data\": {\"order\": \"A-17\", \"items\": [\"tea\"]}}}");
}

const char *sample_setting(void *owner, const char *name) {
    (void)owner;
    return *name >= 'A' && *name <= 'Z' ? "https://erp.example" : NULL;
}

static json_t *read_variable(void *variables, const char *name) {
    return json_object_get(variables, name);
}

static void suggest_variable(void *variables, struct suggestion *suggestion) {
    const char *name;
    json_t *value;
    json_object_foreach(variables, name, value)
        suggest_consider(suggestion, name);
}

struct evaluation *evaluation_over(struct arena *arena, json_t *variables) {
    struct environment *environment = ARENA_NEW(arena, struct environment);
    struct evaluation *evaluation = ARENA_NEW(arena, struct evaluation);
    *environment =
        (struct environment){read_variable, suggest_variable, sample_setting, variables, "r1", FUZZ_NOW_MS};
    *evaluation = (struct evaluation){arena, environment};
    return evaluation;
}

const char *json_of_evaluation(struct arena *arena, const struct expression *expression, json_t *variables) {
    struct evaluation *evaluation = evaluation_over(arena, variables);
    json_t *value = expression_evaluate(expression, evaluation);
    REQUIRE(value || is_message(evaluation->error.message));
    return value ? value_to_json(arena, value) : NULL;
}
