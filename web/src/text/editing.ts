/** German for editing and deploying. */
export const editingPhrases = {
  "Add a step after {0}": "Schritt hinzufügen nach {0}",
  "Add a step at the start of {0}": "Schritt hinzufügen am Anfang von {0}",
  "Another step has this ID.": "Ein anderer Schritt hat diese ID.",
  "By a new record in {0}": "Durch neuen Datensatz in {0}",
  "Copy the address": "Adresse kopieren",
  Discard: "Verwerfen",
  "Discard the draft of {0}?": "Den Entwurf von {0} verwerfen?",
  Examples: "Beispiele",
  "Find a step": "Schritt finden",
  "ID of the record": "ID des Datensatzes",
  Inputs: "Eingaben",
  "It is kept in this browser, and is not deployed.":
    "Er liegt in diesem Browser und ist nicht bereitgestellt.",
  "Keep both": "Beide behalten",
  "Leave? Your changes are not deployed. They stay in this browser as a draft.":
    "Verlassen? Ihre Änderungen sind nicht bereitgestellt. Sie bleiben als Entwurf in diesem Browser.",
  "Line {0}: {1}": "Zeile {0}: {1}",
  "Open one, deploy it, and start a run.":
    "Öffnen Sie eines, stellen Sie es bereit und starten Sie einen Lauf.",
  "Open that version": "Diese Version öffnen",
  "Open the draft of {0}": "Entwurf von {0} öffnen",
  "Remove the old name?": "Den alten Namen entfernen?",
  "Remove {0}. Otherwise it stays in force, with any triggers. Runs that have begun go on.":
    "{0} entfernen. Sonst bleibt es samt etwaiger Auslöser in Kraft. Begonnene Läufe gehen weiter.",
  Replace: "Ersetzen",
  "Replace what is deployed?": "Das Bereitgestellte ersetzen?",
  "The address is copied.": "Die Adresse ist kopiert.",
  "The file is saved as UTF-8, as some of its characters cannot be written in {0}.":
    "Die Datei wird als UTF-8 gespeichert, da sich einige ihrer Zeichen nicht in {0} schreiben lassen.",
  "The record is written, but no run of it was found.":
    "Der Datensatz ist geschrieben, doch es wurde kein Lauf dazu gefunden.",
  "The record {0} exists already. Only a new one starts a run.":
    "Den Datensatz {0} gibt es schon. Nur ein neuer startet einen Lauf.",
  "The text editor could not be loaded. Reload the page.":
    "Der Texteditor konnte nicht geladen werden. Laden Sie die Seite neu.",
  "Their changes and yours are in different lines.":
    "Die fremden Änderungen und Ihre betreffen verschiedene Zeilen.",
  "This browser cannot keep your changes. Deploy or download them.":
    "Dieser Browser kann Ihre Änderungen nicht aufbewahren. Stellen Sie sie bereit oder laden Sie sie herunter.",
  "This flow has been removed since you opened it.":
    "Dieser Flow wurde entfernt, seit Sie ihn geöffnet haben.",
  "Version {0} has been deployed since you opened this flow.":
    "Seit Sie diesen Flow geöffnet haben, wurde Version {0} bereitgestellt.",
  Versions: "Versionen",
  "Without a record": "Ohne Datensatz",
  "Your text would change this:": "Ihr Text würde dies ändern:",
  "the path “{0}”": "den Weg „{0}“",
  "{0} cannot be read as text. Save it as UTF-8.":
    "{0} lässt sich nicht als Text lesen. Speichern Sie die Datei als UTF-8.",
  "{0} has been changed since you opened it, and is now at version {1}.":
    "{0} wurde seit dem Öffnen geändert und hat jetzt Version {1}.",
  "{0} has been removed since you opened it.": "{0} wurde seit dem Öffnen entfernt.",
  "{0} is deployed already, at version {1}.": "{0} ist schon bereitgestellt, in Version {1}.",
  "{0} must be JSON.": "{0} muss JSON sein.",
  "{0} must be filled in.": "{0} muss ausgefüllt werden.",
  "“{0}”": "„{0}“",
};

/** For CodeMirror, by its own English. */
export const codePhrases = {
  Find: "Suchen",
  Replace: "Ersetzen",
  next: "weiter",
  previous: "zurück",
  all: "alle",
  "match case": "Groß/klein beachten",
  regexp: "regulärer Ausdruck",
  "by word": "ganzes Wort",
  replace: "ersetzen",
  "replace all": "alle ersetzen",
  close: "schließen",
  "Go to line": "Gehe zu Zeile",
  go: "los",
  "current match": "aktueller Treffer",
  "on line": "in Zeile",
  "replaced $ matches": "$ Treffer ersetzt",
  "replaced match on line $": "Treffer in Zeile $ ersetzt",
  "Selection deleted": "Auswahl gelöscht",
};
