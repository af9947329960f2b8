import { expect, test } from "bun:test"
import { croppableResults } from "../../src/core/policy/crop.ts"
import { Projection } from "../../src/core/projection/projection.ts"
import { fat, session, text } from "../story.ts"
import { count, useWorlds } from "./world/index.ts"

const newWorld = useWorlds()
const log = text(20_000, "log")

function fatSession(options = {}) {
  const world = newWorld(options)
  world.story.user("fix it").tool("read", fat, "/project/docs/a.md").tool("bash", log, "npm test").reply("found")
  world.story.user("go on").tool("read").tool("bash").reply("fixed")
  return world
}

test("every protection is named", () => {
  const story = session().user("a").tool("read", fat).tool("read", fat, "/p/keep.md").tool("read", "tiny")
  story.tool("grep", fat).reply().user("b").tool("read", fat).streaming("", { tool: "read" })
  const results = croppableResults(new Projection(story.entries, []), {
    minTokens: 10_000,
    olderThan: 2,
    keep: ["*.MD"],
  })
  expect([...results.values()].map(({ protections }) => protections.join())).toEqual([
    "",
    "keep",
    "small",
    "latest",
    "current-turn,recent",
    "running,latest,current-turn,recent,small",
  ])
})

test("/ctree crop only previews until --apply, and --dry-run overrides that", async () => {
  const world = fatSession()
  for (const args of ["", "--top", "--auto", "--top --apply --dry-run"])
    expect(await world.ctree(`crop ${args}`)).toMatch(/^Would crop.*Nothing was changed/)
  expect((await world.tree()).lines).toEqual([])
})

test("--top stubs the largest result, and undo restores the request exactly", async () => {
  const world = fatSession()
  const before = await world.reads()
  await world.ctree("crop --top --apply")
  expect(await world.reads()).toMatch(/→ \[cropped: bash npm test, ~20k tokens, sha8 [0-9a-f]{8}\]\n\[m3\]/)
  expect(await world.reads()).toContain(fat)
  await world.ctree("undo")
  expect(await world.reads()).toBe(before)
})

test.each([
  ["", 2],
  ["--min-tokens 15k", 1],
  ["--MIN-TOKENS=15,000", 1],
  ["--older-than 4", 1],
  ["--keep '*.md'", 1],
  ['--keep bash --keep="*.md"', 0],
])("--auto %s crops %d", async (flags, cropped) => {
  const world = fatSession()
  await world.ctree(`crop --auto --apply ${flags}`)
  expect(count(await world.reads(), "[cropped")).toBe(cropped)
})

test.each([
  ["--apply", "needs --top or --auto"],
  ["--top --auto", "not both"],
  ["--tpo", "Did you mean --top?"],
  ["--auto --apply --min-tokens lots", "whole number"],
  ["--auto --apply --min-tokens", "needs a value"],
  ["--top=yes", "takes no value"],
  ["--top --apply please", 'Unexpected "please"'],
])("%s gets the usage line and changes nothing", async (args, reason) => {
  const world = fatSession()
  const answer = await world.ctree(`crop ${args}`)
  expect(answer).toContain(reason)
  expect(answer).toContain("Usage: /ctree crop [--top")
  expect((await world.tree()).lines).toEqual([])
})

test("with nothing to crop, it says why the largest result stays", async () => {
  const world = newWorld()
  world.story.turn("only turn", fat)
  expect(await world.ctree("crop --top --apply")).toContain("latest result of its tool")
})

test("in the TUI, /crop opens crop mode, --auto marks it, and --top asks", async () => {
  const world = fatSession()
  await world.run("crop")
  await world.run("crop --auto")
  await world.run("crop --top", false)
  expect(world.ui.screens).toEqual([
    { kind: "crop", marked: [] },
    { kind: "crop", marked: [world.story.key(fat), world.story.key(log)] },
  ])
  expect((await world.tree()).lines).toEqual([])
})

test("a small early result under a warm cache shows what it frees and when it pays back", async () => {
  const world = newWorld()
  world.story.turn("first", text(1000)).turn("second", text(100_000)).turn("third")
  await world.crop(text(1000))
  expect(world.ui.questions[0]?.text).toMatch(
    /Frees ~98\d tokens, and pays back after 11\d\d requests \(~100k to cache/,
  )
})

test("a dropped turn repeats nothing of its prompt, is dropped once, and is never the current one", async () => {
  const world = fatSession()
  const fixIt = world.story.key("fix it")
  await world.act({ kind: "crop", marks: [fixIt, fixIt, world.story.key(fat), world.story.key("go on")] }, true)
  expect(world.ui.questions[0]?.title).toBe("Crop 1 turn?")
  expect(await world.reads()).toMatch(/^user: \[dropped turn: 3 steps, ~32k tokens, sha8 \w+\]\nuser: go on/)
})

test("a finished call of a step that is still running cannot be cropped yet", async () => {
  const world = fatSession()
  const quick = text(5000, "quick")
  world.story.user("more").parallel({ tool: "read", output: quick }, { tool: "bash", status: "running" })
  expect(await world.act({ kind: "crop", marks: [world.story.key(quick)] })).toContain("Nothing that is marked")
})

test("the summariser and the kept tail stay cropped, and a failed compaction changes nothing", async () => {
  const world = fatSession()
  await world.crop(log)
  const before = await world.reads()
  expect(await world.compact({ done: false })).toBe(before)
  await world.compact({ keepTurns: 2 })
  expect(await world.reads()).toContain("[cropped: bash")
})

test("hardCrop marks the result in V1's storage until undo, and V2 says that it cannot", async () => {
  const v1 = fatSession({ generation: "v1", options: { hardCrop: true } })
  const cleared = []
  for (const command of ["crop --top --apply", "undo", "redo"]) {
    await v1.ctree(command)
    cleared.push(v1.story.calls[1]?.cleared)
  }
  expect(cleared).toEqual([true, false, true])
  expect(await fatSession({ options: { hardCrop: true } }).ctree("crop --top --apply")).toContain("no such API")
})

test("--purge needs its own confirmation, erases the result and cannot be undone", async () => {
  expect(await fatSession().ctree("crop --top --apply --purge --yes")).toContain("OpenCode keeps its own")
  const world = fatSession({ generation: "v1" })
  expect(await world.ctree("crop --top --apply --purge")).toContain("Add --yes")
  await world.run("crop --top --purge", true, "yes")
  expect(world.story.calls[1]?.output).toBe(log)
  await world.run("crop --top --purge", true, "purge")
  expect(world.story.calls[1]?.output).toStartWith("[cropped")
  expect(await world.ctree("undo")).toContain("A purge cannot be undone")
})

test("without the server half a crop gives the config line, and branching still works", async () => {
  const world = fatSession({ hasServerHalf: false })
  expect(await world.run("crop --top")).toContain('"plugins": ["opencode-context-tree"]')
  expect(await world.status(await world.branch("a"))).toBe("open")
})
