import { callsOf } from "../../core/call.ts"
import { isReminder } from "../../core/edit.ts"
import { type Entry, startsTurn } from "../../core/entry.ts"
import { excerpt, formatMoney, formatTokens, plural } from "../../core/format.ts"
import { entryKey, momentOf } from "../../core/key.ts"
import { entriesAfter } from "../../core/price.ts"
import type { SessionInfo } from "../../core/session.ts"
import { plainTitle } from "../../core/session.ts"
import { totalTokens } from "../../core/tokens.ts"
import type { Tree } from "../../core/tree.ts"
import { type App, cutNote, type Here, isCutAfter, look } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { catchUp } from "../flows/transcript.ts"

const MOST_TURNS = 40

/** Opens the screen or, for `/ctree`, prints the tree: every branch, and the turns on the way to this session. */
export async function showTree(app: App, session: string, args: string): Promise<void> {
  noArguments(parseFlags(args, {}).positionals)
  if (app.ui.canAsk) {
    app.ui.openScreen(session, { kind: "tree" })
    void catchUp(app, session)
    return
  }
  const [tree, list] = await Promise.all([app.keeper.wholeTree(session), app.host.sessions(session)])
  const here = await look(app, session)
  const printer = { here, tree, sessions: new Map(list.map((info) => [info.id, info])) }
  const cut = isCutAfter(here, null) ? [cutNote("The turns cover")] : []
  await app.ui.show(heading(printer, tree.id), [...rowsOf(printer, tree.id), ...cut].join("\n"))
}

interface Printer {
  readonly here: Here
  readonly tree: Tree
  readonly sessions: ReadonlyMap<string, SessionInfo>
}

function heading({ here, tree, sessions }: Printer, id: string): string {
  const info = id === here.session.id ? here.session : sessions.get(id)
  const branch = tree.branches.get(id)
  const facts = [
    excerpt(branch?.name ?? (info ? plainTitle(info) : id), 60),
    info ? branch?.status : "deleted",
    branch?.model?.id,
    branch?.note && `"${excerpt(branch.note, 60)}"`,
    info?.cost && formatMoney(info.cost),
    branch && id,
  ]
  return facts.filter(Boolean).join(" · ") + (id === here.session.id ? "  ← here" : "")
}

/** The rows under a session's heading, each at the moment that orders it. */
function rowsOf(printer: Printer, id: string): string[] {
  const { here, tree } = printer
  const path = tree.pathTo(here.session.id)
  const children = tree.childrenOf(id)
  const rows = children.map((child, place) => {
    const isLast = children.slice(place + 1).every((later) => later.anchor !== child.anchor)
    const under = rowsOf(printer, child.session).map((row) => `${isLast ? " " : "│"}  ${row}`)
    return {
      moment: momentOf(child.anchor),
      lines: [`${isLast ? "╰" : "├"}⎇ ${heading(printer, child.session)}`, ...under],
    }
  })
  if (!path.includes(id)) return rows.flatMap((row) => row.lines)

  const until = path
    .slice(path.indexOf(id) + 1)
    .reduce(
      (first, next) => Math.min(first, momentOf(tree.branches.get(next)?.anchor ?? null)),
      Number.POSITIVE_INFINITY,
    )
  const own = entriesAfter(here.entries, tree.branches.get(id)?.anchor).filter(
    (entry) => entry.kind !== "copy" && momentOf(entry.key) <= until,
  )
  const records = here.ledger.edits.flatMap(({ edit, line, active }) =>
    active && edit.kind === "note" && line.data.sessionID === id && !isReminder(edit)
      ? [{ moment: momentOf(edit.after), lines: [excerpt(edit.text.split("\n", 1)[0] ?? "", 80)] }]
      : [],
  )
  return [...turnRows(here, own), ...rows, ...records].sort((a, b) => a.moment - b.moment).flatMap((row) => row.lines)
}

function turnRows({ context, tree }: Here, entries: readonly Entry[]) {
  const turns: Entry[][] = []
  for (const entry of entries) {
    if (startsTurn(entry) || entry.kind === "compaction" || turns.length === 0) turns.push([entry])
    else turns.at(-1)?.push(entry)
  }
  const labels = [...tree.labels]
  const rows = turns.slice(-MOST_TURNS).map((turn) => {
    const [first] = turn
    const keys = new Set(turn.map((entry) => entry.key))
    const stubs = callsOf(turn).filter((call) => context.layout.stubs.has(call.key)).length
    const hidden = turn.filter((entry) => context.layout.isHidden(context.places.indexOf(entry.key) ?? -1)).length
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
    return { moment: momentOf(first?.key ?? null), lines: [facts.filter(Boolean).join(" · ")] }
  })
  const earlier = turns.length - rows.length
  return earlier > 0 ? [{ moment: -1, lines: [`… ${plural(earlier, "earlier turn")}`] }, ...rows] : rows
}
