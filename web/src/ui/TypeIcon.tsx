import {
  AlarmClock,
  Ban,
  Bell,
  Braces,
  CalendarClock,
  CircleStop,
  ClipboardPaste,
  Code,
  CornerLeftUp,
  Database,
  FileSearch,
  Eye,
  Gauge,
  GitFork,
  Globe,
  HardHat,
  type LucideIcon,
  Mail,
  Megaphone,
  OctagonX,
  Play,
  Puzzle,
  Radio,
  RadioTower,
  Repeat,
  Reply,
  ScrollText,
  Split,
  SquareDashed,
  Undo2,
  UserCheck,
  Webhook,
  Workflow,
  Zap,
} from "lucide-react";

type Group = "group_control" | "group_wait" | "group_connect" | "group_data" | "group_own" | "start";

/** In the order of the palette. */
const LOOKS: Record<Group, Record<string, LucideIcon>> = {
  group_control: {
    decision: Split,
    parallel: GitFork,
    foreach: Repeat,
    scope: SquareDashed,
    compensate: Undo2,
    goto: CornerLeftUp,
    subflow: Workflow,
    end: CircleStop,
    fail: OctagonX,
  },
  group_wait: {
    sleep: AlarmClock,
    approval: UserCheck,
    user_task: UserCheck,
    signal_wait: Radio,
    event_wait: Bell,
    condition_wait: Eye,
    throttle: Gauge,
  },
  group_connect: {
    http: Globe,
    email: Mail,
    worker: HardHat,
    respond: Reply,
    signal_fire: RadioTower,
    event_fire: Zap,
    platform_event: Megaphone,
  },
  group_data: { set: Braces, script: Code, record: Database, record_get: FileSearch, log: ScrollText },
  group_own: { paste: ClipboardPaste },
  start: {
    flow: Play,
    process: Workflow,
    webhook: Webhook,
    schedule: CalendarClock,
    signal: Radio,
    "on-cancel": Ban,
  },
};

const BY_TYPE = new Map(
  Object.entries(LOOKS)
    .flatMap(([group, icons]) => Object.entries(icons).map(([type, Icon]) => ({ type, group, Icon })))
    .map((look, rank) => [look.type, { ...look, rank }]),
);

export const lookOf = (type: string) =>
  BY_TYPE.get(type) ?? { group: "group_own", Icon: Puzzle, rank: BY_TYPE.size };

export function TypeIcon({ type }: { type: string }) {
  const { group, Icon } = lookOf(type);
  return (
    <span className={`type-icon ${group}`}>
      <Icon aria-hidden />
    </span>
  );
}
