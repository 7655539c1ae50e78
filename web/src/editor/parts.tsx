/** What cards are put together from. */
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { allSteps } from "../flow/steps";
import { t } from "../text/language";
import { Button } from "../ui/controls";
import { insert } from "../xml/edit";
import type { Element } from "../xml/tree";
import { AttributeField, RemoveButton, useEditing } from "./fields";

export const Section = ({ title, children }: { title: string; children: ReactNode }) => (
  <section>
    <h3>{title}</h3>
    {children}
  </section>
);

export const Description = ({ step }: { step: Element }) => (
  <AttributeField of={step} name="description" alias="beschreibung" />
);

export function AddButton(props: { to: Element; label: string; make: () => Element; before?: Element }) {
  const { document, edit, select } = useEditing();
  function add() {
    const element = props.make();
    edit(insert(document, { parent: props.to.key, before: props.before?.key }, element));
    if (element.name === "trigger") select(element);
  }
  return (
    <Button icon={Plus} onClick={add}>
      {props.label}
    </Button>
  );
}

export function Part({ element, label }: { element: Element; label: string }) {
  return (
    <div className="row part">
      <span>{label}</span>
      <small>{t("Steps: {0}", allSteps(element).length)}</small>
      <RemoveButton element={element} />
    </div>
  );
}
