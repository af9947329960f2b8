import { describe, expect, test } from "bun:test"
import { renameSync } from "node:fs"
import { lines, summary, TREE, useCheckouts } from "./checkout.ts"

const checkout = useCheckouts()

async function forked(files = { f: lines() }) {
  const c = checkout(files)
  await c.turn(TREE)
  c.fork(TREE, "a", "b")
  return c
}

const BETWEEN = {
  "leaves the files": async () => {},
  "brings the files": (c) => c.apply(c.tip("b")),
  "resets by hand": async (c) => c.git("checkout", "."),
}

describe.each(Object.keys(BETWEEN))("a tournament in which the user %s between two attempts", (way) => {
  test.each(["a", "b"])("leaves the files of %s, none of the loser's, and the user's own", async (winner) => {
    const c = await forked({ f: lines(), log: "start\n", whole: "base\n" })
    for (const name of ["a", "b"]) {
      await c.turn(name, { whole: `${name}\n`, [`${name}.new`]: name, "both.new": `${name}\n` })
      await c.turn(name, { f: c.read("f").replace(name === "a" ? "\n3\n" : "\n9\n", `\n${name}\n`) })
      await c.turn(name, { log: `${c.read("log")}${name}\n` })
      if (name === "a") await BETWEEN[way](c)
    }
    c.write({ f: c.read("f").replace("\n17\n", "\nmine\n"), notes: "mine\n" })
    const before = c.disk()

    const swap = await c.apply(c.merge(winner, winner === "a" ? "b" : "a"))
    expect(swap.plan).toMatchObject({ conflicts: [], uncertain: [] })
    expect(c.texts()).toEqual({
      f: lines({ [winner === "a" ? 3 : 9]: winner, 17: "mine" }),
      log: `start\n${winner}\n`,
      whole: `${winner}\n`,
      [`${winner}.new`]: winner,
      "both.new": `${winner}\n`,
      notes: "mine\n",
    })
    expect((await c.files.preview(c.tip(TREE))).files).toEqual([])

    await c.undo(swap)
    expect(c.disk()).toEqual(before)
    await c.apply(c.tip(TREE))
    expect(c.texts()).toEqual({ f: lines(), log: "start\n", whole: "base\n" })
  })
})

test("a winner that was built on the loser's files sheds them, wherever the disk is", async () => {
  const c = await forked()
  await c.turn("a", { f: lines({ 3: "a", 9: "a" }) })
  await c.turn("b", { f: lines({ 3: "b", 9: "a" }) })
  for (const session of ["a", TREE, "b"]) {
    await c.apply(c.tip(session))
    const swap = await c.apply(c.merge("b", "a"))
    expect(c.read("f")).toBe(lines({ 3: "b" }))
    await c.undo(swap)
  }
})

test("the parent's later turns come too, and a rename is followed", async () => {
  const c = await forked()
  await c.turn(TREE, () => renameSync(c.at("f"), c.at("g")))
  await c.apply(c.tip("a"))
  await c.turn("a", { f: lines({ 3: "a" }) })
  await c.apply(c.merge("a"))
  expect(c.texts()).toEqual({ g: lines({ 3: "a" }) })
})

test("what the user did to the winner's files stays", async () => {
  const c = await forked()
  await c.turn("a", { f: lines({ 3: "a" }), scratch: "junk\n" })
  c.write({ f: lines({ 3: "better" }), scratch: null })
  expect((await c.files.preview(c.merge("a"))).files).toEqual([])
  await c.apply(c.tip(TREE))
  await c.apply(c.merge("a"))
  expect(c.texts()).toEqual({ f: lines({ 3: "better" }) })
})

test("a turn whose files the branch went on without does not come", async () => {
  const c = await forked()
  const bad = await c.turn("a", { bad: "bad\n" })
  await c.apply(c.place("a", bad, "start"), { session: "a", filesOnly: true })
  await c.turn("a", { good: "good\n" })
  expect((await c.files.preview(c.merge("a"))).files).toEqual([])
  expect(summary((await c.changes("a")).files)).toEqual(["added good +1 -0"])
})

test("conflicts of every kind are listed, and nothing is written without consent", async () => {
  const c = await forked({ f: lines(), picture: "\0base", gone: lines({ 0: "gone" }) })
  await c.turn("a", { f: lines({ 3: "a" }), picture: "\0a", gone: null, "spot/in": "a\n" })
  await c.apply(c.tip(TREE))
  c.write({ f: lines({ 3: "mine" }), picture: "\0mine", gone: lines({ 0: "kept" }), spot: "mine\n" })
  const before = c.disk()
  expect((await c.files.preview(c.merge("a"))).conflicts).toEqual([
    { path: "f", kind: "text" },
    { path: "gone", kind: "modify/delete" },
    { path: "picture", kind: "binary" },
    { path: "spot~ON_DISK", kind: "path" },
  ])
  await expect(c.apply(c.merge("a"))).rejects.toThrow("No files were written")
  expect(c.disk()).toEqual(before)
  const swap = await c.apply(c.merge("a"), { markers: true })
  expect(c.texts()).toMatchObject({ picture: "\0mine", gone: lines({ 0: "kept" }), "spot~ON_DISK": "mine\n" })
  expect(c.read("f")).toContain("mine\n=======\na\n")
  await c.undo(swap)
  expect(c.disk()).toEqual(before)
})

test("an edit by hand to a loser's line is a conflict", async () => {
  const c = await forked()
  await c.turn("a", { other: "a\n" })
  await c.turn("b", { f: lines({ 3: "b" }) })
  c.write({ f: lines({ 3: "b, improved" }) })
  expect((await c.files.preview(c.merge("a", "b"))).conflicts).toEqual([{ path: "f", kind: "text" }])
})

test("a loser's lines that the winner partly rewrote stay, and the file is named", async () => {
  const c = await forked()
  await c.turn("a", { f: lines({ 3: "a1\na2\na3" }) })
  await c.turn("b", { f: lines({ 3: "a1\nb\na3" }) })
  expect(await c.files.preview(c.merge("b", "a"))).toMatchObject({ files: [], uncertain: ["f"] })
})

test("turns that overlapped are uncertain, and what either may have written stays", async () => {
  const c = await forked()
  const first = await c.start("a")
  await c.start("b")
  c.write({ shared: "whose?\n" })
  await c.files.turnEnded("a")
  c.write({ late: "b\n" })
  await c.files.turnEnded("b")
  expect((await c.changes("a", first)).uncertain).toBe(true)
  expect((await c.apply(c.merge("a", "b"))).plan.uncertain).toEqual(["shared"])
  expect(c.texts()).toEqual({ f: lines(), shared: "whose?\n" })
})

test("a turn that a crash cut short does not claim later work", async () => {
  const c = await forked()
  const cut = await c.start("a")
  c.write({ half: "a\n" })
  c.files = c.open()
  const next = await c.turn("b", { whole: "b\n" })
  expect(await c.changes("a", cut)).toMatchObject({ files: [{ path: "half" }], uncertain: true })
  expect(await c.changes("b", next)).toMatchObject({ files: [{ path: "whole" }], uncertain: false })
  expect(await c.files.preview(c.tip("a"))).toBeUndefined()
})

test("a branch's changes are those of its own turns", async () => {
  const c = await forked()
  const first = await c.turn("a", { f: lines({ 3: "a" }) })
  c.write({ notes: "mine\n" })
  await c.turn("b", { f: lines({ 3: "a", 9: "b" }) })
  await c.turn("a", { f: lines({ 3: "a", 9: "b", 15: "a" }), last: "a\n" })
  expect(summary((await c.changes("a")).files)).toEqual(["changed f +2 -2", "added last +1 -0"])
  const [later, never] = await c.files.changes(TREE, [
    { lineage: c.lineage("a"), after: first },
    { lineage: [TREE], turn: "unknown" },
  ])
  expect(summary(later.files)).toEqual(["changed f +1 -1", "added last +1 -0"])
  expect(never).toBeNull()
})
