import { expect, test } from "bun:test"
import * as fc from "fast-check"
import { loadSession } from "../../src/app/app.ts"
import { isReminder } from "../../src/core/journal/edit.ts"
import type { SessionEdit } from "../../src/core/journal/session-journal.ts"
import { callsOf } from "../../src/core/transcript/call.ts"
import { type Entry, isStep, windowOf } from "../../src/core/transcript/entry.ts"
import { entryKey } from "../../src/core/transcript/key.ts"
import { OPUS } from "../story.ts"
import { count, useWorlds, type World, wire } from "../unit/world/index.ts"
import { moves, Player, runs, TIGHT } from "./moves.ts"
import { expectValid } from "./valid.ts"

const newWorld = useWorlds()

const journalOf = async (world: World) => (await world.app.journals.tree(world.here)).journalOf(world.here)

/** Watches every request, as a provider with a cache and bound thinking would. */
class Witness {
  private readonly last = new Map<string, { edits: string; sent: string[]; tip?: string }>()
  /** By step: all that came before its thinking. */
  private readonly boundTo = new Map<string, string>()

  constructor(private readonly world: World) {}

  async see(sent: readonly Entry[]) {
    const { entries } = this.world.story
    const window = windowOf(entries.slice(0, -1))
    const { edits } = await journalOf(this.world)
    expectValid(window, sent)
    this.expectGrowth(window, edits, sent)
    this.expectKept(window, edits, sent)
    this.expectSoundThinking(window, sent)
    this.boundTo.set(entries.at(-1)?.key ?? "", wire(sent).join("\n"))
  }

  private expectGrowth(window: readonly Entry[], applied: readonly SessionEdit[], request: readonly Entry[]) {
    const changes = applied.filter(({ edit, switches }) => edit.kind !== "note" || switches.length > 1)
    const edits = JSON.stringify([window[0]?.key, changes.map(({ switches }) => switches)])
    const sent = wire(request)
    const last = this.last.get(this.world.here)
    if (last?.edits === edits && window.some(({ key }) => key === last.tip))
      expect(sent.slice(0, last.sent.length)).toEqual(last.sent)
    this.last.set(this.world.here, { edits, sent, tip: this.world.story.entries.at(-1)?.key })
  }

  private expectKept(window: readonly Entry[], edits: readonly SessionEdit[], sent: readonly Entry[]) {
    const read = wire(sent).join("\n")
    for (const { edit, active } of edits) {
      if (edit.kind === "note" && edit.cause === "record") expect(count(read, edit.text)).toBe(active ? 1 : 0)
      const isStored = edit.kind === "pin" && this.world.story.entries.some(({ key }) => key === entryKey(edit.key))
      if (!isStored || !active) continue
      const original = edit.text ?? callsOf(window).find((call) => call.key === edit.key)?.output
      if (original) expect(read.includes(original)).toBe(true)
    }
  }

  /** The tail that a compaction keeps is the host's to mend. */
  private expectSoundThinking([first]: readonly Entry[], sent: readonly Entry[]) {
    sent.forEach((entry, index) => {
      if (!isStep(entry) || entry.reasoningDropped || entry.created < (first?.created ?? 0)) return
      expect(wire(sent.slice(0, index)).join("\n")).toBe(this.boundTo.get(entry.key) ?? "")
    })
  }
}

test("under any mix of actions, requests are valid and only grow, and pins and records survive", async () => {
  const types = new Set<string>()
  await fc.assert(
    fc.property(moves, fc.constantFrom("v1" as const, "v2" as const), async (history, generation) => {
      const world = newWorld({ options: TIGHT, model: OPUS, generation })
      const witness = new Witness(world)
      await new Player(world, (sent) => witness.see(sent)).play([...history, { kind: "turn", a: 1, b: 0 }])
      expect(world.notices.filter((notice) => !notice.includes("ignored 3 nudges"))).toEqual([])
      expect(world.ui.said.filter(({ tone }) => tone === "error")).toEqual([])
      for (const { type } of (await world.app.journals.tree(world.here)).lines) types.add(type)
    }),
    runs(120),
  )
  const mix = ["crop.applied", "prune.applied", "trim.applied", "pin.set", "decision.recorded", "compaction.prepared"]
  expect([...types]).toEqual(expect.arrayContaining(mix))
})

test("undoing everything gives back the original conversation", async () => {
  await fc.assert(
    fc.property(moves, async (history) => {
      const { world } = await new Player(newWorld({ options: TIGHT })).play(history)
      for (let undone = 0; !(await world.ctree("undo")).startsWith("Nothing to undo"); undone++)
        expect(undone).toBeLessThan(200)
      const reminders = new Set(
        (await journalOf(world)).edits.filter(({ edit }) => isReminder(edit)).map(({ id }) => id),
      )
      const sent = await world.restart({ enabled: false }).request(world.here, { purpose: "aside" })
      const original = windowOf(world.story.entries).filter((entry) => entry.kind !== "copy")
      expect(wire(sent.filter(({ key }) => !reminders.has(key) && !key.startsWith("kept-")))).toEqual(wire(original))
    }),
    runs(40),
  )
})

test("hidden equals the window less what is sent, as measured on the text of the request", async () => {
  // A message's role, its thinking and the rounding of its parts, which its text does not show.
  const SLACK = 12
  const tokens = (lines: readonly string[]) => lines.join("").length / 4
  let most = 0
  await fc.assert(
    fc.property(moves, async (history) => {
      const { world } = await new Player(newWorld({ options: TIGHT })).play(history)
      const request = await world.restart({ enabled: false }).request(world.here, { purpose: "aside" })
      const session = await loadSession(world.app, world.here)
      const added = new Set(session.edits.filter(({ edit }) => edit.kind !== "range").map(({ id }) => id))
      const sent = wire(request.filter(({ key }) => !added.has(key) && !key.startsWith("kept-")))
      const window = wire(windowOf(world.story.entries).filter((entry) => entry.kind !== "copy"))
      const changed = new Set(window).symmetricDifference(new Set(sent)).size
      expect(Math.abs(session.hidden - (tokens(window) - tokens(sent)))).toBeLessThanOrEqual(changed * SLACK)
      most = Math.max(most, session.hidden)
    }),
    runs(80),
  )
  expect(most).toBeGreaterThan(1000)
})
