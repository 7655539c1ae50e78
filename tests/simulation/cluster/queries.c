/* What the ledger follows, checks and demands only of several engines. */
#include "stage.h"

// clang-format off

const struct query cluster_bookkeeping[] = {
    {"owners", "effects", "REPLACE INTO owners SELECT number, max(owner, 0) FROM effects"},
    {"effects that were taken from an engine", "effects",
     "UPDATE performed SET is_lost = 1 WHERE NOT is_lost AND EXISTS (SELECT 1 FROM effects e WHERE e.number = effect"
     " AND owner >= 0 AND owner <> epoch)"},
    {0},
};

const struct query cluster_invariants[] = {
    {"only the engine that has an effect stores its outcome", "http script ticket",
     "SELECT p.*, o.epoch FROM new_entries e CROSS JOIN performed p ON p.number = iif(type = 'http',"
     " variables ->> (e.id || '_data'), substr(message, instr(message, ' '))) CROSS JOIN owners o USING (effect)"
     " WHERE iif(type = 'http', event = 'finished', type IN ('script', 'ticket') AND event = 'log')"
     " AND o.epoch <> p.epoch"},
    {0},
};

const struct query cluster_situations[] = {
    {"an engine committed while another was writing", "overlap", "SELECT 1"},
    {"one waited for another's lock", "blocked", "SELECT 1"},
    {"a turn lost a conflict", "conflict", "SELECT 1"},
    {"an engine was killed in the middle of a turn", "killed_in_turn", "SELECT 1"},
    {"one was killed just before its commit", "killed_before_commit", "SELECT 1"},
    {"one was killed just after it", "killed_after_commit", "SELECT 1"},
    {"a connection was cut in a turn", "cut_in_turn", "SELECT 1"},
    {"the answer to a commit was lost", "false_alarm", "SELECT 1"},
    {"an engine that was taken for dead woke in its turn", "woke_in_turn", "SELECT 1"},
    {"an effect was taken over", "performed",
     "SELECT 1 FROM performed p CROSS JOIN performed q USING (run, effect) WHERE p.step = step() AND q.epoch <> p.epoch"},
    {"one was under way on two engines at once", "performed",
     "SELECT 1 FROM performed p CROSS JOIN performed q USING (run, effect) WHERE p.step = step() AND q.epoch <> p.epoch"
     " AND q.is_under_way"},
    {0},
};
