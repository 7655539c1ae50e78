/* Other vendors' extensions do no harm, and nor do those of Camunda that only describe. */
#include "bpmn/read/reader.h"

static const struct {
    enum vendor vendor;
    const char *name, *advice;
} refused[] = {
    {VENDOR_CAMUNDA, "executionListener", "listeners cannot run; draw a service or script task in its place"},
    {VENDOR_ZEEBE, "executionListeners", "listeners cannot run; draw a service or script task in its place"},
    {VENDOR_CAMUNDA, "taskListener", "listeners cannot run; draw a service or script task in its place"},
    {VENDOR_ZEEBE, "taskListeners", "listeners cannot run; draw a service or script task in its place"},
    {VENDOR_CAMUNDA, "connector",
     "connectors cannot run; call a flow with an http task, or make it an external task"},
    {VENDOR_CAMUNDA, "errorEventDefinition",
     "an error cannot be made from a failure by an expression; have the worker report a BPMN error"},
    {VENDOR_ZEEBE, "calledDecision", "DMN cannot run; give the task a job type, and let a worker decide"},
    {VENDOR_ZEEBE, "adHoc",
     "an ad hoc subprocess runs all its activities; choose them with an inclusive gateway"},
};

static void check_data(struct reader *b, const struct xml_element *association) {
    if (child_named(association, "transformation") || child_named(association, "assignment"))
        refuse(b, association,
               "a data association cannot assign or transform; use an input or output mapping");
}

void extensions_check(struct reader *b, const struct xml_element *element) {
    const struct xml_element *extensions = child_named(element, "extensionElements");
    EACH_CHILD(extension, extensions) {
        for (size_t i = 0; i < COUNT_OF(refused); i++)
            if (xml_is(extension, refused[i].name) && vendor_of(&b->document, extension) == refused[i].vendor)
                refuse(b, extension, "%s", refused[i].advice);
        if (xml_is(extension, "field") && vendor_of(&b->document, extension) == VENDOR_CAMUNDA)
            warn_of(b, extension, "a worker does not get injected fields; make this an input parameter");
    }
    EACH_CHILD(child, element) {
        if (xml_is(child, "dataInputAssociation") || xml_is(child, "dataOutputAssociation"))
            check_data(b, child);
    }
}
