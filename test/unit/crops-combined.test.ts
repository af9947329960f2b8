// The user's crops where they meet blocks, pins, compactions and faults.
import { describe, expect, test } from "bun:test"
import { loadSession } from "../../src/app/app.ts"
import { cropsByContent, oldStepsOfTurn, pasteKey, project } from "../../src/core/index.ts"
import { fat, session, text } from "../story.ts"
import { count, useWorlds, wire } from "./world/index.ts"

const newWorld = useWorlds()
const crop = (world, ...marks) => world.act({ kind: "crop", marks }, true)
const keysOf = (world) => world.story.entries.map(({ key }) => key)
const liveRange = async (world) =>
  (await loadSession(world.app, world.here)).liveEdits.find(({ edit }) => edit.kind === "range")

describe.each(["v1", "v2"])("on %s", (generation) => {
  describe("a block inside a dropped turn", () => {
    async function dropped() {
      const world = newWorld({ generation })
      world.story.user("first").tool("bash", fat).tool("bash", fat).reply().turn("second", fat).user("third")
      await world.prune("m2", "m3", "The SECRET is 42.")
      await crop(world, world.story.key("first"))
      return world
    }

    test("is found by no query, and recalled whole only with leave, also after a compaction", async () => {
      const world = await dropped()
      for (const _ of ["before", "after"]) {
        world.refuses = true
        expect(await world.call("recall", { query: "secret 42" })).toStartWith("Nothing matches")
        expect(await world.call("recall", { id: "b1" })).toBe("The user refused.")
        await world.compact()
      }
      world.refuses = false
      expect(await world.call("recall", { id: "b1" })).toMatch(/SECRET[\s\S]*output 9:/)
    })

    test("does not come back by being cited", async () => {
      const world = await dropped()
      world.story.reply().user("fourth")
      const [kept] = (await world.request()).filter(({ kind }) => kind === "user")
      await world.act({ kind: "pin", target: world.story.key("first") })
      expect(await world.prune("m1", `m${kept.tag + 1}`, "See (b1).")).toStartWith("Pruned")
      expect(await world.reads()).not.toContain("See The SECRET")
    })
  })

  test.each(["first", "done: first"])("a dropped turn needs leave after a compaction if %j was pinned", async (pin) => {
    const world = newWorld({ generation })
    world.story.turn("first", `SECRET ${fat}`).turn("second")
    await world.act({ kind: "pin", target: world.story.key(pin) })
    await crop(world, world.story.key("first"))
    await world.compact()
    world.refuses = true
    expect(await world.call("recall", { query: "secret" })).toStartWith("Nothing matches")
    expect(await world.call("recall", { id: "m2" })).toBe("The user refused.")
  })

  describe("after a compaction, dropped steps", () => {
    test("still leave their instructions", async () => {
      const world = newWorld({ generation })
      world.story.user("go").tool("read", fat, { instructions: "Use tabs." }).reply().turn("next")
      await crop(world, keysOf(world)[1])
      await world.compact()
      const read = await world.reads()
      expect([count(read, "Use tabs."), count(read, "quick brown")]).toEqual([1, 0])
    })

    test("revive neither the request that they answered nor an older todo list", async () => {
      const world = newWorld({ generation })
      const todos = (item) => ({ input: { todos: [item] } })
      world.story.user("OLD-TASK").tool("todowrite", "ok", todos("STALE")).tool("todowrite", "ok", todos("DROPPED"))
      world.story.reply(fat).user("NEW-TASK").tool("bash")
      await crop(world, ...keysOf(world).slice(2, 4))
      await world.compact()
      expect((await world.reads()).match(/\w+-TASK|STALE|DROPPED/g)).toEqual(["NEW-TASK"])
    })
  })

  test("a paste that was cropped from a skill's prompt does not return as an instruction", async () => {
    const world = newWorld({ generation })
    const prompt = `Follow the skill.\n\n${text(3000, "pasted")}\n\nBe brief.`
    world.story.user(prompt, { instructions: prompt }).tool("bash", fat).reply().user("next")
    await crop(world, pasteKey(world.story.key(prompt)))
    await world.prune("m1", "m2")
    for (const _ of ["pruned", "compacted"]) {
      const read = await world.reads()
      expect([count(read, "Follow the skill."), count(read, "pasted 9:")]).toEqual([1, 0])
      await world.compact()
    }
  })

  test("a pinned summary stays pinned when it is edited, and outlives a compaction in its new words", async () => {
    const world = newWorld({ generation })
    world.story.turn("first", fat).turn("second", fat).user("third")
    await world.prune("m1", "m2", "OLD-WORDS")
    const { id } = await liveRange(world)
    await world.act({ kind: "pin", target: id })
    await world.act({ kind: "revise", edit: id }, "NEW-WORDS")
    await world.prune("b1", "m4", "Wider.")
    expect(await world.reads()).toContain("NEW-WORDS")
    await world.compact()
    expect((await world.reads()).match(/\w+-WORDS/g)).toEqual(["NEW-WORDS"])
  })
})

test("a record that was edited is sent once, in its last words, also after the next merge", async () => {
  const world = newWorld()
  world.story.turn("first")
  const merge = (name, record) => world.branch(name).then(() => world.run("merge --no-llm", record))
  await merge("one", "OLD-WORDS")
  const [{ id }] = (await loadSession(world.app, world.here)).liveEdits
  await world.act({ kind: "revise", edit: id }, "◆ NEW-WORDS")
  await merge("two", "Other.")
  expect((await world.reads()).match(/\w+-WORDS/g)).toEqual(["NEW-WORDS"])
})

test("a fork from among dropped steps keeps those that it copied out, and so does a fork of it", async () => {
  const world = newWorld()
  world.story
    .user("go")
    .times(3, (story) => story.tool("bash", fat))
    .reply()
  await crop(world, ...keysOf(world).slice(1, 4))
  const original = world.here
  for (const length of [3, 4]) {
    world.here = await world.nativeFork(world.here, length)
    world.story.turn("go on", "OWN")
    expect((await world.reads()).match(/\[b1\]|quick brown|OWN/g)).toEqual(["[b1]", "OWN"])
  }
  expect(await world.reads(original)).not.toContain("quick brown")
})

test("a mark on the current turn spares the newest todo list", async () => {
  const world = newWorld()
  world.story.user("go").tool("todowrite").tool("todowrite").tool("bash").tool("bash")
  const keys = keysOf(world)
  expect(oldStepsOfTurn(await loadSession(world.app, world.here), { olderThan: 0 })).toEqual([keys[1], keys[3]])
})

test("the id of an MCP call recalls its long input", async () => {
  const world = newWorld()
  world.story.user("go").tool("notes_save", "saved", { input: { note: text(200, "noted") } })
  expect(await world.call("recall", { id: "m2" })).toContain("noted 9:")
})

test("steps that are found by their content take nothing that lies between look-alikes", async () => {
  const tell = (story) =>
    story.user("one").tool("edit").reply().user("two").tool("edit").tool("bash", fat).reply().user("three")
  const world = newWorld()
  tell(world.story)
  await crop(world, ...keysOf(world).slice(4, 6))
  const { entries } = tell(session())
  const { edits } = await loadSession(world.app, world.here)
  const read = wire(project(entries, cropsByContent(entries, edits))).join("\n")
  expect([count(read, "user: two"), count(read, "quick brown")]).toEqual([1, 0])
})
