/* Makes up flows. Each is valid, and ends once its waits are answered and nothing is broken.
 *
 * A step's description is JSON that says what the step was asked to do. It comes back in the history, so the
 * invariants can judge an outcome without believing the engine's own account.
 *
 * Random draws are statements of their own: the order in which arguments are evaluated differs between
 * compilers, and a seed must mean the same everywhere. */
#include "simulation.h"

enum { DEPTH_MAX = 3, CROWD = 70 /* more than one signal wakes at once */ };

struct writer {
    struct simulation *s;
    struct buffer out;
    int last_id;
    int depth;
    int room; /* for more steps */
    bool may_park;
};

#define ADD(w, ...) buffer_format(&(w)->out, __VA_ARGS__)

static void add_steps(struct writer *w, const char *opening, const char *closing);

static void maybe_catch(struct writer *w) {
    if (one_in(w->s, 3))
        add_steps(w, "<catch>", "</catch>");
}

static void add_count(struct writer *w, const char *variable) {
    ADD(w, "<task type='set' id='count%d'><config><var name='%s'>{{%s + 1}}</var></config></task>",
        ++w->last_id, variable, variable);
}

static void add_set(struct writer *w, int id) {
    ADD(w, "<task type='set' id='set%d'><config><var name='%s'>{{loops}}", id, PICK(w->s, "u", "v"));
    for (int i = one_in(w->s, 2) ? 500 : 0; i > 0; i--)
        ADD(w, "too large.");
    ADD(w, "</var></config></task>");
}

static void add_sleep_of(struct writer *w, int id, const char *ms) {
    ADD(w,
        "<task type='sleep' id='sleep%d' "
        "description='{\"ms\":%s}'><config><duration>%s</duration><unit>ms</unit></config></task>",
        id, ms, ms);
}

static void add_nap(struct writer *w, int id) {
    add_sleep_of(w, id, PICK(w->s, "1", "1000", "5000"));
}

static void add_sleep(struct writer *w, int id) {
    add_sleep_of(w, id, PICK(w->s, "10000", "20000", "60000"));
}

static void begin_flaky(struct writer *w, int id) {
    ADD(w, "<task type='log' id='flaky%d'><config><message>{{1 / setting('WORKS')}}</message></config>", id);
}

static void add_flaky(struct writer *w, int id) {
    begin_flaky(w, id);
    if (one_in(w->s, 3))
        ADD(w, "<retry attempts='3' delay='1s' backoff='5'/>");
    maybe_catch(w);
    ADD(w, "</task>");
}

static void add_fail(struct writer *w, int id) {
    ADD(w, "<task type='fail' id='fail%d'><retry attempts='%s'/>", id, PICK(w->s, "1", "2"));
    add_steps(w, "<catch>", "</catch></task>");
}

static void add_fire(struct writer *w, int id) {
    add_count(w, "fired");
    ADD(w, "<task type='signal_fire' id='fire%d'><config><payload>{{run_id()}}/{{fired}}</payload>", id);
    ADD(w, "<signal>%s</signal>", PICK(w->s, SIGNAL_NAMES));
    ADD(w, "<korrelation>%s</korrelation>", PICK(w->s, SIGNAL_KEYS, ""));
    ADD(w, "<broadcast>%s</broadcast>", PICK(w->s, "no", "no", "yes"));
    ADD(w, "<ttl>%s</ttl></config></task>", PICK(w->s, "5s", "1h"));
}

static void begin_wait(struct writer *w, int id, const char *consumes) {
    const char *name = PICK(w->s, SIGNAL_NAMES);
    const char *key = PICK(w->s, SIGNAL_KEYS, "", "");
    const char *since = PICK(w->s, "true", "true", "false", "run");
    const char *ms = PICK(w->s, "0", "0", "1000", "10000", "60000");
    ADD(w,
        "<task type='signal_wait' id='wait%d' "
        "description='{\"name\":\"%s\",\"key\":\"%s\",\"since\":\"%s\",\"consumes\":%s,\"ms\":%s}'>",
        id, name, key, since, consumes, ms);
    ADD(w,
        "<config><signal>%s</signal><korrelation>%s</korrelation><ab_start>%s</ab_start><consume>%s</"
        "consume><payload_var>got</payload_var>",
        name, key, since, consumes);
    if (*ms != '0')
        ADD(w, "<timeout>%sms</timeout>", ms);
    ADD(w, "</config>");
}

static void add_wait(struct writer *w, int id) {
    begin_wait(w, id, PICK(w->s, "true", "true", "false"));
    if (one_in(w->s, 4))
        add_steps(w, "<on result='timeout'>", "</on>");
    ADD(w, "</task>");
}

static void add_parallel(struct writer *w, int id) {
    ADD(w, "<parallel id='parallel%d' wait='%s'>", id, PICK(w->s, "all", "first"));
    for (int64_t count = 2 + random_below(w->s, 2); count > 0; count--)
        add_steps(w, "<branch>", "</branch>");
    maybe_catch(w);
    ADD(w, "</parallel>");
}

/* Waits that stand by while the run may fail. */
static void add_bystanders(struct writer *w, int id) {
    ADD(w, "<parallel id='parallel%d'>", id);
    for (int64_t count = 1 + random_below(w->s, 2); count > 0; count--) {
        ADD(w, "<branch>");
        add_wait(w, ++w->last_id);
        ADD(w, "</branch>");
    }
    ADD(w, "<branch>");
    if (one_in(w->s, 3))
        add_nap(w, id);
    begin_flaky(w, id);
    ADD(w, "</task></branch></parallel>");
}

static void add_foreach(struct writer *w, int id) {
    const char *items = PICK(w->s, "[]", "[7]", "[2,1]", "[5,6,4]");
    ADD(w,
        "<foreach id='each%d' description='{\"items\":%s}' in='%s' as='item' collect='item' into='all' "
        "parallel='%s'>",
        id, items, items, PICK(w->s, "1", "2", "9"));
    add_steps(w, "", "");
    maybe_catch(w);
    ADD(w, "</foreach>");
}

static void add_crowd(struct writer *w, int id) {
    if (w->depth > 1)
        return;
    ADD(w, "<foreach id='crowd%d' as='item' parallel='%d' in='[0", id, CROWD);
    for (int i = 1; i < CROWD; i++)
        ADD(w, ",0");
    ADD(w, "]'>");
    begin_wait(w, id, PICK(w->s, "true", "false"));
    ADD(w, "</task></foreach>");
}

static void add_loop(struct writer *w, int id) {
    int top = w->last_id + 1;
    add_count(w, "loops");
    add_steps(w, "", "");
    ADD(w,
        "<task type='decision' id='again%d'><config><condition>loops &lt; 4</condition></config><on "
        "result='yes'><goto task='count%d'/></on></task>",
        id, top);
}

static void add_end(struct writer *w, int id) {
    ADD(w, "<end id='end%d'/>", id);
}

static const struct {
    void (*add)(struct writer *w, int id);
    int weight;
    bool parks, nests;
} kinds[] = {
    {add_set, 6},
    {add_nap, 4},
    {add_sleep, 6, .parks = true},
    {add_flaky, 10},
    {add_fail, 2, .nests = true},
    {add_fire, 8},
    {add_wait, 24, .parks = true},
    {add_parallel, 16, .nests = true},
    {add_bystanders, 16, .parks = true, .nests = true},
    {add_foreach, 8, .nests = true},
    {add_crowd, 3, .parks = true},
    {add_loop, 6, .nests = true},
    {add_end, 2},
};

static int64_t weight_here(const struct writer *w, size_t i) {
    bool is_allowed = (w->may_park || !kinds[i].parks) && (w->depth <= DEPTH_MAX || !kinds[i].nests);
    return is_allowed ? biased(w->s, 128 + i, kinds[i].weight) : 0;
}

static void add_step(struct writer *w) {
    int64_t total = 0;
    size_t i = 0;
    for (size_t each = 0; each < COUNT_OF(kinds); each++)
        total += weight_here(w, each);
    for (int64_t draw = random_below(w->s, total); (draw -= weight_here(w, i)) >= 0;)
        i++;
    kinds[i].add(w, ++w->last_id);
}

static void add_steps(struct writer *w, const char *opening, const char *closing) {
    ADD(w, "%s", opening);
    w->depth++;
    for (int64_t count = 1 + random_below(w->s, w->depth == 1 ? 4 : 2); count > 0 && w->room-- > 0; count--) {
        ADD(w, "\n%*s", 2 * w->depth, "");
        add_step(w);
    }
    w->depth--;
    ADD(w, "%s", closing);
}

const char *random_flow(struct simulation *s, int64_t index) {
    struct writer w = {s, {.arena = &s->arena}, .room = 14, .may_park = true};
    ADD(&w, "<flow name='f%lld'>", (long long)index);
    add_steps(&w, "", "\n");
    w.may_park = false;
    w.room = 3;
    if (one_in(s, 2))
        add_steps(&w, "<on-cancel>", "</on-cancel>");
    ADD(&w, "</flow>\n");
    return buffer_text(&w.out);
}
