import { expect, test } from "bun:test"
import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as fc from "fast-check"
import { entryOver, foldersAbove } from "../../src/store/files/paths.ts"
import { filesBelow, TREE, useCheckouts } from "./checkout.ts"

const checkout = useCheckouts()
const runs = (numRuns) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: Number(process.env.RUNS ?? numRuns),
  endOnFailure: true,
})
const NO_TIME_LIMIT = 2 ** 31 - 1
const LARGEST = 300

const name = fc.constantFrom("a", "b", "a b", "line\nbreak", "дом", "x.log", "-rf", ":(top)*")
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"))
const rules = fc
  .subarray(["*.log", "b", "/a/", "дом", "!x.log", "a b/*", ".gitignore"], { maxLength: 2 })
  .map((all) => all.join("\n"))
const text = fc.constantFrom("", "one\n", "one\r\ntwo\r\n", "$Id$\nno end", "\0\xff", "L".repeat(LARGEST + 1))
const edit = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({ path, text, mode: fc.constantFrom(0o644, 0o644, 0o600, 0o755, 0o700, 0o664, 0o444) }),
  },
  { weight: 3, arbitrary: fc.record({ existing: fc.nat(), text: fc.option(text, { freq: 3 }) }) },
  { weight: 2, arbitrary: fc.record({ path: fc.constantFrom(".gitignore", "a/.gitignore"), text: rules }) },
  fc.record({ path: fc.constantFrom(".git/info/exclude", "../excludes"), text: rules }),
  fc.record({ path: fc.constant(".gitattributes"), text: fc.constantFrom("* text\n", "* text eol=crlf ident\n") }),
  fc.record({ path, link: fc.constantFrom("a", "..", "nowhere") }),
  fc.record({ path: name, text: fc.constant(null) }),
  fc.record({ path: name, nested: fc.constant(true) }),
  fc.record({ track: fc.nat() }),
)
const edits = fc.array(edit, { minLength: 2, maxLength: 8, size: "max" })
const move = fc.record({ byHand: edits, turn: edits, to: fc.nat(), back: fc.boolean() })

const statOf = (path) => (existsSync(join(path, "..")) ? lstatSync(path, { throwIfNoEntry: false }) : undefined)

function make(c, change) {
  const present = Object.keys(c.disk()).filter((path) => !path.includes(".git/"))
  const path = change.path ?? present[(change.existing ?? change.track) % present.length]
  if (path === undefined) return
  if ("track" in change)
    return Bun.spawnSync(["git", "--literal-pathspecs", "add", "-f", "--", path], { cwd: c.root, env: process.env })
  for (const folder of foldersAbove(path)) {
    if (!statOf(c.at(folder))?.isDirectory()) rmSync(c.at(folder), { force: true })
    mkdirSync(c.at(folder), { recursive: true })
  }
  if (!change.nested || !statOf(c.at(path))?.isDirectory()) rmSync(c.at(path), { recursive: true, force: true })
  if (change.nested) c.git("init", "-q", "--template=", "--", path)
  else if (change.link) symlinkSync(change.link, c.at(path))
  else if (change.text !== null) writeFileSync(c.at(path), change.text, "latin1")
  if (change.mode) c.chmod(path, change.mode)
}

/** The disk, and which of its files are out of bounds by git's own word. */
function look(c) {
  const disk = c.disk()
  const listed = new Set(c.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))
  const isNested = (path) => foldersAbove(path).some((folder) => existsSync(c.at(`${folder}/.git`)))
  const barred = Object.keys(disk).filter((path) => !listed.has(path) || isNested(path) || disk[path].length > LARGEST)
  const folders = c.git("ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory").split("\0")
  const nested = Object.keys(disk).flatMap((path) => path.match(/^.*?\/(?=\.git\/)/s) ?? [])
  return { disk, barred: new Set([...barred, ...folders, ...nested]) }
}

const access = (file) => (file?.startsWith("->") === false ? Number.parseInt(file, 8) : undefined)
const contents = (file) => file?.replace(/^\d+/, (mode) => (Number.parseInt(mode, 8) & 0o100 ? "x" : "-"))

test(
  "every swap is exact but for what it names, undo is exact, and ignored files and the repository never change",
  async () => {
    let written = 0
    const story = fc.property(edits, fc.array(move, { minLength: 3, maxLength: 3 }), async (first, moves) => {
      const c = checkout({}, { fileBytes: LARGEST })
      c.git("config", "--global", "core.excludesFile", join(c.home, "excludes"))
      const saved = []
      /** Files that were out of bounds at some swap may stay so, even where the rules now let them in. */
      const onceBarred = new Set()
      for (const change of first) make(c, change)
      for (const { byHand, turn, to, back } of moves) {
        const start = look(c)
        const key = await c.turn(TREE, () => turn.forEach((change) => void make(c, change)))
        saved.push({ ...start, goal: c.place(TREE, key, "start") }, { ...look(c), goal: c.place(TREE, key, "end") })
        for (const change of byHand) make(c, change)

        const [before, then, repository] = [look(c), saved[to % saved.length], filesBelow(c.at(".git"))]
        const swap = await c.apply(then.goal)
        const after = c.disk()
        written += swap.plan.files.length
        const skipped = new Set(swap.plan.skipped.map(({ path }) => path))
        for (const path of Object.keys({ ...before.disk, ...then.disk, ...after })) {
          const [was, wanted, is] = [before.disk[path], then.disk[path], after[path]]
          const mayStay =
            entryOver(onceBarred, path) || then.barred.has(path) || (!wanted && entryOver(then.barred, path))
          if (before.barred.has(path) || skipped.has(path)) expect([path, is]).toEqual([path, was])
          else if (is !== was || !mayStay) expect([path, contents(is)]).toEqual([path, contents(wanted)])
          if (is === was || access(is) === undefined) continue
          expect([path, access(is) & 0o666 & ~(access(wanted) & (access(was) ?? 0o777))]).toEqual([path, 0])
          if (was === undefined) expect([path, is]).toEqual([path, wanted])
        }
        for (const path of before.barred) onceBarred.add(path)
        if (back) {
          for (const path of look(c).barred) onceBarred.add(path)
          const undo = await c.undo(swap)
          expect({ skipped: undo.plan.skipped, disk: c.disk() }).toEqual({ skipped: [], disk: before.disk })
        }
        expect(filesBelow(c.at(".git"))).toEqual(repository)
      }
      c.remove()
    })
    await fc.assert(story, runs(6))
    expect(written).toBeGreaterThan(0)
  },
  NO_TIME_LIMIT,
)

const session = fc.constantFrom(TREE, "a", "b", "c")
const action = fc.oneof(
  { weight: 4, arbitrary: fc.record({ turn: session }) },
  { weight: 3, arbitrary: fc.record({ bring: session }) },
  { weight: 2, arbitrary: fc.constant({ hand: true }) },
  fc.record({ undo: fc.nat() }),
)

test(
  "after any walk among branches, a merge holds the winner's and the parent's lines, the user's, and no rival's",
  async () => {
    const story = fc.property(fc.array(action, { minLength: 5, maxLength: 12, size: "max" }), async (actions) => {
      const c = checkout({ f: Array.from({ length: 50 }, (_, line) => `${line}\n`).join("") })
      await c.turn(TREE)
      c.fork(TREE, "a", "b", "c")
      const written = []
      const swaps = []
      /** Each edit has a line of its own in one shared file, and a file of its own. */
      function edit(author) {
        const word = `${author}-${written.length}`
        c.write({ f: c.read("f").replace(`\n${written.length * 3 + 1}\n`, `\n${word}\n`), [word]: `${word}\n` })
        written.push(word)
      }
      const onDisk = () => c.read("f").match(/^\w+-\d+$/gm) ?? []
      for (const { turn, bring, hand, undo } of [{ turn: "a" }, ...actions]) {
        if (turn) await c.turn(turn, () => edit(turn))
        else if (hand) edit("hand")
        else if (bring) swaps.push(await c.apply(c.tip(bring)))
        else if (swaps.length > 0) swaps.push(await c.undo(swaps[undo % swaps.length]))
      }
      const [before, present] = [c.disk(), onDisk()]
      const swap = await c.apply(c.merge("a", "b"))
      const parents = written.filter((word) => word.startsWith(TREE)).slice(-1)
      const needed = [
        ...written.filter((word) => word.startsWith("a-")),
        ...parents,
        ...present.filter((word) => !word.startsWith("b-")),
      ]
      expect(onDisk()).toEqual(expect.arrayContaining(needed))
      expect(onDisk().filter((word) => word.startsWith("b-"))).toEqual([])
      expect(Object.keys(c.disk()).sort()).toEqual(["f", ...onDisk()].sort())
      await c.undo(swap)
      expect(c.disk()).toEqual(before)
      c.remove()
    })
    await fc.assert(story, runs(4))
  },
  NO_TIME_LIMIT,
)
