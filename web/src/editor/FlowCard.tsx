/** The fields of the flow itself, and of its triggers. */
import { Copy } from "lucide-react";
import { typeOf } from "../flow/steps";
import type { Activity, Param } from "../lib/types";
import { t, term } from "../text/language";
import { IconButton } from "../ui/controls";
import { perform } from "../ui/Toasts";
import { create } from "../xml/edit";
import { attribute, childrenOf, type Element } from "../xml/tree";
import { AttributedFields, AttributeField, ConfigFields, useEditing } from "./fields";
import { AddButton, Description, Part, Section } from "./parts";

const INPUT_TYPES = ["text", "number", "boolean", "date", "object", "list", "file"];

const INPUT: Param = {
  name: "input",
  type: "object",
  attributes: [
    { name: "type", type: "choice", default: "text", choices: INPUT_TYPES },
    { name: "required", type: "boolean" },
    ...["label", "example", "default", "choices"].map((name) => ({ name, type: "name" })),
    { name: "description", alias: "beschreibung", type: "name" },
  ],
};

export function FlowFields({ flow }: { flow: Element }) {
  const { triggers } = useEditing();
  const [handler] = childrenOf(flow, "on-cancel");
  const firstBeyond = (...names: string[]) => childrenOf(flow).find((child) => !names.includes(child.name));
  return (
    <>
      <AttributeField of={flow} name="name" required />
      <Description step={flow} />
      <AttributeField
        of={flow}
        name="key"
        label={t("Business key")}
        description={t("People find a run by it. It may hold placeholders.")}
      />
      <AttributeField
        of={flow}
        name="search"
        description={t("Runs are found by the values of these. Separate their names by commas.")}
      />
      <AttributeField
        of={flow}
        name="warn_after"
        description={t("If it takes longer, the platform event run.overdue fires.")}
      />
      <Section title={t("Inputs")}>
        {childrenOf(flow, "input").map((input) => (
          <AttributedFields key={input.key} argument={input} param={INPUT} />
        ))}
        <AddButton
          to={flow}
          label={term("input")}
          make={() => create("input")}
          before={firstBeyond("input")}
        />
      </Section>
      <Section title={t("Triggers")}>
        <div className="buttons">
          {triggers.map(({ type }) => (
            <AddButton
              key={type}
              to={flow}
              label={term(type)}
              make={() => create("trigger", { type })}
              before={firstBeyond("input", "trigger")}
            />
          ))}
        </div>
      </Section>
      <Section title={term("on-cancel")}>
        {handler ? (
          <Part element={handler} label={term("on-cancel")} />
        ) : (
          <AddButton to={flow} label={t("Clean-up steps")} make={() => create("on-cancel")} />
        )}
      </Section>
    </>
  );
}

/** Without a public address of the engine, that by which this browser has reached it. */
function WebhookAddress({ base = "hooks/" }: { base?: string }) {
  const address = new URL(base + encodeURIComponent(attribute(useEditing().flow, "name")), location.href)
    .href;
  return (
    <div className="notice row address">
      <code className="mono">{address}</code>
      {isSecureContext && (
        <IconButton
          icon={Copy}
          label={t("Copy the address")}
          onClick={() => perform(navigator.clipboard.writeText(address), t("The address is copied."))}
        />
      )}
    </div>
  );
}

export const TriggerFields = ({ trigger, type }: { trigger: Element; type?: Activity }) => (
  <>
    {typeOf(trigger) === "webhook" && <WebhookAddress base={type?.url} />}
    <ConfigFields step={trigger} activity={type} />
    <Description step={trigger} />
  </>
);
