import {
  isOpenBranch,
  type SessionInfo,
  type SessionOverview,
  sessionName,
  standingOf,
  Tree,
  type TreeOverview,
} from "../../core/index.ts"
import { activitiesOf } from "../activity.ts"
import type { Host } from "../ports.ts"
import type { Worktree, Worktrees } from "../worktrees/port.ts"
import type { JournalStore } from "./service.ts"
import { stampOn } from "./stamp.ts"

/** Every tree of the project, the last active first. It reads no transcript, and so adopts no fork. */
export async function overviewOf(
  host: Host,
  store: JournalStore,
  worktrees: Worktrees,
  session: string | undefined,
): Promise<TreeOverview[]> {
  const sessions = await host.sessions(session)
  // Asking about a folder makes V1 load it, and nothing runs in one that has been quiet since the server started.
  const mayRun = ({ directory, updated = Date.now() }: SessionInfo) =>
    directory === host.directory || updated >= performance.timeOrigin
  const running = [...(await activitiesOf(host, sessions.filter(mayRun))).keys()]
  const infos = new Map(sessions.map((info) => [info.id, info]))
  const rootOf = (info: SessionInfo): string => {
    const source = infos.get(info.forkOf ?? "")
    return stampOn(info)?.treeId ?? (source && source.created < info.created ? rootOf(source) : info.id)
  }
  const trees = new Map([...new Set(sessions.map(rootOf))].map((id) => [id, new Tree(id, store.skim(id))]))
  // The journal knows a branch whose stamp another plugin has replaced.
  const homes = new Map([...trees.values()].flatMap((tree) => [...tree.branches.keys()].map((id) => [id, tree])))
  const families = Map.groupBy(sessions, (info) => homes.get(info.id) ?? trees.get(rootOf(info)))
  const hasWorktrees = [...trees.values()].some((tree) => tree.branches.values().some(({ worktree }) => worktree))
  const onDisk = (hasWorktrees ? await worktrees.list().catch(() => []) : []).filter(({ state }) => state === "ready")
  return [...families]
    .flatMap(([tree, members]) => (tree ? describeTree(tree, members, store, running, onDisk) : []))
    .sort((a, b) => b.lastActivity - a.lastActivity)
}

function describeTree(
  tree: Tree,
  members: SessionInfo[],
  store: JournalStore,
  running: readonly string[],
  onDisk: readonly Worktree[],
): TreeOverview {
  const isTrunk = ({ id }: SessionInfo) => Number(id === tree.trunk)
  const sessions = members
    .toSorted((a, b) => isTrunk(b) - isTrunk(a) || a.created - b.created)
    .map((info) => describeSession(tree, info, store, running.includes(info.id)))
  const spends = sessions.flatMap(({ spend }) => spend ?? [])
  return {
    id: tree.id,
    name: sessions[0]?.name ?? tree.id,
    openBranches: sessions.filter(isOpenBranch).length,
    running: sessions.filter(({ isRunning }) => isRunning).length,
    worktrees: onDisk.filter(({ session = "" }) => tree.branches.has(session)).map(({ directory }) => directory),
    lastActivity: Math.max(...sessions.map(({ lastActivity }) => lastActivity)),
    tokens: sessions[0]?.tokens ?? null,
    spend: spends.length > 0 ? spends.reduce((sum, spend) => sum + spend) : null,
    isSpendPartial: spends.length < sessions.length,
    sessions,
    ...textsIn(tree, sessions),
  }
}

function describeSession(tree: Tree, info: SessionInfo, store: JournalStore, isRunning: boolean): SessionOverview {
  const { id } = info
  const summary = store.sessions.summary(id)
  const isAdopted = tree.includes(id)
  return {
    id,
    name: sessionName(tree, id, info),
    status: isAdopted ? standingOf(tree, id) : "open",
    parent: (isAdopted ? tree.livingParentOf(id) : (info.forkOf ?? stampOn(info)?.parentSessionID)) ?? null,
    isArchived: info.archived ?? false,
    isRunning,
    lastActivity: isRunning ? Date.now() : (summary?.lastActivity ?? info.updated ?? info.created),
    tokens: summary?.tokens ?? null,
    spend: info.cost ?? summary?.spend ?? null,
  }
}

/** The labels and records in force, each with a living session to find it from. */
function textsIn(tree: Tree, sessions: readonly SessionOverview[]): Pick<TreeOverview, "labels" | "records"> {
  const living = (id: string) => (sessions.find((session) => session.id === id) ?? sessions[0])?.id ?? id
  const active = tree.lines.filter((line) => tree.isActive(line))
  const labelledIn = new Map(
    active.flatMap(({ type, data }) => (type === "label.set" ? [[data.key, data.sessionID]] : [])),
  )
  return {
    labels: [...tree.labels].map(([key, text]) => ({ session: living(labelledIn.get(key) ?? tree.id), text })),
    records: active
      .filter(({ type }) => type === "decision.recorded")
      .flatMap(({ data }) => data.edits.flatMap(({ text }) => (text ? { session: living(data.sessionID), text } : []))),
  }
}
