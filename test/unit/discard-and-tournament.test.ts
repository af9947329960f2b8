import { expect, test } from "bun:test"
import { count, ESC, useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

/** Branches from one point, each of which edits a file of its name. The user is in the last. */
async function siblings(...names: string[]) {
  const world = newWorld()
  world.story.turn("trunk work")
  const ids: string[] = []
  for (const name of names) {
    world.here = world.trunk
    ids.push(await world.branch(name))
    world.story.user(`try ${name}`).tool("write", "ok", `/project/${name}.ts`).reply()
  }
  world.host.drafter = ({ prompt }) => (prompt.includes("set aside") ? "Too slow.\nA second line." : "It won.")
  return { world, ids, statuses: () => Promise.all(ids.map((id) => world.status(id))) }
}

test("a discard keeps its note, lists the files and adds nothing to the trunk", async () => {
  const { world, ids } = await siblings("a")
  const before = await world.reads(world.trunk)
  expect(await world.run("merge --discard", "didn't help", "Say nothing")).toContain("stay as on disk: a.ts")
  expect((await world.tree()).branches.get(ids[0])).toMatchObject({ status: "discarded", note: "didn't help" })
  expect([world.here, await world.reads()]).toEqual([world.trunk, before])
})

test("Esc at the note or at the question about files discards nothing", async () => {
  const { world, statuses } = await siblings("a")
  await world.run("merge --discard", ESC)
  await world.run("merge --discard no good", ESC)
  expect(await statuses()).toEqual(["open"])
})

test("the note about files goes at the trunk's tip as it is by then, and undo takes both back", async () => {
  const { world, statuses } = await siblings("a")
  const tellAfterATurn = () => world.host.get(world.trunk).story.turn("meanwhile") && "Tell"
  await world.run("merge --discard no good", tellAfterATurn)
  expect(await world.reads()).toEndWith("a.ts")
  await world.run("undo", true)
  expect(await statuses()).toEqual(["open"])
  expect(await world.reads(world.trunk)).not.toContain("a.ts")
})

test("/ctree can discard, and cannot land a record", async () => {
  const { world, statuses } = await siblings("a")
  expect(await world.ctree("merge")).toContain("run /merge in the TUI")
  expect(await world.ctree("merge --discard --tournament")).toContain("no other mode")
  expect(await statuses()).toEqual(["open"])
  expect(await world.ctree("MERGE  --Discard too slow")).toStartWith("Discarded a.")
})

test("a tournament lands one record with an epitaph for each loser, and undo reopens them all", async () => {
  const { world, statuses } = await siblings("a", "b", "c")
  await world.run("merge --tournament", "Continue", "Accept")
  expect(await statuses()).toEqual(["rejected", "rejected", "squashed"])
  const read = await world.reads()
  expect(count(read, "◆")).toBe(1)
  expect(read).toContain("- a: Too slow.\n- b: Too slow.\n\n## Files that the rejected branches changed\na.ts, b.ts")
  expect(world.host.drafts[1]?.prompt).not.toContain("try c")
  expect(await world.run("undo", true)).toContain("All 3 branches reopen")
  expect(await statuses()).toEqual(["open", "open", "open"])
})

test("the user writes an epitaph that could not be drafted", async () => {
  const { world } = await siblings("a", "b", "c")
  world.host.drafter = ({ prompt }) => (prompt.includes("set aside") ? Promise.reject(new Error("500")) : "It won.")
  await world.run("merge --tournament", "Continue", "leaks memory", "", "Accept")
  expect(await world.reads()).toContain("- a: leaks memory\n- b: Set aside for the winner.")
})

test("closed siblings are no rivals", async () => {
  const { world, ids } = await siblings("a", "b")
  await world.ctree("merge --discard", ids[0])
  expect(await world.run("merge --tournament")).toContain("needs another open branch with the same parent")
})

test("a tournament whose loser was closed meanwhile does not land", async () => {
  const { world, ids, statuses } = await siblings("a", "b")
  await world.run("merge --tournament", async () => (await world.ctree("merge --discard", ids[0])) && "Accept", ESC)
  expect(await statuses()).toEqual(["discarded", "open"])
})
