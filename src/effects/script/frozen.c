/* A new context costs several times what a small script does. So small scripts share one, which is frozen and
 * can therefore keep nothing of them. Their own globals, such as vars, are members of an object made for
 * each.
 *
 * They run in strict mode there, where an attempt to change what is frozen throws. A script that throws is
 * run again in a context of its own, which is safe as nothing has left the helper yet. */
#include "effects/script/inside.h"

/* With these a script could swallow such an error, mean something else in strict mode, or miss what freeze.js
 * has removed. */
static const char *const telling_words[] = {"catch",    "finally",   "sync",   "Promise", "Reflect",
                                            "function", "arguments", "RegExp", "Intl",    NULL};

extern const char script_part_freeze[];

static struct realm shared;
static JSValueRef own;

static void make_shared(void) {
    static struct arena lasting;
    realm_open(&shared, &lasting);
    own = realm_keep(&shared, api_for_parts(&shared));
    parts_install_stateless(&shared, own);
    realm_call(&shared, realm_evaluate(&shared, script_part_freeze, PART_NAME), NULL, NULL);
    jsc.Unlock(shared.js);
}

/* A loop is slower there, since each use of a global is looked up anew. */
bool frozen_prepare_for(const json_t *order) {
    if (value_text_at(order, "handler") || value_flag_at(order, "is_rule") || parts_need_state(order) ||
        order_mentions(order, telling_words) || order_calls(order, "for") || order_calls(order, "while"))
        return false;
    if (!shared.js)
        make_shared();
    return true;
}

void frozen_enter(struct realm *realm, struct arena *arena, const json_t *order) {
    jsc.Lock(shared.js);
    realm_share(realm, &shared, arena);
    api_set_time(realm, own, order);
}

JSValueRef frozen_compile(struct realm *realm, const char *body) {
    const char *source = arena_format(
        realm->arena, "(function(){with(arguments[0])return function(){'use strict';%s\n}})", body);
    return realm_call(realm, realm_evaluate(realm, source, SCRIPT_NAME), NULL, realm->global);
}

void frozen_leave(void) {
    jsc.Unlock(shared.js);
}
