/** The configuration card of a step, a trigger or the flow itself. */
import { Plus } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { isBare, kindOf, type Shape, shapeOf } from "../flow/grammar";
import { sleepMode } from "../flow/sleep";
import { activityOf, allSteps, idOf, openResults, typeOf } from "../flow/steps";
import { type Phrase, resultInWords, t, term, worded } from "../text/language";
import { Button } from "../ui/controls";
import { TypeIcon } from "../ui/TypeIcon";
import { create, insert } from "../xml/edit";
import { childrenOf, type Element } from "../xml/tree";
import { rename, targetsOf } from "./changes";
import { Field } from "./Field";
import { AttributeField, ConfigFields, RemoveButton, useEditing } from "./fields";

type Props = { step: Element };

const SLEEP_MODES: Record<ReturnType<typeof sleepMode>, Phrase> = {
  in_process: "In process: the run stays running, with no entry in the job queue.",
  deferred: "Deferred: the run is stored, and the job queue wakes it.",
  unknown: "In process if under 10,000 milliseconds, otherwise deferred.",
};

const Section = ({ title, children }: { title: string; children: ReactNode }) => (
  <section>
    <h3>{title}</h3>
    {children}
  </section>
);
const Description = ({ step }: Props) => <AttributeField of={step} name="description" alias="beschreibung" />;

/** Where an attribute's name alone would mislead. */
const LABELS: Record<string, () => string> = {
  wait: () => term("wait_for"),
  parallel: () => t("Passes at a time"),
};

/** The fields for the attributes that the grammar gives an element, beyond its type, id and description. */
const Attributes = ({ of }: { of: Element }) =>
  shapeOf(of)
    ?.attributes.filter(({ name }) => !["type", "id", "description"].includes(name))
    .map((each) => <AttributeField key={each.name} of={of} label={LABELS[each.name]?.()} {...each} />);

function AddButton({
  to,
  label,
  make,
  before,
}: {
  to: Element;
  label: string;
  make: () => Element;
  before?: Element;
}) {
  const { document, edit, select } = useEditing();
  function add() {
    const element = make();
    edit(insert(document, { parent: to.key, before: before?.key }, element));
    if (element.name === "trigger") select(element);
  }
  return (
    <Button icon={Plus} onClick={add}>
      {label}
    </Button>
  );
}

function Part({ element, label }: { element: Element; label: string }) {
  return (
    <div className="row part">
      <span>{label}</span>
      <small>{t("Steps: {0}", allSteps(element).length)}</small>
      <RemoveButton element={element} />
    </div>
  );
}

function Identity({ step }: Props) {
  const { document, flow, edit } = useEditing();
  return (
    <>
      <Field
        param={{ name: "id", type: "name" }}
        value={idOf(step)}
        isLazy
        onChange={(id) => id && edit(rename(document, flow, step, id))}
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
      <Attributes of={step} />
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
      <Failure step={step} />
    </>
  );
}

function Flow({ step }: Props) {
  const { triggers } = useEditing();
  const [handler] = childrenOf(step, "on-cancel");
  const first = childrenOf(step).find((child) => child.name !== "trigger");
  return (
    <>
      <AttributeField of={step} name="name" required />
      <Description step={step} />
      <AttributeField
        of={step}
        name="key"
        label={t("Business key")}
        description={t("People find a run by it. It may hold placeholders.")}
      />
      <AttributeField
        of={step}
        name="search"
        label={t("Searchable variables")}
        description={t("Runs are found by the values of these. Separate their names by commas.")}
      />
      <AttributeField
        of={step}
        name="warn_after"
        description={t("If it takes longer, the platform event run.overdue fires.")}
      />
      <Section title={t("Triggers")}>
        <div className="buttons">
          {triggers.map(({ type }) => (
            <AddButton
              key={type}
              to={step}
              label={term(type)}
              make={() => create("trigger", { type })}
              before={first}
            />
          ))}
        </div>
      </Section>
      <Section title={term("on-cancel")}>
        {handler ? (
          <Part element={handler} label={term("on-cancel")} />
        ) : (
          <AddButton to={step} label={t("Clean-up steps")} make={() => create("on-cancel")} />
        )}
      </Section>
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
      <fieldset disabled={isReadOnly}>
        {about && <p className="muted">{about}</p>}
        {step.name === "task" ? (
          <Task step={step} />
        ) : (
          kind && !isBare(kind) && <Block step={step} kind={kind} />
        )}
        {step.name === "flow" && <Flow step={step} />}
        {step.name === "goto" && (
          <AttributeField
            of={step}
            name="task"
            type="step"
            label={t("Step")}
            choices={targetsOf(flow, step)}
            required
          />
        )}
        {isTrigger && <ConfigFields step={step} activity={activity} />}
      </fieldset>
      <footer>
        {" "}
        {problems
          .filter((each) => !each.param)
          .map((each, index) => (
            <p key={index} className={`notice ${each.severity}`}>
              {each.message}
            </p>
          ))}
      </footer>
    </aside>
  );
}
