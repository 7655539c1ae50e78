/* Keeps a run's marks in the store as the run is; see store/marks.h. Only what differs is written, so a run
 * that ends in its first turn has none but those of its variables. */
#pragma once

struct live;
struct turn;

void marks_note(struct turn *turn, struct live *live); /* of a run that has just been loaded */
void marks_save(struct turn *turn, struct live *live);
void marks_note_damage(struct turn *turn, struct live *live); /* it has failed or been cancelled with that */
