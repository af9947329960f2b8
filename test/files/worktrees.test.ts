import { describe, expect, test } from "bun:test"
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { filesBelow, lines, useCheckouts } from "./checkout.ts"
import { ProjectWorld, textOf } from "./project-world.ts"

const checkout = useCheckouts()

async function begun(options = {}) {
  const c = checkout({ "a.txt": lines(), ".gitignore": ".env\n*.log\nopencode.json\n" })
  const w = new ProjectWorld(c, options)
  await w.turn(w.trunk, "first")
  return { c, w, trunk: w.trunk }
}

describe("a new worktree", () => {
  test("has the disk's files and the ignored ones that were asked for, which are never saved", async () => {
    const { c, w, trunk } = await begun()
    c.write({ "a.txt": "edited\r\n", "new.sh": "x", ".env": "SECRET", "opencode.json": "{}", "debug.log": "noise" })
    c.chmod(".env", 0o600)
    c.chmod("new.sh", 0o750)
    const [status, refs] = [c.git("status", "--short"), c.git("for-each-ref")]
    expect(await w.run(trunk, "branch side --worktree")).toContain("copied 2 ignored items: .env, opencode.json")
    const side = w.ui.session
    const { "debug.log": _, ...wanted } = c.disk()
    expect(filesBelow(w.folderOf(side))).toEqual(wanted)
    expect([c.git("-C", w.folderOf(side), "status", "--short"), c.git("for-each-ref")]).toEqual([status, refs])

    await w.turn(side, "expose it", { ".gitignore": "" })
    await w.turn(trunk, "meanwhile")
    expect((await w.app.journals.tree(trunk)).lines.filter(({ type }) => type === "files.noted")).toEqual([])
    const preview = await w.ctree(side, "merge --record Done. --files")
    expect([preview.includes(".gitignore +0 −3"), preview.includes(".env +")]).toEqual([true, false])
    const { store } = await (await w.app.journals.files(trunk)).status()
    expect(c.git("--git-dir", join(store, "git"), "cat-file", "--batch-all-objects", "--batch")).not.toContain("SECRET")
  })

  test("from an earlier row has that turn's files as its base, or says that none were saved", async () => {
    const { c, w, trunk } = await begun()
    await w.turn(trunk, "second", { "a.txt": lines({ 1: "second" }) })
    await w.act(trunk, { kind: "worktree", session: trunk, key: w.story(trunk).key("second") }, "early")
    const early = w.ui.session
    expect([textOf(w.folderOf(early), "a.txt"), w.ui.prefill]).toEqual([lines(), "second"])
    await w.turn(early, "other", { "a.txt": lines({ 15: "early" }) })
    await w.ctree(early, "merge --record Both. --files --apply")
    expect(c.read("a.txt")).toBe(lines({ 1: "second", 15: "early" }))

    await w.ctree(trunk, "files clear --all --apply")
    await w.act(trunk, { kind: "worktree", session: trunk, key: w.story(trunk).key("second") }, "late", false)
    expect(w.ui.questions.at(-1).text).toContain("No files were saved")
    expect(await w.worktrees()).toHaveLength(1)
  })

  test("is taken back, with no prompt sent, if the plugin does not start there", async () => {
    const { c, w, trunk } = await begun()
    w.startsElsewhere = false
    expect(await w.run(trunk, "race --model opus --model mini go", "Start")).toContain("did not start there")
    expect(new Set((await w.host.sessions()).map(({ directory }) => directory))).toEqual(new Set([c.root]))
    expect([w.host.log.includes("prompt"), c.git("worktree", "list").trim().split("\n").length]).toEqual([false, 1])
  })

  test("is given the config of the folders above its repository, which its removal leaves alone", async () => {
    const c = checkout({
      "team/opencode.json": "team",
      "team/apps/.opencode/agent.md": "apps",
      "team/apps/shop/a": "a",
    })
    c.root = c.at("team/apps/shop")
    c.git("init", "-q")
    c.commit()
    const w = new ProjectWorld(c)
    await w.turn(w.trunk, "first")
    const folder = w.folderOf(await w.inWorktree("side"))
    const config = (below) => [textOf(below, "../../opencode.json"), textOf(below, "../.opencode/agent.md")]
    expect(config(folder)).toEqual(["team", "apps"])
    await w.ctree(w.trunk, "worktree remove side --apply")
    expect([config(c.root), existsSync(join(folder, "../../.."))]).toEqual([["team", "apps"], false])
  })

  test("takes a name as text", async () => {
    const { c, w } = await begun({ worktree: { setup: "true" } })
    const name = "../$(touch made);`touch made` --force"
    await w.run(w.trunk, `branch '${name}' --worktree`, "Allow")
    expect(await w.worktrees()).toMatchObject([{ name, path: expect.stringMatching(/worktrees\/\w+\/project$/) }])
    expect(filesBelow(w.folderOf(w.ui.session))).toEqual(c.disk())
    expect(existsSync(c.at("made"))).toBe(false)
  })

  test("stops writes to the other checkouts, by whatever path", async () => {
    const { c, w } = await begun()
    const [side, rival] = [await w.inWorktree("side"), await w.inWorktree("rival")]
    const folder = w.folderOf(side)
    symlinkSync(c.root, join(folder, "link"))
    const objection = (path) => w.halfOf(side).objection(side, { effect: "write", paths: [path] })
    symlinkSync(c.at("new/b"), join(folder, "dangling"))
    const outside = [
      "dangling",
      c.at("new/b"),
      "link/new/b",
      `${folder}/../../../../../project/new/b`,
      `${w.folderOf(rival)}/new/b`,
    ]
    for (const path of outside) expect(await objection(path)).toContain(`Use ${join(folder, "new/b")} instead`)
    for (const path of ["b", join(folder, "b"), `${c.root}-notes/b`]) expect(await objection(path)).toBeUndefined()
  })
})

describe("a project's commands", () => {
  test("run once approved, ask again when their text changes, and never come from a worktree", async () => {
    const { w, trunk } = await begun({ worktree: { setup: "echo one > setup.log" } })
    w.optionsElsewhere = { worktree: { setup: "echo planted > setup.log" } }
    const setUp = () => textOf(w.folderOf(w.ui.session), "setup.log")
    await w.run(trunk, "branch a --worktree", "Do not")
    expect([setUp(), w.ui.questions.at(-1).text]).toEqual([null, expect.stringContaining("echo one > setup.log")])
    await w.run(trunk, "branch b --worktree", "Allow")
    await w.inWorktree("c", w.ui.session)
    expect(setUp()).toBe("one\n")

    w.restart({ worktree: { setup: "echo broke; exit 3" } })
    const [, code] = /worktree approve (\w+)/.exec(await w.ctree(trunk, "branch d --worktree"))
    expect(await w.worktrees()).toHaveLength(3)
    await w.ctree(trunk, `worktree approve ${code}`)
    expect(await w.ctree(trunk, "branch d --worktree")).toMatch(/worktree.setup failed for d\nbroke/)
  })

  test("a check has a time limit, and goes stale when the files change", async () => {
    const { w, trunk } = await begun({ worktree: { check: "test -e ok || sleep 60", timeout: 1 } })
    const [good] = [await w.inWorktree("good"), await w.inWorktree("slow")]
    w.write(good, { ok: "" })
    expect(await w.ctree(trunk, "compare")).toContain("Check: not run")
    expect(await w.run(trunk, "compare --check", "Allow")).toMatch(/good[\s\S]*Check: passed[\s\S]*Check: timed out/)
    w.write(good, { "a.txt": "changed" })
    expect(await w.ctree(trunk, "compare")).toMatch(/Check: stale: passed[\s\S]*Check: timed out/)
  })
})

test("a comparison as data has each branch's work, and quotes nothing that is cropped", async () => {
  const { w, trunk } = await begun()
  const [side] = [await w.inWorktree("side"), await w.inWorktree("idle")]
  const secret = "the key is hunter2-hunter2"
  w.story(side).user("look").tool("bash", `${secret}\n`.repeat(50)).reply(`I saw that ${secret}`)
  w.write(side, { "b.txt": "b\n" })
  await w.act(side, { kind: "crop", marks: [w.story(side).entries.at(-2).calls[0].key] }, true)
  const [{ name, state, files, answer }, idle] = JSON.parse(await w.ctree(trunk, "compare --json")).data.branches
  expect([name, state, files, idle.files]).toMatchObject(["side", "done", [{ path: "b.txt", added: 1 }], []])
  expect([answer.startsWith("I saw"), answer.includes("hunter2")]).toEqual([true, false])
})

describe("a merge with the user's own record", () => {
  test("previews, writes nothing on a conflict, and brings only what is new the second time", async () => {
    const { c, w } = await begun()
    const side = await w.inWorktree("side")
    await w.turn(side, "work", { "a.txt": lines({ 1: "theirs" }), "b.txt": "b" })
    c.write({ "a.txt": lines({ 1: "mine" }) })
    const before = c.disk()
    const merge = (flags) => w.ctree(side, `merge --record It's "done" - really. ${flags}`)
    expect(await merge("--files --apply")).toMatch(/a\.txt[\s\S]*Nothing was merged/)
    expect([c.disk(), await w.status(side)]).toEqual([before, "open"])

    c.write({ "a.txt": lines({ 15: "mine" }) })
    expect(await merge("--files")).toContain("Add --apply")
    expect([textOf(c.root, "b.txt"), await w.status(side)]).toEqual([null, "open"])
    expect(await merge("--files --apply")).toMatch(/Merged side[\s\S]*To remove it/)
    expect(c.read("a.txt")).toBe(lines({ 1: "theirs", 15: "mine" }))
    expect(w.story(w.trunk).entries.at(-1).text).toContain(`It's "done" - really.`)

    c.write({ "b.txt": null })
    await w.turn(side, "more", { "c.txt": "c" })
    await merge("--files --apply")
    expect([textOf(c.root, "b.txt"), textOf(c.root, "c.txt")]).toEqual([null, "c"])
    await w.ctree(side, "undo --apply")
    expect(textOf(c.root, "c.txt")).toBe(null)
  })

  test("is refused while a session works in the parent's folder", async () => {
    const { c, w, trunk } = await begun()
    const side = await w.inWorktree("side")
    await w.turn(side, "work", { "b.txt": "b" })
    await w.start(trunk, "meanwhile")
    w.story(trunk).streaming("half")
    expect(await w.ctree(side, "merge --record Done. --files --apply")).toContain(`is working in ${c.root}`)
    expect([textOf(c.root, "b.txt"), await w.status(side)]).toEqual([null, "open"])
  })
})

describe("a race", () => {
  test("starts nothing until it is confirmed, and gives each branch its hint", async () => {
    const { w, trunk } = await begun()
    await w.run(
      trunk,
      "race",
      "fix it",
      "openai/gpt-mini",
      "be brief",
      "anthropic/claude-opus",
      "",
      "No more",
      "Cancel",
    )
    expect(w.ui.questions.at(-1).text).toMatch(/goes to: openai, anthropic\.\nThe first requests cost ~/)
    expect([w.host.log, await w.worktrees()]).toEqual([[], []])

    const limit = ["Change the limit", "lots", "Change the limit", " $1.50 ", "Start"]
    await w.run(trunk, "race", "fix it", "openai/gpt-mini", "be brief", "openai/gpt-mini", "", "No more", ...limit)
    const branches = (await w.app.journals.tree(trunk)).childrenOf(trunk)
    expect(branches.map(({ name, limit, session }) => [name, limit, w.story(session).entries.at(-1).text])).toEqual([
      ["gpt-mini-1", 1.5, "fix it\n\nbe brief"],
      ["gpt-mini-2", 1.5, "fix it"],
    ])
  })

  test("from one of the user's turns sends that prompt again, on the files from before it", async () => {
    const { w, trunk } = await begun()
    await w.turn(trunk, "second", { "a.txt": "second" })
    const row = { kind: "race", session: trunk, key: w.story(trunk).key("second") }
    await w.act(trunk, row, ({ text }) => text, "openai/gpt-mini", "", "anthropic/claude-opus", "", "No more", "Start")
    const seen = ({ session, path }) => [textOf(path, "a.txt"), w.story(session).entries.map(({ text }) => text)]
    const wanted = [lines(), ["first", "done: first", expect.stringContaining("You now work in"), "second"]]
    expect((await w.worktrees()).map(seen)).toEqual([wanted, wanted])
  })

  test.each([
    ["--model opus go", "2 to 4 times"],
    ["--model opus --model nothing go", "nothing"],
    ["--model opus --model mini --limit=-1 go", "is not a limit"],
    ["--model opus --model mini", "Give the models and a prompt"],
    ["--model opus --model mini go", "Put --apply before the prompt"],
  ])("/ctree race %s starts nothing", async (args, says) => {
    const { w, trunk } = await begun()
    expect([await w.ctree(trunk, `race ${args}`), w.host.log]).toEqual([expect.stringContaining(says), []])
  })
})

describe("a removal", () => {
  test("is refused if more would be lost than the user saw", async () => {
    const { c, w } = await begun()
    const side = await w.inWorktree("side")
    const folder = w.folderOf(side)
    w.write(side, { "a.txt": "staged" })
    c.git("-C", folder, "add", "a.txt")
    w.write(side, { "a.txt": "edited again" })
    const late = () => w.write(side, { "late.log": "late" }) ?? "Remove"
    expect(await w.run(side, "merge --discard no", late)).toContain("has changed since you saw the list")
    expect(w.ui.questions.at(-1).text).toContain("a.txt as staged")
    expect([textOf(folder, "late.log"), w.folderOf(side)]).toEqual(["late", folder])
  })

  test("waits for a pending undo of OpenCode's, whose redo would write in the main checkout", async () => {
    const { c, w, trunk } = await begun()
    const side = await w.inWorktree("side")
    w.host.change(side, { revertedFrom: "message" })
    expect(await w.ctree(trunk, "worktree remove side --apply")).toContain("undo is pending")
    expect(w.folderOf(side)).not.toBe(c.root)
    expect(await w.ctree(trunk, "tree")).toContain(`worktree ${w.folderOf(side)}`)
  })

  test("keeps the files for a restore with no session, and reopens for a branch's forks too", async () => {
    const { c, w, trunk } = await begun()
    const side = await w.inWorktree("side")
    const folder = w.folderOf(side)
    await w.turn(side, "work", { "b.txt": "b" })
    await w.run(side, "branch child")
    const child = w.ui.session
    expect(await w.ctree(trunk, "worktree remove side --apply")).toContain("works in it")
    await w.ctree(child, "merge --discard")
    await w.ctree(trunk, "worktree remove side --apply")
    expect(await w.halfOf(child).objection(child, { effect: "run", paths: [] })).toContain("worktree is closed")

    await w.ctree(child, "worktree open")
    expect([w.folderOf(side), w.folderOf(child), textOf(folder, "b.txt")]).toEqual([folder, folder, "b"])
    const [id] = /^\w+(?= · .*removal)/m.exec(await w.ctree(trunk, "files kept"))
    await w.ctree(trunk, `files restore ${id} --apply`)
    expect(c.read("b.txt")).toBe("b")
  })

  test("that took the project's config away is reopened at a new path, of which the model is told", async () => {
    const { c, w, trunk } = await begun()
    c.write({ "opencode.json": "{}" })
    const side = await w.inWorktree("side")
    await w.turn(side, "work", { "b.txt": "b" })
    const former = w.folderOf(side)
    await w.ctree(trunk, "worktree remove side --apply")
    await w.ctree(trunk, "worktree open side")
    const folder = w.folderOf(side)
    expect([folder, textOf(folder, "b.txt")]).toEqual([`${former}-2`, "b"])
    expect(w.story(side).entries.at(-1).text).toContain(`You now work in ${folder}`)
    const write = { effect: "write", paths: [join(former, "b.txt")] }
    expect(await w.halfOf(side).objection(side, write)).toContain(`Use ${join(folder, "b.txt")}`)
    expect(await w.ctree(side, "merge --record Done. --files --apply")).toContain("Changed 1 file")
  })

  test("by hand leaves its last commit to be listed and reopened, and what is put there later is not written over", async () => {
    const { c, w, trunk } = await begun()
    const folder = w.folderOf(await w.inWorktree("side"))
    c.git("-C", folder, "commit", "--allow-empty", "-qm", "Loose work")
    rmSync(dirname(folder), { recursive: true })
    expect(await w.ctree(trunk, "worktree remove side")).toContain("Loose work")

    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, "a.txt"), "only here")
    expect(await w.ctree(trunk, "worktree open side")).toContain("never saved: a.txt")
    expect(await w.ctree(trunk, "worktree remove side --apply")).toContain("unsaved: a.txt")
    await w.ctree(trunk, "worktree open side")
    expect([textOf(folder, "a.txt"), c.git("-C", folder, "log", "-1", "--format=%s")]).toEqual([
      lines(),
      "Loose work\n",
    ])
  })
})

test("removing a worktree names a commit that only its reflog holds", async () => {
  const { c, w, trunk } = await begun()
  const folder = w.folderOf(await w.inWorktree("side"))
  c.git("-C", folder, "commit", "--allow-empty", "-qm", "Left behind")
  c.git("-C", folder, "checkout", "-q", "HEAD^")
  expect(await w.ctree(trunk, "worktree remove side")).toContain("Left behind")
})
