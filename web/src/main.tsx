import "@xyflow/react/dist/base.css";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { resumeSignIn } from "./lib/signOn";
import { startClock } from "./lib/time";
import { guardDoubleClicks } from "./ui/clicks";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/pages.css";
import "./styles/finding.css";
import "./styles/graph.css";
import "./styles/workspace.css";
import "./styles/statistics.css";
import "./styles/releases.css";

startClock();
guardDoubleClicks();
void resumeSignIn();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
