#include "base/memory_limit.h"

#include "base/limits.h"
#include "base/macros.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define SMALL_MACHINE_MIB ((size_t)640)
#define GROUPS "/sys/fs/cgroup"

static uint64_t machine_bytes;

/* A container or service is held by the limit of its control group, and by those of all above it. */
static void heed_group(char *path) {
    for (char *end = strchr(path, 0); end; end = strrchr(path, '/')) {
        char name[PATH_MAX + sizeof GROUPS "/memory.max"];
        char text[32], *rest = text; /* a number, or "max" */
        *end = 0;
        snprintf(name, sizeof name, GROUPS "%s/memory.max", path);
        FILE *file = fopen(name, "re");
        uint64_t bytes = file && fgets(text, sizeof text, file) ? strtoull(text, &rest, 10) : 0;
        if (rest != text)
            machine_bytes = MIN_OF(machine_bytes, bytes);
        if (file)
            fclose(file);
    }
}

static void measure_machine(void) {
    char line[PATH_MAX];
    machine_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = 0;
        if (strncmp(line, "0::", 3) == 0)
            heed_group(line + 3);
    }
    if (groups)
        fclose(groups);
}

size_t memory_limit(size_t least) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const int resources[] = {RLIMIT_DATA, RLIMIT_AS, RLIMIT_RSS};
    pthread_once(&once, measure_machine);
    uint64_t bytes = machine_bytes;
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0)
            bytes = MIN_OF(bytes, limit.rlim_cur);
    }
    return (size_t)MIN_OF(least * MAX_OF(bytes / MIB, SMALL_MACHINE_MIB) / SMALL_MACHINE_MIB, SIZE_MAX / 2);
}
