/** German for the engine's descriptions of parameters. One that is not here is shown as the engine gives it. */
export const hints: Record<string, string> = {
  "If it takes longer, the platform event run.overdue fires.":
    "Dauert es länger, wird das Plattform-Ereignis run.overdue ausgelöst.",
  "Whether it is over when all branches are, or when the first is.":
    "Ob der Schritt mit allen Zweigen endet oder mit dem ersten.",
  "A key. Scopes with the same one take turns, across all runs.":
    "Ein Schlüssel. Bereiche mit demselben wechseln sich ab, über alle Läufe hinweg.",
  "How many may hold the lock at once.": "Wie viele die Sperre zugleich halten dürfen.",
  "Others may have the lock while the run is failed.":
    "Andere dürfen die Sperre haben, solange der Lauf fehlgeschlagen ist.",
  "Whether the scope's steps are cancelled, or go on beside it.":
    "Ob die Schritte des Bereichs abgebrochen werden oder nebenher weitergehen.",
  "Whether it is armed again each time.": "Ob er jedes Mal von Neuem wartet.",
  "The error codes that it takes, separated by commas; without any, all others.":
    "Die Fehlercodes, durch Kommas getrennt; ohne Angabe alle übrigen.",
  "The error code, which a catch can name.": "Der Fehlercode, nach dem sich der Fehler abfangen lässt.",
  "A cancel waits for the outcome of its call, mail or work. An undo implies it.":
    "Ein Abbruch wartet das Ergebnis von Aufruf, E-Mail oder Arbeit ab. Gilt mit einer Rücknahme von selbst.",
  "The list.": "Die Liste.",
  "The variable that holds the item.": "Die Variable, die das Element enthält.",
  "How many passes may be under way at once.": "Wie viele Durchläufe zugleich laufen dürfen.",
  "Evaluated as each pass ends.": "Wird am Ende jedes Durchlaufs ausgewertet.",
  "The variable that gets the list of collected values.": "Die Variable für die Liste der gesammelten Werte.",
  "How many tries, with the first.": "Wie viele Versuche, mit dem ersten.",
  "The pause before the second.": "Die Pause vor dem zweiten.",
  "Each pause is this many times the last.": "Jede Pause ist so viel mal die vorige.",
  "The longest pause.": "Die längste Pause.",
  "A variable and its new value. Each sees those before it.":
    "Eine Variable und ihr neuer Wert. Jede sieht die vorigen.",
  "Gives the result yes or no.": "Ergibt yes oder no.",
  "Instead of a condition: its text is the result.": "Statt einer Bedingung: Der Text ist das Ergebnis.",
  "What to note.": "Was notiert wird.",
  "Why it fails.": "Der Grund des Fehlschlags.",
  "How many units to sleep.": "Wie viele Einheiten gewartet wird.",
  "The run is parked, except for milliseconds under 10,000.":
    "Der Lauf wird zurückgestellt, außer bei Millisekunden unter 10.000.",
  "Instead of a duration: the time at which to go on.":
    "Statt einer Dauer: der Zeitpunkt, zu dem es weitergeht.",
  "The signal's name.": "Der Name des Signals.",
  "The key of the case that it is about.": "Der Schlüssel des Vorgangs, um den es geht.",
  "What the waiting task gets: text, or JSON.": "Was der wartende Schritt erhält: Text oder JSON.",
  "Wake every wait that matches now, and no later one.":
    "Weckt alle, die jetzt darauf warten, aber keine späteren.",
  "How long the signal is remembered.": "Wie lange das Signal aufbewahrt wird.",
  "The name of the signal to wait for.": "Der Name des erwarteten Signals.",
  "The key that the signal must have; without one, any will do.":
    "Der Schlüssel, den das Signal haben muss; ohne ihn passt jedes.",
  "true: only signals after this task began. run: also those since the run began. false: any stored one.":
    "Ja: nur Signale nach Beginn dieses Schritts. Run: auch die seit Beginn des Laufs. Nein: jedes gespeicherte.",
  "Use the signal up, so that no other consuming wait gets it.":
    "Verbraucht das Signal, sodass kein anderer verbrauchender Schritt es erhält.",
  "Days after which to go on without a signal.": "Tage, nach denen es ohne Signal weitergeht.",
  "The same, as a duration.": "Dasselbe als Dauer.",
  "The variable that says whether it timed out.": "Die Variable, die angibt, ob die Frist ablief.",
  "The variable that gets the signal's payload.": "Die Variable für die Nutzdaten des Signals.",
  "The address. Values are percent-encoded, except one at the very start.":
    "Die Adresse. Werte werden URL-kodiert, außer ganz am Anfang.",
  "By default GET, or POST if there is a body.": "Standard ist GET, mit Inhalt POST.",
  "A header, with its name in the attribute.": "Ein Header mit seinem Namen.",
  "Text, or JSON, which sets the Content-Type.": "Text oder JSON; JSON setzt den Content-Type.",
  "A body of XML, in which values are escaped.": "Ein Inhalt in XML; Werte werden maskiert.",
  "A file to send as the body.": "Eine Datei, die als Inhalt gesendet wird.",
  "A file or text of a multipart form, with its name in the attribute.":
    "Eine Datei oder ein Text eines Multipart-Formulars, mit Namen.",
  "Whether the reply's body is kept as text or as a file.": "Ob die Antwort als Text oder als Datei ankommt.",
  "Its body as a file, if response is file.": "Ihr Inhalt als Datei, wenn das gewählt ist.",
  "For the whole call.": "Für den ganzen Aufruf.",
  "The credential that signs the call.": "Die Zugangsdaten für den Aufruf.",
  "Statuses of 400 and up that are no failure, such as 404, 409 or 4xx.":
    "Status ab 400, die kein Fehler sind, etwa 404, 409 oder 4xx.",
  "The statuses that are retried, such as 429, 503 or 5xx, or none.":
    "Die Status, bei denen wiederholt wird, etwa 429, 503 oder 5xx, oder none.",
  "Whether redirects are followed.": "Ob Umleitungen gefolgt wird.",
  "Calls of a run with the same session share their cookies.":
    "Aufrufe eines Laufs mit derselben Sitzung teilen ihre Cookies.",
  "The HTTP status.": "Der HTTP-Status.",
  "The flow to run.": "Der Flow, der ausgeführt wird.",
  "Its variables. It sees no others.": "Seine Variablen. Andere sieht er nicht.",
  "inline: in this run, never parking. child: a run that this one waits for. detached: a run on its own.":
    "Inline: in diesem Lauf, ohne Warten. Child: ein Lauf, auf den dieser wartet. Detached: ein eigenständiger Lauf.",
  "The queue from which your program takes the work.": "Die Queue, aus der Ihr Programm die Arbeit holt.",
  "What your program gets.": "Was Ihr Programm erhält.",
  "How long the work may take, with its time in the queue.":
    "Wie lange die Arbeit samt Wartezeit dauern darf.",
  "The task fails when this many leases have lapsed.":
    "Der Schritt schlägt fehl, sobald so viele Leases abgelaufen sind.",
  "Tasks with the same key share the limit, in whatever flow.":
    "Schritte mit gleichem Schlüssel teilen sich das Limit, in allen Flows.",
  "The most passes in any one span.": "Die Höchstzahl der Durchgänge je Zeitraum.",
  "The span.": "Der Zeitraum.",
  "The workflow event to wait for.": "Das erwartete Workflow-Ereignis.",
  "After this it ends with the result timeout.": "Danach endet der Schritt mit dem Ergebnis timeout.",
  "The variable that gets the event's data.": "Die Variable für die Daten des Ereignisses.",
  "The workflow event.": "Das Workflow-Ereignis.",
  "What its handlers get.": "Was seine Handler erhalten.",
  "To every executing task, not only those that have registered it.":
    "An alle laufenden Schritte, nicht nur an die registrierten.",
  "Tested at the start, and whenever the record or the variables are changed from outside.":
    "Wird zu Beginn geprüft und immer, wenn sich Datensatz oder Variablen von außen ändern.",
  "Names or mail addresses: a list, or separated by commas.":
    "Namen oder E-Mail-Adressen: als Liste oder durch Kommas getrennt.",
  "What they are asked.": "Worum sie gebeten werden.",
  "What they need to know.": "Was sie dazu wissen müssen.",
  "any: one approval is enough. all: everyone's is needed. first: the first answer decides.":
    "Beliebige: Eine Freigabe genügt. Alle: Jede ist nötig. Erste: Die erste Antwort entscheidet.",
  "Whether a rejection decides at once, or the others are still heard.":
    "Ob eine Ablehnung sofort entscheidet oder die anderen noch gehört werden.",
  "Those who have not answered are mailed again after each such span.":
    "Wer nicht geantwortet hat, wird in diesem Abstand per E-Mail erinnert.",
  "JavaScript. It sees the variables as vars.": "JavaScript. Die Variablen stehen in vars.",
  "How much processor time it may use: 5s by default, and 5m at most.":
    "Wie viel Rechenzeit es brauchen darf: ohne Angabe 5s, höchstens 5m.",
  "A registered platform event.": "Ein registriertes Plattform-Ereignis.",
  "For its notifications.": "Für seine Benachrichtigungen.",
  "Likewise.": "Ebenso.",
  "The table.": "Die Tabelle.",
  "The record, which is inserted if it is not there.": "Der Datensatz; fehlt er, wird er angelegt.",
  "Merged into the record; null removes a field.":
    "Wird in den Datensatz übernommen; null entfernt ein Feld.",
  "Mail addresses: a list, or separated by commas.": "E-Mail-Adressen: als Liste oder durch Kommas getrennt.",
  "A file to answer with, in place of a body.": "Eine Datei als Antwort, anstelle eines Inhalts.",
  "Addresses that get a copy.": "Adressen, die eine Kopie bekommen.",
  "Addresses that get a copy, and that the mail does not name.":
    "Adressen, die eine Kopie bekommen und in der E-Mail nicht genannt werden.",
  "Where answers should go.": "Wohin Antworten gehen sollen.",
  "The text as HTML, in which values are escaped.": "Der Text in HTML; Werte werden maskiert.",
  "A file, or a list of files.": "Eine Datei oder eine Liste von Dateien.",
  "The subject.": "Der Betreff.",
  "The text.": "Der Text.",
  "async answers once the run is stored; sync, with its first respond.":
    "Async antwortet, sobald der Lauf gespeichert ist; Sync mit seiner ersten Antwort.",
  "The HTTP methods that it takes, separated by commas.":
    "Die erlaubten HTTP-Methoden, durch Kommas getrennt.",
  "How long a sync caller is kept waiting.": "Wie lange ein synchroner Aufrufer wartet.",
  "An API token, a signature of the body, or nothing.":
    "Ein API-Token, eine Signatur des Inhalts oder nichts.",
  "For hmac: the NAME of the variable TARRY_SECRET_NAME.":
    "Für HMAC: der NAME der Variablen TARRY_SECRET_NAME.",
  "For hmac: whose way of signing it is.": "Für HMAC: nach wessen Verfahren signiert wird.",
  "Another that is accepted, while the secret is being changed.":
    "Ein weiteres, das gilt, während das Geheimnis gewechselt wird.",
  "How far a signed time may be from the engine's.":
    "Wie weit eine signierte Zeit von der Engine-Zeit abweichen darf.",
  "For incoming bodies that name no character set. By default UTF-8.":
    "Für eingehende Inhalte, die keinen Zeichensatz nennen. Standard ist UTF-8.",
  "For hmac: the header with the signature.": "Für HMAC: der Header mit der Signatur.",
  "What is the same in a repeated request: a header's name, or placeholders.":
    "Was bei einer wiederholten Anfrage gleich ist: ein Header-Name oder Platzhalter.",
  "Minute, hour, day, month and weekday, such as 30 6 * * mon-fri.":
    "Minute, Stunde, Tag, Monat und Wochentag, etwa 30 6 * * mon-fri.",
  "The zone of those times, such as Europe/Berlin. By default the calendar's, or UTC.":
    "Die Zone dieser Zeiten, etwa Europe/Berlin. Standard ist die des Kalenders, sonst UTC.",
  "It fires only on the working days of this calendar.": "Löst nur an den Arbeitstagen dieses Kalenders aus.",
  "While a run of the flow has not ended. allow: start another. skip: start none. queue: start it afterwards.":
    "Solange ein Lauf des Flows nicht beendet ist. Zulassen: Ein weiterer startet. Überspringen: Keiner startet. Queue: Er startet danach.",
  "With a calendar, days are working days and hours are working time.":
    "Mit einem Kalender zählen Tage als Arbeitstage und Stunden als Arbeitszeit.",
  "Only for new records that meet this.": "Nur für neue Datensätze, die dies erfüllen.",
  "An update that meets this cancels the run.": "Eine Änderung, die dies erfüllt, bricht den Lauf ab.",
};
