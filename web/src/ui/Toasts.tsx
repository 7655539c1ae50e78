import { CircleAlert, CircleCheck } from "lucide-react";
import { messageOf, refreshAll } from "../lib/api";
import { createStore, useStore } from "../lib/store";

const toasts = createStore<{ id: number; text: string; isError: boolean }[]>([]);
let lastId = 0;

export function toast(text: string, isError = false) {
  const id = ++lastId;
  toasts.set([...toasts.get().slice(-2), { id, text, isError }]);
  setTimeout(() => toasts.set(toasts.get().filter((each) => each.id !== id)), isError ? 9000 : 3500);
}

/** Says how a change went, and shows its effect. */
export async function perform(change: Promise<unknown>, success?: string) {
  try {
    await change;
    if (success) toast(success);
  } catch (error) {
    toast(messageOf(error), true);
  }
  refreshAll();
}

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, text, isError }) => (
        <p key={id} className={isError ? "error" : ""}>
          {isError ? <CircleAlert /> : <CircleCheck />}
          {text}
        </p>
      ))}
    </div>
  );
}
