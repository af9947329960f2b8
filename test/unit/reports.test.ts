import { expect, test } from "bun:test"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { fat, text } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

const FILES = {
  status: "status",
  tree: "tree",
  decisions: "decisions",
  report: "compression",
  doctor: "doctor",
  consumers: "consumers",
  spend: "spend",
}
const DOCS = readFileSync(join(import.meta.dir, "../../docs/reports.md"), "utf8")

test.each(Object.entries(FILES))("/ctree %s can be printed from its JSON alone", async (word, file) => {
  const world = newWorld()
  world.story.user("go").tool("read", fat, "a.ts").reply().turn("more")
  await world.crop("a.ts")
  const trunk = world.here
  await world.branch("side")
  world.story.turn("side work")
  await world.run("merge", "Accept")

  const { report } = await import(`../../src/app/reports/${file}.ts`)
  const data = await report.read(world.app, trunk)
  const stored = JSON.parse(JSON.stringify(data))
  expect(stored).toEqual(data)
  const { title, rows } = report.toText(stored)
  expect(await world.ctree(word, trunk)).toStartWith(`${title}\n${rows.find(Boolean)}`)

  const answer = JSON.parse(await world.ctree(`${word} --JSON`, trunk))
  expect(answer).toEqual({ report: word, version: 1, session: trunk, data: stored })
  const section = DOCS.split("\n### ").find((text) => text.startsWith(`\`${word}\``))
  expect(Object.keys(stored).filter((field) => !section.includes(`\`${field}\``))).toEqual([])
})

test("--out writes the words or the data, from the TUI too, and says where", async () => {
  const world = newWorld()
  world.story.turn("go")
  const path = join(world.folder, "project", "my status")
  expect(await world.ctree('status --out "my status"')).toBe(`Wrote ${path}`)
  expect(readFileSync(path, "utf8")).toEndWith(`${await world.ctree("status")}\n`)
  expect(await world.run('open --json --out="my status"')).toBe(`Wrote ${path}`)
  expect(JSON.parse(readFileSync(path, "utf8"))).toMatchObject({ report: "tree" })
})

test.each(["status --out", 'status --out ""', "status --jsno", "decisions --export --json", "export a b"])(
  "/ctree %s gets the usage",
  async (line) => expect(await newWorld().ctree(line)).toContain("Usage: /ctree"),
)

test("JSON keeps text that a screen would act on, and has empty lists where words have a hint", async () => {
  const world = newWorld()
  world.story.turn("a\u202eb\x9bc\x1b[31m")
  expect(JSON.parse(await world.ctree("tree --json")).data.root.rows[0].prompt).toBe("a\u202eb\x9bc\x1b[31m")
  expect(JSON.parse(await world.ctree("decisions --json")).data).toEqual({ confirmed: [], unreviewed: [] })
})

test("a notice does not spoil JSON, and waits for the next answer", async () => {
  const world = newWorld()
  world.half.fault(world.here, new Error("it broke"))
  expect(JSON.parse(await world.ctree("spend --json")).report).toBe("spend")
  expect(await world.ctree("spend")).toContain("it broke")
})

test("a long answer goes to a file", async () => {
  const world = newWorld()
  world.story.times(100, (story, number) => story.turn(`turn ${number}`))
  const { file, data } = JSON.parse(await world.ctree("tree --json"))
  expect(data).toBeUndefined()
  expect(JSON.parse(readFileSync(file, "utf8")).data.root.rows).toHaveLength(100)

  await world.branch("side")
  world.story.turn("side work")
  world.host.drafter = () => `## Outcome\n${fat}THE END`
  await world.run("merge", "Accept")
  const answer = await world.ctree("decisions", world.trunk)
  expect(answer.length).toBeLessThan(2500)
  expect(readFileSync(/are in (.*)/.exec(answer)[1], "utf8")).toContain("THE END")
})

test("consumers add up a file's reads, and name the largest item first", async () => {
  const world = newWorld()
  world.story
    .user("go")
    .tool("read", text(900), "a.ts")
    .tool("bash", fat, "make")
    .tool("read", text(800), "a.ts")
    .reply()
  const { tokens, sources, files, items } = JSON.parse(await world.ctree("consumers --json")).data
  expect(sources.reduce((sum, source) => sum + source.tokens, 0)).toBe(tokens)
  expect(items.slice(0, 3).map(({ name }) => name)).toEqual(["bash make", "read a.ts", "read a.ts"])
  expect(files).toEqual([{ name: "a.ts", items: 2, tokens: items[1].tokens + items[2].tokens }])
})

test("spend adds up by turn and step, and is in tokens where there are no prices", async () => {
  const world = newWorld()
  world.story.turn("cheap").turn("dear", fat)
  const { total, turns } = JSON.parse(await world.ctree("spend --json")).data
  const costs = world.story.entries.flatMap((entry) => entry.cost ?? [])
  expect(turns.flatMap(({ steps }) => steps.map(({ dollars }) => dollars))).toEqual(costs)
  expect(total.dollars).toBeCloseTo(turns[0].dollars + turns[1].dollars)
  expect(await world.ctree("spend")).toMatch(/\$[\d.]+ · #2 dear\n\$[\d.]+ · #1 cheap/)
  world.story.entries = world.story.entries.map((entry) => ({ ...entry, cost: 0 }))
  expect(await world.ctree("spend")).toMatch(/^Spend: [\d.]+k tokens.*\n[\d.]+k tokens · #2 dear/s)
})
