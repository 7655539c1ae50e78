/* Runs seeds in a child process. A violation, an assertion, a sanitizer or a hang ends only that child, and
 * the next goes on with the following seed. */
#include "simulation.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MORE_SEEDS_MAX = 2000, PATIENCE_S = 600, SEEDS_PER_REPORT = 10000 };

struct headway {
    uint64_t done;
    int64_t steps;
    bool is_over;
};

void *shared_memory(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return allocated(memory == MAP_FAILED ? NULL : memory);
}

static bool has_met_all(void) {
    if (situation_missed())
        fprintf(stderr, "it never happened that %s; make that likelier\n", situation_missed());
    else if (ledger_unknown_topic())
        fprintf(stderr, "a query waits for the topic \"%s\", which never came up\n", ledger_unknown_topic());
    return !situation_missed() && !ledger_unknown_topic();
}

static bool go_on(struct seeds seeds, int64_t (*simulate)(uint64_t, bool), struct headway *progress) {
    while (progress->done < seeds.count ||
           (seeds.must_meet_all && situation_missed() && progress->done < MORE_SEEDS_MAX)) {
        alarm(PATIENCE_S);
        progress->steps += simulate(seeds.first + progress->done, seeds.count == 1);
        if (++progress->done % SEEDS_PER_REPORT == 0)
            printf("%llu seeds are done.\n", (unsigned long long)progress->done);
    }
    progress->is_over = true;
    return !seeds.must_meet_all || has_met_all();
}

bool run_seeds(struct seeds seeds, int64_t (*simulate)(uint64_t seed, bool is_verbose)) {
    if (seeds.count == 1) { /* where a debugger finds it */
        printf("It passed, in %lld steps.\n", (long long)simulate(seeds.first, true));
        return true;
    }
    struct headway *progress = shared_memory(sizeof *progress);
    static struct arena arena;
    struct buffer failed = {.arena = &arena};
    uint64_t failed_count = 0;
    int status;
    for (;; failed_count++) {
        pid_t child = fork();
        if (child == 0)
            exit(!go_on(seeds, simulate, progress));
        if (child < 0 || waitpid(child, &status, 0) != child)
            abort();
        if (progress->is_over)
            break;
        unsigned long long seed = seeds.first + progress->done++;
        fprintf(stderr, "seed %llu failed; replay it with the arguments %llu 1\n", seed, seed);
        buffer_format(&failed, " %llu", seed);
        seeds.must_meet_all = false;
    }
    uint64_t passed = progress->done - failed_count;
    printf("%llu seed%s passed, in %lld steps.\n", (unsigned long long)passed, PLURAL(passed),
           (long long)progress->steps);
    list_situations();
    if (failed_count > 0)
        printf("%llu failed:%s\n", (unsigned long long)failed_count, buffer_text(&failed));
    return status == 0 && failed_count == 0;
}
