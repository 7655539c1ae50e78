import type { LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useEffect, useRef, useState } from "react";
import { url } from "../lib/api";
import { useStore } from "../lib/store";
import { formatDistance, formatTime, now } from "../lib/time";
import { term } from "../text/language";

type ButtonProps = Omit<ComponentProps<"button">, "onClick"> & {
  icon?: LucideIcon;
  tone?: "primary" | "danger" | "quiet";
  isBusy?: boolean;
  /** If it gives a promise, the button is busy until that has settled. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
};

/** While it is busy it takes no click, but keeps the focus, which a disabled one would lose. */
export function Button({ icon: Icon, tone, isBusy: isHeld, onClick, children, ...rest }: ButtonProps) {
  const [isWorking, setWorking] = useState(false);
  const hasRequested = useRef(false);
  const isBusy = isHeld || isWorking;
  function click(event: MouseEvent<HTMLButtonElement>) {
    // An answer can come between the two clicks of a double click.
    const isEcho = event.detail > 1 && (hasRequested.current || rest.type === "submit");
    if (isBusy || isEcho) return event.preventDefault();
    const work = onClick?.(event);
    hasRequested.current = work instanceof Promise;
    if (!(work instanceof Promise)) return;
    setWorking(true);
    void work.finally(() => setWorking(false));
  }
  return (
    <button
      type="button"
      className={`button ${tone ?? ""}`}
      aria-disabled={isBusy || undefined}
      onClick={click}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string }) {
  return <Button className="button quiet square" aria-label={label} title={label} {...rest} />;
}

export function Tabs<T extends string>(props: {
  value: T;
  options: [T, string][];
  onChange: (value: T) => void;
}) {
  return (
    <div className="tabs" role="group">
      {props.options.map(([value, label]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** Reports its text once typing has paused. */
export function SearchBox({
  label,
  value = "",
  onChange,
}: {
  label: string;
  value?: string;
  onChange: (text: string) => void;
}) {
  const [draft, setDraft] = useState<string>();
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      onChange(draft);
      setDraft(undefined);
    }, 250);
    return () => clearTimeout(timer);
  }, [draft, onChange]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={draft ?? value}
      onChange={(event) => setDraft(event.target.value)}
    />
  );
}

export const Status = ({ value }: { value: string }) => (
  <span className={`status ${value}`}>{term(value)}</span>
);

export const RunLink = ({ id }: { id: string }) => (
  <a className="mono" href={url`#/runs/${id}`}>
    {id}
  </a>
);

export function When({ time }: { time: string }) {
  const distance = Date.parse(time) - useStore(now);
  return (
    <time dateTime={time} title={formatTime(time)}>
      {formatDistance(Math.abs(distance) < 1000 ? 0 : distance)}
    </time>
  );
}
