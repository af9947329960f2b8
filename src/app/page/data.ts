// What the page shows, which is also what `/ctree export --json` writes. Cropped text ends here: the markup never sees it.
import {
  type Attachment,
  argumentExcerpt,
  type Call,
  Cropped,
  changedFiles,
  countBelow,
  type Entry,
  entryKey,
  HALF_A_PLACE,
  isInstruction,
  isReminder,
  type Key,
  mainArgument,
  openingOf,
  orderOf,
  projectPath,
  resultTokens,
  Session,
  spendOf,
  splitTurns,
  standingOf,
  startOf,
  timelineOf,
  totalTokens,
  withoutCopies,
} from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { messageOf } from "../errors.ts"
import { consumersIn, isHostInstruction } from "../reports/consumers.ts"
import { readDiffs, type SessionDiffs } from "./diffs.ts"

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
  const parts = []
  for (const [place, session] of sessions.entries()) {
    const turns = splitTurns(firstShownIn(session, shown))
    const diffs = await readDiffs(app, session, turns, cropped)
    if (diffs.gap) missing.push(`${session.name}: ${diffs.gap}`)
    const consumers = consumersIn(session, prompts[place], cropped)
    parts.push({ ...sessionOf(session, turns, diffs, cropped), isCurrent: session.id === id, consumers })
  }
  return { exportedAt: Date.now(), includesCropped: includeCropped, missing, sessions: parts }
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
  const entries = withoutCopies([...copied, ...own])
  for (const { key } of entries) shown.add(key)
  return entries
}

function sessionOf(session: Session, turns: readonly (readonly Entry[])[], diffs: SessionDiffs, cropped: Cropped) {
  const { id, name, info, branch, tree, budget } = session
  const starts = turns.map(([first]) => orderOf(first?.key ?? null))
  /** The place of the turn that holds a message, or -1 before the first. */
  const turnAt = (key: Key | null) => countBelow(starts, orderOf(key) + HALF_A_PLACE) - 1
  const labels = Map.groupBy(tree.labels, ([key]) => entryKey(key))
  return {
    id,
    name,
    isDeleted: !info,
    standing: standingOf(tree, id),
    branch: branch && { parent: branch.parent, status: branch.status, model: branch.model, note: branch.note },
    cost: session.spend,
    budget: { tokens: budget.tokens, window: budget.window, compactsAt: session.model?.compactsAt },
    requests: timelineOf(session).points.flatMap(({ key, ...point }) =>
      turnAt(key) < 0 ? [] : { ...point, turn: turnAt(key) },
    ),
    diff: diffs.whole,
    forks: tree.childrenOf(id).map(({ session, anchor }) => ({ session, turn: turnAt(anchor) })),
    notes: session.edits.flatMap(({ edit, line, active }) => {
      const isWritten = edit.kind === "note" ? !isReminder(edit) : edit.kind === "range" && isSummary(edit.cause)
      if (edit.kind === "pin" || !isWritten || !active || line.data.sessionID !== id) return []
      return { kind: edit.cause, turn: turnAt(startOf(edit)), text: cropped.without(edit.text) }
    }),
    turns: turns.map((turn, place) => ({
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
      diff: diffs.byTurn.get(place),
      messages: turn.map((entry) => messageIn(session, entry, cropped)),
    })),
  }
}

const isSummary = (cause: string) => cause === "summary" || cause === "prune"

function messageIn(session: Session, entry: Entry, cropped: Cropped) {
  if (cropped.hasMessage(entry)) return { kind: "cropped" } as const
  if (entry.kind === "compaction")
    return { kind: "compaction", text: cropped.without(entry.summary), isDone: entry.done } as const
  const isHidden = session.hides(entry.key)
  if (entry.kind === "step") {
    const words = cropped.without({ text: entry.text, reasoning: entry.reasoning, error: entry.error })
    const calls = entry.calls.map((call) => callIn(session, call, cropped))
    return { kind: "step", model: entry.model.id, ...words, cost: entry.cost, isHidden, calls } as const
  }
  if (entry.kind !== "user" || isHostInstruction(entry)) return { kind: "instructions" } as const
  const attachments: ReturnType<typeof attachmentOf>[] = entry.attachments.map((file, place) =>
    cropped.hasAttachment(entry, place) || isInstruction(entry, file)
      ? { name: file.name }
      : attachmentOf(file, cropped),
  )
  return { kind: "user", author: entry.author, text: cropped.wordsOf(entry), attachments, isHidden } as const
}

function callIn({ resolved, directory }: Session, call: Call, cropped: Cropped) {
  const isCropped = cropped.hasResult(call)
  const argument = mainArgument(call)
  return {
    tool: call.tool,
    argument: argumentExcerpt(
      call.paths.includes(argument) ? projectPath(argument, directory) : cropped.without(argument),
      120,
    ),
    input: cropped.without(call.input),
    status: call.status,
    tokens: resultTokens(call),
    isCropped,
    isHidden: resolved.stubs.has(call.key) || call.cleared === true,
    output: isCropped
      ? undefined
      : cropped.without(withoutRules(call.output, call.effect === "instruct" ? "" : call.instructions)),
    attachments: isCropped ? [] : call.attachments.map((file) => attachmentOf(file, cropped)),
  }
}

/** A folder's rules come along with a file that is read from it. */
const withoutRules = (text: string, rules = "") => (rules ? text.replace(rules, "[instructions]") : text)

/** Images and other media go by their names. */
const attachmentOf = (file: Attachment, cropped: Cropped): { name: string; text?: string } => ({
  name: file.name,
  text: file.kind === "text" ? cropped.without(withoutRules(file.text, file.instructions)) : undefined,
})
