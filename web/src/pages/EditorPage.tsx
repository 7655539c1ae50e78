import { Workflow } from "lucide-react";
import { Editor } from "../editor/Editor";
import { EXAMPLES } from "../editor/examples";
import { useWholeList } from "../lib/resource";
import { useRoute } from "../lib/router";
import type { Activity, Flow } from "../lib/types";
import { t } from "../text/language";
import { Empty, Pending } from "../ui/states";
import { useState } from "react";

/** Without a name it begins a new flow. It stays mounted when a deployment changes the address. */
export function EditorPage({ name }: { name?: string }) {
  const { example = "" } = useRoute().query;
  const [firstName] = useState(name);
  const flows = useWholeList<Flow>("/v1/flows");
  const activities = useWholeList<Activity>("/v1/activities");
  const triggers = useWholeList<Activity>("/v1/triggers");
  if (!flows.data || !activities.data || !triggers.data)
    return <Pending error={flows.error ?? activities.error ?? triggers.error} />;
  const source = firstName
    ? flows.data.find((flow) => flow.name === firstName)?.source
    : (EXAMPLES.get(example) ?? '<flow name="new_flow">\n</flow>\n');
  if (!source) return <Empty icon={Workflow} title={t("There is nothing at this address")} />;
  return (
    <Editor
      source={source}
      origin={name}
      flows={flows.data}
      activities={activities.data}
      triggers={triggers.data}
    />
  );
}
