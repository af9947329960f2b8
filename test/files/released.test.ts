// Version 0.2.0 wrote this journal and this store in one piece of work. If a test fails, change the code and not the files.
//
//   ses_1, the trunk ─ first ─┬─ ses_2 "aside": side.txt, and notes.txt by hand
//                             ├─ ses_3, a racer in a worktree: line 15 of a.txt, merged
//                             └─ ses_4, its rival
import { expect, test } from "bun:test"
import { execFileSync } from "node:child_process"
import { createHash } from "node:crypto"
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { Tree } from "../../src/core/journal/tree.ts"
import { JournalFile } from "../../src/store/journal-file.ts"
import { worktreesIn } from "../../src/store/worktrees/open.ts"
import { filesBelow, lines, summary, useCheckouts } from "./checkout.ts"

const FIXTURES = join(import.meta.dir, "../fixtures")
const journal = new JournalFile(join(FIXTURES, "journal-0.2.0.jsonl")).read()
const tree = new Tree("ses_1", journal.lines)
const checkout = useCheckouts()

/** The project and its store, as that version would have left them in a new checkout's folder. */
function unpacked() {
  const c = checkout()
  c.write({ ".git": null })
  execFileSync("tar", ["-xpzf", join(FIXTURES, "files-0.2.0.tar.gz"), "--no-same-owner", "-C", c.home])
  c.data = join(c.data, "opencode/context-tree")

  // A store is named after its project's path, and its records hold paths. The naming is part of the format.
  const nameOf = (path) => `project-${createHash("sha256").update(path).digest("hex").slice(0, 12)}`
  const [oldName] = readdirSync(join(c.data, "files"))
  const [store, worktree] = [nameOf(c.at(".git")), tree.branches.get("ses_3").worktree.path]
  const oldHome = worktree.slice(0, worktree.indexOf("/data/"))
  const checkouts = join(c.data, "files", store, "checkouts")
  renameSync(join(c.data, "files", oldName), dirname(checkouts))
  renameSync(join(checkouts, nameOf(`${oldHome}/project`)), join(checkouts, nameOf(c.root)))
  for (const path of new Bun.Glob("data/**/{root,*.json,*.jsonl}").scanSync({ cwd: c.home, absolute: true }))
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(oldHome, c.home).replaceAll(oldName, store))
  c.files = c.open()
  return c
}

const firstTurn = () => journal.lines.find(({ type }) => type === "pin.set").data.edits[0].key
const swaps = () => journal.lines.filter(({ type }) => type === "files.swapped").map(({ data }) => data.swap)
const place = (lineage, turn, at) => ({ kind: "place", tree: "ses_1", place: { lineage, turn, at } })

test("the journal opens whole, with every type of line that the version writes", () => {
  const types = new Set(tree.lines.map(({ type }) => type))
  expect([journal.damaged, tree.lines.length, types.size]).toEqual([[], 34, 26])
})

test("its branches and edits mean what they meant", () => {
  expect([...tree.branches.values()].map(({ name, status, worktree }) => [name, status, Boolean(worktree)])).toEqual([
    ["aside", "rejected", false],
    ["claude-opus-5-1", "squashed", true],
    ["gpt-mini", "rejected", true],
    ["native", "open", false],
  ])
  expect([tree.trunk, [...tree.labels.values()], [...tree.forgotten]]).toEqual(["ses_1", ["baseline"], ["ses_5"]])
  const edits = tree.journalOf("ses_1").edits.flatMap(({ active, edit }) => (active ? edit : []))
  expect(edits.map(({ cause, kind }) => (cause ? `${cause} ${kind}` : kind)).join(", ")).toBe(
    `record note, crop stub, crop part, pin, summary range, prune range, acknowledgement note${", trim range".repeat(4)}`,
  )
  expect(edits.find(({ cause }) => cause === "prune").text).toEndWith("My own words.")
})

test("the store gives back a turn's exact bytes, links and permissions, and leaves an erased file alone", async () => {
  const c = unpacked()
  await c.apply(place(["ses_1"], firstTurn(), "start"))
  const untouched = { ".gitignore": "644 *.log\n", "key.pem": "644 SECRET", "noise.log": "644 noise" }
  expect(c.disk()).toEqual({ ...untouched, "a.txt": `644 ${lines()}` })
  await c.apply(place(["ses_1"], firstTurn(), "end"))
  expect(c.disk()).toEqual({
    ...untouched,
    "a.txt": `644 ${lines({ 1: "first" })}`,
    "bin/run": "755 #!/bin/sh\n",
    "crlf.txt": "644 one\r\ntwo\r\n",
    link: "-> a.txt",
    "private.txt": "600 mine\n",
  })
  expect(await c.objects()).not.toContain("SECRET")
})

test("a branch keeps its changes, and the journal's swaps can be undone and restored", async () => {
  const c = unpacked()
  const [aside] = await c.files.changes("ses_1", [{ lineage: ["ses_1", "ses_2"] }])
  expect(summary(aside.files)).toEqual(["added side.txt +1 -0"])
  const [bringing, merge] = swaps()
  expect((await c.files.kept()).map(({ swap }) => swap)).toEqual([
    expect.any(String),
    expect.any(String),
    merge,
    bringing,
  ])
  await c.undo({ id: merge })
  await c.apply({ kind: "restore", swap: bringing })
  expect(c.texts()).toMatchObject({ "a.txt": lines({ 1: "first" }), "side.txt": "side\n", "notes.txt": "by hand\n" })
})

test("a removed worktree opens again with its files", async () => {
  const c = unpacked()
  const { worktrees } = worktreesIn(c.root, { data: c.data })({ copy: [], timeout: 1 })
  const { path } = await worktrees.reopen(tree.branches.get("ses_4").worktree.id)
  expect(filesBelow(path)["a.txt"]).toBe(`644 ${lines({ 1: "first", 15: "rival" })}`)
})
