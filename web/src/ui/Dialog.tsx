import { type ChangeEvent, type FormEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { isTokenRefused, messageOf, refreshAll } from "../lib/api";
import { isObject, type JsonObject, parseJson } from "../lib/json";
import { createStore, useStore } from "../lib/store";
import { t } from "../text/language";
import { Button } from "./controls";
import { SignedOut } from "./SignedOut";
import { toast } from "./Toasts";

interface Props {
  title: string;
  onClose: () => void;
  children: ReactNode;
}

const holdsText = (dialog: HTMLDialogElement) =>
  [...dialog.querySelectorAll("input"), ...dialog.querySelectorAll("textarea")].some(
    (field) => field.value,
  ) || !!dialog.querySelector("[contenteditable]");

/** A click beside it closes it only if that loses nothing. */
export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={onClose}
      onMouseDown={({ target, currentTarget, detail }) =>
        target === currentTarget && detail === 1 && !holdsText(currentTarget) && onClose()
      }
    >
      {children}
    </dialog>
  );
}

/** Reads a form's field by its name. */
export type Fields = (name: string) => string;

export const openFormCount = createStore(0);

/** Stays open if `onSubmit` throws or the session ends, so nothing typed is lost. */
export function FormDialog(
  props: Props & { action: string; isDangerous?: boolean; onSubmit: (fields: Fields) => Promise<unknown> },
) {
  const [error, setError] = useState("");
  const [isBusy, setBusy] = useState(false);
  const isSignedOut = useStore(isTokenRefused);
  useEffect(() => {
    openFormCount.set(openFormCount.get() + 1);
    return () => openFormCount.set(openFormCount.get() - 1);
  }, []);
  async function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    if (isBusy) return;
    const form = event.currentTarget;
    const data = new FormData(form);
    setError("");
    setBusy(true);
    try {
      await props.onSubmit((name) => String(data.get(name) ?? ""));
      refreshAll();
      props.onClose();
    } catch (problem) {
      if (form.isConnected) setError(messageOf(problem));
      else toast(messageOf(problem), true);
    }
    setBusy(false);
  }
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <form onSubmit={submit}>
        <h2>{props.title}</h2>
        {props.children}
        {error && (
          <p className="notice error" role="alert">
            {error}
          </p>
        )}
        {isSignedOut && <SignedOut className="notice warning" />}
        <footer>
          <Button onClick={props.onClose}>{t("Close")}</Button>
          <Button type="submit" tone={props.isDangerous ? "danger" : "primary"} isBusy={isBusy}>
            {props.action}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

export function Input(props: {
  name: string;
  label: string;
  value?: string | null;
  rows?: number;
  required?: boolean;
  type?: string;
  onChange?: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => void;
}) {
  const { label, value, rows, ...rest } = props;
  const shared = { defaultValue: value ?? "", spellCheck: false, ...rest };
  return (
    <label className="field">
      <span>{label}</span>
      {rows ? (
        <textarea className="mono" rows={rows} {...shared} />
      ) : (
        <input autoComplete="off" {...shared} />
      )}
    </label>
  );
}

export function readObject(text: string): JsonObject {
  const value = parseJson(text.trim() || "{}");
  if (!isObject(value)) throw new Error(t("This must be a JSON object."));
  return value;
}

/** For every action that the audit trail records. */
export const Reason = () => <Input name="reason" label={t("Reason, for the audit trail")} />;
