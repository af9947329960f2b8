import {
  type Branch,
  type Cropped,
  callsOf,
  croppedFor,
  dotted,
  type Entry,
  entriesAfter,
  entryKey,
  excerpt,
  formatMoney,
  formatTokens,
  isReminder,
  type Key,
  ofKind,
  openingOf,
  orderOf,
  plural,
  type Session,
  type SessionInfo,
  type Standing,
  sessionName,
  splitTurns,
  standingOf,
  totalTokens,
} from "../../core/index.ts"
import { cutNote, loadSession } from "../app.ts"
import { catchUp } from "../flows/transcript.ts"
import type { Report } from "./report.ts"

const MOST_TURNS = 40

/** A session with its branches and, if it is on the way to the current one, its turns and notes, all in order. */
export interface SessionNode {
  readonly kind: "session"
  readonly id: string
  readonly name: string
  readonly isCurrent: boolean
  readonly isDeleted: boolean
  readonly standing: Standing
  readonly cost?: number
  /** Absent for the root. */
  readonly branch?: Pick<Branch, "anchor" | "status" | "model" | "note" | "worktree">
  readonly rows: readonly Row[]
}

type Row = SessionNode | ReturnType<typeof turnOf> | { readonly kind: "note"; readonly title: string }

export const report: Report<{ root: SessionNode; isCut: boolean }> = {
  open(app, id) {
    const isOpen = app.ui.openScreen(id, { kind: "tree" })
    if (isOpen) void catchUp(app, id)
    return isOpen
  },
  async read(app, id, asked) {
    const [, infos] = await Promise.all([app.journals.wholeTree(id), app.host.sessions(id)])
    const session = await loadSession(app, id)
    const cropped = croppedFor(session, asked?.includeCropped)
    const root = nodeOf(session, cropped, new Map(infos.map((info) => [info.id, info])), session.tree.id)
    return { root, isCut: session.isCutAfter(null) }
  },
  toText: ({ root, isCut }) => ({
    title: heading(root),
    rows: [...linesOf(root), isCut && cutNote("The turns cover")],
  }),
}

function nodeOf(session: Session, cropped: Cropped, infos: ReadonlyMap<string, SessionInfo>, id: string): SessionNode {
  const { tree } = session
  const info = id === session.id ? session.info : infos.get(id)
  const branch = tree.branches.get(id)
  const path = tree.pathTo(session.id)
  const anchors = path.slice(path.indexOf(id) + 1).map((next) => orderOf(tree.branches.get(next)?.anchor ?? null))
  const until = Math.min(...anchors)
  const own = path.includes(id) ? entriesAfter(session.transcript, branch?.anchor) : []
  const turns = splitTurns(own.filter((entry) => entry.kind !== "copy" && orderOf(entry.key) <= until))
  const notes = session.edits
    .filter(ofKind("note"))
    .filter(({ edit, line, active }) => active && line.data.sessionID === id && !isReminder(edit))
  const placed: (readonly [Key | null, Row])[] = [
    ...turns.map((turn) => [turn[0]?.key ?? null, turnOf(session, cropped, turn)] as const),
    ...tree.childrenOf(id).map((child) => [child.anchor, nodeOf(session, cropped, infos, child.session)] as const),
    ...notes.map(
      ({ edit }) => [edit.after, { kind: "note", title: cropped.without(edit.text).split("\n", 1).join() }] as const,
    ),
  ]
  return {
    kind: "session",
    id,
    name: info || branch?.name ? sessionName(tree, id, info) : id,
    isCurrent: id === session.id,
    isDeleted: !info,
    standing: standingOf(tree, id),
    cost: info?.cost,
    branch: branch && {
      anchor: branch.anchor,
      status: branch.status,
      model: branch.model,
      note: branch.note,
      worktree: branch.worktree,
    },
    rows: placed.sort(([a], [b]) => orderOf(a) - orderOf(b)).map(([, row]) => row),
  }
}

function turnOf(session: Session, cropped: Cropped, turn: readonly Entry[]) {
  const { resolved, tree } = session
  const [first] = turn
  const keys = new Set(turn.map((entry) => entry.key))
  return {
    kind: first?.kind === "compaction" ? "compaction" : "turn",
    prompt: openingOf(turn, cropped),
    tokens: totalTokens(turn),
    stubs: callsOf(turn).filter((call) => resolved.stubs.has(call.key)).length,
    hidden: turn.filter((entry) => session.hides(entry.key)).length,
    labels: [...tree.labels].flatMap(([key, label]) => (keys.has(entryKey(key)) ? label : [])),
  } as const
}

const heading = ({ id, name, isCurrent, isDeleted, standing, cost, branch }: SessionNode): string =>
  dotted(
    excerpt(name, 60),
    isDeleted ? "deleted" : (branch || standing !== "trunk") && standing,
    branch?.model?.id,
    branch?.note && `"${excerpt(branch.note, 60)}"`,
    cost ? formatMoney(cost) : "",
    branch?.worktree && `worktree ${branch.worktree.path}`,
    branch && id,
  ) + (isCurrent ? "  ← here" : "")

function linesOf(node: SessionNode): string[] {
  const turns = node.rows.filter((row) => row.kind === "turn" || row.kind === "compaction")
  const earlier = new Set<Row>(turns.slice(0, -MOST_TURNS))
  const rows = node.rows.filter((row) => !earlier.has(row))
  const lines = rows.flatMap((row) => {
    if (row.kind === "note") return excerpt(row.title, 80)
    if (row.kind !== "session") return turnLine(row)
    const isLast = row === rows.findLast((one) => one.kind === "session" && one.branch?.anchor === row.branch?.anchor)
    return [`${isLast ? "╰" : "├"}⎇ ${heading(row)}`, ...linesOf(row).map((line) => `${isLast ? " " : "│"}  ${line}`)]
  })
  return earlier.size > 0 ? [`… ${plural(earlier.size, "earlier turn")}`, ...lines] : lines
}

function turnLine({ kind, prompt, tokens, stubs, hidden, labels }: ReturnType<typeof turnOf>): string {
  const start = prompt === undefined ? "○ continued" : `● ${prompt}`
  return dotted(
    kind === "compaction" ? "≡ compaction" : start,
    `~${formatTokens(tokens)}`,
    stubs > 0 && `✂ ${plural(stubs, "result")}`,
    hidden > 0 && `✂ ${plural(hidden, "message")}`,
    ...labels.map((label) => `[${label}]`),
  )
}
