import { DEFAULT_MODEL, MODELS, splitModel } from "../../harness/provider/models.ts"
import { Screen } from "../../harness/screen.ts"
import { syntheticSession } from "../../harness/sessions/synthetic.ts"
import { lineFor } from "../../src/app/journal/tree-cache.ts"
import { parseOptions } from "../../src/app/options.ts"
import { Tree } from "../../src/core/journal/tree.ts"
import { cutEdits, proposeCuts } from "../../src/core/policy/trim-cuts.ts"
import type { TreeSnapshot } from "../../src/core/screen.ts"
import { tipOf } from "../../src/core/transcript/entry.ts"
import { toEntries } from "../../src/host/v1/entries.ts"
import type { Message } from "../../src/host/v1/message.ts"
import { render, typeKey } from "../../src/view/index.ts"
import { sessionIn } from "../../src/view/outline/sessions.ts"
import { cpuTime, median, repeat } from "../measure.ts"

const ROUNDS = 5
const QUERY = "result-17 lorem"

/** With its old results trimmed, as a long session's are. */
function snapshotOf(messages: number): TreeSnapshot {
  const entries = toEntries(syntheticSession(messages).messages as unknown as Message[])
  const { context, output, cost } = MODELS[DEFAULT_MODEL]
  const snapshot: TreeSnapshot = {
    current: "ses",
    tree: new Tree("ses", []),
    infos: new Map([["ses", { id: "ses", title: "Synthetic", created: 0 }]]),
    transcripts: new Map([["ses", entries]]),
    models: [{ ...splitModel(DEFAULT_MODEL), window: context, maxOutput: output, prices: cost }],
    options: parseOptions({}).options,
    directory: "/project",
  }
  const session = sessionIn(snapshot)
  const edits = cutEdits(session, proposeCuts(session, { keepSteps: 10, canRecall: true }))
  const data = { sessionID: "ses", tip: tipOf(entries), edits, rewritten: 0 }
  return { ...snapshot, tree: new Tree("ses", [lineFor({ type: "trim.applied", data }, "server")]) }
}

/** Each on a new snapshot, so that nothing is left over from the round before. Every action includes drawing its frame. */
async function round(messages: number): Promise<Record<string, number>> {
  const snapshot = snapshotOf(messages)
  const open = () => new Screen(snapshot, { width: 160, height: 50 })
  const opening = await cpuTime(() => render(open().view))
  const screen = open()
  const press = (id: string) => cpuTime(() => render(screen.press(id).view))
  const andBack = async (id: string) => {
    const time = await press(id)
    screen.press("back")
    return time
  }
  const moves = await repeat(41, () => press("up"))
  const panes = { Inspector: await andBack("inspector"), Consumers: await andBack("consumers") }
  screen.press("consumers")
  const byItem = await press("mark_unit")
  const byFile = await andBack("mark_unit")
  const chart = await press("lanes_context")
  screen.press("lanes_turns")
  const cropMode = await andBack("crop")
  screen.press("search")
  const keystrokes = await repeat(QUERY.length, (place) =>
    cpuTime(() => {
      screen.view = typeKey(screen.view, { text: QUERY.charAt(place) })
      render(screen.view)
    }),
  )
  screen.view = typeKey(screen.view, "cancel")
  return {
    Open: opening,
    "Cursor move": median(moves),
    "Search keystroke": median(keystrokes),
    "Slowest keystroke of a search": Math.max(...keystrokes),
    "Slowest filter": Math.max(...(await repeat(6, () => press("filter")))),
    ...panes,
    "Consumers by item or file, the slower": Math.max(byItem, byFile),
    "Context chart": chart,
    "Crop mode": cropMode,
  }
}

export async function viewTimes(messages: number): Promise<Record<string, number>> {
  const rounds = await repeat(ROUNDS, () => round(messages))
  const names = Object.keys(rounds[0] ?? {})
  return Object.fromEntries(names.map((name) => [name, median(rounds.map((times) => times[name] ?? 0))]))
}
