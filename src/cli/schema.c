/* XSD 1.0, which is what editors read, cannot let an attribute choose an element's content. So a <config> may
 * hold the parameters of any type, and the help of each says whose it is. */
#include "cli/schema.h"

#include "base/map.h"
#include "base/markup.h"
#include "base/text.h"
#include "model/grammar.h"
#include "model/inputs.h"
#include "model/platform.h"
#include "scenario/scenario.h"

/* An element of the language's fixed frame. Its attributes and children are lists with commas. An attribute
 * is `name`, with `!` if it is required and `:type` if it has one. A child is `name` or `name:type`, or `*`
 * for any step. Steps have a grammar of their own. */
struct shape {
    const char *name;
    const char *description;
    const char *attributes;
    const char *children; /* in any order; NULL for text */
};

#define DESCRIBED "description, beschreibung"
#define DEFINITIONS "flow, task, activity, include, credential, event, rule, notification, calendar"

static const struct shape shapes[] = {
    {"definitions", "Any number of definitions.", "", DEFINITIONS},
    {"flow", "Steps, run in order.", "name!, key, search, warn_after, " DESCRIBED,
     "*, input, trigger, on-cancel:steps"},
    {"trigger", "A way to start the flow.", "type!:trigger-type, id, " DESCRIBED, "config:trigger-config"},
    {"steps", "Steps, run in order.", "", "*"},
    {"activity", "A task type of your own.", "type!, " DESCRIBED, "param, result, script:text"},
    {"param", "A parameter.", "name!, required, type:param-type, default, choices, " DESCRIBED, ""},
    {"result", "A result.", "name!, " DESCRIBED, ""},
    {"include", "JavaScript for require(name).", "name!, " DESCRIBED},
    {"credential", "Signs the calls that name it.",
     "name!, type!:credential-type, secret, url!, header, user, token_url, client_id, scope, audience, "
     "resource, refresh_token, certificate, key, passphrase, description",
     ""},
    {"event", "Registers a platform event.", "name!, " DESCRIBED, ""},
    {"rule", "Acts on writes to records.", "name!, table!, when, " DESCRIBED,
     "condition:text, fire, script:text"},
    {"fire", "Fires a platform event.", "event!, parm1, parm2", ""},
    {"calendar", "Working days and hours.", "name!, timezone, days, hours, " DESCRIBED, "holiday"},
    {"holiday", "A day off, like 12-25, 2027-12-24 or easter-2.", "date!, name, " DESCRIBED, ""},
    {"text", "Text.", ""},
    {"named", "Text with a name.", "name!"},
};

static const struct {
    const char *name, *words;
} keywords[] = {

    {"param-type", "value, text, number, boolean, duration, object, list"},
    {"credential-type", "bearer, basic, header, oauth2, certificate, body"},
};

#define ANY_OF "<xs:choice minOccurs=\"0\" maxOccurs=\"unbounded\">"
#define ANY_STEP "<xs:group ref=\"step\"/>"
#define TOKENS "<xs:restriction base=\"xs:token\">"

struct writer {
    struct buffer out;
    int depth;
};

/* Indents by the tags that the line opens and closes. */
PRINTF_LIKE(2) static void line(struct writer *w, const char *format, ...) {
    struct buffer text = {.arena = w->out.arena};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    int change = 0;
    for (const char *at = buffer_text(&text); *at; at++)
        change += at[0] == '<' ? (at[1] == '/' ? -1 : 1) : -(at[0] == '/' && at[1] == '>');
    w->depth += MIN_OF(change, 0);
    buffer_format(&w->out, "%*s%s\n", 2 * w->depth, "", buffer_text(&text));
    w->depth += MAX_OF(change, 0);
}

static const char *safe(struct writer *w, const char *text) {
    return markup_escape(w->out.arena, text);
}

static void document(struct writer *w, const char *text) {
    if (text && *text)
        line(w, "<xs:annotation><xs:documentation>%s</xs:documentation></xs:annotation>", safe(w, text));
}

static void write_word(struct writer *w, const char *word, const char *description) {
    line(w, description ? "<xs:enumeration value=\"%s\">" : "<xs:enumeration value=\"%s\"/>", safe(w, word));
    document(w, description);
    if (description)
        line(w, "</xs:enumeration>");
}

static void write_words(struct writer *w, const char *list) {
    for (const char **word = text_split_list(w->out.arena, list); *word; word++)
        write_word(w, *word, NULL);
}

static void write_attributes(struct writer *w, const char *list) {
    for (const char **each = text_split_list(w->out.arena, list); *each; each++) {
        const char *type = strchr(*each, ':');
        line(w, "<xs:attribute name=\"%.*s\" type=\"%s\"%s/>", (int)strcspn(*each, "!:"), *each,
             type ? type + 1 : "xs:string", strchr(*each, '!') ? " use=\"required\"" : "");
    }
}

static void write_elements(struct writer *w, const char *list) {
    for (const char **each = text_split_list(w->out.arena, list); *each; each++) {
        const char *type = strchr(*each, ':');
        if (text_equal(*each, "*"))
            line(w, ANY_STEP);
        else
            line(w, "<xs:element name=\"%.*s\" type=\"%s\"/>", (int)strcspn(*each, ":"), *each,
                 type ? type + 1 : *each);
    }
}

static void write_shape(struct writer *w, const struct shape *shape) {
    /* Mixed, since a type without children would otherwise refuse even white space. */
    line(w, "<xs:complexType name=\"%s\"%s>", shape->name,
         shape->children && *shape->children ? "" : " mixed=\"true\"");
    document(w, shape->description);
    if (shape->children && *shape->children) {
        line(w, ANY_OF);
        write_elements(w, shape->children);
        line(w, "</xs:choice>");
    }
    write_attributes(w, shape->attributes);
    line(w, "</xs:complexType>");
}

/* Adds the words that a parameter takes. False if it takes more than a list can say. */
static bool add_words(struct buffer *words, const struct param_spec *spec) {
    if (spec->type == PARAM_BOOLEAN)
        buffer_add_text(words, "true,false,yes,no,ja,nein,1,0,");
    for (const struct choice *choice = spec->choices; choice && choice->name; choice++)
        buffer_format(words, "%s,%s,", choice->name, choice->other_spellings ? choice->other_spellings : "");
    return spec->type == PARAM_BOOLEAN || spec->type == PARAM_CHOICE;
}

static void add_help(struct buffer *help, const char *owner, const struct param_spec *spec) {
    buffer_format(help, "%s%s%s%s", help->length ? "\n" : "", owner, *owner ? ": " : "",
                  spec->description ? spec->description : "");
    if (spec->is_required)
        buffer_add_text(help, " Required.");
    if (spec->fallback)
        buffer_format(help, " Default: %s.", spec->fallback);
}

/* All the parameters of one name. */
struct parameter {
    struct buffer help, words;
    bool is_free, is_named, is_plain;
    const struct param_list *attributes;
};

/* A user's activity may give a parameter a name that no element can have, and so is of no use. */
static bool is_element_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (!is_ascii_letter(*at) && *at != '_' && (unsigned char)*at < 0x80 &&
            (at == name || !(is_digit(*at) || *at == '-' || *at == '.')))
            return false;
    return true;
}

static void collect(struct map *all, const char *owner, struct param_list params) {
    for (size_t i = 0; i < 2 * params.count; i++) {
        const struct param_spec *spec = &params.specs[i / 2];
        const char *name = i % 2 ? spec->alias : spec->name;
        if (!name || !is_element_name(name))
            continue;
        struct parameter *parameter = map_get(all, name);
        if (!parameter) {
            map_put(all, name, parameter = ARENA_NEW(all->arena, struct parameter));
            parameter->help.arena = parameter->words.arena = all->arena;
        }
        add_help(&parameter->help, owner, spec);
        parameter->is_free |= !add_words(&parameter->words, spec);
        parameter->is_named |= spec->is_named;
        parameter->is_plain |= !spec->is_named;
        parameter->attributes = spec->attributes ? spec->attributes : parameter->attributes;
    }
}

/* Any of them may hold a placeholder, so none has a type. */
static void write_attributed(struct writer *w, const char *name, struct parameter *parameter) {
    line(w, "<xs:element name=\"%s\">", name);
    document(w, buffer_text(&parameter->help));
    line(w, "<xs:complexType mixed=\"true\">");
    write_attributes(w, parameter->is_plain ? "name" : "name!");
    for (size_t i = 0; i < parameter->attributes->count; i++) {
        const struct param_spec *spec = &parameter->attributes->specs[i];
        line(w, "<xs:attribute name=\"%s\" type=\"xs:string\">", spec->name);
        document(w, spec->description);
        line(w, "</xs:attribute>");
        write_attributes(w, spec->alias ? spec->alias : "");
    }
    line(w, "</xs:complexType>");
    line(w, "</xs:element>");
}

static void write_parameter(struct writer *w, const char *name, struct parameter *parameter) {
    if (parameter->attributes) {
        write_attributed(w, name, parameter);
        return;
    }
    bool has_words = !parameter->is_free && !parameter->is_named;
    line(w, "<xs:element name=\"%s\"%s>", name,
         parameter->is_named ? (parameter->is_plain ? "" : " type=\"named\"")
         : has_words         ? ""
                             : " type=\"text\"");
    document(w, buffer_text(&parameter->help));
    if (has_words) {
        line(w, "<xs:simpleType><xs:union memberTypes=\"computed\"><xs:simpleType>" TOKENS);
        write_words(w, buffer_text(&parameter->words));
        line(w, "</xs:restriction></xs:simpleType></xs:union></xs:simpleType>");
    }
    line(w, "</xs:element>");
}

static void write_config(struct writer *w, const char *name, const struct map *all, const char *attributes) {
    line(w, "<xs:complexType name=\"%s\">", name);
    line(w, ANY_OF);
    for (size_t i = 0; i < all->count; i++)
        write_parameter(w, all->entries[i].text, all->entries[i].value);
    line(w, "</xs:choice>");
    write_attributes(w, attributes);
    line(w, "</xs:complexType>");
}

static void write_tasks(struct writer *w, const struct language *language) {
    static const struct param_spec description[] = {
        {"description", PARAM_TEXT, "Shown in the history.", .alias = "beschreibung"}};
    struct map all = {.arena = w->out.arena};
    line(w, "<xs:simpleType name=\"task-type\">" TOKENS);
    for (size_t i = 0; i < language->activity_count; i++) {
        write_word(w, language->activities[i]->name, language->activities[i]->description);
        if (language->activities[i]->alias)
            write_word(w, language->activities[i]->alias, language->activities[i]->description);
        collect(&all, language->activities[i]->name, language->activities[i]->params);
    }
    line(w, "</xs:restriction></xs:simpleType>");
    collect(&all, "any task", (struct param_list)PARAM_LIST_OF(description));
    write_config(w, "task-config", &all, "");
}

static void write_triggers(struct writer *w, const struct language *language) {
    struct map all = {.arena = w->out.arena};
    line(w, "<xs:simpleType name=\"trigger-type\">" TOKENS);
    for (size_t i = 0; i < language->trigger_count; i++) {
        write_word(w, language->triggers[i]->name, language->triggers[i]->description);
        collect(&all, language->triggers[i]->name, language->triggers[i]->params);
    }
    line(w, "</xs:restriction></xs:simpleType>");
    write_config(w, "trigger-config", &all, "");
}

static void write_specs(struct writer *w, struct param_list specs, bool is_task) {
    for (size_t i = 0; i < 2 * specs.count; i++) {
        const struct param_spec *spec = &specs.specs[i / 2];
        const char *name = i % 2 ? spec->alias : spec->name;
        struct buffer help = {.arena = w->out.arena}, words = {.arena = w->out.arena};
        if (!name)
            continue;
        line(w, "<xs:attribute name=\"%s\"%s%s>", name,
             spec->is_required && !spec->alias ? " use=\"required\"" : "",
             is_task && text_equal(name, "type") ? " type=\"task-type\"" : "");
        add_help(&help, "", spec);
        document(w, buffer_text(&help));
        if (add_words(&words, spec)) {
            line(w, "<xs:simpleType>" TOKENS);
            write_words(w, buffer_text(&words));
            line(w, "</xs:restriction></xs:simpleType>");
        }
        line(w, "</xs:attribute>");
    }
}

/* Its type has its name, and so have those of its parts, which several kinds of step may share. */
static void write_element(struct writer *w, const struct element_spec *spec, struct map *written) {
    if (map_get(written, spec->name) || spec->holds == HOLDS_PARAMETERS)
        return;
    map_put(written, spec->name, written);
    bool has_children = spec->parts || element_holds_steps(spec), is_task = false;
    line(w, "<xs:complexType name=\"%s\"%s>", spec->name, has_children ? "" : " mixed=\"true\"");
    document(w, spec->description);
    if (has_children)
        line(w, ANY_OF "%s", element_holds_steps(spec) ? ANY_STEP : "");
    for (const struct element_spec *const *part = spec->parts; part && *part; part++) {
        bool is_config = (*part)->holds == HOLDS_PARAMETERS;
        line(w, "<xs:element name=\"%s\" type=\"%s\"/>", (*part)->name,
             is_config ? "task-config" : (*part)->name);
        is_task |= is_config;
    }
    if (has_children)
        line(w, "</xs:choice>");
    write_specs(w, spec->attributes, is_task);
    line(w, "</xs:complexType>");
    for (const struct element_spec *const *part = spec->parts; part && *part; part++)
        write_element(w, *part, written);
}

static void write_steps(struct writer *w, const struct language *language) {
    struct map written = {.arena = w->out.arena};
    line(w, "<xs:group name=\"step\"><xs:choice>");
    write_elements(w, step_kind_names(w->out.arena, language));
    line(w, "</xs:choice></xs:group>");
    for (size_t i = 0; language->steps[i]; i++)
        write_element(w, &language->steps[i]->element, &written);
}

static void write_input(struct writer *w) {
    line(w, "<xs:complexType name=\"input\">");
    document(w, "A variable that a run is started with.");
    write_specs(w, input_attributes, false);
    line(w, "</xs:complexType>");
}

static void write_scenarios(struct writer *w) {
    line(w, "<xs:group name=\"cue\"><xs:choice>");
    for (size_t i = 0; i < verb_count; i++) {
        line(w, "<xs:element name=\"%s\">", verbs[i]->name);
        document(w, verbs[i]->description);
        line(w, "<xs:complexType mixed=\"true\">");
        if (verbs[i]->content == CONTENT_MESSAGE)
            line(w, ANY_OF "<xs:element name=\"header\" type=\"named\"/></xs:choice>");
        write_specs(w, verbs[i]->attributes, false);
        line(w, "</xs:complexType>");
        line(w, "</xs:element>");
    }
    line(w, "</xs:choice></xs:group>");
    line(w, "<xs:complexType name=\"scenario\">");
    line(w, ANY_OF "<xs:group ref=\"cue\"/></xs:choice>");
    write_specs(w, scenario_attributes, false);
    line(w, "</xs:complexType>");
    line(w, "<xs:complexType name=\"scenarios\">");
    line(w, ANY_OF "<xs:group ref=\"cue\"/><xs:element name=\"scenario\" type=\"scenario\"/></xs:choice>");
    write_specs(w, suite_attributes, false);
    line(w, "</xs:complexType>");
}

const char *schema_text(struct arena *arena, const struct language *language) {
    struct writer *w = &(struct writer){{.arena = arena}};
    struct map notification = {.arena = arena};
    buffer_add_text(&w->out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    line(w, "<xs:schema xmlns:xs=\"http://www.w3.org/2001/XMLSchema\">");
    write_elements(w, "definitions, " DEFINITIONS ", scenarios");
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        write_shape(w, &shapes[i]);
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        line(w, "<xs:simpleType name=\"%s\">" TOKENS, keywords[i].name);
        write_words(w, keywords[i].words);
        line(w, "</xs:restriction></xs:simpleType>");
    }
    /* In place of a keyword there may be a placeholder, or nothing. */
    line(w, "<xs:simpleType name=\"computed\">" TOKENS);
    line(w, "<xs:pattern value=\"(.*\\{\\{.*)?\"/>");
    line(w, "</xs:restriction></xs:simpleType>");
    write_steps(w, language);
    write_tasks(w, language);
    write_triggers(w, language);
    write_input(w);
    collect(&notification, "", notification_params);
    write_config(w, "notification", &notification, "name!, event!, " DESCRIBED);
    write_scenarios(w);
    line(w, "</xs:schema>");
    return buffer_text(&w->out);
}
