import { expect, test } from "bun:test"
import { text } from "../story.ts"
import { count, useWorlds } from "./world/index.ts"

const newWorld = useWorlds()
const log = `${text(1000)}\nconnect ETIMEDOUT 5432\n${text(1000)}`

function withLog(output = log) {
  const world = newWorld()
  world.story.turn("run the tests", output).turn("next").user("go on")
  return world
}

test("a pruned result comes back whole by its id, and a block with all that it covers", async () => {
  const world = withLog()
  await world.prune("m1", "m4", "Tests ran.")
  expect(await world.call("recall", { id: "[M2]" })).toBe(log)
  const block = await world.call("recall", { id: "b1" })
  expect(block).toStartWith("Summary: Tests ran.\n\nUser [m1]: run the tests")
  expect(block).toContain(log)
})

test("a query gives short matches with their ids, and never finds itself", async () => {
  const world = withLog()
  await world.prune("m1", "m4")
  for (const query of ["5432 etimedout", "ETIMEDOUT"])
    expect(await world.call("recall", { query })).toMatch(/^m2 \(bash\): [^\n]{0,200}$/)
  expect(await world.call("recall", { query: "unheard-of" })).toStartWith("Nothing matches")
})

test("matches are bounded", async () => {
  const world = newWorld()
  world.story.times(40, (story) => story.turn("again", log)).user("go on")
  const found = await world.call("recall", { query: "etimedout" })
  expect([count(found, "(bash)"), count(found, "30 older matches")]).toEqual([10, 1])
})

test("a large result comes in parts that join to the original", async () => {
  const huge = `x${"😀".repeat(30_000)}${"line\n".repeat(3000)}`
  const world = withLog(huge)
  const parts = []
  for (const id of ["m2", "m2:2", "m2:3", "m2:4", "m2:5"])
    parts.push((await world.call("recall", { id })).replace(/\n\[Part .*\]$/, ""))
  expect(parts.join("")).toBe(huge)
  expect(parts.every((part) => part.isWellFormed() && Buffer.byteLength(part) <= 40_000)).toBe(true)
  expect(await world.call("recall", { id: "m2:6" })).toContain("parts 1 to 5")
})

test.each([log, "run the tests"])("what the user cropped needs their permission, by any route: %#", async (mark) => {
  const world = withLog()
  await world.crop(mark)
  await world.prune("m3", "m4", "x")
  world.refuses = true
  expect(await world.call("recall", { id: "m2" })).toBe("The user refused.")
  expect(await world.call("recall", { query: "ETIMEDOUT 5432" })).toStartWith("Nothing matches")
  world.refuses = false
  expect(await world.call("recall", { id: "m2" })).toBe(log)
})

test("a block does not give away a cropped result inside it", async () => {
  const world = withLog()
  await world.crop(log)
  await world.prune("m1", "m4", "x")
  expect(await world.call("recall", { id: "b1" })).toContain("Result [m2]: [cropped")
})

test.each([{}, { id: "the log" }, { id: " ", query: null }, "m2"])("%j is told how to ask", async (input) => {
  expect(await withLog().call("recall", input)).toContain('{"id":"m12"}')
})
