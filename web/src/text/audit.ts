import type { Words } from "./language";

/** In the order of the engine's audit_actions.h. */
export const auditActions: Words = {
  set: ["Variablen geändert", "Variables changed"],
  pause: ["Pausiert", "Paused"],
  resume: ["Fortgesetzt", "Resumed"],
  retry: ["Wiederholt", "Retried"],
  skip: ["Schritt übersprungen", "Step skipped"],
  jump: ["Zu Schritt gesprungen", "Jumped to step"],
  wake: ["Timer verschoben", "Timer moved"],
  migrate: ["Migriert", "Migrated"],
  cancel: ["Abgebrochen", "Cancelled"],
  erase: ["Lauf gelöscht", "Run erased"],
  event: ["Ereignis gesendet", "Event sent"],
  bulk: ["Sammelaktion", "Bulk action"],
  decide: ["Entschieden", "Decided"],
  reassign: ["Weitergegeben", "Reassigned"],
  deputy: ["Vertretung geändert", "Deputy changed"],
  write_record: ["Datensatz geschrieben", "Record written"],
  delete_record: ["Datensatz gelöscht", "Record deleted"],
  deploy: ["Bereitgestellt", "Deployed"],
  restore: ["Release wiederhergestellt", "Release restored"],
  remove: ["Definition entfernt", "Definition removed"],
  create_token: ["Token erstellt", "Token created"],
  revoke_token: ["Token widerrufen", "Token revoked"],
  sign_in: ["Angemeldet", "Signed in"],
  sign_in_refused: ["Anmeldung abgelehnt", "Sign-in refused"],
  sign_out: ["Abgemeldet", "Signed out"],
  revoke_session: ["Sitzung beendet", "Session revoked"],
};

/** Those members of a row's details that are not among the general terms. */
export const auditDetails: Words = {
  names: ["Geändert", "Changed"],
  more_names: ["Weitere", "More"],
  force: ["Erzwungen", "Forced"],
  until: ["Auf", "To"],
  from_version: ["Von Version"],
  version: ["Version"],
};
