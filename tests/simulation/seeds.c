/* Runs seeds in a child process. A violation, an assertion, a sanitizer or a hang ends only that child, and
 * the next goes on with the following seed. */
#include "simulation.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUICK_FACTOR_MAX = 20, DEMANDING_FACTOR = 8, PATIENCE_S = 600, SEEDS_PER_REPORT = 10000 };

struct headway {
    uint64_t done;
    int64_t steps;
    bool is_over;
};

void *shared_memory(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return allocated(memory == MAP_FAILED ? NULL : memory);
}

static const char *missed(struct seeds seeds) {
    return !seeds.is_quick && seeds.count < stage.quick_seeds * DEMANDING_FACTOR
               ? NULL
               : situation_missed(seeds.is_quick && stage.demands_all_situations);
}

static bool has_met_all(struct seeds seeds) {
    const char *topic = seeds.is_quick && stage.demands_all_situations ? ledger_unknown_topic() : NULL;
    if (missed(seeds))
        fprintf(stderr, "it never happened that %s; make that likelier\n", missed(seeds));
    else if (topic)
        fprintf(stderr, "a query waits for the topic \"%s\", which never came up\n", topic);
    return !missed(seeds) && !topic;
}

static const char *story_path(uint64_t seed) {
    static char path[64];
    snprintf(path, sizeof path, "seed-%llu.log", (unsigned long long)seed);
    return path;
}

static bool go_on(struct seeds seeds, int64_t (*simulate)(uint64_t, FILE *), struct headway *progress) {
    while (progress->done < seeds.count ||
           (seeds.is_quick && missed(seeds) && progress->done < stage.quick_seeds * QUICK_FACTOR_MAX)) {
        uint64_t seed = seeds.first + progress->done;
        FILE *story = stage.is_repeatable ? NULL : allocated(fopen(story_path(seed), "w"));
        alarm(PATIENCE_S);
        progress->steps += simulate(seed, story);
        if (story && (fclose(story) != 0 || remove(story_path(seed)) != 0))
            abort();
        if (++progress->done % SEEDS_PER_REPORT == 0)
            printf("%llu seeds are done.\n", (unsigned long long)progress->done);
    }
    progress->is_over = true;
    return has_met_all(seeds);
}

bool run_seeds(struct seeds seeds, int64_t (*simulate)(uint64_t seed, FILE *story)) {
    if (seeds.count == 1) { /* where a debugger finds it */
        printf("It passed, in %lld steps.\n", (long long)simulate(seeds.first, stdout));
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
        if (!stage.is_repeatable)
            fprintf(stderr, "its story is in %s\n", story_path(seed));
        buffer_format(&failed, " %llu", seed);
        seeds.is_quick = false;
    }
    uint64_t passed = progress->done - failed_count;
    printf("%llu seed%s passed, in %lld steps.\n", (unsigned long long)passed, PLURAL(passed),
           (long long)progress->steps);
    list_situations();
    if (failed_count > 0)
        printf("%llu failed:%s\n", (unsigned long long)failed_count, buffer_text(&failed));
    return status == 0 && failed_count == 0;
}
