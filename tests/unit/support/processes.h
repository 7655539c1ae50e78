/* A BPMN process "f" with the event "start", put together as a string literal. */
#pragma once

#define PROCESS(parts)                                                                                       \
    "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL'"                                       \
    " xmlns:c='http://camunda.org/schema/1.0/bpmn'>"                                                         \
    "<process id='f' isExecutable='true'><startEvent id='start'/>" parts "</process></definitions>"
#define EDGE(from, to) "<sequenceFlow id='" from "-" to "' sourceRef='" from "' targetRef='" to "'/>"
#define TIMER(form, time) "<timerEventDefinition><" form ">" time "</" form "></timerEventDefinition>"
#define WHEN(test)                                                                                           \
    "<conditionalEventDefinition><condition>${" test "}</condition></conditionalEventDefinition>"
#define CATCHING(id, trigger) "<intermediateCatchEvent id='" id "'>" trigger "</intermediateCatchEvent>"
#define BOUNDARY(id, host, trigger)                                                                          \
    "<boundaryEvent id='" id "' attachedToRef='" host "'>" trigger "</boundaryEvent>"
#define USER_TASK(id) "<userTask id='" id "'/>"
