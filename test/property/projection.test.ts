import { expect, test } from "bun:test"
import { readFileSync, writeFileSync } from "node:fs"
import * as fc from "fast-check"
import { lineFor } from "../../src/app/journal/tree-cache.ts"
import type { Edit } from "../../src/core/journal/edit.ts"
import { Tree } from "../../src/core/journal/tree.ts"
import { project } from "../../src/core/projection/project.ts"
import { type Entry, tipOf, windowOf } from "../../src/core/transcript/entry.ts"
import { OPUS, session } from "../story.ts"
import { useWorlds, type World } from "../unit/world/index.ts"
import { type Move, move, moves, Player, runs, TIGHT, USER_EDITS } from "./moves.ts"
import { expectValid } from "./valid.ts"

const newWorld = useWorlds()

const VERBS = ["user", "tool", "parallel", "fail", "reply", "think", "answer", "compact"] as const

/** Any messages that end in something to answer, under any edits, whether or not a flow would make them. */
const edited = fc
  .tuple(
    fc.array(fc.constantFrom(...VERBS), { maxLength: 25, size: "max" }),
    fc.constantFrom("user", "tool"),
    fc.array(fc.tuple(fc.nat(4), fc.nat(30), fc.nat(30), fc.nat(30)), { maxLength: 8 }),
  )
  .map(([verbs, last, plans]) => {
    const story = session({ model: OPUS }).user("start")
    for (const verb of [...verbs, last]) {
      if (verb === "parallel") story.parallel({ tool: "read" }, { tool: "bash" })
      else if (verb === "think") story.think("hm", { signed: true })
      else if (verb === "answer") story.copy("status")
      else if (verb === "compact") story.compact("summary", { keepTurns: 1 }).user("go on", { author: "host" })
      else story[verb]("bash")
    }
    const spoken = story.entries.filter((entry) => entry.kind === "user" || entry.kind === "step")
    const at = (number: number) => spoken[number % spoken.length]?.key ?? ""
    const edits = plans.map(([kind, a, b, c]): Edit => {
      if (kind === 0) return { kind: "stub", cause: "crop", key: `${at(a)}.0`, text: "[cropped]", freed: 1 }
      if (kind === 1) return { kind: "note", cause: "record", after: at(a), text: "◆", freed: -1 }
      if (kind === 2) return { kind: "pin", key: at(a), text: "pinned", freed: 0 }
      const cause = kind === 3 ? "prune" : "summary"
      return { kind: "range", cause, from: at(a), to: at(b), keep: [at(c)], text: "[range]", freed: 1 }
    })
    const data = { sessionID: "s", tip: tipOf(story.entries), edits, rewritten: 0 }
    const tree = new Tree("s", [lineFor({ type: "crop.applied", data }, "tui")])
    return { window: windowOf(story.entries), edits: tree.journalOf("s").edits }
  })

const answer = (window: readonly Entry[], edits: Parameters<typeof project>[1]) =>
  project(window, edits, { model: OPUS, answering: true })

test("any edits leave a valid request", async () => {
  await fc.assert(
    fc.property(edited, ({ window, edits }) => expectValid(window, answer(window, edits))),
    runs(500),
  )
})

async function after(history: readonly Move[]) {
  return new Player(newWorld({ options: TIGHT, model: OPUS })).play(history)
}

const state = (world: World) => world.request(world.here, { purpose: "aside" })
const lineCount = async (world: World) => (await world.tree()).lines.length

test("an action and its undo cancel, and redo does it again", async () => {
  await fc.assert(
    fc.property(moves, move(USER_EDITS), async (history, action) => {
      const player = await after(history)
      const { world } = player
      const [before, here, lines] = [await state(world), world.here, await lineCount(world)]
      await player.make(action)
      const last = (await world.tree()).lines.at(-1)
      // Restoring a record is itself an undo.
      fc.pre((await lineCount(world)) > lines && last?.type !== "action.undone" && world.here === here)
      const done = await state(world)
      await world.ctree("undo")
      expect(await state(world)).toEqual(before)
      await world.ctree("redo")
      expect(await state(world)).toEqual(done)
    }),
    runs(40),
  )
})

test("a fork at the tip sends what its parent would, be it ours or OpenCode's", async () => {
  await fc.assert(
    fc.property(moves, async (history) => {
      const { world } = await after(history)
      fc.pre(tipOf(world.story.entries) !== null)
      const anonymous = async (id: string) =>
        (await world.request(id, { purpose: "aside" })).map((entry) => ({ ...entry, id: "" }))
      const parent = await anonymous(world.here)
      const native = await world.nativeFork(await world.nativeFork())
      for (const fork of [native, await world.branch("ours")]) expect(await anonymous(fork)).toEqual(parent)
    }),
    runs(40),
  )
})

test("a journal cut off at any byte folds to the lines that were whole", async () => {
  await fc.assert(
    fc.property(moves, fc.array(fc.nat(), { minLength: 10 }), async (history, cuts) => {
      const { world } = await after([...history, { kind: "crop", a: 0, b: 1 }, { kind: "branch", a: 0, b: 0 }])
      const whole = await world.tree()
      const bytes = readFileSync(world.journalPath)
      for (const cut of cuts.map((number) => bytes.subarray(0, number % bytes.length))) {
        writeFileSync(world.journalPath, cut)
        const lines = world.openStore("global", "").read(world.trunk)
        expect(lines).toEqual(whole.stored.slice(0, lines.length))
        expect(lines.length).toBeGreaterThanOrEqual(cut.toString().split("}\n").length - 1)
        const tree = new Tree(world.trunk, lines)
        for (const [id, { story }] of world.host.stored) project(windowOf(story.entries), tree.journalOf(id).edits)
      }
    }),
    runs(20),
  )
})
