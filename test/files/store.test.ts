import { expect, test } from "bun:test"
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import { filesBelow, lines, summary, TREE, useCheckouts } from "./checkout.ts"

const checkout = useCheckouts()

test("without a repository, git, or a recent git, it says what is missing and stays out of the way", async () => {
  const c = checkout({ ".gitignore": "scratch/\n", "scratch/x": "" })
  const reason = async (folder) => (await c.open(folder).status()).reason
  process.env.GIT_CEILING_DIRECTORIES = c.home
  mkdirSync(join(c.home, "plain"))
  expect(await reason(join(c.home, "plain"))).toContain("is not in a git repository. Run git init there.")
  expect(await reason(c.at("scratch"))).toContain("ignores this folder")
  process.env.PATH = join(c.home, "plain")
  expect(await reason()).toContain("git is not on the server's PATH")
  writeFileSync(join(c.home, "plain/git"), "#!/bin/sh\necho git version 2.34.1\n", { mode: 0o755 })
  expect(await reason()).toContain("git 2.34 is too old. Install 2.38 or later.")

  const turn = await c.turn(TREE)
  expect([await c.files.preview(c.tip(TREE)), await c.changes(TREE, turn), await c.files.notices()]).toEqual([
    undefined,
    null,
    [],
  ])
  await expect(c.apply(c.tip(TREE))).rejects.toThrow("too old")
  expect(existsSync(c.data)).toBe(false)
})

test("the store is its owner's alone, and the user is told of it once", async () => {
  const c = checkout({ a: "one\n" })
  await c.apply(c.place(TREE, await c.turn(TREE, { a: "two\n" }), "start"))
  const { store, bytes } = await c.files.status()
  expect(bytes).toBeGreaterThan(0)
  expect(await c.files.notices()).toEqual([expect.stringContaining(store)])
  c.files = c.open()
  await c.turn(TREE)
  expect(await c.files.notices()).toEqual([])
  const open = ["", ...readdirSync(store, { recursive: true })].filter(
    (name) => statSync(join(store, name)).mode & 0o077,
  )
  expect(open).toEqual([])
})

test("the user's git settings, hooks and environment change nothing", async () => {
  const c = checkout({ "a.txt": "$Id$\r\n", ".gitattributes": "* text ident filter=x diff=x merge=x\n" })
  const alarm = join(c.home, "alarm")
  for (const name of ["hooks/post-index-change", "hooks/reference-transaction", "run"]) {
    c.write({ [`../${name}`]: `#!/bin/sh\ntouch ${alarm}\n` })
    c.chmod(`../${name}`, 0o755)
  }
  const run = join(c.home, "run")
  const settings = {
    "core.hooksPath": join(c.home, "hooks"),
    "core.autocrlf": "true",
    "commit.gpgSign": "true",
    "diff.noprefix": "true",
  }
  for (const name of ["core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.external", "merge.x.driver"])
    settings[name] = run
  for (const [name, value] of Object.entries(settings)) c.git("config", "--global", name, value)
  const repository = filesBelow(c.at(".git"))
  Object.assign(process.env, {
    GIT_DIR: join(c.home, "nowhere"),
    GIT_INDEX_FILE: c.at(".git/index"),
    GIT_OBJECT_DIRECTORY: c.at(".git/objects"),
    GIT_EXTERNAL_DIFF: run,
  })
  const turn = await c.turn(TREE, { "a.txt": `$Id: x $\r\n${lines()}` })
  expect((await c.files.patches(TREE, { lineage: [TREE], turn }))[0].text).toContain("--- a/a.txt")
  const swap = await c.apply(c.place(TREE, turn, "start"))
  expect(c.read("a.txt")).toBe("$Id$\r\n")
  c.write({ later: "" })
  await c.undo(swap)
  expect(c.read("a.txt")).toBe(`$Id: x $\r\n${lines()}`)
  expect(existsSync(alarm)).toBe(false)
  expect(filesBelow(c.at(".git"))).toEqual(repository)
})

test("a tracked file is saved whatever the rules and the index say, and a rewrite that keeps size and time is seen", async () => {
  const c = checkout({ "lock.json": "one\n", quiet: "one\n", same: "one\n" })
  c.write({ ".gitignore": "*.json\n" })
  c.git("update-index", "--assume-unchanged", "quiet")
  utimesSync(c.at("same"), 1000, 1000)
  const turn = await c.turn(TREE, () => {
    c.write({ "lock.json": "two\n", quiet: "two\n", same: "two\n" })
    utimesSync(c.at("same"), 1000, 1000)
  })
  expect((await c.changes(TREE, turn)).files.map(({ path }) => path)).toEqual(["lock.json", "quiet", "same"])
})

test("what is past a limit, or in a nested repository, is named and never touched", async () => {
  const c = checkout({ a: "one\n", big: "small\n" }, { fileBytes: 100, files: 10 })
  const many = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`vendor/${n}`, "VENDOR"]))
  const turn = await c.turn(TREE, () => {
    c.write({ a: "two\n", big: "LARGE".repeat(50), "inner/x": "INNER", ".opencode/context-tree/j": "JOURNAL", ...many })
    c.git("init", "-q", "--template=", "inner")
  })
  expect((await c.files.status()).uncovered.map(({ path, why }) => `${why} ${path}`).sort()).toEqual([
    "large big",
    "many vendor/",
    "nested inner/",
  ])
  const before = c.texts()
  expect((await c.apply(c.place(TREE, turn, "start"))).plan.skipped).toEqual([{ path: "big", why: "large" }])
  expect(c.texts()).toEqual({ ...before, a: "one\n" })
  expect(await c.objects()).not.toMatch(/VENDOR|LARGE|INNER|JOURNAL/)

  await c.files.notices()
  await c.turn(TREE, Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`top${n}`, ""])))
  await c.turn(TREE)
  expect(await c.files.notices()).toEqual([expect.stringContaining("more than 10")])
  await expect(c.apply(c.place(TREE, turn, "end"))).rejects.toThrow("more than 10")
})

test("patches come by file, with renames, binary files, links and odd names", async () => {
  const odd = 'd/a "b"\n\tдом.txt'
  const c = checkout({ old: lines(), picture: "\0a", link: "text\n", [odd]: "one\n" })
  const turn = await c.turn(TREE, () => {
    renameSync(c.at("old"), c.at("new"))
    c.write({
      new: lines({ 3: "diff --git a/x b/x" }),
      picture: "\0b",
      link: null,
      [odd]: "two\n",
      ":(top)*": "y\n".repeat(200_000),
    })
    symlinkSync("new", c.at("link"))
  })
  const subject = { lineage: [TREE], turn }
  const patches = await c.files.patches(TREE, subject)
  expect(patches).toMatchObject([
    { path: ":(top)*", added: 200_000, tooLong: true, text: "" },
    { path: odd, text: expect.stringContaining("-one\n+two\n") },
    { path: "link", kind: "changed", text: expect.stringMatching(/-text\n.*\+new\n/s) },
    { path: "new", from: "old", kind: "renamed", added: 1, text: expect.stringContaining("+diff --git a/x b/x\n") },
    { path: "picture", binary: true },
  ])
  expect(await c.files.patches(TREE, subject, ":(top)*")).toMatchObject([{ tooLong: false }])
})

test("a tool waits for a capture, except a large project's first, which is then not offered", async () => {
  const c = checkout({
    a: "one\n",
    ...Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`${n}`.padEnd(220, "x"), ""])),
  })
  for (const [text, start] of [
    ["two\n", undefined],
    ["three\n", { files: [{ path: "a" }] }],
  ]) {
    const starting = c.start(TREE)
    await c.files.beforeWrite()
    c.write({ a: text })
    const turn = await starting
    await c.files.turnEnded(TREE)
    const plan = await c.files.preview(c.place(TREE, turn, "start"))
    if (start) expect(plan).toMatchObject(start)
    else expect(plan).toBeUndefined()
    expect((await c.changes(TREE, turn)).uncertain).toBe(!start)
  }
})

test("a prompt that follows without a pause ends the turn before it", async () => {
  const c = checkout()
  const first = await c.start(TREE)
  c.write({ a: "one\n" })
  await c.files.turnStarted(TREE, TREE, first)
  const second = await c.turn(TREE, { b: "two\n" })
  expect(await c.changes(TREE, first)).toMatchObject({ files: [{ path: "a" }], uncertain: false })
  expect(summary((await c.changes(TREE, second)).files)).toEqual(["added b +1 -0"])
})

test("states go with their tree, and what a swap replaced stays until it is cleared", async () => {
  const c = checkout({ a: "one\n" })
  const turn = await c.turn(TREE, { a: "PASSING\n" })
  await c.turn(TREE, { a: "two\n" })
  c.write({ notes: "PRECIOUS\n" })
  const swap = await c.apply(c.place(TREE, turn, "start"), { label: "jump back" })
  await c.files.forget(TREE)
  expect(await c.objects()).not.toContain("PASSING")
  expect(await c.files.kept()).toMatchObject([{ swap: swap.id, label: "jump back", here: true, paths: ["a", "notes"] }])

  c.write({ a: "later\n", other: "later\n" })
  const restore = await c.apply({ kind: "restore", swap: swap.id })
  expect(restore.plan.byHand).toEqual(["a"])
  expect(c.texts()).toEqual({ a: "two\n", notes: "PRECIOUS\n", other: "later\n" })
  await c.undo(restore)

  expect((await c.files.clear({ apply: false })).kept).toHaveLength(3)
  expect(await c.objects()).toContain("PRECIOUS")
  await c.files.clear({ apply: true })
  expect(await c.objects()).not.toContain("PRECIOUS")
  await expect(c.undo(swap)).rejects.toThrow("may have been cleared")
  await c.turn(TREE)
  expect((await c.files.clear({ everything: true, apply: true })).trees).toBe(1)
  expect(await c.objects()).toBe("")
})

test("an erased path is gone from every state, stays on disk, and is not saved again", async () => {
  const c = checkout({ a: "one\n" })
  const first = await c.turn(TREE, { "keys/id": "SECRET1\n", a: "two\n" })
  const second = await c.turn(TREE, { "keys/id": "SECRET2\n", a: "three\n" })
  const swap = await c.apply(c.place(TREE, second, "start"))
  expect((await c.files.erase("./keys/", { apply: false })).paths).toEqual(["keys/id"])
  expect(await c.objects()).toContain("SECRET2")
  await c.files.erase("keys", { apply: true })
  await c.undo(swap)
  expect(c.texts()).toEqual({ a: "three\n", "keys/id": "SECRET1\n" })
  await c.apply(c.place(TREE, first, "start"))
  expect(c.texts()).toEqual({ a: "one\n", "keys/id": "SECRET1\n" })
  expect(await c.objects()).not.toContain("SECRET")
  for (const path of ["", ".", "../elsewhere"])
    await expect(c.files.erase(path, { apply: true })).rejects.toThrow("Name a file")
  await expect(c.files.erase("typo", { apply: true })).rejects.toThrow("Check its spelling")
})

test("it outlives the user's own clean-up, a damaged index and the loss of the whole store", async () => {
  const c = checkout({ a: "one\n" })
  const turn = await c.turn(TREE, { a: "two\n" })
  rmSync(c.at(".git/objects"), { recursive: true })
  mkdirSync(c.at(".git/objects"))
  const { store } = await c.files.status()
  writeFileSync(join(store, "checkouts", readdirSync(join(store, "checkouts"))[0], "index"), "damaged")
  await c.apply(c.place(TREE, turn, "start"))
  expect(c.read("a")).toBe("one\n")
  rmSync(c.data, { recursive: true })
  expect(await c.files.preview(c.place(TREE, turn, "end"))).toBeUndefined()
  await c.apply(c.place(TREE, await c.turn(TREE, { a: "three\n" }), "start"))
  expect(c.read("a")).toBe("one\n")
})

test("what a swap replaced can be read with git alone, as the manual says", async () => {
  const c = checkout({ a: "one\n", ".gitattributes": "* export-ignore text eol=crlf\n" })
  const swap = await c.apply(c.place(TREE, await c.turn(TREE, { a: "two\n" }), "start"))
  const { store } = await c.files.status()
  const { before } = await Bun.file(join(store, "kept", `${swap.id}.json`)).json()
  await c.files.forget(TREE)
  expect(c.git("--git-dir", join(store, "git"), "archive", before.slice(0, 40))).toContain("two\n")
})

test("diffs for a page skip turns that changed nothing, stop at the limit, and hold no untracked text", async () => {
  const c = checkout({ "a.txt": "one\n" })
  const turns = []
  for (const change of [{}, { "a.txt": "two\n", "key.txt": "secret\n" }, { "a.txt": "three\n" }])
    turns.push({ lineage: [TREE], turn: await c.turn(TREE, change) })
  const { found, hasMore } = await c.files.diffs(TREE, turns, 1)
  expect(found).toMatchObject([
    {
      place: 1,
      files: [
        { path: "a.txt", untracked: false, text: expect.stringContaining("+two") },
        { path: "key.txt", untracked: true, text: "" },
      ],
    },
  ])
  expect([hasMore, (await c.files.diffs(TREE, turns, 2)).hasMore]).toEqual([true, false])
})
