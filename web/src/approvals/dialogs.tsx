import { request, url } from "../lib/api";
import type { Approval, Person } from "../lib/types";
import { language, t } from "../text/language";
import { type Fields, FormDialog, Input, Reason } from "../ui/Dialog";

export function ReassignDialog(props: {
  id: string;
  onDone: (approval: Approval) => void;
  onClose: () => void;
}) {
  async function submit(fields: Fields) {
    const body = { approver: fields("approver"), reason: fields("reason") };
    props.onDone(await request("POST", url`/v1/approvals/${props.id}/reassign`, body));
  }
  return (
    <FormDialog
      title={t("Hand this request on")}
      action={t("Hand on")}
      onSubmit={submit}
      onClose={props.onClose}
    >
      <Input name="approver" label={t("Name, mail address or group:NAME")} required />
      <Reason />
    </FormDialog>
  );
}

export function DeputyDialog({ person, onClose }: { person: Person; onClose: () => void }) {
  function submit(fields: Fields) {
    const deputy = fields("deputy").trim();
    return request("PATCH", url`/v1/people/${person.name}`, {
      deputy,
      from: deputy && fields("from"),
      until: deputy && fields("until"),
      timezone: fields("timezone"),
      language: fields("language"),
      reason: fields("reason"),
    });
  }
  const zone = person.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <FormDialog title={t("Deputy and mails")} action={t("Save")} onSubmit={submit} onClose={onClose}>
      <p>{t("On these days your deputy can decide your requests too. Empty the name to end that.")}</p>
      <Input name="deputy" label={t("Deputy")} value={person.deputy} />
      <Input name="from" label={t("First day")} type="date" value={person.from} />
      <Input name="until" label={t("Last day")} type="date" value={person.until} />
      <Input name="timezone" label={t("Your time zone")} value={zone} />
      <label className="field">
        <span>{t("Language of your mails")}</span>
        <select name="language" defaultValue={person.language ?? language.get()}>
          <option value="en">English</option>
          <option value="de">Deutsch</option>
        </select>
      </label>
      <Reason />
    </FormDialog>
  );
}
