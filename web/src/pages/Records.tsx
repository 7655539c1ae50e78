import { Database, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { find, request, url, withQuery } from "../lib/api";
import { type JsonObject, mergePatch, writeJson } from "../lib/json";
import { useWholeList } from "../lib/resource";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { ReasonDialog } from "../run/dialogs";
import { Variables } from "../run/Timeline";
import { t, term } from "../text/language";
import { Button, IconButton, SearchBox } from "../ui/controls";
import { Dialog, type Fields, FormDialog, Input, readObject, Reason } from "../ui/Dialog";
import { showDialog } from "../ui/dialogHost";
import { ObjectInput } from "../ui/ObjectInput";
import { type Column, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, Loaded, PageFrame } from "../ui/states";

const PREVIEW_LENGTH = 200;

interface Item {
  id: string;
  /** null if it is damaged. */
  record: JsonObject | null;
}

interface Props {
  table: string;
  item: Item;
  onClose: () => void;
}

const pathOf = (table: string, id: string, reason?: string) =>
  withQuery(url`/v1/records/${table}/${id}`, { reason });

function NewDialog({ table, onClose }: { table?: string; onClose: () => void }) {
  const { setQuery } = useRoute();
  async function save(fields: Fields) {
    const [name, id] = [fields("table").trim(), fields("id").trim()];
    const record = readObject(fields("record"));
    if (await find(pathOf(name, id))) throw new Error(t("There is such a record already."));
    await request("PUT", pathOf(name, id, fields("reason")), record);
    setQuery({ table: name });
  }
  return (
    <FormDialog title={t("New record")} action={t("Save")} onSubmit={save} onClose={onClose}>
      <Input name="table" label={term("table")} value={table} required />
      <Input name="id" label={term("id")} required />
      <Input name="record" label={t("Fields, as JSON")} rows={8} value="{}" />
      <Reason />
    </FormDialog>
  );
}

/** Sends only what was edited, so it does not undo what others have changed in the meantime. */
function EditDialog({ table, item: { id, record }, onClose }: Props) {
  async function save(fields: Fields) {
    const [path, edited] = [pathOf(table, id, fields("reason")), readObject(fields("record"))];
    const patch = record && mergePatch(record, edited);
    if (!patch) await request("PUT", path, edited);
    else if (Object.keys(patch).length) await request("PATCH", path, patch);
  }
  return (
    <FormDialog title={t("Edit {0}", id)} action={t("Save")} onSubmit={save} onClose={onClose}>
      <p>{t("Rules and triggers act as on any write.")}</p>
      <ObjectInput name="record" label={t("Fields, as JSON")} before={record ?? {}} />
      <Reason />
    </FormDialog>
  );
}

const ReadDialog = ({ item, onClose }: Props) => (
  <Dialog title={item.id} onClose={onClose}>
    <form method="dialog">
      <h2>{item.id}</h2>
      <Variables values={item.record ?? {}} />
      <footer>
        <Button type="submit">{t("Close")}</Button>
      </footer>
    </form>
  </Dialog>
);

const DeleteDialog = ({ table, item, onClose }: Props) => (
  <ReasonDialog
    title={t("Delete {0}?", item.id)}
    action={t("Delete")}
    text={t("The runs that it has started are cancelled.")}
    isDangerous
    onSubmit={(reason) => request("DELETE", pathOf(table, item.id, reason))}
    onClose={onClose}
  />
);

function RecordList({ table, prefix }: { table: string; prefix?: string }) {
  const { mayWriteShared } = usePermissions();
  const page = usePage<Item>(url`/v1/records/${table}`, { prefix });
  const columns: Column<Item>[] = [
    [
      term("id"),
      (item) => (
        <Button tone="quiet" onClick={() => showDialog(ReadDialog, { table, item })}>
          {item.id}
        </Button>
      ),
    ],
    [
      term("fields"),
      ({ record }) => (
        <span className="mono record-start">
          {record ? writeJson(record).slice(0, PREVIEW_LENGTH) : t("Damaged")}
        </span>
      ),
    ],
  ];
  const actions: Column<Item> = [
    "",
    (item) => (
      <div className="row-actions">
        <IconButton
          icon={Pencil}
          label={t("Edit {0}", item.id)}
          onClick={() => showDialog(EditDialog, { table, item })}
        />
        <IconButton
          icon={Trash2}
          label={t("Delete {0}?", item.id)}
          onClick={() => showDialog(DeleteDialog, { table, item })}
        />
      </div>
    ),
  ];
  return (
    <PagedList page={page} empty={<Empty icon={Database} title={t("Nothing matches")} />}>
      {(items) => <Table items={items} columns={mayWriteShared ? [...columns, actions] : columns} />}
    </PagedList>
  );
}

export function Records() {
  const { query, setQuery } = useRoute();
  const tables = useWholeList<{ table: string }>("/v1/records");
  const [isAdding, setAdding] = useState(false);
  const names = tables.data?.map((each) => each.table) ?? [];
  const table = query.table ?? names[0];
  const add = usePermissions().mayWriteShared && (
    <Button icon={Plus} tone="primary" onClick={() => setAdding(true)}>
      {t("New record")}
    </Button>
  );
  return (
    <PageFrame
      title={t("Records")}
      text={t("Your data, which flows read, write and are started by.")}
      actions={add}
    >
      {table ? (
        <>
          <div className="filters">
            <select
              aria-label={term("table")}
              value={table}
              onChange={(event) => setQuery({ table: event.target.value })}
            >
              {[...new Set([...names, table])].map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
            <SearchBox
              label={t("ID begins with")}
              value={query.prefix}
              onChange={(prefix) => setQuery({ prefix })}
            />
          </div>
          <RecordList table={table} prefix={query.prefix} />
        </>
      ) : (
        <Loaded from={tables}>
          {() => (
            <div className="panel">
              <Empty icon={Database} title={t("No records yet")} />
            </div>
          )}
        </Loaded>
      )}
      {isAdding && <NewDialog table={table} onClose={() => setAdding(false)} />}
    </PageFrame>
  );
}
