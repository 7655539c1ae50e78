/* Lets one thread run at a time. The linker sends the driver's calls for its thread and its clock here. */
#include "stage.h"

#include <assert.h>
#include <stdlib.h>

_Thread_local struct node *this_node;
_Thread_local bool is_heart;

static _Thread_local bool is_engine;
static sem_t main_may_go;

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming) */
int __real_thread_start(pthread_t *thread, void *(*work)(void *context), void *context);
int __real_pthread_join(pthread_t thread, void **result);

static void pass(sem_t *to, sem_t *own) {
    sem_post(to);
    while (sem_wait(own) != 0)
        continue;
}

void hand_back(enum point point) {
    if (!is_engine)
        return;
    this_node->point = point;
    pass(&main_may_go, &this_node->may_go);
}

static void *step_engine(void *node) {
    this_node = node;
    is_engine = true;
    for (hand_back(AT_REST); !this_node->is_to_end; hand_back(AT_REST))
        this_node->was_busy = engine_step(this_node->member->engine);
    return NULL;
}

void node_start(struct node *node) {
    if (sem_init(&main_may_go, 0, 0) != 0 || sem_init(&node->may_go, 0, 0) != 0 ||
        sem_init(&node->may_beat, 0, 0) != 0 || __real_thread_start(&node->thread, step_engine, node) != 0 ||
        sem_wait(&main_may_go) != 0)
        abort();
}

void node_end(struct node *node) {
    assert(node->point == AT_REST);
    node->is_to_end = true;
    sem_post(&node->may_go);
    __real_pthread_join(node->thread, NULL);
}

void node_run(struct node *node) {
    pass(&node->may_go, &main_may_go);
}

void node_beat(struct node *node) {
    pass(&node->may_beat, &main_may_go);
}

void heart_rest(void) {
    pass(&main_may_go, &this_node->may_beat);
}

struct heart {
    struct node *node;
    void *(*work)(void *context);
    void *context;
};

static void *be_heart(void *context) {
    struct heart heart = *(struct heart *)context;
    this_node = heart.node;
    is_heart = true;
    return heart.work(heart.context);
}

int __wrap_thread_start(pthread_t *thread, void *(*work)(void *context), void *context) {
    struct heart heart = {this_node, work, context};
    if (__real_thread_start(thread, be_heart, &heart) != 0 || sem_wait(&main_may_go) != 0)
        abort();
    return 0;
}

/* The heart has been told to end. */
int __wrap_pthread_join(pthread_t thread, void **result) {
    sem_post(&this_node->may_beat);
    return __real_pthread_join(thread, result);
}

int64_t __wrap_steady_clock_ms(void) {
    return this_node ? this_node->steady_ms : 0;
}

int64_t __wrap_steady_clock_us(void) {
    return __wrap_steady_clock_ms() * 1000;
}
/* NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming) */
