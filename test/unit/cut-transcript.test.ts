import { expect, test } from "bun:test"
import { budgetFor } from "../../src/core/analysis/size.ts"
import { windowSize } from "../../src/core/model.ts"
import { useWorlds, wire } from "./world/index.ts"

const newWorld = useWorlds()

const SAYS_SO = "since the last compaction"

async function compactedBranch(generation: "v1" | "v2") {
  const world = newWorld({ generation })
  world.story.turn("first")
  await world.branch("side")
  world.story.user("change it").tool("edit", "done", "/project/early.ts").reply("changed")
  await world.compact()
  world.story.turn("later")
  return world
}

test.each(["tree", "merge --discard"])("/ctree %s says what it cannot see, and only on V2", async (line) => {
  expect(await (await compactedBranch("v2")).ctree(line)).toContain(SAYS_SO)
  expect(await (await compactedBranch("v1")).ctree(line)).not.toContain(SAYS_SO)
})

test("the report counts the requests before a compaction that V2 no longer shows", async () => {
  const reports = [
    await (await compactedBranch("v2")).ctree("report"),
    await (await compactedBranch("v1")).ctree("report"),
  ]
  expect(reports[0]).toContain("4 requests")
  expect(reports[0]).toBe(reports[1])
})

test("the requests of a tail that a compaction kept count once", async () => {
  const world = newWorld({ generation: "v1" })
  for (const name of ["first", "second"]) {
    world.story.turn(name).turn(`${name} again`)
    await world.compact({ keepTurns: 1 })
  }
  expect(await world.ctree("report")).toContain("8 requests")
})

test("the report says what it cannot see after a compaction that was made without us", async () => {
  const world = newWorld()
  world.story.turn("first").compact().turn("later")
  expect(await world.ctree("report")).toContain(SAYS_SO)
})

test("the TUI sees all of it, and a compaction before the branch hides none of it", async () => {
  const world = await compactedBranch("v2")
  expect(await world.run("report")).not.toContain(SAYS_SO)
  await world.branch("inner")
  world.story.turn("more")
  expect((await world.ctree("report")) + (await world.ctree("merge --discard"))).not.toContain(SAYS_SO)
})

test("work after a discard counts although a compaction hides it", async () => {
  const world = await compactedBranch("v2")
  await world.ctree("merge --discard")
  world.story.turn("carried on")
  await world.compact()
  expect(await world.ctree("merge --discard")).toContain("Discarded side")
})

test.each(["v1", "v2"] as const)("on %s, the prompt keeps its size right after a compaction", async (generation) => {
  const world = newWorld({ generation, fixed: 9000 })
  world.story.turn("first").user("second")
  await world.step((story) => story.reply("done"))
  await world.compact()
  for (const status of [await world.ctree("status"), await world.run("status")]) expect(status).toContain("Context: ~9")
})

test("the status says so when it cannot know the size of the prompt", async () => {
  const world = newWorld({ fixed: 9000 })
  world.story.turn("first").compact()
  expect(await world.ctree("status")).toContain("without the system prompt and tools")
})

test("the rules count the prompt right after a compaction, as the status does", async () => {
  const world = newWorld({ fixed: 9000, options: { maxContextLimit: 14_000, strategies: { trim: { when: "never" } } } })
  world.story.turn("first").user("second")
  await world.step((story) => story.reply("done"))
  await world.compact()
  for (const turn of [1, 2, 3, 4, 5, 6]) world.story.user(`${turn} ${"word ".repeat(1000)}`, { author: "tool" })
  expect(await world.run("status")).toContain("over the budget")
  expect(wire(await world.request()).join()).toContain("Context reminder")
})

test("an unknown window is the same for the budget and for a draft", () => {
  expect([budgetFor({ percent: 50 }, undefined).tokens, windowSize(undefined)]).toEqual([64_000, 128_000])
})
