/** German for the page of a run, and for what all pages say about their requests. */
export const runningPhrases = {
  "No answer came from the engine, so this may or may not have been done.":
    "Die Engine hat nicht geantwortet. Ob dies ausgeführt wurde, ist daher offen.",
  "Not up to date. This is from {0}.": "Nicht aktuell. Stand: {0}.",
  "The engine does not answer.": "Die Engine antwortet nicht.",
  "Yes, remove {0}": "Ja, {0} entfernen",
};
