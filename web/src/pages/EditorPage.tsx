import { useState } from "react";
import { isProcess } from "../bpmn/notation";
import { ProcessPage } from "../bpmn/ProcessPage";
import { draftOf } from "../editor/deployed";
import { type Draft, findDraft } from "../editor/drafts";
import { Editor } from "../editor/Editor";
import { EXAMPLES } from "../editor/examples";
import { url } from "../lib/api";
import { useResource, useWholeList } from "../lib/resource";
import { useRoute } from "../lib/router";
import type { Activity } from "../lib/types";
import type { Definition } from "../releases/types";
import { Pending } from "../ui/states";

function newFlow(example = ""): Draft {
  const text = EXAMPLES.get(example) ?? '<flow name="new_flow">\n</flow>\n';
  return { name: example, text, savedText: text, origins: [] };
}

/** Without a name it begins a new flow. What it has opened stays, whatever becomes of the flow and the address. */
export function EditorPage({ name }: { name?: string }) {
  const { query } = useRoute();
  const [{ first, key }, setOpened] = useState<{ first?: Draft; key: number }>(() => ({
    first: findDraft(query.draft) ?? (name ? undefined : newFlow(query.example)),
    key: 0,
  }));
  const open = (draft: Draft) => setOpened({ first: draft, key: key + 1 });
  const flow = useResource<Definition>(first || !name ? null : url`/v1/flows/${name}`);
  const activities = useWholeList<Activity>("/v1/activities");
  const triggers = useWholeList<Activity>("/v1/triggers");
  if (flow.data && isProcess(flow.data.source)) return <ProcessPage flow={flow.data} />;
  if (!first && flow.data) open(draftOf(flow.data));
  if (!first || !activities.data || !triggers.data)
    return <Pending error={flow.error ?? activities.error ?? triggers.error} />;
  return (
    <Editor key={key} first={first} activities={activities.data} triggers={triggers.data} onOpen={open} />
  );
}
