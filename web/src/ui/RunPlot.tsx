import { formatDuration, formatTime } from "../lib/time";
import type { RunStats } from "../lib/types";
import { formatCount, t, term } from "../text/language";
import { Tabs } from "./controls";

const ENDS = ["failed", "cancelled", "completed"] as const;
const SERIES = ["started", "completed", "failed", "cancelled"] as const;

export function SpanTabs(props: { value: string; hasAll?: boolean; onChange: (last: string) => void }) {
  const options: [string, string][] = [
    ["1h", t("1 hour")],
    ["24h", t("24 hours")],
    ["7d", t("7 days")],
    ["90d", t("90 days")],
  ];
  return <Tabs {...props} options={props.hasAll ? [...options, ["", term("all")]] : options} />;
}

/** For each period a pale bar of the starts, and in front of it a stack of the ends and failures. */
export function RunPlot({ stats: { items, period_ms, since, until } }: { stats: RunStats }) {
  const top = Math.max(
    ...items.flatMap((each) => [each.started, each.completed + each.failed + each.cancelled]),
    1,
  );
  const height = (count: number) => ({ height: `${(100 * count) / top}%` });
  const describe = (period: RunStats["items"][number]) =>
    [formatTime(period.at), ...SERIES.map((name) => `${term(name)}: ${formatCount(period[name])}`)].join(
      "\n",
    );
  return (
    <figure className="plot">
      <figcaption>
        {SERIES.map((name) => (
          <span key={name} className={name}>
            {term(name)} <b>{formatCount(items.reduce((sum, period) => sum + period[name], 0))}</b>
          </span>
        ))}
      </figcaption>
      <small>{t("{0} in {1}", formatCount(top), formatDuration(period_ms))}</small>
      <div className="periods" role="img" aria-label={t("Runs over time")}>
        {items.map((period) => (
          <div key={period.at} title={describe(period)}>
            {period.started > 0 && <i className="started" style={height(period.started)} />}
            {ENDS.map(
              (name) => period[name] > 0 && <i key={name} className={name} style={height(period[name])} />,
            )}
          </div>
        ))}
      </div>
      <footer>
        <small>{formatTime(since)}</small>
        <small>{formatTime(until)}</small>
      </footer>
    </figure>
  );
}
