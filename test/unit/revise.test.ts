import { expect, test } from "bun:test"
import { loadSession } from "../../src/app/app.ts"
import { isRevisable, restoredKeys } from "../../src/core/index.ts"
import { fat } from "../story.ts"
import { count, useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

async function revise(world, ...answers) {
  const { id } = (await loadSession(world.app, world.here)).liveEdits.find(({ edit }) => isRevisable(edit))
  return world.act({ kind: "revise", edit: id }, ...answers)
}

async function pruned() {
  const world = newWorld()
  world.story.turn("old", fat).user("tidy")
  await world.prune("m1", "m2", "The model's words.")
  return world
}

async function merged() {
  const world = newWorld()
  world.story.turn("start")
  await world.branch("cache")
  world.story.turn("try it")
  world.host.drafter = () => "## Outcome\nUse Redis."
  await world.run("merge", "Accept")
  return world
}

test("a block keeps its id and its original under a new summary, and undo and redo swap the two", async () => {
  const world = await pruned()
  const before = await world.reads()
  await revise(world, "Mine.")
  expect(world.ui.questions.at(-1).text).toBe("The model's words.")
  const after = await world.reads()
  expect(after).toMatch(/^user: \[b1\].*\n+Mine\./)
  expect(await world.ctree("undo")).toContain("Undid the edit of a summary")
  expect(await world.reads()).toBe(before)
  await world.ctree("redo")
  expect(await world.restart().reads()).toBe(after)
  expect(await world.call("recall", { id: "b1" })).toContain("output 9:")
  await world.ctree("undo b1")
  expect(await world.reads()).toStartWith("user: old")
})

test("an edited block does not count as restored, so the model can prune over it", async () => {
  const world = await pruned()
  await revise(world, "Mine.")
  world.story.reply().turn("more", fat).user("tidy again")
  expect(restoredKeys(await loadSession(world.app, world.here)).size).toBe(0)
  const [, last] = (await world.reads()).match(/[\s\S]*\[(m\d+)\][\s\S]*tidy again/)
  expect(await world.prune("b1", last)).toStartWith("Pruned into")
})

test("an edited record is read once, by later forks only, and outlives a compaction", async () => {
  const world = await merged()
  const early = await world.nativeFork()
  await revise(world, ({ text }) => text.replace("Redis", "memory"))
  expect(await world.reads(early)).toContain("Use Redis.")
  expect(await world.reads(await world.nativeFork())).toContain("Use memory.")
  expect(await world.ctree("decisions")).not.toContain("Redis")
  await world.compact()
  const read = await world.reads()
  expect([count(read, "Use memory."), count(read, "Redis")]).toEqual([1, 0])
})

test("a record can be edited after a compaction, and keeps its id for recall", async () => {
  const world = await merged()
  await world.compact()
  await revise(world, ({ text }) => text.replace("Redis", "memory"))
  expect(await world.reads()).toMatch(/Use memory\./)
  expect(await world.call("recall", { id: "r1" })).toContain("Use memory.")
})

test("the same text, an empty one and an editor that saves nothing change nothing", async () => {
  const world = await pruned()
  const { length } = (await world.tree()).lines
  expect(await revise(world, "The model's words.\n")).toContain("The text is the same")
  for (const saved of ["", undefined]) expect(await revise(world, saved)).toContain("nothing was changed")
  expect((await world.tree()).lines).toHaveLength(length)
})
