import { expect, test } from "bun:test"
import { loadSession } from "../../src/app/app.ts"
import { pasteKey } from "../../src/core/index.ts"
import { text } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()
const sizeOf = async (world) => (await loadSession(world.app, world.here)).size.tokens
const finish = (story) => story.times(4, () => story.tool("bash")).reply()
const gone = async (world, ...names) => {
  const read = await world.reads()
  return names.filter((name) => !read.includes(`${name} 1:`))
}

function withLogs(logs = { first: 9000, second: 9000, third: 3000, fourth: 9000 }) {
  const world = newWorld()
  world.story.user("build it")
  for (const [name, tokens] of Object.entries(logs)) world.story.tool("bash", text(tokens, name), `make ${name}`)
  finish(world.story)
  return world
}

test.each([
  ["10k", 10_000],
  ["10K", 10_000],
  ["12.5k", 12_500],
  ["2500", 2500],
  ["50%", 16_500],
])("--free %s frees at least that, in one action", async (amount, tokens) => {
  const world = withLogs()
  const before = await sizeOf(world)
  expect(await world.ctree(`crop --free ${amount}`)).toMatch(/^Would crop[\s\S]*Add --apply/)
  expect(await sizeOf(world)).toBe(before)
  await world.ctree(`crop --free ${amount} --apply`)
  expect(before - (await sizeOf(world))).toBeWithin(tokens, tokens + 7000)
  await world.ctree("undo")
  expect(await sizeOf(world)).toBe(before)
})

test("it takes the smallest result that is enough, and spares pins, kept and restored ones", async () => {
  const world = withLogs()
  const names = ["first", "second", "third", "fourth"]
  await world.act({ kind: "pin", target: world.story.key("make fourth") })
  await world.ctree("crop --free 2k --apply")
  expect(await gone(world, ...names)).toEqual(["third"])
  await world.ctree("crop --free 8k --keep *second* --apply")
  expect(await gone(world, ...names)).toEqual(["first", "third"])
  await world.ctree("undo")
  expect(await world.ctree("crop --free 12k --apply")).toContain("you restored it (largest: bash make first)")
})

test("what cannot be reached changes nothing, and the amount that it names can be", async () => {
  const world = withLogs()
  await world.act({ kind: "pin", target: world.story.key("make first") })
  const answer = await world.ctree("crop --free 25k --apply")
  expect(answer).toMatch(
    /Only ~2\d\S*k of the 25k.*\n +~9k: it is pinned \(largest: bash make first\)\n.*system prompt/,
  )
  expect(await gone(world, "second")).toEqual([])
  expect(await world.ctree(`crop ${/--free \d+/.exec(answer)[0]} --apply`)).toContain("Cropped 3 results")
})

test("part of a prompt is only ever proposed as a mark", async () => {
  const world = newWorld()
  const prompt = `Why?\n\n${text(9000, "pasted")}\n\nThanks.`
  finish(world.story.user(prompt).reply().user("go on"))
  expect(await world.ctree("crop --free 5k --apply")).toContain("it is part of your prompt")
  expect(await world.run("crop --free 5k --apply")).toContain("it is part of your prompt")
  await world.run("free", " 5k ")
  expect(world.ui.screens).toEqual([{ kind: "crop", marked: [pasteKey(world.story.key(prompt))] }])
  expect(await gone(world, "pasted")).toEqual([])
})

test("it spares instructions that would go, and takes more where they stay behind in a stub", async () => {
  const world = newWorld()
  const instructions = text(1500, "rule")
  world.story.user("go").tool("bash", text(2000, "plain"))
  world.story.tool("bash", text(20_000, "refused"), { instructions: "Never run that." })
  finish(world.story.tool("read", text(12_000, "file") + instructions, { instructions }).tool("read"))
  await world.ctree("crop --free 13k --apply")
  expect(await gone(world, "plain", "refused", "file", "rule")).toEqual(["plain", "file"])
})

test("old steps go whole when the bulk is in their input", async () => {
  const world = newWorld()
  finish(world.story.user("go").tool("bash", "ok", text(6000, "script")))
  expect(await world.ctree("crop --free 5k --apply")).toContain("Cropped 1 run of steps")
  expect(await gone(world, "script")).toEqual(["script"])
})

test.each(["--free", "--free 0", "--free=-5k", "--free lots", "--free 0%", "--free 101%", "--free 5k --top"])(
  "crop %s is refused, with the usage",
  async (args) => {
    const world = withLogs()
    expect(await world.ctree(`crop --apply ${args}`)).toMatch(/--free[\s\S]*Usage:/)
    expect((await world.tree()).lines).toEqual([])
  },
)
