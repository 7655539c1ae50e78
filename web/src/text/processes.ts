/** German for BPMN processes, and for uploading files. */
export const processPhrases = {
  "A process is edited in a modeller. To deploy its file, choose Upload in the list of flows.":
    "Ein Prozess wird im Modeler bearbeitet. Zum Bereitstellen seiner Datei wählen Sie „Hochladen“ in der Liste der Flows.",
  "Files of flows (.xml) or BPMN processes (.bpmn)": "Dateien mit Flows (.xml) oder BPMN-Prozessen (.bpmn)",
  "Open {0}": "{0} öffnen",
  "The file has no diagram, so this one is laid out automatically.":
    "Die Datei enthält kein Diagramm; dieses ist automatisch angeordnet.",
  "The process {0} is not in its file.": "Der Prozess {0} steht nicht in seiner Datei.",
  "To change it, download it, open it in your modeller, and upload it again.":
    "Zum Ändern herunterladen, im Modeler öffnen und wieder hochladen.",
  "Tokens here: {0}": "Token hier: {0}",
  Upload: "Hochladen",
  "Upload files": "Dateien hochladen",
};
