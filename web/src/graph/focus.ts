import { useEffect, useRef } from "react";
import { createStore } from "../lib/store";
import type { Element } from "../xml/tree";

const wanted = createStore<number | null>(null);

/** Gives the focus to that step's box, which need not be drawn yet. */
export const focusStep = (element: Element) => wanted.set(element.key);

export function useStepFocus(key: number | undefined) {
  const box = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    function take() {
      if (wanted.get() !== key) return;
      wanted.set(null);
      box.current?.focus({ preventScroll: true });
    }
    take();
    return wanted.subscribe(take);
  }, [key]);
  return box;
}
