/** Fields that are tied to an element's attributes or parameters. */
import { Plus, X } from "lucide-react";
import { createContext, useContext } from "react";
import { unitOf } from "../flow/sleep";
import { argumentsOf, configOf, idOf, typeOf } from "../flow/steps";
import type { Activity, Param } from "../lib/types";
import { t, term } from "../text/language";
import { Button, IconButton } from "../ui/controls";
import { create, remove, update, withAttribute } from "../xml/edit";
import { codeOf, withCode, withText } from "../xml/text";
import { attribute, childrenOf, type Element, textOf } from "../xml/tree";
import { addArgument } from "./changes";
import type { Edit } from "./history";
import { Field } from "./Field";
import { attributeField, parameterField, type Problem } from "./problems";
import { labelOf } from "./wording";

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
  const { document, edit, variables, problems } = useEditing();
  const name = given.alias && attribute(of, given.alias) ? given.alias : given.name;
  const onChange = (value: string) =>
    edit(
      update(document, of.key, (element) => withAttribute(element, name, value)),
      `${of.key}@${name}`,
    );
  return (
    <Field
      param={{ type: "name", ...given }}
      label={label ?? labelOf(given.name)}
      value={attribute(of, name)}
      problem={problems.find((each) => each.field === attributeField(of, name))}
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
  const isScript = param.type === "source";
  function onChange(text: string) {
    const topic = `${step.key}/${param.name}/${attribute(argument, "name")}`;
    if (!argument) edit(addArgument(document, step, withText(create(param.name), text)), topic);
    else if (text || param.named || argument.children.some((node) => node.kind !== "text"))
      edit(
        update(document, argument.key, (element) => (isScript ? withCode : withText)(element, text)),
        topic,
      );
    else edit(remove(document, argument.key), topic);
  }
  const isUnit = argument && typeOf(step) === "sleep" && param.name === "unit";
  return (
    <Field
      param={{ ...param, default: param.default?.replace("{id}", idOf(step)) }}
      label={label}
      value={isUnit ? unitOf(step) : isScript ? codeOf(argument) : textOf(argument).trim()}
      isScript={isScript}
      variables={variables}
      problem={problems.find((each) => each.field === parameterField(step, argument?.name ?? param.name))}
      onChange={onChange}
    />
  );
}

export function AttributedFields({ argument, param }: { argument: Element; param: Param }) {
  return (
    <div className="attributed">
      <div className="row">
        <AttributeField of={argument} name="name" label={term(param.name)} />
        <RemoveButton element={argument} />
      </div>
      <div className={param.attributes?.some((each) => each.description) ? "named" : "pairs"}>
        {param.attributes?.map((each) => (
          <AttributeField key={each.name} of={argument} {...each} />
        ))}
      </div>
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
