import { expect, test } from "bun:test"
import { runCommand } from "../../src/app/commands/run.ts"
import { fat, MINI, text } from "../story.ts"
import { ESC, useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

function started(options = {}) {
  const world = newWorld(options)
  world.story.turn("fix it", fat).turn("test it")
  return world
}

test("a named branch asks nothing, and sends what its parent would", async () => {
  const world = started()
  await world.crop(fat)
  expect(await world.run("branch try-redis")).toBe("⎇ Branched to try-redis.")
  expect(world.here).not.toBe(world.trunk)
  expect(world.host.get(world.here).info.title).toBe("⎇ try-redis · open ← Fix the build")
  expect(await world.reads()).toBe(await world.reads(world.trunk))
  expect(await world.reads()).toContain("[cropped")
})

test("without a name it asks for one and for a model, and Esc at either makes nothing", async () => {
  const world = started()
  await world.run("branch", ESC)
  await world.run("branch", "cheap", ESC)
  expect(world.host.stored.size).toBe(1)
  await world.run("branch", "big", "anthropic/claude-opus")
  expect(world.host.get(world.here).info.model?.id).toBe("claude-opus-5-1")
  expect(world.host.get(world.trunk).info.model).toBeUndefined()
})

test.each([
  ["a claude", "could be"],
  ["a llama", "No model matches"],
  ["my new idea", "in quotes"],
  ['" "', "blank"],
  ["x".repeat(201), "the limit is 200"],
])("bad arguments make no branch: %#", async (args, reason) => {
  const world = started()
  expect(await world.run(`branch ${args}`)).toContain(reason)
  expect(world.host.stored.size).toBe(1)
})

test.each([
  ['"my new idea"', "my new idea"],
  ["“试试 redis”", "试试 redis"],
  ["bob's-fix", "bob's-fix"],
  ["'don't cache'", "don't cache"],
  ["\u001b[31mred", "red"],
])("the name %s is kept as meant", async (typed, name) => {
  const world = started()
  const branch = await world.branch(typed)
  expect((await world.tree()).branches.get(branch)?.name).toBe(name)
})

test("an empty session has nothing to branch from", async () => {
  expect(await newWorld().run("branch a")).toContain("Send a message first")
})

test("a model that is too small is named with the size, before anything is made", async () => {
  const world = newWorld()
  world.story.turn("read it all", text(40_000))
  await world.run("branch cheap MINI", false)
  expect(world.ui.questions[0]?.text).toMatch(/send ~43k tokens.*does not fit: gpt-mini has a window of 32k/)
  expect(world.host.stored.size).toBe(1)
  await world.run("branch cheap mini", true)
  expect(world.story.model).toBe(MINI)
})

test("five presses during a slow fork make one branch, with progress shown", async () => {
  const world = started()
  const slow = Promise.withResolvers()
  world.host.before = (method) => method === "fork" && slow.promise
  const presses = Array.from({ length: 5 }, () => runCommand(world.app, "branch", world.trunk, "once"))
  slow.resolve(undefined)
  await Promise.all(presses)
  expect((await world.tree()).branches.size).toBe(1)
  expect(world.ui.stages).toEqual(["copying 6 messages"])
  expect(world.ui.said[0]?.text).toContain("still running")
})

test("another command that comes as an action ends waits for it", async () => {
  const world = started()
  await Promise.all([runCommand(world.app, "branch", world.trunk, "one"), runCommand(world.app, "status", world.trunk)])
  expect(world.ui.said.map(({ text }) => text).join()).not.toContain("still running")
})

test("a streaming reply carries on, and the branch starts before its unfinished step", async () => {
  const world = started()
  world.story.user("more").streaming("half a rep")
  expect(await world.run("branch a")).toContain("carries on, and this branch starts before its unfinished step")
  expect([world.host.log, world.story.entries.at(-1)]).toMatchObject([["fork", "goTo"], { text: "more" }])
})

test("the anchor is the tip at the fork, not when the dialog opened", async () => {
  const world = started()
  const { story } = world
  const nameAfterATurn = () => story.turn("from another client") && "late"
  await world.run("branch", nameAfterATurn, "Keep")
  expect((await world.tree()).branches.get(world.here)?.anchor).toBe(story.key("done: from another client"))
})

test("what OpenCode's pending undo hides is left out, and the user is told", async () => {
  const world = started()
  world.host.change(world.trunk, { revertedFrom: world.story.entries[3]?.id })
  expect(await world.run("branch a")).toContain("/redo")
  expect(await world.reads()).not.toContain("test it")
})

test("a branch whose model cannot be set is still entered, with a warning", async () => {
  const world = started()
  world.host.before = (method) => method === "setModel" && Promise.reject(new Error("offline"))
  expect(await world.run("branch a opus")).toContain("offline")
  expect(await world.status(world.here)).toBe("open")
})

test("/ctree branch names a client's own fresh fork, and on V1 forks an older session", async () => {
  const world = started({ generation: "v1" })
  const fork = await world.nativeFork()
  expect(await world.ctree("branch mine", fork)).toContain("This fork is now the branch mine")
  expect(await world.ctree("branch other")).toContain('Open the session "⎇ other"')
  expect([...(await world.tree()).branches.values()].map(({ name }) => name)).toEqual(["mine", "other"])
})

test.each(["v1", "v2"] as const)("on %s a native fork of an unprompted fork keeps a snapshot", async (generation) => {
  const world = started({ generation })
  await world.crop(fat)
  const child = await world.nativeFork()
  const grandchild = await world.nativeFork(child)
  await world.run("undo", true)
  world.restart()
  expect(await world.reads(grandchild)).toContain("[cropped")
  expect(await world.reads()).not.toContain("[cropped")
  expect((await world.app.journals.tree(grandchild)).pathTo(grandchild)).toEqual([world.trunk, child, grandchild])
})

test("undo in a fork leaves its parent alone", async () => {
  const world = started()
  await world.crop(fat)
  const fork = await world.nativeFork()
  expect(await world.ctree("undo", fork)).toContain("Undid the crop")
  expect(await world.reads(fork)).toContain(fat)
  expect(await world.reads()).not.toContain(fat)
})
