import { describe, expect, test } from "bun:test"
import { totalTokens } from "../../src/core/transcript/tokens.ts"
import { fat, text } from "../story.ts"
import { count, useWorlds, type World } from "./world/index.ts"

const newWorld = useWorlds()
const output = (name: string) => text(2000, name)

/** Turn n has the ids 2n - 1 and 2n. The user has just asked for more. */
function turns(number: number, options = {}, generation: "v1" | "v2" = "v2") {
  const world = newWorld({ options, generation })
  world.story.times(number, (story, turn) => story.turn(`turn ${turn}.`, output(`out${turn}`))).user("go on")
  return world
}

const prunes = async (world: World) => (await world.tree()).lines.filter(({ type }) => type === "prune.applied")

describe("blocks", () => {
  test("a block stands in for its range, and the request shrinks by about the amount said", async () => {
    const world = turns(4)
    const before = totalTokens(await world.request())
    const said = /request is ~([\d.]+)k tokens smaller/.exec(await world.prune("m1", "m6"))?.[1]
    expect(before - totalTokens(await world.request())).toBeWithin(Number(said) * 950, Number(said) * 1050)
    expect(await world.reads()).toStartWith(
      "user: [b1] Pruned section, in your own summary: old work\nThe short of it.",
    )
    expect(await world.reads()).toContain("turn 4.\n[m7]")
  })

  test("a range that ends inside parallel calls takes the batch whole", async () => {
    const world = newWorld()
    const batch = ["a", "b", "c"].map((name) => ({ tool: "read", output: output(name) }))
    world.story
      .user("look")
      .parallel(...batch)
      .reply()
      .user("go on")
    await world.prune("m1", "m3")
    expect(await world.reads()).not.toContain("read {")
  })

  test("an echoed tag is not an id, and a file that holds one is passed on intact", async () => {
    const world = newWorld()
    world.story.user("look").tool("read", `x[m1]\n[m99]\n${fat}`).reply("I saw it\n[m77]").user("go on")
    expect(await world.reads()).toContain(`x[m1]\n[m99]\n${fat}\n[m2]`)
    for (const id of ["m77", "m99"]) expect(await world.prune("m1", id)).toContain(`There is no ${id}`)
  })

  test("an old id used as a boundary names the block that covers it", async () => {
    const world = turns(4)
    await world.prune("m1", "m4", "See m3.")
    expect(await world.prune("m3", "m8")).toContain("m3 is already inside block b1")
  })

  test.each([
    ["a summary longer than its range", "m1", "m2", text(3000), "much shorter"],
    ["a reversed range", "m4", "m1", "x", "reversed"],
    ["the calling step", "m1", "m8", "x", "this very step"],
    ["only the current request", "m7", "m7", "x", "work in hand"],
    ["a citation of no block", "m1", "m2", "see (b4)", "no such block"],
    ["a block that does not exist", "b3", "m2", "x", "Ids run from m1 to m7"],
  ])("%s is refused without asking permission", async (_name, start, end, summary, reason) => {
    const world = turns(3)
    expect(await world.prune(start, end, summary)).toContain(reason)
    expect([await prunes(world), world.permits]).toEqual([[], []])
  })

  test("the same range is not pruned twice", async () => {
    const world = turns(3)
    await world.prune("m1", "m4")
    expect(await world.prune("m1", "m4")).toStartWith("Nothing was pruned")
    expect(await world.prune("b1", "b1", "Shorter.")).toStartWith("Nothing was pruned")
    expect(await prunes(world)).toHaveLength(1)
  })

  test("several ranges are all or nothing, and so is a refused permission", async () => {
    const world = turns(4)
    const range = (start: string, end: string) => ({ start, end, summary: "x" })
    expect(await world.call("prune", { ranges: [range("m1", "m4"), range("m4", "m6")] })).toContain("overlap")
    expect(await world.call("prune", { ranges: [range("m1", "m2"), range("m5", "m60")] })).toContain("no m60")
    world.refuses = true
    expect(await world.prune("m1", "m2")).toBe("The user refused.")
    expect(await prunes(world)).toEqual([])
    world.refuses = false
    expect(await world.call("prune", { ranges: [range("m5", "m6"), range("m1", "m2")] })).toContain("b1, b2")
  })

  test("a cited block is carried forward; an uncited one is reported, and can be restored", async () => {
    const world = turns(4)
    await world.prune("m1", "m2", "FIRST.")
    await world.prune("m3", "m4", "SECOND.")
    expect(await world.prune("b1", "m6", "(b1) and more")).toContain("no summary cites them: b2")
    const notes = async () => JSON.stringify((await world.request()).filter(({ kind }) => kind === "note"))
    expect(await notes()).toContain("FIRST. and more")
    expect(await notes()).not.toContain("SECOND.")
    await world.ctree("undo b2")
    expect(await notes()).toContain("SECOND.")
  })

  test("thirty nested prunes leave one bounded summary", async () => {
    const world = turns(31)
    await world.prune("m1", "m2")
    for (let block = 1; block < 30; block++)
      await world.prune(`b${block}`, `m${block * 2 + 2}`, `(b${block}) (b${block})`)
    const blocks = (await world.request()).filter((entry) => entry.kind === "note" && entry.historic)
    expect(blocks).toMatchObject([{ text: expect.stringMatching(/^\[b30\].*The short of it\./s) }])
    expect(totalTokens(blocks)).toBeLessThan(100)
  })
})

describe("what outranks the model", () => {
  test("a pin, a record and a confirmed summary survive word for word, and one key undoes the prune", async () => {
    const world = newWorld()
    world.story.turn("never touch prod", output("a")).turn("explore", output("b"))
    await world.act({ kind: "summarize", from: world.story.key("explore"), to: world.story.key(output("b")) }, "Accept")
    await world.branch("side")
    await world.run("merge --no-llm", "Use redis.")
    world.story.turn("more", output("c")).user("go on")
    await world.act({ kind: "pin", target: world.story.key("never touch prod") })
    const before = await world.reads()
    await world.prune("m1", "m6")
    expect(await world.reads()).toMatch(/never touch prod.*It works\..*Use redis\./s)
    expect(await world.reads()).not.toContain("quick brown")
    await world.act({ kind: "restore", edits: [`${(await prunes(world))[0]?.id}#0`] })
    expect(await world.reads()).toStartWith(before)
  })

  test("a block flows around protected results, stubs their neighbours, and is restored with them", async () => {
    const world = newWorld({ options: { protectedTools: ["MCP*"], protectedFilePatterns: ["secrets/**"] } })
    world.story.user("look").parallel({ tool: "mcp_db", output: output("db") }, { tool: "bash", output: fat })
    world.story.tool("read", output("key"), "/project/secrets/.env").tool("read", output("plain")).reply().user("go on")
    expect(await world.prune("m1", "m5")).toContain("2 protected messages stayed")
    expect(await world.reads()).toMatch(/db 1:.*\[pruned into b1\].*key 1:/s)
    expect(await world.reads()).not.toContain("plain 1:")
    await world.ctree("undo b1")
    expect(await world.reads()).toContain(fat)
  })

  test("what the user restored is not pruned again, until they ask for a pass", async () => {
    const world = turns(3)
    await world.prune("m1", "m4")
    await world.ctree("undo")
    expect(await world.prune("m1", "m4")).toContain("restored by the user")
    world.story.user((await world.half.command("prune", world.here, "")).text)
    expect(await world.prune("m1", "m4")).toStartWith("Pruned into b2")
  })

  test("in manual mode, /prune allows one pass", async () => {
    const world = turns(3, { pruneMode: "manual" })
    expect(await world.prune("m1", "m2")).toContain("Pruning is manual")
    const { text: prompt } = await world.half.command("dcp-prune", world.here, " the logs ")
    expect(prompt).toEndWith("Focus: the logs")
    world.story.user(prompt)
    expect(await world.prune("m1", "m2")).toStartWith("Pruned")
    expect(await world.prune("m3", "m4")).toContain("Pruning is manual")
  })
})

describe("history", () => {
  test("OpenCode's own undo lapses a later prune and keeps an earlier one, and its redo brings it back", async () => {
    const world = turns(3)
    await world.prune("m1", "m2")
    world.story.reply().turn("six", output("six"))
    const untilSix = world.story.entries
    world.story.user("eight")
    await world.prune("m3", "m4")
    const all = world.story.entries
    const blocks = async () => (await world.reads()).match(/^user: \[b\d\]/gm)
    world.story.entries = untilSix
    expect(await blocks()).toEqual(["user: [b1]"])
    world.story.entries = all
    expect(await blocks()).toEqual(["user: [b1]", "user: [b2]"])
  })

  test("a fork from inside a pruned range has the messages, and nothing of the summary", async () => {
    const world = turns(3)
    await world.prune("m1", "m6")
    expect(await world.reads(await world.nativeFork())).toContain("[b1]")
    const inside = await world.reads(await world.nativeFork(world.trunk, 3))
    expect([count(inside, "[b1]"), count(inside, output("out1"))]).toEqual([0, 1])
  })

  test("an id keeps its meaning after compactions and a restart", async () => {
    const world = turns(3, {}, "v1")
    await world.compact({ keepTurns: 2 })
    expect(await world.reads()).toContain("turn 3.\n[m5]")
    world.story.reply().turn("later")
    await world.compact({ keepTurns: 1 })
    expect(await world.restart().reads()).toContain("later\n[m8]")
    expect(await world.call("recall", { id: "m2" })).toBe(output("out1"))
  })
})

describe("what rides on a prune", () => {
  function repeats(options = {}) {
    const world = turns(1, options)
    world.story.tool("bash", output("red"), "npm test").tool("bash", output("green"), "npm test")
    world.story.tool("read", output("old"), "/project/a.ts").tool("read", output("new"), "/project/a.ts")
    world.story.tool("write", output("EACCES"), { status: "error", input: { filePath: "/a", content: "the content" } })
    world.story.reply().times(3, (story, turn) => story.user(`later ${turn}`).reply())
    world.story.user("last")
    return world
  }

  test("an earlier read is superseded, a changed test run is not, and a failed write keeps its input", async () => {
    const world = repeats()
    expect(await world.reads()).toContain(output("old"))
    await world.prune("m1", "m2")
    const read = await world.reads()
    expect(read).toContain(output("red"))
    expect(read).toContain("[superseded by m7; recall")
    expect(read).toMatch(/"content":"the content"} → EACCES 1: .{100,200}… \[old error shortened/s)
  })

  test.each([
    { deduplication: { enabled: false }, purgeErrors: { turns: 5 } },
    { deduplication: { protectedTools: ["read"] }, purgeErrors: { enabled: false } },
  ])("the strategies follow their options: %j", async (strategies) => {
    expect(await repeats({ strategies }).prune("m1", "m2")).toMatch(/^Pruned into b1\. .* smaller\.$/)
  })
})
