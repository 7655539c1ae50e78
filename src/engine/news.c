/* What engines that share a store tell each other. It only saves time: each also looks for itself, for chores
 * every second and at the runs of held calls every few.
 *
 * The words are the numbers of changed runs, `w` for new work, and `c` for chores that the teller cannot do.
 */
#include "engine/internal.h"

#include <stdlib.h>

enum { POLLS_PER_LOOK = 3 };

static void on_news(void *owner, const char *words) {
    struct engine *engine = owner;
    struct news *news = &engine->news;
    pthread_mutex_lock(&engine->lock);
    news->is_poll_due |= !words;
    for (const char *word = words; word && *word; word += strcspn(word, " "), word += strspn(word, " ")) {
        uint64_t bucket = strtoull(word, NULL, 10) % WATCH_BUCKETS;
        news->has_work |= *word == 'w';
        news->has_chores |= *word == 'c';
        news->watched_buckets[bucket / 64] |= UINT64_C(1) << bucket % 64;
    }
    news->has_any = true;
    pthread_cond_signal(&engine->stirred);
    pthread_mutex_unlock(&engine->lock);
}

void news_join(void *context) {
    struct engine *engine = context;
    engine->store->methods->join(engine->store, on_news, engine);
}

void news_read(struct engine *engine) {
    pthread_mutex_lock(&engine->lock);
    struct news news = engine->news;
    engine->news = (struct news){0};
    pthread_mutex_unlock(&engine->lock);
    bool looks_at_all = news.is_poll_due && ++engine->polls % POLLS_PER_LOOK == 0;
    if (news.is_poll_due || news.has_chores)
        engine->agenda.is_known = false;
    if (news.has_work && watches_of(engine, 0))
        engine->agenda.lease_ms = TIME_MIN_MS;
    for (size_t i = 0; i < WATCH_BUCKETS && news.has_any && engine->watch_count > 0; i++)
        if (looks_at_all || news.watched_buckets[i / 64] >> i % 64 & 1)
            watches_look_again(engine, i);
}

const char *news_compose(struct turn *turn) {
    struct buffer words = {.arena = turn->arena};
    if (!turn->engine->store->is_shared || !turn->will_write)
        return NULL;
    buffer_add_text(&words, turn->queues.count > 0 || turn->has_revoked ? "w " : "");
    buffer_add_text(&words, turn->dropped_effects.count > 0 || turn->engine->options.is_passive ? "c " : "");
    for (size_t i = 0; i < turn->lives.count; i++) {
        const struct live *live = turn->lives.entries[i].value;
        if (live->is_changed && !live->is_new) {
            buffer_add_integer(&words, live->number);
            buffer_add_char(&words, ' ');
        }
    }
    return words.length > 0 ? buffer_text(&words) : NULL;
}
