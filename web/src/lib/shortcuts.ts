import { useEffect } from "react";

/** Keys are written like "mod+shift+z". Text fields and dialogs keep their keys for themselves. */
export function useShortcuts(actions: Record<string, ((event: KeyboardEvent) => void) | false | undefined>) {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const modifiers = [
        (event.ctrlKey || event.metaKey) && "mod",
        event.altKey && "alt",
        event.shiftKey && "shift",
      ];
      const name = [...modifiers, event.key.toLowerCase()].filter(Boolean).join("+");
      const action = actions[name];
      const isTyping =
        event.target instanceof HTMLElement && event.target.closest("input, textarea, select, dialog, .code");
      const isCopyingText = name === "mod+c" && getSelection()?.toString();
      if (!action || isCopyingText || (isTyping && name !== "mod+s")) return;
      event.preventDefault();
      if (!document.querySelector("dialog[open]")) action(event);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
