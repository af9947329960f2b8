import { join } from "node:path"
import type { Host } from "../../harness/host/host.ts"
import type { V1Export } from "../../harness/sessions/formats.ts"
import { lineFor } from "../../src/app/journal/tree-cache.ts"
import type { Action } from "../../src/core/journal/line.ts"
import type { Key } from "../../src/core/transcript/key.ts"
import { prepareFolder } from "../../src/store/folders.ts"
import { JournalFile } from "../../src/store/journal-file.ts"
import { elapsed } from "../measure.ts"

/** Options under which even a short session has edits. */
export const ALWAYS_TRIM = { strategies: { trim: { when: "always" } } }

/** V1 copies a fork one message at a time, so a longer one takes it minutes. */
export const LONGEST_V1_FORK = 2000

/** A synthetic turn is five messages: a user's, three with a result, and an answer. */
export const TURN = { messages: 5, ids: 4 }

/** The input of a call that prunes one turn of a synthetic session, counted from 0. */
export const pruneOfTurn = (turn: number) => ({
  topic: "work",
  ranges: [{ start: `m${turn * TURN.ids + 1}`, end: `m${(turn + 1) * TURN.ids}`, summary: "It works." }],
})

export const keyAt = ({ messages }: V1Export, index: number): Key =>
  `${messages[index]?.info.time.created}${index % TURN.messages ? "a" : "u"}0`

/** Writes an action straight into a tree's journal, under OpenCode's data folder, and returns its line's id. */
export function record(data: string, tree: string, action: Action): string {
  const folder = join(data, "context-tree")
  const line = lineFor(action, "server")
  prepareFolder(folder)
  new JournalFile(join(folder, `${tree}.jsonl`)).append(line)
  return line.id
}

/** Forks a synthetic session after each of its turns in turn, as `/branch` would but without a TUI. */
export async function addBranches(host: Host, data: V1Export, count: number): Promise<void> {
  const parentSessionID = data.info.id
  const turns = data.messages.length / TURN.messages
  for (let branch = 0; branch < count; branch++) {
    const length = ((branch % (turns - 1)) + 1) * TURN.messages
    const sessionID = await host.fork(parentSessionID, data.messages[length]?.info.id)
    const link = { sessionID, parentSessionID, tip: keyAt(data, length - 1), forkedAt: Date.now(), without: [] }
    const opened = { ...link, kind: "explicit" as const, name: `idea-${branch}`, edits: [] }
    record(host.home.data, parentSessionID, { type: "branch.opened", data: opened })
  }
}

/** A prompt, a read and an answer. Returns how long it took. */
export function twoStepTurn(host: Host, session: string): Promise<number> {
  host.provider.reset()
  const steps = [{ calls: [host.tools.result("A short file.", "short.txt")] }, "Done."]
  return elapsed(() => host.turn(session, "Go on.", steps))
}
