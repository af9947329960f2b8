import { expect, test } from "bun:test"
import { appendFileSync, chownSync, lstatSync } from "node:fs"
import { join } from "node:path"
import { goalAt } from "../../src/app/files/places.ts"
import { TREE, useCheckouts } from "./checkout.ts"

const checkout = useCheckouts()

test("a repository that holds the home folder is left alone", async () => {
  const c = checkout({ ".profile": "", "code/a": "" })
  process.env.HOME = c.root
  c.files = c.open(c.at("code"))
  await c.turn(TREE, { ".ssh/key": "secret" })
  expect((await c.files.status()).reason).toContain("holds your whole home folder")
})

test("OpenCode's data is neither saved nor touched when it lies in the repository", async () => {
  const c = checkout({ a: "one\n" })
  c.data = c.at("share/opencode/context-tree")
  c.files = c.open()
  const turn = await c.turn(TREE, { a: "two\n", "share/opencode/auth.json": "SECRET" })
  await c.apply(c.place(TREE, turn, "start"))
  expect(["a", "share/opencode/auth.json"].map(c.read)).toEqual(["one\n", "SECRET"])
  expect(await c.objects()).not.toContain("SECRET")
})

test("no files are written while the same server works in another folder of the repository", async () => {
  const c = checkout({ "web/a": "one\n" })
  const back = c.place(TREE, await c.turn(TREE, { "web/a": "two\n" }), "start")
  const web = c.open(c.at("web"))
  await web.turnStarted("other", "other", "turn")
  await expect(c.apply(back)).rejects.toThrow("A session is working in")
  await web.turnEnded("other")
  await c.apply(back)
  expect(c.read("web/a")).toBe("one\n")
})

test("a plan names the ignored files that the user's git would see afterwards", async () => {
  const c = checkout({ ".gitignore": "*.log\n" })
  const turn = await c.turn(TREE, { ".gitignore": "*.log\n.env\nout/\n", ".env": "", "a.log": "", "out/b": "" })
  expect((await c.apply(c.place(TREE, turn, "start"))).plan.exposed).toEqual([".env", "out/"])
  expect((await c.files.preview(c.place(TREE, turn, "end"))).exposed).toEqual([])
})

test("a path to erase is found from the server's folder or from the top, and a wrong one is refused at once", async () => {
  const c = checkout({ "web/a": "FIRST\n", "web/b": "SECOND\n" })
  c.files = c.open(c.at("web"))
  await c.turn(TREE)
  await expect(c.files.erase("c", { apply: false })).rejects.toThrow("Check its spelling")
  expect((await c.files.erase("a", { apply: true })).paths).toEqual(["web/a"])
  appendFileSync(join((await c.files.status()).store, "erased"), "typed/")
  expect((await c.files.erase("web/b", { apply: true })).paths).toEqual(["web/b"])
  await c.turn(TREE, { "typed/c": "THIRD\n" })
  expect(await c.objects()).not.toMatch(/FIRST|SECOND|THIRD/)
})

test.if(process.getuid() === 0)("under root, files keep their owner, and new ones get the checkout's", async () => {
  const c = checkout({ a: "one\n", "old/b": "b\n" })
  const turn = await c.turn(TREE, { a: "two\n", old: null })
  chownSync(c.at("a"), 1200, 1300)
  c.git("config", "--global", "safe.directory", c.root)
  chownSync(c.root, 1000, 1000)
  await c.apply(c.place(TREE, turn, "start"))
  const owners = ["a", "old", "old/b"].map((path) => lstatSync(c.at(path))).map(({ uid, gid }) => `${uid}:${gid}`)
  expect(owners).toEqual(["1200:1300", "1000:1000", "1000:1000"])
})

test("a branch made while the disk holds a sibling's work leaves its parent's files as they were", async () => {
  const c = checkout({ f: "base\n" })
  await c.turn(TREE)
  c.fork(TREE, "a", "b")
  c.write({ notes: "mine\n" })
  await c.files.adopt(TREE, [TREE, "a"])
  await c.turn("a", { f: "a\n" })
  await c.files.adopt(TREE, [TREE, "b"])
  for (const session of [TREE, "b"]) {
    await c.apply(c.tip(session))
    expect(c.texts()).toEqual({ f: "base\n", notes: "mine\n" })
  }
  await c.turn("b", { g: "b\n" })
  await c.apply(c.merge("b"))
  expect(c.texts()).toEqual({ f: "base\n", g: "b\n", notes: "mine\n" })
})

test("a tournament leaves what another tree wrote while a rival ran", async () => {
  const c = checkout({ f: "base\n" })
  await c.turn(TREE)
  c.fork(TREE, "a", "b")
  await c.turn("a", { a: "a\n" })
  await c.start("b")
  c.write({ b: "b\n" })
  await c.files.turnStarted("other", "other", "turn")
  c.write({ during: "other\n" })
  await c.files.turnEnded("b")
  c.write({ after: "other\n" })
  await c.files.turnEnded("other")

  const { plan } = await c.apply(c.merge("a", "b"))
  expect([Object.keys(c.texts()).sort(), plan.uncertain]).toEqual([["a", "after", "during", "f"], ["during"]])
  expect((await c.files.preview(c.tip("a"))).byHand).toEqual(["after"])
})

test("where a compaction hides a session's prompts, its files are still those of its last turn", async () => {
  const c = checkout({ f: "base\n" })
  await c.files.turnStarted(TREE, TREE, "100u0")
  c.write({ f: "turn\n" })
  await c.files.turnEnded(TREE)
  const session = { id: TREE, tree: { id: TREE, pathTo: () => [TREE] } }
  const compaction = { kind: "compaction", key: "200c0", created: 200, done: true }
  expect((await c.files.preview(goalAt(session, [compaction]))).files).toEqual([])
})
