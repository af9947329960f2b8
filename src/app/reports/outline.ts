import {
  callsOf,
  type Entry,
  entriesAfter,
  entryKey,
  excerpt,
  formatMoney,
  formatTokens,
  isReminder,
  orderOf,
  plainTitle,
  plural,
  type Session,
  type SessionInfo,
  startsTurn,
  type Tree,
  totalTokens,
} from "../../core/index.ts"
import { type App, cutNote, loadSession } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { catchUp } from "../flows/transcript.ts"

const MOST_TURNS = 40

/** Opens the screen or, for `/ctree`, prints the tree: every branch, and the turns on the way to this session. */
export async function showTree(app: App, session: string, args: string): Promise<void> {
  noArguments(parseFlags(args, {}).positionals)
  if (app.ui.openScreen(session, { kind: "tree" })) return void catchUp(app, session)
  const [tree, list] = await Promise.all([app.journals.wholeTree(session), app.host.sessions(session)])
  const here = await loadSession(app, session)
  const printer = { here, tree, sessions: new Map(list.map((info) => [info.id, info])) }
  const cut = here.isCutAfter(null) ? [cutNote("The turns cover")] : []
  await app.ui.show(heading(printer, tree.id), [...rowsOf(printer, tree.id), ...cut].join("\n"))
}

interface Printer {
  readonly here: Session
  readonly tree: Tree
  readonly sessions: ReadonlyMap<string, SessionInfo>
}

function heading({ here, tree, sessions }: Printer, id: string): string {
  const info = id === here.id ? here.info : sessions.get(id)
  const branch = tree.branches.get(id)
  const facts = [
    excerpt(branch?.name ?? (info ? plainTitle(info) : id), 60),
    info ? branch?.status : "deleted",
    branch?.model?.id,
    branch?.note && `"${excerpt(branch.note, 60)}"`,
    info?.cost && formatMoney(info.cost),
    branch && id,
  ]
  return facts.filter(Boolean).join(" · ") + (id === here.id ? "  ← here" : "")
}

/** The rows under a session's heading, each at the moment that orders it. */
function rowsOf(printer: Printer, id: string): string[] {
  const { here, tree } = printer
  const path = tree.pathTo(here.id)
  const children = tree.childrenOf(id)
  const rows = children.map((child, place) => {
    const isLast = children.slice(place + 1).every((later) => later.anchor !== child.anchor)
    const under = rowsOf(printer, child.session).map((row) => `${isLast ? " " : "│"}  ${row}`)
    return {
      order: orderOf(child.anchor),
      lines: [`${isLast ? "╰" : "├"}⎇ ${heading(printer, child.session)}`, ...under],
    }
  })
  if (!path.includes(id)) return rows.flatMap((row) => row.lines)

  const until = path
    .slice(path.indexOf(id) + 1)
    .reduce(
      (first, next) => Math.min(first, orderOf(tree.branches.get(next)?.anchor ?? null)),
      Number.POSITIVE_INFINITY,
    )
  const own = entriesAfter(here.transcript, tree.branches.get(id)?.anchor).filter(
    (entry) => entry.kind !== "copy" && orderOf(entry.key) <= until,
  )
  const records = here.journal.edits.flatMap(({ edit, line, active }) =>
    active && edit.kind === "note" && line.data.sessionID === id && !isReminder(edit)
      ? [{ order: orderOf(edit.after), lines: [excerpt(edit.text.split("\n", 1)[0] ?? "", 80)] }]
      : [],
  )
  return [...turnRows(here, own), ...rows, ...records].sort((a, b) => a.order - b.order).flatMap((row) => row.lines)
}

function turnRows({ resolved, windowIndex, tree }: Session, entries: readonly Entry[]) {
  const turns: Entry[][] = []
  for (const entry of entries) {
    if (startsTurn(entry) || entry.kind === "compaction" || turns.length === 0) turns.push([entry])
    else turns.at(-1)?.push(entry)
  }
  const labels = [...tree.labels]
  const rows = turns.slice(-MOST_TURNS).map((turn) => {
    const [first] = turn
    const keys = new Set(turn.map((entry) => entry.key))
    const stubs = callsOf(turn).filter((call) => resolved.stubs.has(call.key)).length
    const hidden = turn.filter((entry) => resolved.isHidden(windowIndex.indexOf(entry.key) ?? -1)).length
    const facts = [
      first?.kind === "user"
        ? `● ${excerpt(first.text, 60)}`
        : first?.kind === "compaction"
          ? "≡ compaction"
          : "○ continued",
      `~${formatTokens(totalTokens(turn))}`,
      stubs > 0 && `✂ ${plural(stubs, "result")}`,
      hidden > 0 && `✂ ${plural(hidden, "message")}`,
      ...labels.filter(([key]) => keys.has(entryKey(key))).map(([, label]) => `[${label}]`),
    ]
    return { order: orderOf(first?.key ?? null), lines: [facts.filter(Boolean).join(" · ")] }
  })
  const earlier = turns.length - rows.length
  return earlier > 0 ? [{ order: -1, lines: [`… ${plural(earlier, "earlier turn")}`] }, ...rows] : rows
}
