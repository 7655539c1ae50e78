/** The engine's names in German, and in English where tidying the name will not do. */
export const terms: Record<string, [german: string, english?: string]> = {
 "approval": [
  "Freigabe"
 ],
 "condition_wait": [
  "Auf Bedingung warten",
  "Wait for condition"
 ],
 "decision": [
  "Entscheidung"
 ],
 "email": [
  "E-Mail"
 ],
 "event_fire": [
  "Ereignis auslösen",
  "Fire event"
 ],
 "event_wait": [
  "Auf Ereignis warten",
  "Wait for event"
 ],
 "fail": [
  "Fehlschlag"
 ],
 "http": [
  "HTTP-Aufruf",
  "HTTP call"
 ],
 "log": [
  "Protokoll"
 ],
 "platform_event": [
  "Plattform-Ereignis"
 ],
 "record": [
  "Datensatz"
 ],
 "respond": [
  "Antworten"
 ],
 "script": [
  "Skript"
 ],
 "set": [
  "Variablen setzen",
  "Set variables"
 ],
 "signal_fire": [
  "Signal senden",
  "Fire signal"
 ],
 "signal_wait": [
  "Auf Signal warten",
  "Wait for signal"
 ],
 "sleep": [
  "Pause"
 ],
 "throttle": [
  "Drossel"
 ],
 "foreach": [
  "Für jedes",
  "For each"
 ],
 "goto": [
  "Sprung",
  "Go to"
 ],
 "end": [
  "Ende"
 ],
 "paste": [
  "Einfügen"
 ],
 "catch": [
  "Bei Fehler",
  "On failure"
 ],
 "on-cancel": [
  "Bei Abbruch",
  "On cancel"
 ],
 "trigger": [
  "Auslöser"
 ],
 "schedule": [
  "Zeitplan"
 ],
 "group_control": [
  "Ablauf",
  "Control"
 ],
 "group_wait": [
  "Warten",
  "Wait"
 ],
 "group_connect": [
  "Verbinden",
  "Connect"
 ],
 "group_data": [
  "Daten",
  "Data"
 ],
 "group_own": [
  "Eigene Aktivitäten",
  "Your activities"
 ],
 "id": [
  "ID",
  "ID"
 ],
 "description": [
  "Beschreibung"
 ],
 "duration": [
  "Dauer"
 ],
 "unit": [
  "Einheit"
 ],
 "until": [
  "Bis"
 ],
 "milliseconds": [
  "Millisekunden",
  "milliseconds"
 ],
 "seconds": [
  "Sekunden",
  "seconds"
 ],
 "minutes": [
  "Minuten",
  "minutes"
 ],
 "hours": [
  "Stunden",
  "hours"
 ],
 "days": [
  "Tage",
  "days"
 ],
 "approvers": [
  "Freigebende"
 ],
 "title": [
  "Titel"
 ],
 "wait_for": [
  "Warten auf"
 ],
 "on_reject": [
  "Bei Ablehnung"
 ],
 "remind": [
  "Erinnern nach"
 ],
 "timeout": [
  "Frist"
 ],
 "condition": [
  "Bedingung"
 ],
 "value": [
  "Wert"
 ],
 "to": [
  "An"
 ],
 "subject": [
  "Betreff"
 ],
 "body": [
  "Inhalt"
 ],
 "event": [
  "Ereignis"
 ],
 "data": [
  "Daten"
 ],
 "broadcast": [
  "An alle"
 ],
 "data_var": [
  "Variable für Daten",
  "Data variable"
 ],
 "message": [
  "Meldung"
 ],
 "url": [
  "URL",
  "URL"
 ],
 "method": [
  "Methode"
 ],
 "methods": [
  "Methoden"
 ],
 "credential": [
  "Zugangsdaten"
 ],
 "accept": [
  "Akzeptierte Status"
 ],
 "table": [
  "Tabelle"
 ],
 "fields": [
  "Felder"
 ],
 "source": [
  "Quelltext"
 ],
 "var": [
  "Variable",
  "Variable"
 ],
 "korrelation": [
  "Korrelation",
  "Correlation"
 ],
 "payload": [
  "Nutzdaten"
 ],
 "ttl": [
  "Aufbewahrung",
  "Time to live"
 ],
 "ab_start": [
  "Ab Start",
  "Since start"
 ],
 "consume": [
  "Verbrauchen"
 ],
 "timeout_tage": [
  "Frist in Tagen",
  "Timeout in days"
 ],
 "timeout_flag_var": [
  "Variable für Fristablauf",
  "Timeout flag variable"
 ],
 "payload_var": [
  "Variable für Nutzdaten",
  "Payload variable"
 ],
 "input": [
  "Eingabe"
 ],
 "mode": [
  "Modus"
 ],
 "key": [
  "Schlüssel"
 ],
 "per": [
  "Je Zeitraum"
 ],
 "auth": [
  "Authentifizierung",
  "Authentication"
 ],
 "secret": [
  "Geheimnis"
 ],
 "signature_header": [
  "Signatur-Header"
 ],
 "dedupe": [
  "Duplikaterkennung"
 ],
 "timezone": [
  "Zeitzone"
 ],
 "cancel_when": [
  "Abbrechen wenn"
 ],
 "attempts": [
  "Versuche"
 ],
 "delay": [
  "Wartezeit"
 ],
 "backoff": [
  "Faktor"
 ],
 "max_delay": [
  "Längste Wartezeit",
  "Longest delay"
 ],
 "result": [
  "Ergebnis"
 ],
 "in": [
  "Liste",
  "List"
 ],
 "as": [
  "Variable je Element",
  "Item variable"
 ],
 "collect": [
  "Sammeln"
 ],
 "into": [
  "Sammeln in",
  "Collect into"
 ],
 "true": [
  "Ja",
  "Yes"
 ],
 "false": [
  "Nein",
  "No"
 ],
 "all": [
  "Alle"
 ],
 "any": [
  "Beliebige"
 ],
 "first": [
  "Erste"
 ],
 "reject": [
  "Ablehnen"
 ],
 "wait": [
  "Warten"
 ],
 "none": [
  "Keine"
 ],
 "running": [
  "Läuft"
 ],
 "waiting": [
  "Wartet"
 ],
 "paused": [
  "Pausiert"
 ],
 "failed": [
  "Fehlgeschlagen"
 ],
 "completed": [
  "Abgeschlossen"
 ],
 "cancelled": [
  "Abgebrochen"
 ],
 "started": [
  "Begonnen"
 ],
 "finished": [
  "Beendet"
 ],
 "retrying": [
  "Wird wiederholt"
 ],
 "present": [
  "Aktuell"
 ],
 "gap": [
  "Lücke"
 ],
 "requested": [
  "Offen",
  "Open"
 ],
 "approved": [
  "Freigegeben"
 ],
 "rejected": [
  "Abgelehnt"
 ],
 "not_required": [
  "Nicht nötig"
 ],
 "stored": [
  "Gespeichert"
 ],
 "consumed": [
  "Verbraucht"
 ],
 "ready": [
  "Bereit"
 ],
 "processed": [
  "Verarbeitet"
 ],
 "error": [
  "Fehler"
 ],
 "too_early": [
  "Zu früh"
 ],
 "similar_key": [
  "Ähnlicher Schlüssel"
 ],
 "similar_name": [
  "Ähnlicher Name"
 ],
 "run_started": [
  "Lauf gestartet"
 ],
 "run_completed": [
  "Lauf abgeschlossen"
 ],
 "run_failed": [
  "Lauf fehlgeschlagen"
 ],
 "run_cancelling": [
  "Abbruch begonnen"
 ],
 "run_cancelled": [
  "Lauf abgebrochen"
 ],
 "run_paused": [
  "Lauf pausiert"
 ],
 "run_resumed": [
  "Lauf fortgesetzt"
 ],
 "run_retried": [
  "Lauf wiederholt"
 ],
 "run_updated": [
  "Lauf geändert"
 ],
 "run_migrated": [
  "Lauf migriert"
 ],
 "role_admin": [
  "Admin",
  "Admin"
 ],
 "role_operator": [
  "Betrieb",
  "Operator"
 ],
 "role_viewer": [
  "Lesen",
  "Viewer"
 ],
 "role_approver": [
  "Freigabe",
  "Approver"
 ],
 "role_worker": [
  "Worker",
  "Worker"
 ]
};

/** What the built-in types do, in German. */
export const descriptions: Record<string, string> = {
 "approval": "Bittet Personen um eine Freigabe.",
 "condition_wait": "Wartet, bis eine Bedingung erfüllt ist.",
 "decision": "Verzweigt nach einer Bedingung oder einem Wert.",
 "email": "Sendet eine E-Mail.",
 "event_fire": "Löst ein Ereignis in diesem Lauf aus.",
 "event_wait": "Wartet auf ein Ereignis in diesem Lauf.",
 "fail": "Schlägt mit einer Meldung fehl.",
 "http": "Ruft eine HTTP-Adresse auf.",
 "log": "Schreibt eine Meldung in die Historie.",
 "platform_event": "Löst ein Plattform-Ereignis aus.",
 "record": "Schreibt Felder in einen Datensatz.",
 "respond": "Beantwortet einen synchronen Webhook.",
 "script": "Führt JavaScript aus.",
 "set": "Setzt Variablen.",
 "signal_fire": "Sendet ein Signal an andere Läufe.",
 "signal_wait": "Wartet auf ein Signal.",
 "sleep": "Wartet eine Zeit lang.",
 "subflow": "Führt einen anderen Flow aus.",
 "throttle": "Begrenzt die Durchgänge je Zeitraum.",
 "worker": "Übergibt Arbeit an ein eigenes Programm.",
 "webhook_trigger": "Startet einen Lauf je Anfrage an /hooks/FLOW.",
 "signal_trigger": "Startet einen Lauf je Signal, das niemand verbraucht.",
 "schedule_trigger": "Startet Läufe nach einem Cron-Zeitplan.",
 "record_trigger": "Startet einen Lauf je neuem Datensatz."
};
