/* What commands need to know of a BPMN document as a whole. */
#pragma once

#include "base/map.h"
#include "model/xml.h"

#define PROCESS_SUFFIX ".bpmn"

/* Its root, or NULL if the text is no such document. */
const struct xml_element *process_document(struct arena *arena, const char *text);

/* By id, the words by which somebody finds an element in a modeller: serviceTask "Charge" (Activity_0x1). */
struct map process_labels(struct arena *arena, const struct xml_element *root);
