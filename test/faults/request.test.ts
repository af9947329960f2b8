import { expect, test } from "bun:test"
import type { JournalStore } from "../../src/app/journal/service.ts"
import type { Edit } from "../../src/core/journal/edit.ts"
import type { JournalLine } from "../../src/core/journal/line.ts"
import { isStep } from "../../src/core/transcript/entry.ts"
import { fat, OPUS } from "../story.ts"
import { count, useWorlds, type World, wire } from "../unit/world/index.ts"

const newWorld = useWorlds()

const boom = (): never => {
  throw new Error("injected")
}

/** A crop, a dropped turn, a record, an undone record and a pin, with signed thinking made after them. */
async function edited() {
  const world = newWorld({ model: OPUS, options: { debug: true } })
  world.story.turn("first", fat).turn("dropped").turn("third")
  await world.crop(fat)
  await world.crop("dropped")
  await world.act({ kind: "pin", target: world.story.key("third") })
  for (const record of ["KEPT", "UNDONE"]) {
    await world.branch(record.toLowerCase())
    await world.run("merge --no-llm", record)
  }
  await world.ctree("undo")
  world.story.user("go on").think("made without the dropped turn", { signed: true }).tool("bash")
  return world
}

function breakStore(world: World, change: (store: JournalStore) => Partial<JournalStore>) {
  const { openStore } = world
  world.openStore = (...args) => {
    const store = openStore(...args)
    return { ...store, ...change(store) }
  }
  world.restart()
}

function breakEdits(world: World, kind: Edit["kind"], change: (edit: Edit) => unknown) {
  const broken = (line: JournalLine) => {
    const edits = line.data.edits.map((edit) => (edit.kind === kind ? change({ ...edit }) : edit))
    return { ...line, data: { ...line.data, edits } } as JournalLine
  }
  breakStore(world, (store) => ({ read: (tree) => store.read(tree).map(broken) }))
}

const throwsAt = (field: string) => (edit: Edit) => Object.defineProperty(edit, field, { get: boom })

const FAULTS: Record<string, (world: World) => unknown> = {
  "placing a range": (world) => breakEdits(world, "range", throwsAt("from")),
  "covering a range": (world) => breakEdits(world, "range", throwsAt("keep")),
  "writing a range's note": (world) => breakEdits(world, "range", throwsAt("text")),
  "applying a pin": (world) => breakEdits(world, "pin", throwsAt("block")),
  "checking the request": (world) => breakEdits(world, "range", (edit) => ({ ...edit, text: " " })),
}

test.each(Object.keys(FAULTS))(
  "a fault in %s keeps the stubs and the records, and the user is told once",
  async (stage) => {
    const world = await edited()
    FAULTS[stage]?.(world)
    await world.request()
    const sent = await world.request()
    const read = wire(sent).join("\n")
    expect(["[cropped", "KEPT", "UNDONE", "user: dropped"].map((part) => count(read, part))).toEqual([1, 1, 0, 1])
    expect(sent.findLast(isStep)?.reasoningDropped).toBe(true)
    expect(world.notices.filter((notice) => notice.includes("could not be applied"))).toHaveLength(1)
  },
)

test("a fault in a block of the model's keeps the dropped turn out", async () => {
  const world = await edited()
  expect(await world.prune("m1", "m2", "Short.")).toStartWith("Pruned")
  breakEdits(world, "range", (edit) => (edit.cause === "prune" ? { ...edit, text: " " } : edit))
  const read = wire(await world.request()).join("\n")
  expect(["[cropped", "KEPT", "user: dropped", "user: first"].map((part) => count(read, part))).toEqual([1, 1, 0, 1])
})

test("a fault in a record keeps the stubs", async () => {
  const world = await edited()
  breakEdits(world, "note", throwsAt("text"))
  expect(await world.reads()).toContain("[cropped")
})

test("a fault in the stubs themselves sends the host's own messages, without our answers", async () => {
  const world = await edited()
  world.story.copy("the answer to /ctree status")
  breakEdits(world, "stub", throwsAt("key"))
  expect(await world.reads()).toContain(fat)
  expect(await world.reads()).not.toContain("/ctree status")
})

test.each<[string, (world: World) => unknown]>([
  ["the rules", (world) => Object.assign(world.host, { models: boom })],
  ["the log", (world) => breakStore(world, () => ({ log: boom }))],
  [
    "the notice",
    (world) => Object.assign(world.host, { models: boom }) && Object.assign(world.notices, { push: boom }),
  ],
])("a fault in %s leaves the request as it should be", async (_stage, inject) => {
  const world = await edited()
  const before = await world.request()
  inject(world)
  expect(await world.request()).toEqual(before)
})

test("a journal that cannot be read just now leaves the edits as they last stood, and takes no new ones", async () => {
  const world = await edited()
  let isBroken = false
  const unless = <Method>(method: Method) => (isBroken ? boom : method)
  breakStore(world, (store) => ({
    read: (tree) => unless(store.read)(tree),
    health: (tree) => unless(store.health)(tree),
  }))
  const before = await world.request()
  isBroken = true
  expect(await world.request()).toEqual(before)
  expect(world.notices).toEqual([expect.stringContaining("injected")])
  expect(await world.ctree("undo")).toContain("That failed")
})

test("a journal that was never readable, or a host that does not answer, fails no turn", async () => {
  for (const inject of [
    (world: World) => breakStore(world, () => ({ read: boom })),
    (world: World) => Object.assign(world.restart().host, { session: async () => boom() }),
  ]) {
    const world = await edited()
    inject(world)
    expect((await world.request()).at(-1)?.key).toBe(world.story.entries.at(-1)?.key)
    expect(world.notices).toEqual([expect.stringContaining("injected")])
  }
})

test("a fault before a compaction still gives the summariser the stubs", async () => {
  const world = await edited()
  world.host.transcript = boom
  expect(await world.compact()).toContain("[cropped")
})
