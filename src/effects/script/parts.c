/* Setting up all of parts/ would take longer than the context and a small script together. So a part is there
 * only if the script or an include has one of its words, or a way to a global without naming it. */
#include "effects/script/inside.h"

#include "base/text.h"

/* The build makes these from the files. */
extern const char script_part_bytes[], script_part_cbor[], script_part_dates[], script_part_errors[],
    script_part_locale[], script_part_process[], script_part_random[], script_part_require[],
    script_part_withheld[];

static const struct {
    const char *source, *words[6];
    bool has_state; /* which freezing would not reach */
} parts[] = {
    {script_part_require, {"require"}, true},
    {script_part_random, {"Math"}},
    {script_part_dates, {"Date", "performance"}},
    {script_part_locale, {"toLocaleString", "localeCompare"}},
    {script_part_errors, {"lineNumber", "fileName"}},
    {script_part_bytes, {"Buffer", "TextEncoder", "TextDecoder", "CBOR", "Uint8Array"}, true},
    {script_part_cbor, {"CBOR"}, true},
};

static const char *const ways_round[] = {"eval",        "Function", "this", "globalThis",
                                         "constructor", "\\u",      NULL};

static bool has_word(const char *source, const char *word) {
    return strstr(source, word) != NULL;
}

static bool has_call(const char *source, const char *name) {
    for (const char *at = source; (at = strstr(at, name)); at++) {
        const char *after = at + strlen(name);
        if (after[strspn(after, " \t\n")] == '(' &&
            (at == source || !(is_ascii_letter(at[-1]) || at[-1] == '_')))
            return true;
    }
    return false;
}

static bool in_any_source(const json_t *order, bool (*has)(const char *source, const char *word),
                          const char *word) {
    const char *name;
    json_t *source;
    json_object_foreach(json_object_get(order, "includes"), name, source) {
        if (has(json_string_value(source), word))
            return true;
    }
    return has(value_text_or_empty(order, "source"), word);
}

bool order_mentions(const json_t *order, const char *const *words) {
    while (*words && !in_any_source(order, has_word, *words))
        words++;
    return *words != NULL;
}

bool order_calls(const json_t *order, const char *function) {
    return in_any_source(order, has_call, function) || in_any_source(order, has_call, "eval");
}

bool parts_need_state(const json_t *order) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].has_state && order_mentions(order, parts[i].words))
            return true;
    return order_mentions(order, ways_round);
}

static void install(struct realm *realm, const char *source, JSValueRef own) {
    realm_call(realm, realm_evaluate(realm, source, PART_NAME), NULL, own);
}

void parts_install_stateless(struct realm *realm, JSValueRef own) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!parts[i].has_state)
            install(realm, parts[i].source, own);
}

void parts_install_process(struct realm *realm, const json_t *process) {
    JSValueRef given = realm_value(realm, process);
    realm_set(realm, given, "global", realm->global);
    install(realm, script_part_process, given);
}

JSValueRef parts_withhold(struct realm *realm, const json_t *names) {
    JSValueRef given = realm_object(realm);
    realm_set(realm, given, "global", realm->global);
    realm_set(realm, given, "names", realm_value(realm, names));
    realm_set(realm, given, "miss", api_miss(realm));
    return realm_keep(realm,
                      realm_call(realm, realm_evaluate(realm, script_part_withheld, PART_NAME), NULL, given));
}

void parts_install(struct realm *realm, const json_t *order, JSValueRef own) {
    bool needs_all = order_mentions(order, ways_round);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (needs_all || order_mentions(order, parts[i].words))
            install(realm, parts[i].source, own);
}
