import { expect, test } from "bun:test"
import { existsSync, mkdirSync, renameSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { filesBelow, lines, summary, TREE, useCheckouts } from "./checkout.ts"

const checkout = useCheckouts()

test("going back five turns passes a shell command and an edit by hand, and undo brings all of it back", async () => {
  const c = checkout({ "a.txt": "one\r\n", "old/b.txt": "b\n", ".gitattributes": "* text=auto eol=lf\n" })
  const first = await c.turn(TREE, { "a.txt": "two\r\n" })
  const then = c.disk()
  await c.turn(TREE, { "c.txt": "c\n" })
  await c.turn(TREE, () => renameSync(c.at("old"), c.at("new")))
  c.write({ "notes.txt": "mine\n" })
  await c.turn(TREE, () => symlinkSync("a.txt", c.at("link")))
  await c.turn(TREE, { "a.txt": "three\r\n" })
  await c.turn(TREE, () => c.chmod("c.txt", 0o755))
  const [now, repository] = [c.disk(), filesBelow(c.at(".git"))]

  const plan = await c.files.preview(c.place(TREE, first, "end"))
  expect(summary(plan.files)).toEqual([
    "changed a.txt +1 -1",
    "removed c.txt +0 -1",
    "removed link +0 -1",
    "removed notes.txt +0 -1",
    "renamed old/b.txt +0 -0",
  ])
  expect(plan).toMatchObject({ byHand: ["notes.txt"], headMoved: false, skipped: [] })
  expect(JSON.parse(JSON.stringify(plan))).toEqual(plan)
  expect(c.disk()).toEqual(now)

  const swap = await c.apply(c.place(TREE, first, "end"), { plan: plan.id })
  expect(c.disk()).toEqual(then)
  expect(existsSync(c.at("new"))).toBe(false)
  const undo = await c.undo(swap)
  expect(c.disk()).toEqual(now)
  await c.undo(undo)
  expect(c.disk()).toEqual(then)
  expect(filesBelow(c.at(".git"))).toEqual(repository)
})

test("files that were reset by hand no longer differ", async () => {
  const c = checkout({ "a.txt": "one\n" })
  const turn = await c.turn(TREE, { "a.txt": "two\n" })
  c.git("checkout", ".")
  expect((await c.files.preview(c.place(TREE, turn, "start"))).files).toEqual([])
})

test("an edit by hand leaves with its branch and comes back with it", async () => {
  const c = checkout({ "a.txt": "base\n" })
  await c.turn(TREE)
  c.write({ "notes.txt": "on the trunk\n" })
  c.fork(TREE, "a", "b")
  await c.files.adopt(TREE, [TREE, "a"])
  await c.turn("a", { "a.txt": "A\n" })
  c.write({ "fix.txt": "mine\n" })
  const onA = c.disk()
  expect((await c.apply(c.tip(TREE))).plan.byHand).toEqual(["fix.txt"])
  expect(c.texts()).toEqual({ "a.txt": "base\n", "notes.txt": "on the trunk\n" })
  await c.turn("b", { "a.txt": "B\n" })
  await c.apply(c.tip("a"))
  expect(c.disk()).toEqual(onA)
})

test("bringing a session's own files replaces an edit by hand, and files only leave its tip alone", async () => {
  const c = checkout({ "a.txt": "base\n" })
  const turn = await c.turn(TREE, { "a.txt": "model\n" })
  c.write({ "a.txt": "hand\n" })
  expect((await c.apply(c.tip(TREE))).plan.byHand).toEqual(["a.txt"])
  expect((await c.files.preview(c.tip(TREE))).files).toEqual([])
  await c.apply(c.place(TREE, turn, "start"), { filesOnly: true })
  expect(c.read("a.txt")).toBe("base\n")
  await c.apply(c.tip(TREE))
  expect(c.read("a.txt")).toBe("model\n")
})

test("undo keeps later work, and lists a conflict with it before writing", async () => {
  const c = checkout({ "a.txt": lines() })
  const turn = await c.turn(TREE, { "a.txt": lines({ 2: "turn" }) })
  const swap = await c.apply(c.place(TREE, turn, "start"))
  c.write({ "a.txt": lines({ 15: "later" }), "new.txt": "later\n" })
  const undo = await c.undo(swap)
  expect(c.texts()).toEqual({ "a.txt": lines({ 2: "turn", 15: "later" }), "new.txt": "later\n" })

  c.write({ "a.txt": lines({ 2: "mine" }) })
  expect((await c.files.preview({ kind: "undo", swap: undo.id })).conflicts).toEqual([{ path: "a.txt", kind: "text" }])
  await expect(c.undo(undo)).rejects.toThrow("conflicts in a.txt")
  expect(c.read("a.txt")).toBe(lines({ 2: "mine" }))
  await c.undo(undo, { markers: true })
  expect(c.read("a.txt")).toContain("<<<<<<< ON_DISK\nmine\n=======\n2\n>>>>>>> INCOMING\n")
})

test("a plan that is out of date is refused, and a moved HEAD is reported", async () => {
  const c = checkout({ "a.txt": "one\n" })
  const goal = c.place(TREE, await c.turn(TREE, { "a.txt": "two\n" }), "start")
  const plan = await c.files.preview(goal)
  c.write({ "new.txt": "since\n" })
  await expect(c.apply(goal, { plan: plan.id })).rejects.toThrow("changed since you saw")
  expect(c.read("a.txt")).toBe("two\n")
  c.commit()
  expect((await c.files.preview(goal)).headMoved).toBe(true)
})

test("an ignored file is untouched where the old state has a file, and under an older .gitignore", async () => {
  const c = checkout({ "a.txt": "one\n" })
  c.write({ ".env": "sample\n", cache: "a file\n" })
  const turn = await c.turn(TREE, { ".gitignore": ".env\n*.key\n", "a.txt": "two\n", cache: null })
  c.write({ ".env": "SECRET1\n", "keys/id.key": "SECRET2\n", "cache/x.key": "SECRET3\n" })
  const now = c.disk()

  const swap = await c.apply(c.place(TREE, turn, "start"))
  expect(swap.plan.skipped).toEqual([
    { path: ".env", why: "ignored" },
    { path: "cache", why: "blocked" },
  ])
  const secrets = { ".env": "SECRET1\n", "keys/id.key": "SECRET2\n", "cache/x.key": "SECRET3\n" }
  expect(c.texts()).toEqual({ "a.txt": "one\n", ...secrets })
  c.files = c.open()
  const later = await c.turn(TREE, { "keys/readme": "not ignored\n" })
  expect(summary((await c.changes(TREE, later)).files)).toEqual(["added keys/readme +1 -0"])
  await c.apply(c.place(TREE, turn, "end"))
  expect(c.disk()).toEqual(now)
  expect(await c.objects()).not.toContain("SECRET")
})

test("a file that was ignored then, or too large, is not taken for absent", async () => {
  const c = checkout({ ".gitignore": "local.json\n" }, { fileBytes: 100 })
  c.write({ "local.json": "{}\n", "data.csv": "x".repeat(200) })
  const turn = await c.turn(TREE, { ".gitignore": "", "data.csv": "small\n" })
  expect(summary((await c.changes(TREE, turn)).files)).toEqual(["changed .gitignore +0 -1"])
  await c.apply(c.place(TREE, turn, "start"))
  expect(c.texts()).toEqual({ ".gitignore": "local.json\n", "local.json": "{}\n", "data.csv": "small\n" })
})

test("private files and folders come back private, and nobody gains access", async () => {
  const c = checkout({ "vault/key": "k\n", "a.txt": "one\n", "b.txt": "one\n" })
  await c.turn(TREE)
  c.chmod("vault/key", 0o600)
  c.chmod("vault", 0o700)
  c.chmod("b.txt", 0o600)
  const turn = await c.turn(TREE, { vault: null, "a.txt": "two\n", "b.txt": "two\n" })
  c.chmod("a.txt", 0o600)
  c.chmod("b.txt", 0o644)
  const swap = await c.apply(c.place(TREE, turn, "start"))
  expect(["vault", "vault/key", "a.txt", "b.txt"].map(c.mode)).toEqual([0o700, 0o600, 0o600, 0o600])
  await c.undo(swap)
  expect(["a.txt", "b.txt"].map(c.mode)).toEqual([0o600, 0o644])
})

test("a link in place of a folder is replaced, and never followed", async () => {
  const c = checkout({ "lib/a.txt": "ours\n" })
  const outside = join(c.home, "outside")
  mkdirSync(outside)
  c.write({ "../outside/a.txt": "theirs\n" })
  const turn = await c.turn(TREE, () => {
    c.write({ lib: null })
    symlinkSync(outside, c.at("lib"))
  })
  const swap = await c.apply(c.place(TREE, turn, "start"))
  expect(c.texts()).toEqual({ "lib/a.txt": "ours\n" })
  await c.undo(swap)
  expect(c.texts()).toEqual({ lib: `-> ${outside}` })
  expect(c.read("../outside/a.txt")).toBe("theirs\n")
  expect(await c.objects()).not.toContain("theirs")
})

test("a server in a subfolder covers the whole repository, and keeps its folder", async () => {
  const c = checkout({ "top.txt": "one\n" })
  mkdirSync(c.at("app"))
  c.files = c.open(c.at("app"))
  const turn = await c.turn(TREE, { "top.txt": "two\n", "app/new.txt": "new\n" })
  await c.apply(c.place(TREE, turn, "start"))
  expect(c.texts()).toEqual({ "top.txt": "one\n" })
  expect(existsSync(c.at("app"))).toBe(true)
  expect((await c.files.erase("new.txt", { apply: false })).paths).toEqual(["app/new.txt"])
})

test("worktrees share a store, and a swap is undone only where it was made", async () => {
  const c = checkout({ "a.txt": "one\n" })
  await c.turn(TREE, { "a.txt": "two\n" })
  const folder = join(c.home, "second")
  c.git("worktree", "add", "--detach", folder)
  const second = c.open(folder)
  const swap = await second.apply(c.tip(TREE), { session: TREE, label: "seed" })
  expect(c.read("../second/a.txt")).toBe("two\n")
  expect((await second.status()).store).toBe((await c.files.status()).store)
  await expect(c.undo(swap)).rejects.toThrow(`changed in ${folder}`)
})

test("no files are written under a working session, and a turn whose end is reported late keeps its own files", async () => {
  const c = checkout({ "a.txt": "one\n" })
  const turn = await c.start(TREE)
  c.write({ "a.txt": "two\n" })
  c.busy.add(TREE)
  await expect(c.apply(c.place(TREE, turn, "start"))).rejects.toThrow("still working")
  c.busy.clear()
  await c.apply(c.place(TREE, turn, "start"))
  await c.files.turnEnded(TREE)
  await c.apply(c.tip(TREE))
  expect(c.read("a.txt")).toBe("two\n")
})

test("a fork made during a turn does not cut the turn short", async () => {
  const c = checkout({ "a.txt": "one\n" })
  c.fork(TREE, "a")
  await c.start(TREE)
  await c.files.adopt(TREE, [TREE, "a"])
  c.write({ "a.txt": "two\n" })
  await c.files.turnEnded(TREE)
  expect((await c.files.preview(c.tip(TREE))).files).toEqual([])
  expect(summary((await c.files.preview(c.tip("a"))).files)).toEqual(["changed a.txt +1 -1"])
})

test("OpenCode's snapshots are used only as a difference, and only for what we would have saved", async () => {
  const c = checkout({ "a.txt": lines(), gone: "gone\n", untouched: "one\n" })
  const snapshots = join(c.home, "snapshot/project-id", new Bun.CryptoHasher("sha1").update(c.root).digest("hex"))
  c.git("init", "-q", "--bare", "--template=", snapshots)
  const snapshot = () =>
    ["add -A", "write-tree"].map((args) =>
      c.git("--git-dir", snapshots, "--work-tree", c.root, ...args.split(" ")).trim(),
    )[1]
  c.write({ ".env": "SECRET\n" })
  const start = snapshot()
  c.write({ "a.txt": lines({ 2: "turn" }), gone: null, made: "made\n", ".env": null })
  const end = snapshot()
  c.write({ "a.txt": lines({ 2: "turn", 15: "later" }), untouched: "two\n", ".git/info/exclude": ".env\n" })
  const goal = (from, to) => ({ kind: "host", tree: TREE, steps: [{ from, to }] })

  expect(await c.files.preview(goal(end, "1".repeat(40)))).toBeUndefined()
  const before = c.disk()
  const swap = await c.apply(goal(end, start))
  expect(c.texts()).toEqual({ "a.txt": lines({ 15: "later" }), gone: "gone\n", untouched: "two\n" })
  expect(["a.txt", "gone"].map(c.mode)).toEqual([c.mode("untouched"), 0o600])
  expect(await c.objects()).not.toContain("SECRET")
  await c.undo(swap)
  expect(c.disk()).toEqual(before)
})
