import { CloudOff, type LucideIcon } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { refreshAll } from "../lib/api";
import type { Resource } from "../lib/resource";
import { t } from "../text/language";
import { Button } from "./controls";

export function Empty({
  icon: Icon,
  title,
  text,
  children,
}: {
  icon: LucideIcon;
  title: string;
  text?: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <h2>{title}</h2>
      {text && <p>{text}</p>}
      {children}
    </div>
  );
}

/** Stands in for data until it is there. */
export function Pending({ error }: { error?: string }) {
  if (!error)
    return (
      <div className="skeleton" role="status" aria-label={t("Loading")}>
        <i />
        <i />
        <i />
      </div>
    );
  return (
    <Empty icon={CloudOff} title={t("This could not be loaded")} text={error}>
      <Button onClick={refreshAll}>{t("Try again")}</Button>
    </Empty>
  );
}

export function Loaded<T>({ from, children }: { from: Resource<T>; children: (data: T) => ReactNode }) {
  return from.data === undefined ? <Pending error={from.error} /> : children(from.data);
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · tarry`;
  }, [title]);
}

export function PageFrame({
  title,
  text,
  actions,
  children,
}: {
  title: string;
  text: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  useTitle(title);
  return (
    <div className="page">
      <header>
        <div>
          <h1>{title}</h1>
          <p>{text}</p>
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}
