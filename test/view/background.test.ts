import { expect, test } from "bun:test"
import { EventEmitter } from "node:events"
import { watchAttention } from "../../src/tui/attention.ts"
import { plainText, widthOf } from "../../src/view/terminal/line.ts"
import { layTable } from "../../src/view/terminal/table.ts"
import { useWorlds } from "../unit/world/index.ts"

const newWorld = useWorlds()

const columns = ["one", "two", "世界の枝".repeat(9), "four\x1b[2J"]
const table = {
  title: "Compare 4 branches",
  columns,
  rows: [
    { label: "Status", cells: columns.map(() => ["needs permission"]) },
    { label: "Answer", cells: columns.map((name) => [`${name} says `.repeat(80)]) },
  ],
}
const laid = (width, column = 0) => layTable(table, { column, hints: ["d diff", "w winner"], note: "" }, width, 14)

test.each([40, 74, 120])("a comparison of four stays within %d columns and its height", (width) => {
  expect(Math.max(...laid(width).map(widthOf))).toBe(width)
  expect(laid(width)).toHaveLength(14)
  expect(laid(width, 3).map(plainText).join("\n")).toMatch(/›four\s[\s\S]*Status[\s\S]*w winner/)
})

test("all four fit in the dialog of an 80-column terminal", () => {
  expect(plainText(laid(74)[2])).toMatch(/›one +two +世界の枝.*… +four/)
})

test("the user hears of another branch that waits or ends, and not of a move or of the session on show", async () => {
  const world = newWorld()
  world.story.turn("first")
  const side = await world.branch("side")
  world.story.turn("work")
  const events = new EventEmitter()
  const hear = (...change) => events.emit("activity", ...change)
  const said = []
  const host = Object.assign(Object.create(world.host), {
    recent: world.host.transcript,
    onActivity: (listener) => void events.on("activity", listener),
  })
  const last = Promise.withResolvers()
  const say = (text) => said.push(text) === 2 && last.resolve()
  watchAttention({ host, journals: world.app.journals }, () => world.trunk, say)

  hear(world.trunk, "needs permission")
  hear(side, "running")
  hear(side, undefined, true)
  hear(side, "running")
  hear(side, "needs an answer")
  hear(side, undefined)
  await last.promise
  expect(said).toEqual(["⎇ side needs an answer. Go to it from /tree.", "⎇ side is done."])
})
