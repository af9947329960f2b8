import { expect, test } from "bun:test"
import { appendFileSync, readFileSync, writeFileSync } from "node:fs"
import type { JournalUpdate } from "../../src/app/journal/protocol.ts"
import { fat } from "../story.ts"
import { count, useWorlds, type World } from "../unit/world/index.ts"

const newWorld = useWorlds()

const laterLine = (id: string) => ({ v: 1, id, ts: 1, actor: "server", type: "later.added", data: { tree: "abc" } })

const append = (world: World, line: object) => appendFileSync(world.journalPath, `\n${JSON.stringify(line)}\n`)

async function cropped() {
  const world = newWorld()
  world.story.turn("first", `one ${fat}`).turn("second", `two ${fat}`).turn("third", "small").turn("last")
  await world.crop(`one ${fat}`, `two ${fat}`)
  return { world, line: JSON.parse(readFileSync(world.journalPath, "utf8")) }
}

test("a line of an unknown type is skipped without a word, and the journal stays writable", async () => {
  const { world, line } = await cropped()
  append(world, laterLine("e_later"))
  append(world, { ...line, id: "e_race", type: "branch.opened", data: { ...line.data, kind: "race" } })
  expect(count(await world.restart().reads(), "[cropped")).toBe(2)
  expect(await world.ctree("doctor")).toContain("healthy")
  expect(await world.ctree("undo")).toContain("Undid the crop")
  expect(world.notices).toEqual([])
})

test("a journal of only unknown lines is not taken for a lost one", async () => {
  const { world } = await cropped()
  writeFileSync(world.journalPath, JSON.stringify(laterLine("e_later")))
  await world.reads()
  await world.restart().reads()
  expect(world.notices).toEqual([])
})

test.each([
  { kind: "fold", depth: 2 },
  { kind: "stub", cause: "stale" },
])("the edit %j is skipped alone, and its neighbours keep their ids in both halves", async (edit) => {
  const { world, line } = await cropped()
  writeFileSync(world.journalPath, "")
  append(world, { ...line, data: { ...line.data, edits: [edit, ...line.data.edits] } })
  const ids = (await world.restart().tree()).journalOf(world.trunk).edits.map(({ id }) => id)
  expect(ids).toEqual([`${line.id}#1`, `${line.id}#2`])
  await world.act({ kind: "restore", edits: [`${line.id}#1`] })
  const read = await world.reads()
  expect([read.includes("one "), read.includes("two "), world.notices]).toEqual([true, false, []])
})

test("a known edit with a field missing is still damage", async () => {
  const { world, line } = await cropped()
  append(world, { ...line, id: "e_bad", data: { ...line.data, edits: [{ kind: "stub", cause: "crop" }] } })
  expect(await world.ctree("doctor")).toContain("Skipped 1 damaged line")
})

test("a TUI that skips a line of a later server half goes on getting only the new lines", async () => {
  const { world, line } = await cropped()
  const { openStore } = world
  world.openStore = (...args) => {
    const store = openStore(...args)
    const later = { ...laterLine("e_later"), data: { ...line.data, edits: [] } }
    return { ...store, read: (tree) => [later as never, ...store.read(tree)] }
  }
  const first = await world.restart().tree()
  const { answer } = world.half
  const sent: number[] = []
  world.half.answer = async (request) => {
    const reply = (await answer(request)) as { value: JournalUpdate }
    sent.push(reply.value.lines.length)
    return reply
  }
  expect(await world.tree()).toBe(first)
  await world.ctree("label mark")
  expect((await world.tree()).stored.map(({ type }) => type)).toEqual(["crop.applied", "label.set"])
  expect(sent).toEqual([0, 1])
})
