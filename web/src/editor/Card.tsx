/** The configuration card of a step, a trigger or the flow itself. */
import { Fragment, type ReactNode } from "react";
import { isBare, kindOf, type Shape, shapeOf } from "../flow/grammar";
import { sleepMode } from "../flow/sleep";
import { activityOf, allSteps, idOf, isStep, openResults, typeOf } from "../flow/steps";
import { type Phrase, resultInWords, t, term, worded } from "../text/language";
import { TypeIcon } from "../ui/TypeIcon";
import { create } from "../xml/edit";
import { childrenOf, type Element } from "../xml/tree";
import { rename, targetsOf } from "./changes";
import { Field, ReadOnlyContext } from "./Field";
import { FlowFields, TriggerFields } from "./FlowCard";
import { AttributeField, ConfigFields, RemoveButton, useEditing } from "./fields";
import { AddButton, Description, Part, Section } from "./parts";
import { attributeField } from "./problems";

type Props = { step: Element };

const SLEEP_MODES: Record<ReturnType<typeof sleepMode>, Phrase> = {
  in_process: "In process: the run stays running, with no entry in the job queue.",
  deferred: "Deferred: the run is stored, and the job queue wakes it.",
  unknown: "In process if under 10,000 milliseconds, otherwise deferred.",
};

/** The fields for the attributes that the grammar gives an element, beyond those that its card begins with. */
const Attributes = ({ of }: { of: Element }) =>
  shapeOf(of)
    ?.attributes.filter(({ name }) => !(isStep(of) && ["type", "id", "description", "task"].includes(name)))
    .map((each) => <AttributeField key={each.name} of={of} {...each} />);

function Identity({ step }: Props) {
  const editing = useEditing();
  const { document, flow, edit, problems } = editing;
  function objectTo(id: string) {
    if (!id) return step.name === "task" ? t("{0} must be filled in.", term("id")) : undefined;
    return allSteps(flow).some((each) => idOf(each) === id) ? t("Another step has this ID.") : undefined;
  }
  return (
    <>
      <Field
        param={{ name: "id", type: "name" }}
        value={idOf(step)}
        problem={problems.find((each) => each.field === attributeField(step, "id"))}
        objectTo={objectTo}
        onChange={(id) => edit(rename(document, flow, step, id, editing))}
      />
      <Description step={step} />
    </>
  );
}

function Failure({ step }: Props) {
  const [retry] = childrenOf(step, "retry");
  return (
    <Section title={t("When it fails")}>
      {retry && (
        <>
          <div className="row part">
            <span>{t("Retry")}</span>
            <RemoveButton element={retry} />
          </div>
          <div className="pairs">
            <Attributes of={retry} />
          </div>
        </>
      )}
      {childrenOf(step, "catch").map((handler) => (
        <Fragment key={handler.key}>
          <Part element={handler} label={term("catch")} />
          <Attributes of={handler} />
        </Fragment>
      ))}
      <div className="buttons">
        {!retry && step.name === "task" && (
          <AddButton
            to={step}
            label={t("Retry")}
            make={() => create("retry", { attempts: "3" })}
            before={childrenOf(step, "on", "catch")[0]}
          />
        )}
        <AddButton to={step} label={t("Catch the failure")} make={() => create("catch")} />
      </div>
    </Section>
  );
}

function Task({ step }: Props) {
  const { activities } = useEditing();
  const open = openResults(step, activities).filter((result) => result !== "done");
  const paths = childrenOf(step, "on");
  const undo = shapeOf(step)?.parts.find(({ name }) => name === "undo");
  return (
    <>
      <Identity step={step} />
      <ConfigFields step={step} activity={activityOf(step, activities)} />
      {typeOf(step) === "sleep" && <p className="notice">{t(SLEEP_MODES[sleepMode(step)])}</p>}
      <Attributes of={step} />
      {open.length + paths.length > 0 && (
        <Section title={t("Paths by result")}>
          {paths.map((on) => (
            <div className="row" key={on.key}>
              <AttributeField of={on} name="result" />
              <RemoveButton element={on} />
            </div>
          ))}
          <div className="buttons">
            {open.map((result) => (
              <AddButton
                key={result}
                to={step}
                label={result === "*" ? term("result") : resultInWords(result)}
                make={() => create("on", { result })}
                before={childrenOf(step, "catch")[0]}
              />
            ))}
          </div>
        </Section>
      )}
      {undo && <Parts step={step} shape={undo} />}
      <Failure step={step} />
    </>
  );
}

/** The parts of one shape, such as the branches. */
function Parts({ step, shape }: Props & { shape: Shape }) {
  const parts = childrenOf(step, shape.name);
  return (
    <Section title={term(`${shape.name}_parts`)}>
      {parts.map((part, index) => (
        <Fragment key={part.key}>
          <Part element={part} label={shape.single ? term(shape.name) : `${term(shape.name)} ${index + 1}`} />
          <Attributes of={part} />
        </Fragment>
      ))}
      {!(shape.single && parts.length > 0) && (
        <AddButton
          to={step}
          label={term(shape.name)}
          make={() => create(shape.name)}
          before={childrenOf(step, "catch")[0]}
        />
      )}
    </Section>
  );
}

function Block({ step, kind }: Props & { kind: Shape }) {
  return (
    <>
      <Identity step={step} />
      <Attributes of={step} />
      {kind.parts
        .filter(({ name }) => name !== "catch")
        .map((shape) => (
          <Parts key={shape.name} step={step} shape={shape} />
        ))}
      {!isBare(kind) && <Failure step={step} />}
    </>
  );
}

export function Card({ step, tools, isReadOnly }: Props & { tools: ReactNode; isReadOnly: boolean }) {
  const { flow, activities, triggers, problems } = useEditing();
  const isTrigger = step.name === "trigger";
  const kind = kindOf(step.name);
  const activity = activityOf(step, isTrigger ? triggers : activities);
  const type = activity ?? (step.name === "task" ? undefined : kind);
  const about = type && worded(type, "description");
  return (
    <aside className="card" aria-label={t("Configuration")}>
      <header>
        <TypeIcon type={typeOf(step)} />
        <h2>{term(typeOf(step))}</h2>
        {tools}
      </header>
      <ReadOnlyContext value={isReadOnly}>
        <fieldset disabled={isReadOnly}>
          {about && <p className="muted">{about}</p>}
          {step.name === "flow" && <FlowFields flow={step} />}
          {step.name === "goto" && (
            <AttributeField of={step} name="task" type="step" choices={targetsOf(flow, step)} required />
          )}
          {step.name === "task" ? <Task step={step} /> : kind && <Block step={step} kind={kind} />}
          {isTrigger && <TriggerFields trigger={step} type={activity} />}
        </fieldset>
      </ReadOnlyContext>
      <footer>
        {problems
          .filter((each) => !each.field)
          .map((each, index) => (
            <p key={index} className={`notice ${each.severity}`}>
              {each.inWords}
            </p>
          ))}
      </footer>
    </aside>
  );
}
