/* Makes up flows. Each is valid, and ends once its waits are answered and nothing is broken.
 *
 * A step's description is JSON that says what the step was asked to do. It comes back in the history, so the
 * invariants can judge an outcome without believing the engine's own account.
 *
 * No two steps of a seed have the same id.
 *
 * Random draws are statements of their own: the order in which arguments are evaluated differs between
 * compilers, and a seed must mean the same everywhere. */
#include "writer.h"

#include "base/text.h"

enum { DEPTH_MAX = 3, CROWD = 70 /* more than one signal wakes at once */ };

const char *const shared_definitions =
    "<calendar name='shop' days='mon-sun' hours='00:01-23:59'/>"
    "<event name='noted'/><event name='written'/>"
    "<activity type='ticket'><script>function onExecute() {} function onCancel() {}</script></activity>"
    "<rule name='all' table='t' when='insert, update'><fire event='written' parm1='{{record.n}}'/></rule>"
    "<rule name='gate' table='t' when='update'><condition>record.gate ?? false</condition>"
    "<script>log(1)</script></rule>"
    "<notification name='mail' event='noted'><to>a@example.org</to></notification>"
    "<notification name='post' event='noted'><url>http://peer.invalid/</url></notification>";

static void maybe_catch(struct writer *w) {
    if (one_in(w->s, 3))
        add_steps(w, "<catch>", "</catch>");
}

/* By its id, which costs no random draw. */
static const char *maybe_warn(int id) {
    return id % 3 == 0 ? " warn_after='3s'" : "";
}

void add_set(struct writer *w, int id) {
    ADD(w, "<task type='set' id='set%d'><config><var name='%s'>{{loops ?? 0}}", id, PICK(w->s, "u", "v"));
    for (int i = one_in(w->s, 2) ? 500 : 0; i > 0; i--)
        ADD(w, "too large.");
    ADD(w, "</var><var name='pile'>{{(pile ?? []) + [u ?? 0, v ?? 0]}}</var></config></task>");
}

static void add_sleep_of(struct writer *w, int id, const char *ms, bool has_calendar) {
    ADD(w, "<task type='sleep' id='sleep%d' description='{\"ms\":%s,\"has_calendar\":%d}'%s>", id, ms,
        has_calendar, maybe_warn(id));
    ADD(w, "<config><duration>%s</duration><unit>ms</unit>%s</config></task>", ms,
        has_calendar ? "<calendar>shop</calendar>" : "");
}

static void add_nap(struct writer *w, int id) {
    add_sleep_of(w, id, PICK(w->s, "1", "1000", "5000"), false);
}

void add_sleep(struct writer *w, int id) {
    bool has_calendar = one_in(w->s, 4);
    add_sleep_of(w, id, PICK(w->s, "10000", "20000", "60000"), has_calendar);
}

void begin_flaky(struct writer *w, int id) {
    ADD(w, "<task type='log' id='flaky%d'%s><config><message>{{1 / setting('WORKS')}}</message></config>", id,
        maybe_warn(id));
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
    ADD(w, "<task type='signal_fire' id='fire%d'><config><payload>{{setting('UNIQUE')}}</payload>", id);
    ADD(w, "<signal>%s</signal>", w->is_triggered ? "s" : PICK(w->s, SIGNAL_NAMES));
    ADD(w, "<korrelation>%s</korrelation>", PICK(w->s, SIGNAL_KEYS, ""));
    ADD(w, "<broadcast>%s</broadcast>", PICK(w->s, "no", "no", "yes"));
    ADD(w, "<ttl>%s</ttl></config></task>", PICK(w->s, "5s", "1h"));
}

void begin_wait(struct writer *w, int id, const char *consumes) {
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

void add_wait(struct writer *w, int id) {
    begin_wait(w, id, PICK(w->s, "true", "true", "false"));
    if (one_in(w->s, 4))
        add_steps(w, "<on result='timeout'>", "</on>");
    ADD(w, "</task>");
}

/* Ends a task that may fail. */
static void end_fallible(struct writer *w, const char *stem, int id) {
    if (one_in(w->s, 3))
        ADD(w, "<retry attempts='2' delay='1s'/>");
    maybe_undo(w, stem, id);
    maybe_catch(w);
    ADD(w, "</task>");
}

static void add_http(struct writer *w, int id) {
    ADD(w, "<task type='http' id='http%d'%s%s>", id, maybe_shield(w, "http", id), maybe_warn(id));
    ADD(w, "<config><url>http://%s.invalid/</url></config>", PICK(w->s, "peer", "other"));
    end_fallible(w, "http", id);
}

static void add_email(struct writer *w, int id) {
    ADD(w, "<task type='email' id='email%d'><config><to>a@example.org</to></config>", id);
    end_fallible(w, "email", id);
}

/* What scripts do is up to performer.c. */
static void add_script(struct writer *w, int id) {
    ADD(w, "<task type='script' id='script%d'><config><source>log(1)</source></config>", id);
    end_fallible(w, "script", id);
}

static void add_ticket(struct writer *w, int id) {
    ADD(w, "<task type='ticket' id='ticket%d'>", id);
    end_fallible(w, "ticket", id);
}

/* Leaves its config open. `asked` is more members for its description. */
static void begin_timed(struct writer *w, const char *type, int id, const char *asked) {
    const char *ms = PICK(w->s, "0", "0", "1000", "10000", "10000");
    ADD(w, "<task type='%s' id='%s%d' description='{\"ms\":%s%s}'><on result='timeout'/><config>", type, type,
        id, ms, asked);
    if (*ms != '0')
        ADD(w, "<timeout>%sms</timeout>", ms);
}

void add_worker(struct writer *w, int id) {
    begin_timed(w, "worker", id, "");
    const char *queue = PICK(w->s, QUEUE_NAMES);
    ADD(w, "<input>{\"u\": {{u ?? 0}}, \"v\": {{v ?? 0}}, \"pile\": {{pile ?? 0}}}</input>");
    ADD(w, "<queue>%s</queue>%s</config>", queue, *queue == 'r' ? "<max_lapses>1</max_lapses>" : "");
    end_fallible(w, "worker", id);
}

void add_event_wait(struct writer *w, int id) {
    const char *name = PICK(w->s, EVENT_NAMES);
    begin_timed(w, "event_wait", id, TEXT(w->s, ",\"event\":\"%s\"", name));
    ADD(w, "<event>%s</event><data_var>heard</data_var></config></task>", name);
}

static void add_event_fire(struct writer *w, int id) {
    bool cancels = !w->is_callee && one_in(w->s, 8);
    const char *name = cancels ? "cancel" : PICK(w->s, EVENT_NAMES);
    ADD(w,
        "<task type='event_fire' id='send%d'><config><event>%s</event><data>%s {{setting('UNIQUE')}}</data>"
        "<broadcast>%s</broadcast></config></task>",
        id, name, name, cancels ? "yes" : PICK(w->s, "yes", "no"));
}

static void add_condition_wait(struct writer *w, int id) {
    if (w->is_apart)
        return;
    begin_timed(w, "condition_wait", id, "");
    ADD(w, "<condition>(gate ?? false) or (record.gate ?? false)</condition></config></task>");
}

static void add_approval(struct writer *w, int id) {
    const char *quorum = PICK(w->s, "any", "all", "first", "2");
    begin_timed(w, "approval", id,
                TEXT(w->s, ",\"needed\":%d", text_equal(quorum, "all") || text_equal(quorum, "2") ? 2 : 1));
    ADD(w, "<approvers>ann, bob@example.org</approvers><wait_for>%s</wait_for>", quorum);
    ADD(w, "%s",
        PICK(w->s, "", "<field name='n' default='1'/>", "<files>{{to_file(\"a\", \"a.txt\")}}</files>"));
    ADD(w, "<on_reject>%s</on_reject>", PICK(w->s, "reject", "wait"));
    ADD(w, "%s</config><on result='rejected'/></task>",
        PICK(w->s, "", "<remind>5s</remind>", "<remind>2s</remind>"));
}

/* The limit is the key too. */
static void add_throttle(struct writer *w, int id) {
    const char *limit = PICK(w->s, "1", "2");
    ADD(w,
        "<task type='throttle' id='throttle%d' description='{\"limit\":%s,\"per\":10000}'><config>"
        "<key>%s</key><limit>%s</limit><per>10s</per></config></task>",
        id, limit, limit, limit);
}

static void add_record(struct writer *w, int id) {
    ADD(w,
        "<task type='record' id='record%d'><config><table>t</table><id>%s</id>"
        "<fields>{\"n\": \"{{setting('UNIQUE')}}\"}</fields></config></task>",
        id, PICK(w->s, RECORD_IDS));
}

static void add_record_get(struct writer *w, int id) {
    ADD(w, "<task type='record_get' id='read%d'><config><table>t</table><id>%s</id></config></task>", id,
        PICK(w->s, RECORD_IDS));
}

static void add_platform_event(struct writer *w, int id) {
    ADD(w,
        "<task type='platform_event' "
        "id='note%d'><config><event>noted</event><parm1>task</parm1></config></task>",
        id);
}

static void add_on_cancel(struct writer *w) {
    w->may_park = true;
    w->is_owed &= *w->keeper != '\0';
    w->room = 3;
    if (one_in(w->s, 2))
        add_steps(w, "<on-cancel>", "</on-cancel>");
}

/* Each has a callee of its own, so that no flow calls itself and an id names one task of a run. */
static void add_subflow(struct writer *w, int id, const char *mode) {
    const char *name = unique(w->s);
    struct writer callee = *w;
    callee.out = (struct buffer){.arena = &w->s->arena};
    callee.room = 3;
    bool is_inline = callee.is_apart = text_equal(mode, "inline");
    callee.may_park = !is_inline;
    callee.is_callee = true;
    callee.is_in_undo = false;
    callee.is_owed |= !is_inline;
    callee.is_repeated = is_inline; /* by a retry */
    callee.keeper = is_inline ? TEXT(w->s, "inline%d", id) : "";
    callee.exit = NULL;
    callee.held_key = w->held_key && !is_inline ? KEY_NONE_FREE : w->held_key;
    if (one_in(w->s, 2))
        add_deed(&callee, ++w->s->last_id);
    if (one_in(w->s, 2))
        add_flaky(&callee, ++w->s->last_id);
    add_steps(&callee, "", "\n");
    add_on_cancel(&callee);
    w->callees = callee.callees;
    buffer_format(&w->callees, "<flow name='%s'>%s</flow>\n", name, buffer_text(&callee.out));
    ADD(w, "<task type='subflow' id='%s%d'><config><flow>%s</flow><mode>%s</mode></config>", mode, id, name,
        mode);
    end_fallible(w, mode, id);
}

static void add_inline(struct writer *w, int id) {
    add_subflow(w, id, "inline");
}

static void add_child(struct writer *w, int id) {
    add_subflow(w, id, "child");
}

static void add_detached(struct writer *w, int id) {
    add_subflow(w, id, "detached");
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
        if (one_in(w->s, 3))
            add_steps(w, "", "");
        else
            add_wait(w, ++w->s->last_id);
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

/* Operators change its list. */
static void add_changeable(struct writer *w, int id) {
    ADD(w, "<foreach id='over%d' in='list ?? [1, 2]' parallel='%s'>", id, PICK(w->s, "1", "2"));
    add_steps(w, "", "</foreach>");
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
    ADD(w,
        "<task type='set' id='count%d'><config><var name='loops'>{{(loops ?? 0) + 1}}</var></config></task>",
        id);
    bool was_repeated = w->is_repeated;
    w->is_repeated = true;
    add_steps(w, "", "");
    w->is_repeated = was_repeated;
    ADD(w,
        "<task type='decision' id='again%d'><config><condition>(loops ?? 4) &lt; 4</condition></config><on "
        "result='yes'><goto task='count%d'/></on></task>",
        id, id);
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
    {add_http, 9},
    {add_email, 3},
    {add_script, 5},
    {add_ticket, 14, .parks = true},
    {add_worker, 16, .parks = true},
    {add_event_wait, 8, .parks = true},
    {add_event_fire, 5},
    {add_condition_wait, 4, .parks = true},
    {add_approval, 10, .parks = true},
    {add_throttle, 8, .parks = true},
    {add_record, 3},
    {add_record_get, 2},
    {add_platform_event, 2},
    {add_inline, 14, .nests = true},
    {add_child, 22, .parks = true, .nests = true},
    {add_detached, 2, .nests = true},
    {add_parallel, 32, .nests = true},
    {add_bystanders, 16, .parks = true, .nests = true},
    {add_foreach, 14, .nests = true},
    {add_crowd, 4, .parks = true},
    {add_loop, 6, .nests = true},
    {add_end, 2},
    {add_changeable, 4, .nests = true},
    {add_deed, 14},
    {add_compensate, 8},
    {add_scope, 18, .nests = true},
    {add_locked_scope, 18, .nests = true},
};

static int64_t weight_here(const struct writer *w, size_t i) {
    bool is_allowed = (w->may_park || !kinds[i].parks) && (w->depth <= DEPTH_MAX || !kinds[i].nests);
    return is_allowed ? biased(w->s, 128 + i, kinds[i].weight) : 0;
}

void add_step(struct writer *w) {
    int64_t total = 0;
    size_t i = 0;
    for (size_t each = 0; each < COUNT_OF(kinds); each++)
        total += weight_here(w, each);
    for (int64_t draw = random_below(w->s, total); (draw -= weight_here(w, i)) >= 0;)
        i++;
    kinds[i].add(w, ++w->s->last_id);
}

void add_steps(struct writer *w, const char *opening, const char *closing) {
    ADD(w, "%s", opening);
    w->depth++;
    for (int64_t count = 1 + random_below(w->s, w->depth == 1 ? 4 : 2); count > 0 && w->room-- > 0; count--) {
        ADD(w, "\n%*s", 2 * w->depth, "");
        add_step(w);
    }
    w->depth--;
    ADD(w, "%s", closing);
}

static void add_trigger(struct writer *w, const char *type, const char *config) {
    ADD(w, "<trigger type='%s'><config>%s</config></trigger>", type, config);
}

/* A synchronous webhook adds the steps up to its answer. */
static void add_triggers(struct writer *w, const char *overlap) {
    if ((w->is_triggered = one_in(w->s, 6)))
        add_trigger(w, "signal", "<signal>t</signal>");
    if (one_in(w->s, 6))
        add_trigger(w, "schedule", TEXT(w->s, "<cron>* * * * *</cron><overlap>%s</overlap>", overlap));
    if (one_in(w->s, 3))
        add_trigger(w, "record", "<table>t</table><cancel_when>record.is_void ?? false</cancel_when>");
    if (one_in(w->s, 3)) {
        add_trigger(w, "webhook", "");
    } else if (one_in(w->s, 3)) {
        add_trigger(w, "webhook", "<mode>sync</mode><timeout>1h</timeout>");
        w->room = 2;
        add_steps(w, "",
                  TEXT(w->s,
                       "<task type='respond' id='respond%d'><config><body>{\"id\": "
                       "\"{{run_id()}}\"}</body></config></task>",
                       ++w->s->last_id));
    }
}

const char *random_flow(struct simulation *s, int64_t index) {
    struct writer w = {
        s, {.arena = &s->arena}, .callees = {.arena = &s->arena}, .keeper = "", .is_owed = true};
    const char *overlap = PICK(s, "allow", "skip", "queue"); /* the ledger finds it as the key of a run */
    add_triggers(&w, overlap);
    w.may_park = true;
    w.room = 12;
    add_steps(&w, "", "\n");
    add_on_cancel(&w);
    return TEXT(s, "<flow name='f%lld' key='%s' search='by_hand, u'%s>%s</flow>\n%s", (long long)index,
                overlap, maybe_warn((int)index), buffer_text(&w.out), buffer_text(&w.callees));
}
