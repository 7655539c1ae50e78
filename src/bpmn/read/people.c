/* A user task is a request to people. */
#include "bpmn/read/reader.h"

#include "bpmn/run/passages.h"

void user_task_make(struct reader *b, struct chain *chain, struct piece *piece,
                    const struct xml_element *xml) {
    refuse(b, xml, "a user task cannot run; call a flow with an approval task");
    chain_add(b, chain, piece, &manual_kind, NULL);
}
