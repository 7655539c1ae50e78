/* A BPMN process as processes.c has made it up, which is all that tokens.c knows of it. */
#pragma once

#include "simulation.h"

enum { INSTANCES_MAX = 3 };

/* What lets a shape begin. */
enum entrance {
    ENTRANCE_ANY,       /* a token on any of its lines */
    ENTRANCE_ALL,       /* one on each */
    ENTRANCE_INCLUSIVE, /* one on each to which one can still come */
    ENTRANCE_FIRST,     /* one on `quantity` of them. It swallows the others. */
    ENTRANCE_START,     /* its container has begun */
    ENTRANCE_RACE,      /* it takes the token of its `host`, an event-based gateway */
    ENTRANCE_BOUNDARY,
    ENTRANCE_EVENT, /* of an event subprocess */
    ENTRANCE_UNDO,  /* its `host` is being compensated */
};

struct line {
    const char *id;
    struct shape *from, *to;
    size_t index;
    bool is_taken;
};

struct shape {
    const char *id;
    const char *reference; /* the id in quotes. Editions rename those in single ones. */
    struct shape *container, *host;
    size_t index; /* in its container */
    enum entrance entrance;
    int64_t quantity;
    int64_t instance_count; /* 0 unless it is multi-instance */
    bool interrupts, terminates, compensates;
    bool has_handler;
    bool keeps_token; /* until an event after it takes that */
    bool tells_way;   /* which line it takes is known only from the history */
    struct shape **shapes;
    size_t shape_count;
    struct line **lines;
    size_t line_count;
};
