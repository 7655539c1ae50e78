#include "bpmn/process.h"

bool node_is_within(const struct node *node, const struct node *outer) {
    while (node && node != outer)
        node = node->container;
    return node;
}
