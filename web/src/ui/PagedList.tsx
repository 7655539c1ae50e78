import type { ReactNode } from "react";
import { withQuery } from "../lib/api";
import { POLL_MS, type Resource, useResource } from "../lib/resource";
import { useRoute } from "../lib/router";
import type { Counted, Page } from "../lib/types";
import { formatCount, t } from "../text/language";
import { Loaded } from "./states";

/** The page of a list that the address names. */
export function usePage<T>(path: string, filters: Record<string, string | undefined>, pollMs = POLL_MS) {
  const { cursor } = useRoute().query;
  return useResource<Page<T>>(withQuery(path, { ...filters, limit: "50", cursor }), pollMs);
}

export const countOf = ({ count = 0, is_count_capped }: Counted) =>
  formatCount(count) + (is_count_capped ? "+" : "");

export function Pager({ next }: { next?: string | null }) {
  const { query, linkWith } = useRoute();
  return (
    (query.cursor || next) && (
      <nav className="pager">
        {query.cursor && (
          <a className="button" href={linkWith({ cursor: "" })}>
            {t("First page")}
          </a>
        )}
        {next && (
          <a className="button" href={linkWith({ cursor: next })}>
            {t("Next page")}
          </a>
        )}
      </nav>
    )
  );
}

export function PagedList<T>({
  page,
  empty,
  children,
}: {
  page: Resource<Page<T>>;
  empty: ReactNode;
  children: (items: T[]) => ReactNode;
}) {
  return (
    <>
      <Loaded from={page}>
        {({ items }) => (items.length ? children(items) : <div className="panel">{empty}</div>)}
      </Loaded>
      <Pager next={page.data?.next} />
    </>
  );
}

export type Column<T> = [heading: ReactNode, cell: (item: T) => ReactNode];

export function Table<T extends object>({ items, columns }: { items: T[]; columns: Column<T>[] }) {
  return (
    <div className="panel scrolls">
      <table>
        <thead>
          <tr>
            {columns.map(([heading], index) =>
              heading ? <th key={index}>{heading}</th> : <td key={index} />,
            )}
          </tr>
        </thead>
        <tbody>
          {items.map((item, row) => (
            <tr key={"id" in item ? String(item.id) : row}>
              {columns.map(([heading, cell], index) => (
                <td key={index} data-heading={(typeof heading === "string" && heading) || undefined}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
