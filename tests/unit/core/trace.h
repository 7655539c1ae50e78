/* Tests as a dialogue with one run. A move is something done to the run, and the trace that must follow:
 *
 *     history entries | requests => status, timers
 *
 * An entry is `task[pass] event: message until time {variables}`, with the result in place of "finished".
 * "started" is left out where the same task's next entry follows at once, and so is "run_started" unless it
 * has a message. A timer is `task@time`, with a ~ before it if it is not in the job queue. Times count from
 * the start.
 *
 * What can be done, several at once with " & " between them:
 *
 *     start [JSON]           cancel, pause, resume, retry
 *     clock TIME             delivers the timers due by then, all before the run works
 *     signal TASK PAYLOAD    to that task's oldest wait
 *     reply TASK JSON        to that task's oldest effect or approval
 *     event NAME [JSON]      broadcast NAME [JSON]
 *     patch JSON             record JSON
 *     store PAYLOAD          for the next wait that looks back
 *     again                  delivers the last command once more
 *     setting TEXT           step COUNT (so many steps, for a move that comes in the middle of work)
 *
 * "variables", "error", "executing" and "key" give that instead of a trace. */
#pragma once

#include "world.h"

struct move {
    const char *action, *trace;
};

/* Plays the moves twice: saving the run once per move, and saving and loading it after every step. */
#define PLAY(xml, ...) play(xml, (const struct move[]){__VA_ARGS__, {0}}, __FILE__, __LINE__)
void play(const char *xml, const struct move *moves, const char *file, int line);

const char *make_move(struct test_world *w, const char *action); /* returns the trace */

#define FLOW(steps) "<flow name='f'>" steps "</flow>"
#define WITH(main, others) "<definitions>" main others "</definitions>"
#define TASK(type, id, config, more)                                                                         \
    "<task type='" type "' id='" id "'><config>" config "</config>" more "</task>"
#define VAR(name, value) "<var name='" name "'>" value "</var>"
#define SET(id, vars) TASK("set", id, vars, "")
#define STEP(id) SET(id, "")
#define IF(id, condition, more) TASK("decision", id, "<condition>" condition "</condition>", more)
#define FAIL(id, more) TASK("fail", id, "<message>no</message>", more)
#define SLEEP(id, seconds) TASK("sleep", id, "<duration>" seconds "</duration>", "")
#define NAP(id, ms) TASK("sleep", id, "<duration>" ms "</duration><unit>ms</unit>", "")
#define WAIT(id, config) TASK("signal_wait", id, "<signal>s</signal>" config, "")
#define HEAR(id, config, more) TASK("event_wait", id, "<event>e</event>" config, more)
#define SCRIPT(id, more) TASK("script", id, "<source>work()</source>", more)
/* Fails with a division by zero for as long as the setting is 0. */
#define FLAKY(id, more) TASK("decision", id, "<value>{{1 / setting('X')}}</value>", more)
#define ON(result, steps) "<on result='" result "'>" steps "</on>"
#define CATCH(steps) "<catch>" steps "</catch>"
#define GOTO(id) "<goto task='" id "'/>"
#define BRANCH(steps) "<branch>" steps "</branch>"
#define ALL(id, branches) "<parallel id='" id "'>" branches "</parallel>"
#define FIRST(id, branches) "<parallel id='" id "' wait='first'>" branches "</parallel>"
#define EACH(id, attributes, steps) "<foreach id='" id "' " attributes ">" steps "</foreach>"
#define ON_CANCEL(steps) "<on-cancel>" steps "</on-cancel>"
