import { expect, test } from "bun:test"
import { planLines, statusLines } from "../../src/app/files/wording.ts"
import { shownPath } from "../../src/core/file-change.ts"

const file = (path, more = {}) => ({ path, kind: "changed", added: 2, removed: 1, binary: false, ...more })

test("a plan names its files, and then all that needs care, even of files that are not shown", () => {
  const plan = {
    files: [
      file("b", { kind: "renamed", from: "a" }),
      file("logo.png", { kind: "added", binary: true }),
      file("notes"),
    ],
    byHand: ["notes"],
    conflicts: [{ path: "c", kind: "modify/delete" }],
    uncertain: ["d"],
    exposed: [".env"],
    skipped: [{ path: "dump.sql", why: "large" }],
    headMoved: true,
  }
  expect(planLines(plan, 2)).toEqual([
    "a → b +2 −1",
    "logo.png binary (new)",
    "and 1 more: 3 files in all, +6 −3",
    "⚠ Replaces your own changes to notes. Undo brings them back.",
    "⚠ Conflict in c (modify/delete)",
    "⚠ May hold work of more than one branch: d.",
    "⚠ Git will no longer ignore .env. Take care what you commit.",
    "Not touched: dump.sql (over 10 MiB).",
    "⚠ HEAD has moved since these files were saved. It stays where it is.",
  ])
})

test("a name stays one line of plain text", () => {
  expect(["a b/дом", "a\nb", "\x1b[2J\u202e"].map(shownPath)).toEqual(["a b/дом", '"a\\nb"', '"\\u001b[2J\\u202e"'])
})

test("the status gives the size, and what is not covered", () => {
  const status = {
    available: true,
    store: "/s",
    bytes: 3 * 2 ** 20,
    kept: 1,
    uncovered: [{ path: "lib/", why: "nested" }],
  }
  expect(statusLines(status)).toEqual([
    "Saved files take 3.1 MB in /s, with 1 swap kept.",
    "Neither saved nor touched: lib/ (a repository of its own).",
  ])
})
