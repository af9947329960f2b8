// Managing branches that have worktrees, and work that goes on in the background.
import { describe, expect, test } from "bun:test"
import { existsSync, readdirSync, rmSync } from "node:fs"
import { dirname, join } from "node:path"
import { standsFor } from "../../src/app/worktrees/closed-folder.ts"
import { session } from "../story.ts"
import { lines, useCheckouts } from "./checkout.ts"
import { ProjectWorld, textOf } from "./project-world.ts"

const checkout = useCheckouts()

/** A trunk, and a branch that has written b.txt in its worktree. */
async function withSide(c = checkout({ "a.txt": lines(), ".gitignore": "*.log\n" })) {
  const w = new ProjectWorld(c)
  await w.turn(w.trunk, "first")
  const side = await w.inWorktree("side")
  await w.turn(side, "work", { "b.txt": "b" })
  return { c, w, side, trunk: w.trunk, folder: w.folderOf(side) }
}

async function forkOf(w, source, name, files) {
  await w.run(source, `branch ${name}`)
  const fork = w.ui.session
  await w.turn(fork, `try ${name}`, files)
  return fork
}

describe("deleting a branch", () => {
  test("offers its worktree's removal, lists what would go, and keeps its changes", async () => {
    const { c, w, side, trunk, folder } = await withSide()
    w.write(side, { "debug.log": "noise", "hand.txt": "by hand" })
    expect(await w.onRow(trunk, side, "delete", true, "side", "Remove")).toContain("Removed the worktree of side")
    expect(w.ui.questions.at(-1).text).toMatch(/unsaved: debug\.log[\s\S]*\/ctree files kept/)
    expect(existsSync(folder)).toBe(false)
    const [id] = /^\w+(?= · .*removal)/m.exec(await w.ctree(trunk, "files kept"))
    await w.ctree(trunk, `files restore ${id} --apply`)
    expect([c.read("b.txt"), c.read("hand.txt")]).toEqual(["b", "by hand"])
  })

  test("leaves its worktree to an open fork, whose merge brings all of the work and offers the removal", async () => {
    const { c, w, side, trunk, folder } = await withSide()
    const child = await forkOf(w, side, "child", { "c.txt": "c" })
    expect(await w.onRow(trunk, side, "delete", true, "side")).toBe("Deleted side.")
    expect(await w.ctree(trunk, "doctor")).not.toContain("⚠ Worktree")
    w.write(child, { "hand.txt": "by hand" })
    await w.onRow(trunk, child, "merge", "Accept", "Remove")
    expect(["b.txt", "c.txt", "hand.txt"].map((path) => textOf(c.root, path))).toEqual(["b", "c", "by hand"])
    expect(existsSync(folder)).toBe(false)
    await w.ctree(child, "worktree open")
    expect(textOf(w.folderOf(child), "c.txt")).toBe("c")
  })

  test("leaves its forks to a tournament that brings its work and the winner's, and not the rival's", async () => {
    const { c, w, side, trunk } = await withSide()
    const winner = await forkOf(w, side, "winner", { "c.txt": "c" })
    await forkOf(w, side, "rival", { "d.txt": "d" })
    expect(await w.onRow(trunk, side, "delete", true, "side")).toContain("works in it")
    await w.ctree(winner, "merge --record Done. --tournament --files --apply")
    expect(["b.txt", "c.txt", "d.txt"].map((path) => textOf(c.root, path))).toEqual(["b", "c", null])
  })

  test("works after its worktree was deleted by hand", async () => {
    const { c, w, side, trunk, folder } = await withSide()
    rmSync(folder, { recursive: true })
    expect(await w.onRow(trunk, side, "delete", true, "side", "Remove")).toContain("Deleted side")
    expect(c.git("worktree", "list").trim().split("\n")).toHaveLength(1)
  })
})

test("a worktree goes by its branch's new name, is offered for removal on archiving, and comes back on reopening", async () => {
  const { w, side, trunk, folder } = await withSide()
  await w.ctree(side, "rename streams")
  expect(await w.ctree(trunk, "worktree remove streams")).toContain(`streams: ${folder}`)
  expect(await w.onRow(trunk, side, "archive", "Remove")).toContain("Removed the worktree of streams")
  expect(await w.onRow(trunk, side, "reopen", true)).toContain("streams is in its worktree again")
  expect(textOf(w.folderOf(side), "b.txt")).toBe("b")
})

test("a name that two worktrees share removes neither", async () => {
  const { w, trunk, folder } = await withSide()
  await w.inWorktree("side")
  expect(await w.ctree(trunk, "worktree remove side --apply")).toContain("Several")
  expect(await w.ctree(trunk, 'worktree remove "side #1"')).toContain(folder)
})

test("a trunk in a worktree says where its files are, takes merges there, and is not offered for removal", async () => {
  const { c, w, side, trunk, folder } = await withSide()
  const shared = await forkOf(w, trunk, "shared", { "c.txt": "c" })
  expect(await w.ctree(side, "trunk")).toContain("stay in its worktree")
  await w.ctree(shared, "merge --record Done. --trunk --files --apply")
  expect([textOf(folder, "c.txt"), textOf(c.root, "b.txt")]).toEqual(["c", null])
  const child = await forkOf(w, side, "child", {})
  expect(await w.ctree(child, "merge --discard")).not.toContain("worktree")
})

test("a merge from an unrelated branch brings the files if they go to another folder, and the user stays", async () => {
  const { c, w, side, trunk } = await withSide()
  const shared = await forkOf(w, trunk, "shared", { "c.txt": "c" })
  rmSync(c.at("c.txt"))
  await w.turn(trunk, "meanwhile", { "a.txt": "trunk" })
  w.ui.session = side
  await w.onRow(side, shared, "merge", "Accept")
  expect([textOf(c.root, "c.txt"), w.ui.session]).toEqual(["c", side])
})

test("a discard from a worktree offers nothing about that worktree's files", async () => {
  const { w, side, trunk } = await withSide()
  const shared = await forkOf(w, trunk, "shared", { "c.txt": "c" })
  w.write(side, { "hand.txt": "by hand" })
  await w.onRow(side, shared, "discard", "Discard")
  expect(w.ui.questions.at(-1).text).toContain("c.txt")
  expect(w.ui.questions.at(-1).text).not.toContain("hand.txt")
})

test("a worktree or a race from a closed branch starts from that branch's files or not at all", async () => {
  const { w, side, trunk } = await withSide()
  await w.ctree(trunk, "worktree remove side --apply")
  expect(await w.ctree(side, "race --model opus --model mini --apply go")).toContain("is closed")
  expect(await w.worktrees()).toHaveLength(1)
  await w.run(side, "branch next --worktree", true)
  expect(textOf(w.folderOf(w.ui.session), "b.txt")).toBe("b")
})

test("the list of trees counts the worktrees that are on disk, and no other folder", async () => {
  const { c, w, side, trunk, folder } = await withSide()
  w.host.change(await forkOf(w, trunk, "elsewhere", {}), { directory: c.at("sub") })
  const worktrees = async () => (await w.app.journals.projectTrees(trunk))[0].worktrees
  expect(await worktrees()).toEqual([folder])
  await w.ctree(side, "worktree remove --apply")
  expect(await worktrees()).toEqual([])
})

test("an undone race leaves no open branch in the list of trees", async () => {
  const { w, trunk } = await withSide()
  await w.run(trunk, "race --model opus --model mini go", "Start")
  await w.run(trunk, "undo", true, "Keep")
  expect((await w.app.journals.projectTrees(trunk))[0].openBranches).toBe(1)
})

test("each key that the comparison names does something, or says why it cannot", async () => {
  const { w, side, trunk } = await withSide()
  await w.turn(trunk, "on")
  await w.turn(await w.inWorktree("other"), "work", { "c.txt": "c" })
  const seen = []
  const presses = ["diff", "versus", "read", "check", "stop", "go"]
  w.ui.diff = async (title) => void seen.push(title)
  w.ui.table = async ({ keys, note }) => {
    expect(
      keys
        .map(({ value }) => value)
        .filter((value) => value !== "win")
        .sort(),
    ).toEqual(presses.toSorted())
    seen.push(note)
    return { value: presses[seen.filter((text) => !/^(The changes|From)/.test(text)).length - 1], column: 0 }
  }
  expect(await w.run(trunk, "compare")).toContain("done: work")
  expect([...seen.filter(Boolean), w.ui.session]).toEqual([
    "The changes of side",
    "From side to other",
    expect.stringContaining("worktree.check"),
    "None of these branches is running.",
    side,
  ])
})

test("a closed branch waits outside the user's repository, in a checkout that git does not list", async () => {
  const { c, w, trunk } = await withSide()
  const before = readdirSync(c.at(".git"))
  const [{ id }] = await w.worktrees()
  const closed = await w.app.journals.worktrees(trunk).closedFolder(id)
  const asked = c.git("-C", closed, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
  expect([asked, standsFor(closed)]).toEqual([`${closed}\n${c.at(".git")}\n`, c.root])
  expect([readdirSync(c.at(".git")), c.git("worktree", "list").includes(closed)]).toEqual([before, false])
  expect(textOf(dirname(closed), "a.txt")).toBe(lines())
})

describe("a subagent that outlives its session's reply", () => {
  async function inBackground(w, parent) {
    await w.start(parent, "delegate")
    const { id } = w.host.add(session(), { parentID: parent, directory: w.folderOf(parent) })
    await w.start(id, "dig")
    w.story(id).streaming("half")
    w.story(parent).reply("started it")
    await w.halfOf(parent).sessionIdle(parent)
    return id
  }

  test("keeps files from being written under it, and what it writes is its session's work", async () => {
    const { c, w, side, trunk } = await withSide()
    const shared = await forkOf(w, trunk, "shared", {})
    const subagent = await inBackground(w, shared)
    expect(await w.ctree(side, "merge --record Done. --files --apply")).toContain("is working in")
    c.write({ "late.txt": "late" })
    await w.host.stop(subagent)
    await w.halfOf(subagent).sessionIdle(subagent)
    c.write({ "hand.txt": "by hand" })
    await w.ctree(shared, "merge --record Done.")
    expect(w.story(trunk).entries.at(-1).text).toMatch(/Files changed\nlate\.txt$/m)
  })

  test("counts as running, keeps its worktree and its branch, and is stopped by a discard", async () => {
    const { w, side, trunk, folder } = await withSide()
    const subagent = await inBackground(w, side)
    expect(await w.ctree(trunk, "trees")).toContain("1 running")
    expect(await w.ctree(trunk, "worktree remove side --apply")).toContain("still working")
    expect(await w.onRow(trunk, side, "delete")).toContain("is running")
    await w.onRow(trunk, side, "discard", true, "", "Keep")
    expect([await w.host.isBusy(subagent), existsSync(join(folder, "b.txt"))]).toEqual([false, true])
  })
})
