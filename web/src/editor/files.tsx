/** Opening a file in the editor, and saving it again as it was saved. */
import { Download, FolderOpen } from "lucide-react";
import { useRef } from "react";
import { isProcess } from "../bpmn/notation";
import { saveAs } from "../run/Files";
import { t } from "../text/language";
import { IconButton } from "../ui/controls";
import { toast } from "../ui/Toasts";
import { readFile, writeFile } from "../xml/file";
import type { Draft } from "./drafts";

export function OpenButton({ onOpen }: { onOpen: (draft: Draft) => void }) {
  const input = useRef<HTMLInputElement>(null);
  async function open(file: File) {
    try {
      const { text, form } = readFile(file.name, new Uint8Array(await file.arrayBuffer()));
      if (isProcess(text))
        toast(
          t("A process is edited in a modeller. To deploy its file, choose Upload in the list of flows."),
          true,
        );
      else onOpen({ name: "", text, savedText: text, origins: [], file: form });
    } catch {
      toast(t("{0} cannot be read as text. Save it as UTF-8.", file.name), true);
    }
  }
  return (
    <>
      <IconButton icon={FolderOpen} label={t("Open a file")} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        accept=".xml"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) void open(target.files[0]);
          target.value = "";
        }}
      />
    </>
  );
}

export function DownloadButton({ draft: { name, text, file } }: { draft: Draft }) {
  function download() {
    const form = file ?? {
      name: `${name || "flow"}.xml`,
      encoding: "utf-8",
      hasMark: false,
      lineBreak: "\n",
    };
    const { bytes, encoding } = writeFile(text, form);
    if (encoding !== form.encoding)
      toast(
        t("The file is saved as UTF-8, as some of its characters cannot be written in {0}.", form.encoding),
        true,
      );
    saveAs(form.name, [new Blob([bytes])]);
  }
  return <IconButton icon={Download} label={t("Download")} onClick={download} />;
}
