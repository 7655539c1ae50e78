import {
  Activity,
  Blocks,
  CircleAlert,
  Compass,
  Database,
  History,
  Inbox,
  KeyRound,
  Layers,
  LayoutDashboard,
  LogOut,
  Megaphone,
  Menu,
  Radio,
  ScrollText,
  Timer,
  Workflow,
} from "lucide-react";
import { type ReactNode, useLayoutEffect, useState } from "react";
import { setGrammar, type Shape } from "./flow/grammar";
import { isTokenRefused, token } from "./lib/api";
import { useResource, useWholeList } from "./lib/resource";
import { leavingQuestion, mayLeave, useRoute, visit } from "./lib/router";
import { CallerContext, usePermissions } from "./lib/session";
import { isSigningIn, signOut } from "./lib/signOn";
import { useStore } from "./lib/store";
import type { Caller } from "./lib/types";
import { Approvals } from "./pages/Approvals";
import { Audit } from "./pages/Audit";
import { Definitions } from "./pages/Definitions";
import { EditorPage } from "./pages/EditorPage";
import { Failures } from "./pages/Failures";
import { Flows } from "./pages/Flows";
import { Events, Jobs, Signals } from "./pages/logs";
import { Overview } from "./pages/Overview";
import { Queues } from "./pages/Queues";
import { Records } from "./pages/Records";
import { ReleasePage, Releases } from "./pages/Releases";
import { RunPage } from "./pages/RunPage";
import { Runs } from "./pages/Runs";
import { SignIn } from "./pages/SignIn";
import { StatsPage } from "./pages/StatsPage";
import { Tokens } from "./pages/Tokens";
import { language, t, term } from "./text/language";
import { IconButton } from "./ui/controls";
import { openFormCount } from "./ui/Dialog";
import { DialogHost } from "./ui/dialogHost";
import { Outdated } from "./ui/Outdated";
import { Preferences, theme } from "./ui/Preferences";
import { SignedOut } from "./ui/SignedOut";
import { Empty, Loaded } from "./ui/states";
import { Toasts } from "./ui/Toasts";

const SECTIONS = [
  { path: "", title: "Overview", Icon: LayoutDashboard, Page: Overview },
  { path: "flows", title: "Flows", Icon: Workflow, Page: Flows },
  { path: "definitions", title: "Definitions", Icon: Blocks, Page: Definitions, needs: "mayReadShared" },
  { path: "releases", title: "Releases", Icon: History, Page: Releases },
  { path: "runs", title: "Runs", Icon: Activity, Page: Runs },
  { path: "failures", title: "Failures", Icon: CircleAlert, Page: Failures },
  { path: "approvals", title: "Approvals", Icon: Inbox, Page: Approvals, needs: "maySeeRequests" },
  { path: "records", title: "Records", Icon: Database, Page: Records, needs: "mayReadShared" },
  { path: "signals", title: "Signals", Icon: Radio, Page: Signals },
  { path: "queues", title: "Work queues", Icon: Layers, Page: Queues, needs: "mayReadShared" },
  { path: "jobs", title: "Job queue", Icon: Timer, Page: Jobs },
  { path: "events", title: "Platform events", Icon: Megaphone, Page: Events },
  { path: "audit", title: "Audit trail", Icon: ScrollText, Page: Audit },
  { path: "access", title: "Access", Icon: KeyRound, Page: Tokens, needs: "mayManageTokens" },
] as const;

function useSections() {
  const permissions = usePermissions();
  return SECTIONS.filter((section) => permissions["needs" in section ? section.needs : "mayRead"]);
}

function WithGrammar({ children }: { children: ReactNode }) {
  const kinds = useWholeList<Shape>("/v1/steps");
  if (kinds.data) setGrammar(kinds.data);
  return <Loaded from={kinds}>{() => children}</Loaded>;
}

function CurrentPage() {
  const [first = "", name] = useRoute().segments;
  const { mayRead, mayDecide } = usePermissions();
  const sections = useSections();
  if (!mayRead)
    return mayDecide ? (
      <Approvals />
    ) : (
      <Empty icon={Compass} title={t("This role has no use in the console")} />
    );
  if (first === "new" || (first === "flows" && name)) return <EditorPage name={name} />;
  if (first === "stats" && name) return <StatsPage name={name} />;
  if (first === "releases" && name) return <ReleasePage number={name} />;
  if (first === "runs" && name) return <RunPage id={name} />;
  const Page = sections.find((section) => section.path === first)?.Page;
  return Page ? <Page /> : <Empty icon={Compass} title={t("There is nothing at this address")} />;
}

function Shell({ caller }: { caller: Caller }) {
  const [first = ""] = useRoute().segments;
  const { mayRead } = usePermissions();
  const sections = useSections();
  const current = !mayRead ? "approvals" : ["new", "stats"].includes(first) ? "flows" : first;
  const thisVisit = useStore(visit);
  const [menuVisit, setMenuVisit] = useState<number>();
  const isMenuOpen = menuVisit === thisVisit;
  const page = (
    <main key={thisVisit}>
      <CurrentPage />
      <DialogHost />
    </main>
  );
  return (
    <div className="shell">
      <nav className="sidebar">
        <a className="brand" href="#/">
          <img src="console/icon.svg" alt="" width={28} />
          <span>tarry</span>
        </a>
        {sections.map(({ path, title, Icon }) => (
          <a
            key={path}
            href={`#/${path}`}
            title={t(title)}
            aria-current={path === current ? "page" : undefined}
          >
            <Icon aria-hidden />
            <span>{t(title)}</span>
          </a>
        ))}
        <footer>
          <small title={caller.name ?? undefined}>
            {caller.kind === "session" ? caller.name : term(`role_${caller.role}`)}
          </small>
          <Preferences />
          <IconButton icon={LogOut} label={t("Sign out")} onClick={() => mayLeave() && signOut(caller)} />
          <IconButton
            className="button quiet square menu"
            icon={Menu}
            label={t("Menu")}
            aria-expanded={isMenuOpen}
            onClick={() => setMenuVisit(isMenuOpen ? undefined : thisVisit)}
          />
        </footer>
      </nav>
      {mayRead ? <WithGrammar>{page}</WithGrammar> : page}
    </div>
  );
}

function Session() {
  const me = useResource<Caller>("/v1/me");
  return (
    <Loaded from={me}>
      {(caller) => (
        <CallerContext value={caller}>
          <Shell caller={caller} />
        </CallerContext>
      )}
    </Loaded>
  );
}

export function App() {
  const [bearer, wasRefused] = [useStore(token), useStore(isTokenRefused)];
  const isReturning = useStore(isSigningIn);
  // A page with changes or an open form outlasts its session, and goes on with the next one.
  const hasForm = useStore(openFormCount) > 0;
  const hasChanges = useStore(leavingQuestion) !== null || hasForm;
  const [session, setSession] = useState({ bearer, key: 0 });
  if (bearer !== session.bearer) setSession({ bearer, key: session.key + (hasChanges ? 0 : 1) });
  const [lang, look] = [useStore(language), useStore(theme)];
  useLayoutEffect(() => {
    document.documentElement.lang = lang;
    document.documentElement.dataset.theme = look;
  }, [lang, look]);
  return (
    <>
      {bearer && (!wasRefused || hasChanges) && !isReturning ? (
        <Session key={session.key} />
      ) : (
        <SignIn wasRefused={wasRefused} />
      )}
      {wasRefused && hasChanges && !hasForm && <SignedOut className="offline" />}
      {!wasRefused && <Outdated />}
      <Toasts />
    </>
  );
}
