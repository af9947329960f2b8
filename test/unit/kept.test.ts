import { describe, expect, test } from "bun:test"
import { totalTokens } from "../../src/core/transcript/tokens.ts"
import { fat, MINI, text } from "../story.ts"
import { count, useWorlds, wire } from "./world/index.ts"

const newWorld = useWorlds()
const TIGHT = { maxContextLimit: 10_000, strategies: { trim: { keepSteps: 2 } } }
const RULES = "<system-reminder>\nInstructions from: /project/pkg/AGENTS.md\nIndent with tabs.\n</system-reminder>"
const withRules = `${fat}\n\n${RULES}`

async function workOn(world, more = {}) {
  world.story.user("go on").times(12, (story, number) => story.tool("bash", text(4500, `work${number}`)))
  return wire(await world.request(world.here, more)).join("\n")
}

describe("instructions", () => {
  test.each(["trim", "prune", "crop", "summary"])("a folder's rules outlive a %s of the read, once", async (how) => {
    const world = newWorld({ options: how === "trim" ? TIGHT : {} })
    world.story.turn("look", withRules, "read").turn("again", "small", "read").user("next")
    if (how === "trim") await workOn(world)
    if (how === "prune") await world.prune("m1", "m2")
    if (how === "crop") await world.crop(withRules)
    const ends = { from: world.story.key("look"), to: world.story.key("done: look") }
    if (how === "summary") await world.act({ kind: "summarize", ...ends }, "Accept")
    const read = await world.reads()
    expect([count(read, RULES), read.includes("output 900:")]).toEqual([1, false])
  })

  test("those in a turn that the user dropped go with it, also after a compaction", async () => {
    const world = newWorld()
    world.story.turn("look", withRules, "read").turn("next")
    await world.crop("look")
    expect(await world.reads()).not.toContain("tabs")
    await world.compact()
    expect(await world.reads()).not.toContain("tabs")
  })

  test("automatic marking spares a skill", async () => {
    const world = newWorld()
    world.story.turn("load", fat, "skill").times(3, (story) => story.turn("more", "ok", "skill"))
    expect(await world.ctree("crop --top --apply")).toContain("it holds instructions")
  })
})

describe("working state", () => {
  test("a prompt that adds to a task under way does not release the first", async () => {
    const world = newWorld()
    world.story.user("FIRST").tool("bash", fat).user("SECOND").tool("bash", text(2000))
    await world.prune("m1", "m4")
    expect(await world.reads()).toMatch(/FIRST.*SECOND/s)
  })

  test("past their share the oldest reports go first, and keep their opening", async () => {
    const world = newWorld({ options: TIGHT })
    world.story
      .user("explore")
      .times(3, (story, number) => story.subagent("ses_x", "look", text(number === 1 ? 1400 : 300, `report${number}`)))
    const read = await workOn(world)
    const has = (report: number, line: number) => read.includes(`report${report} ${line}:`)
    expect([has(1, 1), has(1, 40), has(2, 20), has(3, 20)]).toEqual([true, false, true, true])
  })

  test("the read of a file that is being changed stays", async () => {
    const world = newWorld({ options: TIGHT })
    world.story.user("fix").tool("read", text(1000, "kept"), "/project/a.ts").tool("read", text(1000, "gone"))
    world.story.tool("edit", "ok", "/project/a.ts")
    const read = await workOn(world)
    expect([read.includes("kept 1:"), read.includes("gone 1:")]).toEqual([true, false])
  })

  test("an attached file stays within its share, and past it can be pruned and recalled", async () => {
    const world = newWorld()
    const attached = (name: string, tokens: number) => ({
      attachments: [{ kind: "text" as const, name, text: text(tokens, name) }],
    })
    world.story.user("spec", attached("spec", 2000)).reply().user("log", attached("log", 30_000)).reply().user("next")
    await world.prune("m1", "m2")
    const read = (await world.request()).flatMap((entry) => (entry.kind === "user" ? entry.attachments : []))
    expect(read.map(({ name }) => name)).toEqual(["spec"])
    expect(await world.call("recall", { id: "m2" })).toContain("log 100:")
  })
})

test("a result that the provider ran is neither cropped nor trimmed", async () => {
  const world = newWorld({ options: TIGHT })
  world.story.user("search").tool("web_search", fat, { byProvider: true }).turn("again", "ok", "web_search")
  expect(await world.ctree("crop --top --apply")).toContain("the provider ran it")
  expect(await workOn(world)).toContain(fat)
})

test("an agent without recall that takes over gets back what it cannot fetch again", async () => {
  const world = newWorld({ options: TIGHT })
  world.story.turn("run", text(3000, "once")).turn("look", text(3000, "file"), "read")
  expect(await workOn(world)).not.toContain("once 1:")
  const read = wire(await world.request(world.here, { offered: { prune: false, recall: false } })).join("\n")
  expect([read.includes("once 1:"), /recall|\[m\d+\]/.test(read)]).toEqual([true, false])
})

test("the size after an undo under a prune is that of the request", async () => {
  const world = newWorld()
  world.story.turn("first", fat).turn("second").user("third")
  await world.crop(fat)
  await world.prune("m1", "m4", "Short.")
  await world.step((story) => story.reply("done"))
  await world.ctree("undo")
  expect(await world.ctree("status")).toMatch(/Context: ~?3(\.\d)?k /)
})

describe("what is put back after a compaction", () => {
  test("has a cap, and what did not fit is named to both and can be recalled", async () => {
    const world = newWorld({ model: MINI, options: { strategies: { trim: { when: "never" } } } })
    const skills = [1, 2, 3].map((number) => text(3000, `skill${number}`))
    world.story.user("TASK")
    for (const skill of skills) world.story.tool("skill", skill)
    await world.compact()
    const sent = await world.request()
    const read = wire(sent).join("\n")
    expect(skills.map((skill) => read.includes(skill))).toEqual([false, true, true])
    expect(3000 + totalTokens(sent)).toBeLessThan(MINI.compactsAt * 0.7)
    expect(read).toMatch(/no room to repeat in full: .*\(m2\)/)
    expect(world.notices).toContainEqual(expect.stringContaining("no room to repeat"))
    expect(await world.call("recall", { id: "m2" })).toBe(skills[0])
  })

  test("a record that does not fit can be recalled", async () => {
    const world = newWorld({ model: MINI })
    world.story.turn("first")
    await world.branch("side")
    await world.run("merge --no-llm", text(8000, "decided"))
    await world.compact()
    expect(await world.reads()).toContain("(r1)")
    expect(await world.call("recall", { id: "r1" })).toContain("decided 500:")
  })

  test("is only what the user pinned when pruning is off", async () => {
    const world = newWorld({ options: { enabled: false } })
    world.story.turn("first", "PINNED").turn("second", RULES, "read")
    await world.act({ kind: "pin", target: world.story.key("PINNED") })
    await world.compact()
    expect(wire(await world.request()).slice(1)).toEqual([expect.stringContaining("PINNED")])
  })
})

test("an undo under a prune says that the model still does not get the result", async () => {
  const world = newWorld()
  world.story.turn("first", fat).turn("second").user("third")
  await world.crop(fat)
  await world.prune("m1", "m4", "Short.")
  expect(await world.ctree("undo")).toContain("a wider range still covers it")
  expect(await world.ctree("status")).toMatch(/Hidden: ~12(\.\d)?k/)
})
