/** Fields that are tied to an element's attributes or parameters. */
import { Plus, X } from "lucide-react";
import { createContext, useContext } from "react";
import { unitOf } from "../flow/sleep";
import { argumentsOf, configOf, idOf, typeOf } from "../flow/steps";
import type { Activity, Param } from "../lib/types";
import { t, term } from "../text/language";
import { Button, IconButton } from "../ui/controls";
import { create, remove, update, withAttribute, withText } from "../xml/edit";
import { attribute, childrenOf, type Element, textOf } from "../xml/tree";
import { addArgument } from "./changes";
import type { Edit } from "./draft";
import { Field } from "./Field";
import type { Problem } from "./problems";

export interface Editing {
  document: Element;
  flow: Element;
  activities: Activity[];
  triggers: Activity[];
  edit: Edit;
  select: (element: Element) => void;
  /** These two are about the selected step. */
  variables: string[];
  problems: Problem[];
}

export const EditingContext = createContext<Editing | null>(null);
export const useEditing = () => useContext(EditingContext) as Editing;

export function AttributeField({
  of,
  label,
  ...given
}: { of: Element; label?: string } & Omit<Param, "type"> & { type?: string }) {
  const { document, edit, variables } = useEditing();
  const name = given.alias && attribute(of, given.alias) ? given.alias : given.name;
  const onChange = (value: string) =>
    edit(
      update(document, of.key, (element) => withAttribute(element, name, value)),
      `${of.key}@${name}`,
    );
  return (
    <Field
      param={{ type: "name", ...given }}
      label={label}
      value={attribute(of, name)}
      variables={variables}
      onChange={onChange}
    />
  );
}

export function RemoveButton({ element }: { element: Element }) {
  const { document, edit } = useEditing();
  return <IconButton icon={X} label={t("Remove")} onClick={() => edit(remove(document, element.key))} />;
}

function ArgumentField({
  step,
  param,
  argument,
  label,
}: {
  step: Element;
  param: Param;
  argument?: Element;
  label?: string;
}) {
  const { document, edit, variables, problems } = useEditing();
  function onChange(text: string) {
    const topic = `${step.key}/${param.name}/${attribute(argument, "name")}`;
    if (!argument) edit(addArgument(document, step, withText(create(param.name), text)), topic);
    else if (text || param.named || argument.children.length > 1)
      edit(
        update(document, argument.key, (element) => withText(element, text)),
        topic,
      );
    else edit(remove(document, argument.key), topic);
  }
  const isUnit = argument && typeOf(step) === "sleep" && param.name === "unit";
  return (
    <Field
      param={{ ...param, default: param.default?.replace("{id}", idOf(step)) }}
      label={label}
      value={isUnit ? unitOf(step) : textOf(argument).trim()}
      variables={variables}
      problem={
        param.named
          ? undefined
          : problems.find((each) => argument && each.param === argument.name.toLowerCase())?.message
      }
      onChange={onChange}
    />
  );
}

function AttributedFields({ argument, param }: { argument: Element; param: Param }) {
  return (
    <div className="attributed">
      <div className="row">
        <AttributeField of={argument} name="name" label={term(param.name)} />
        <RemoveButton element={argument} />
      </div>
      {param.attributes?.map((each) => (
        <AttributeField key={each.name} of={argument} {...each} />
      ))}
    </div>
  );
}

function NamedFields({ step, param }: { step: Element; param: Param }) {
  const { document, edit } = useEditing();
  return (
    <div className="named">
      {argumentsOf(step, param).map((argument) =>
        param.attributes ? (
          <AttributedFields key={argument.key} argument={argument} param={param} />
        ) : (
          <div className="row" key={argument.key}>
            <AttributeField of={argument} name="name" label={term(param.name)} />
            <ArgumentField
              step={step}
              param={{ ...param, description: "" }}
              argument={argument}
              label={term("value")}
            />
            <RemoveButton element={argument} />
          </div>
        ),
      )}
      <Button icon={Plus} onClick={() => edit(addArgument(document, step, create(param.name)))}>
        {term(param.name)}
      </Button>
    </div>
  );
}

/** A field for each parameter of the type, and for any other that the step gives. */
export function ConfigFields({ step, activity }: { step: Element; activity?: Activity }) {
  const params = activity?.params ?? [];
  const known = new Set(params.flatMap((param) => argumentsOf(step, param)));
  return (
    <>
      {params.map((param) =>
        param.named ? (
          <NamedFields key={param.name} step={step} param={param} />
        ) : (
          <ArgumentField key={param.name} step={step} param={param} argument={argumentsOf(step, param)[0]} />
        ),
      )}
      {childrenOf(configOf(step))
        .filter((each) => !known.has(each))
        .map((argument) => (
          <ArgumentField
            key={argument.key}
            step={step}
            param={{ name: argument.name, type: "text" }}
            argument={argument}
          />
        ))}
    </>
  );
}
