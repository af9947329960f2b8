// What the page shows, which is also what `/ctree export --json` writes. Cropped text ends here: the markup never sees it.
import {
  type Attachment,
  argumentExcerpt,
  type Call,
  Cropped,
  changedFiles,
  countBelow,
  describeAction,
  type Entry,
  entryKey,
  HALF_A_PLACE,
  hasUsage,
  isReminder,
  type Key,
  mainArgument,
  openingOf,
  orderOf,
  projectPath,
  promptTokens,
  resultTokens,
  Session,
  spendOf,
  splitTurns,
  startOf,
  totalTokens,
} from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { messageOf } from "../errors.ts"
import { consumersIn } from "../reports/consumers.ts"

export type PageData = Awaited<ReturnType<typeof readPage>>
export type PageSession = PageData["sessions"][number]
export type PageTurn = PageSession["turns"][number]
export type PageMessage = PageTurn["messages"][number]

export async function readPage(app: App, id: string, includeCropped: boolean) {
  await app.journals.wholeTree(id)
  const current = await loadSession(app, id)
  const { tree } = current
  const inOrder = (session: string): string[] => [
    session,
    ...tree.childrenOf(session).flatMap((b) => inOrder(b.session)),
  ]
  const missing: string[] = []
  const sessions: Session[] = []
  for (const member of inOrder(tree.id)) {
    const { session, gap } = member === id ? { session: current } : await loadMember(app, current, member)
    const isCut = session.isCutAfter(session.branch?.anchor)
    if (gap) missing.push(`${session.name}: ${gap}`)
    if (isCut) missing.push(`${session.name}: ${BEFORE_COMPACTION}`)
    sessions.push(session)
  }
  const cropped = new Cropped(tree, new Map(includeCropped ? [] : sessions.map((one) => [one.id, one.transcript])))
  const prompts = await Promise.all(sessions.map(({ id, info }) => info && app.journals.prompt(id)))
  const shown = new Set<Key>()
  return {
    exportedAt: Date.now(),
    includesCropped: includeCropped,
    missing,
    sessions: sessions.map((session, place) => ({
      ...sessionOf(session, firstShownIn(session, shown), cropped),
      isCurrent: session.id === id,
      consumers: consumersIn(session, prompts[place], cropped),
    })),
  }
}

const BEFORE_COMPACTION =
  "all before its last compaction, which OpenCode V2 does not show a server command. /export-tree in the TUI has it."

async function loadMember({ host }: App, { tree, models, options, directory }: Session, id: string) {
  const info = await host.session(id)
  const loaded = (transcript: readonly Entry[], gap?: string): { session: Session; gap?: string } => ({
    session: new Session({ id, info, tree, transcript, models, options, directory }),
    gap,
  })
  if (!info) return loaded([], "the messages that no other branch holds, since it was deleted.")
  return host.transcript(id).then(loaded, (error) => loaded([], `its messages (${messageOf(error)}).`))
}

/** Its own messages, after those that it copied from a session which no longer shows them. */
function firstShownIn({ transcript, own }: Session, shown: Set<Key>): Entry[] {
  const copied = transcript.slice(0, transcript.length - own.length).filter(({ key }) => !shown.has(key))
  const entries = [...copied, ...own].filter((entry) => entry.kind !== "copy")
  for (const { key } of entries) shown.add(key)
  return entries
}

function sessionOf(session: Session, entries: readonly Entry[], cropped: Cropped) {
  const { id, name, info, branch, tree, journal, budget } = session
  const turns = splitTurns(entries)
  const starts = turns.map(([first]) => orderOf(first?.key ?? null))
  /** The place of the turn that holds a message, or -1 before the first. */
  const turnAt = (key: Key | null) => countBelow(starts, orderOf(key) + HALF_A_PLACE) - 1
  const labels = Map.groupBy(tree.labels, ([key]) => entryKey(key))
  const ownLines = journal.lines.filter((line) => line.data.sessionID === id && journal.isActive(line.id))
  return {
    id,
    name,
    isDeleted: !info,
    branch: branch && { parent: branch.parent, status: branch.status, model: branch.model, note: branch.note },
    cost: session.spend,
    budget: { tokens: budget.tokens, window: budget.window, compactsAt: session.model?.compactsAt },
    requests: turns.flatMap((turn, place) =>
      turn.filter(hasUsage).map(({ created, usage }) => ({ at: created, turn: place, tokens: promptTokens(usage) })),
    ),
    cuts: ownLines
      .filter((line) => "rewritten" in line.data)
      .map((line) => ({ at: Math.floor(orderOf(line.data.tip)), action: describeAction(line, tree) })),
    forks: tree.childrenOf(id).map(({ session, anchor }) => ({ session, turn: turnAt(anchor) })),
    notes: session.edits.flatMap(({ edit, line, active }) => {
      const isWritten = edit.kind === "note" ? !isReminder(edit) : edit.kind === "range" && isSummary(edit.cause)
      if (edit.kind === "pin" || !isWritten || !active || line.data.sessionID !== id) return []
      return { kind: edit.cause, turn: turnAt(startOf(edit)), text: edit.text }
    }),
    turns: turns.map((turn) => ({
      kind: turn[0]?.kind === "compaction" ? ("compaction" as const) : ("turn" as const),
      at: turn[0]?.created ?? 0,
      prompt: openingOf(turn, cropped, 160),
      tokens: totalTokens(turn),
      cost: spendOf(turn),
      labels: turn.flatMap(({ key }) => labels.get(key) ?? []).map(([, label]) => label),
      files: changedFiles(
        turn.filter((entry) => !cropped.hasMessage(entry)),
        session.directory,
      ),
      messages: turn.map((entry) => messageIn(session, entry, cropped)),
    })),
  }
}

const isSummary = (cause: string) => cause === "summary" || cause === "prune"

function messageIn(session: Session, entry: Entry, cropped: Cropped) {
  if (cropped.hasMessage(entry)) return { kind: "cropped" } as const
  if (entry.kind === "compaction") return { kind: "compaction", text: entry.summary, isDone: entry.done } as const
  const isHidden = session.resolved.isHidden(session.windowIndex.indexOf(entry.key) ?? -1)
  if (entry.kind === "step") {
    const { text, reasoning, error, cost } = entry
    const calls = entry.calls.map((call) => callIn(session, call, cropped))
    return { kind: "step", model: entry.model.id, text, reasoning, error, cost, isHidden, calls } as const
  }
  // A folder's rules are part of the system prompt, although they travel as a message.
  if (entry.kind !== "user" || (entry.author === "host" && entry.instructions)) return { kind: "instructions" } as const
  const attachments = attachmentsOf(entry.attachments, cropped)
  return { kind: "user", author: entry.author, text: entry.text, attachments, isHidden } as const
}

function callIn({ resolved, directory }: Session, call: Call, cropped: Cropped) {
  const isCropped = cropped.hasResult(call)
  const argument = mainArgument(call)
  return {
    tool: call.tool,
    argument: argumentExcerpt(call.paths.includes(argument) ? projectPath(argument, directory) : argument, 120),
    input: call.input,
    status: call.status,
    tokens: resultTokens(call),
    isCropped,
    isHidden: resolved.stubs.has(call.key) || call.cleared === true,
    output: isCropped ? undefined : call.output,
    attachments: isCropped ? [] : attachmentsOf(call.attachments, cropped),
  }
}

/** Images and other media go by their names. */
const attachmentsOf = (attachments: readonly Attachment[], cropped: Cropped) =>
  attachments.map((file) => ({
    name: file.name,
    text: file.kind === "text" && !cropped.hasText(file.text) ? file.text : undefined,
  }))
