import { describe, expect, test } from "bun:test"
import { fat, text } from "../story.ts"
import { count, ESC, useWorlds, type World } from "./world/index.ts"

const newWorld = useWorlds()
const other = text(3000, "other")

function threeTurns() {
  const world = newWorld()
  world.story.turn("first", fat).turn("second", other).turn("third")
  return world
}

const editIds = async (world: World) => (await world.tree()).journalOf(world.here).edits.map(({ id }) => id)

describe("undo and redo", () => {
  test("undo goes back one action at a time, and redo forward", async () => {
    const world = threeTurns()
    await world.crop(fat)
    await world.crop(other)
    const stubs = []
    for (const command of ["undo", "undo", "undo", "redo", "redo", "redo", "undo"]) {
      await world.ctree(command)
      stubs.push(count(await world.reads(), "[cropped"))
    }
    expect(stubs).toEqual([1, 0, 0, 1, 2, 2, 1])
  })

  test("a new action ends what can be redone", async () => {
    const world = threeTurns()
    await world.crop(fat)
    await world.ctree("undo")
    await world.ctree("label here")
    expect(await world.ctree("redo")).toBe("Nothing to redo in this session.")
  })

  test("redo after restoring a block points to undo", async () => {
    const world = threeTurns()
    await world.prune("m1", "m2", "It was read.")
    await world.ctree("undo b1")
    expect(await world.ctree("redo")).toContain("Undo takes back the restoring of")
  })

  test("the TUI names the action and asks first", async () => {
    const world = threeTurns()
    await world.crop(fat)
    await world.run("undo", false)
    expect(world.ui.questions.at(-1)?.title).toBe("Undo the crop of 1 result (~12k tokens)?")
    expect(await world.reads()).toContain("[cropped")
  })

  test("one row of a crop can be restored alone, and that can be undone", async () => {
    const world = threeTurns()
    await world.crop(fat, other)
    const edits = (await editIds(world)).slice(0, 1)
    expect(await world.act({ kind: "restore", edits })).toBe("↶ Restored ~12k tokens.")
    expect(await world.act({ kind: "restore", edits })).toBe("That is already restored, so nothing was changed.")
    expect(count(await world.reads(), "[cropped")).toBe(1)
    await world.ctree("undo")
    expect(count(await world.reads(), "[cropped")).toBe(2)
  })

  test("restoring a result that a dropped turn still hides claims no tokens", async () => {
    const world = threeTurns()
    await world.crop(fat)
    await world.crop("first")
    expect(await world.act({ kind: "restore", edits: (await editIds(world)).slice(0, 1) })).toContain("still covers it")
  })

  test("an undo that compaction made moot offers a branch from before the compaction that took it", async () => {
    const world = threeTurns()
    await world.crop(fat)
    await world.compact()
    world.story.turn("fourth")
    await world.compact()
    await world.run("undo", true, true)
    expect(world.ui.questions.at(-1)?.text).toContain("compacted those messages")
    expect(await world.reads()).toContain(fat)
  })

  test("a moot undo does not move the gauge", async () => {
    const world = threeTurns()
    await world.crop(fat)
    await world.compact()
    world.story.turn("fourth")
    const gauge = async () => /Context: .*/.exec(await world.ctree("status"))?.[0]
    const before = await gauge()
    expect(await world.ctree("undo")).toContain("branch from before the compaction")
    expect(await gauge()).toBe(before)
  })

  test("taking back a record that has a follow-up does not claim to reopen the branch", async () => {
    const world = threeTurns()
    const branch = await world.branch("a")
    for (const turn of ["one", "two"]) {
      world.here = branch
      world.story.turn(turn)
      await world.run("merge --no-llm", `record ${turn}`)
    }
    const said = await world.act({ kind: "restore", edits: (await editIds(world)).slice(0, 1) }, true)
    expect(said).not.toContain("reopens")
    expect([world.here, count(await world.reads(), "◆")]).toEqual([world.trunk, 1])
    await world.run("redo")
    expect(count(await world.reads(), "◆")).toBe(2)
  })
})

describe("labels", () => {
  test("a label is set, changed, removed and brought back by undo", async () => {
    const world = threeTurns()
    const labels = []
    for (const command of ["label it's  green", 'label "基线"', 'label ""', "undo"]) {
      await world.ctree(command)
      labels.push((await world.tree()).labels.get(world.story.key("done: third")))
    }
    expect(labels).toEqual(["it's green", "基线", undefined, "基线"])
  })

  test("a row's label is asked for with the old one filled in, and never reaches the model", async () => {
    const world = threeTurns()
    const row = { kind: "label", key: world.story.key(fat) } as const
    await world.act(row, "the big log")
    await world.act(row, ESC)
    expect(world.ui.questions[1]?.text).toBe("the big log")
    expect(await world.reads()).not.toContain("the big log")
  })
})

describe("pins", () => {
  const pin = (world: World, said: string) => world.act({ kind: "pin", target: world.story.key(said) })

  test("a pin outranks a crop until it is taken off", async () => {
    const world = threeTurns()
    await world.crop(fat)
    await pin(world, fat)
    expect(await world.reads()).toContain(fat)
    expect(await pin(world, fat)).toBe("Unpinned.")
    expect(await world.reads()).not.toContain(fat)
  })

  test("a pinned result is not cropped, alone or with its turn", async () => {
    const world = threeTurns()
    await pin(world, fat)
    expect(await world.act({ kind: "crop", marks: [world.story.key(fat)] })).toContain("Nothing that is marked")
    await world.crop("first")
    expect(await world.reads()).toContain(fat)
    expect(await world.reads()).not.toContain("first")
  })

  test("a pinned message comes back word for word after a compaction", async () => {
    const world = threeTurns()
    await pin(world, "second")
    await world.compact()
    expect(await world.reads()).toContain("Pinned by the user, from before the compaction]\nsecond")
  })
})

describe("summarising a range", () => {
  const range = (world: World, from: string, to: string) =>
    ({ kind: "summarize", from: world.story.key(from), to: world.story.key(to) }) as const

  test("the confirmed summary stands in for the rows, marked in either order, until undo", async () => {
    const world = threeTurns()
    const before = await world.reads()
    await world.act(range(world, "done: second", "first"), "Cancel")
    expect(await world.reads()).toBe(before)
    await world.act(range(world, "done: second", "first"), "Accept")
    expect(await world.reads()).toMatch(/^user: ◇ Summary of earlier.*It works\.\nuser: third/s)
    await world.ctree("undo")
    expect(await world.reads()).toBe(before)
  })

  test("a range that ends on a record keeps the record, and goes with a branch at the tip", async () => {
    const world = threeTurns()
    await world.branch("a")
    await world.run("merge --no-llm", "Use redis.")
    const to = world.story.entries.at(-1)?.key ?? ""
    expect(await world.act({ kind: "summarize", from: to, to })).toContain("no message to summarize")
    await world.act({ kind: "summarize", from: world.story.key("first"), to }, "Accept")
    await world.branch("b")
    expect(await world.reads()).toMatch(/^user: ◇ Summary.*Use redis\.$/s)
  })

  test("rows from before a compaction are refused before any draft", async () => {
    const world = threeTurns()
    await world.compact({ keepTurns: 1 })
    expect(await world.act(range(world, "first", "third"))).toContain("no longer reads")
    expect(world.host.drafts).toEqual([])
  })
})

test("a pinned message that OpenCode's own undo removed does not come back after a compaction", async () => {
  const world = newWorld()
  world.story.turn("first").turn("a mistake")
  await world.act({ kind: "pin", target: world.story.key("a mistake") })
  world.story.entries = world.story.entries.slice(0, 3)
  world.story.turn("second")
  await world.compact()
  world.story.turn("third")
  expect(await world.reads()).not.toContain("a mistake")
})
