/** German for the page of a run, and for what all pages say about their requests. */
export const runningPhrases = {
  "Child run": "Kindlauf",
  "Mend pass {0}": "Durchlauf {0} korrigieren",
  Menu: "Menü",
  "No answer came from the engine, so this may or may not have been done.":
    "Die Engine hat nicht geantwortet. Ob dies ausgeführt wurde, ist daher offen.",
  "Not up to date. This is from {0}.": "Nicht aktuell. Stand: {0}.",
  "Only failures ({0})": "Nur Fehler ({0})",
  "Only {0} of this run gets it.": "Nur {0} in diesem Lauf erhält es.",
  "Show in the history": "In der Historie zeigen",
  "Show more waits": "Weitere zeigen",
  "The engine does not answer.": "Die Engine antwortet nicht.",
  "The middle of this history is no longer kept, so the marks and counts in the graph are incomplete.":
    "Die Mitte dieser Historie ist nicht mehr gespeichert; Markierungen und Zahlen im Diagramm sind daher unvollständig.",
  "This run has been erased": "Dieser Lauf wurde gelöscht",
  "Variables of the subflow {0}": "Variablen des Subflows {0}",
  "Yes, remove {0}": "Ja, {0} entfernen",
  "{0} of {1}": "{0} von {1}",
  "{0} of {1} waits": "{0} von {1} wartenden Schritten",
};
