import { useEffect, useRef, useState } from "react";
import { t } from "../text/language";
import { Pending } from "../ui/states";
import type { Mark, mount, Options } from "./codemirror";

/** A field for XML or JavaScript. The caret goes to `shown` whenever that changes. */
export function Code(props: Options & { marks: Mark[]; shown?: Mark }) {
  const { text, marks, shown, language, label, isReadOnly } = props;
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<ReturnType<typeof mount>>();
  const [hasFailed, setFailed] = useState(false);
  // While it has the focus it shows what was typed, which its owner may hold in a tidier form.
  const [hasFocus, setFocus] = useState(false);
  const latest = useRef(props);
  useEffect(() => void (latest.current = props));

  useEffect(() => {
    let mounted: typeof editor;
    let isWanted = true;
    import("./codemirror").then(
      ({ mount }) => {
        if (!isWanted || !host.current) return;
        const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" });
        const onChange = (typed: string) => latest.current.onChange(typed);
        mounted = mount(root, { text: latest.current.text, language, label, isReadOnly, onChange });
        setEditor(mounted);
      },
      () => setFailed(true),
    );
    return () => {
      isWanted = false;
      mounted?.destroy();
    };
  }, [language, label, isReadOnly]);
  useEffect(() => {
    if (!hasFocus) editor?.setText(text);
  }, [editor, text, hasFocus]);
  useEffect(() => editor?.setMarks(marks), [editor, marks]);
  useEffect(() => shown && editor?.goTo(shown), [editor, shown]);

  if (hasFailed)
    return <p className="notice error">{t("The text editor could not be loaded. Reload the page.")}</p>;
  return (
    <div
      ref={host}
      className={`code mono ${language}`}
      onFocus={() => setFocus(true)}
      onBlur={() => setFocus(false)}
    >
      {!editor && <Pending />}
    </div>
  );
}
