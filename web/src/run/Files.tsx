import { Download } from "lucide-react";
import { useState } from "react";
import { fetchRaw, messageOf, url } from "../lib/api";
import type { Json } from "../lib/json";
import { Button } from "../ui/controls";

const SHOWN = 50;
const FILE_ID = /^file-[0-9a-f]{32}$/;

/** The ids of the files anywhere in a value, in their order. */
function findFiles(value: Json, found: Map<string, string>) {
  if (!value || typeof value !== "object" || found.size >= SHOWN) return;
  const { id, name } = value as { id?: unknown; name?: unknown };
  if (typeof id === "string" && FILE_ID.test(id)) found.set(id, typeof name === "string" ? name : id);
  else for (const member of Object.values(value)) findFiles(member as Json, found);
}

/** A blob has the console's origin, so it gets a type that no browser would show as a page. */
export function saveAs(name: string, pieces: Blob[]) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const save = async (path: string, name: string) => saveAs(name, [await (await fetchRaw(path)).blob()]);

/** `under` is the address below which the engine has them. */
export function Downloads({ value, under = "/v1" }: { value: Json; under?: string }) {
  const [problem, setProblem] = useState<string>();
  const files = new Map<string, string>();
  findFiles(value, files);
  if (!files.size) return null;
  return (
    <div className="downloads">
      {[...files].map(([id, name]) => (
        <Button
          key={id}
          icon={Download}
          onClick={() =>
            save(under + url`/files/${id}`, name).then(
              () => setProblem(undefined),
              (error: unknown) => setProblem(messageOf(error)),
            )
          }
        >
          {name}
        </Button>
      ))}
      {problem && <p role="alert">{problem}</p>}
    </div>
  );
}
