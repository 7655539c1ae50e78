/** A dialog that is shown from here outlives the row or card that opened it, and keeps what that showed. */
import { type ComponentType, type ReactNode, useEffect } from "react";
import { createStore, useStore } from "../lib/store";

export interface Closable {
  onClose: () => void;
}

const shown = createStore<ReactNode>(null);
let lastKey = 0;

export function showDialog<Props extends Closable>(
  Shown: ComponentType<Props>,
  props: NoInfer<Omit<Props, "onClose">>,
) {
  const onClose = () => shown.get() === dialog && shown.set(null);
  const dialog: ReactNode = <Shown key={++lastKey} {...(props as Props)} onClose={onClose} />;
  shown.set(dialog);
}

/** Lasts as long as one page. */
export function DialogHost() {
  useEffect(() => () => shown.set(null), []);
  return useStore(shown);
}
