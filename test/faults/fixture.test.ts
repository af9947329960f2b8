import { expect, test } from "bun:test"
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { bodyOf } from "../../src/core/journal/edit.ts"
import { ActionSchema } from "../../src/core/journal/line.ts"
import { Tree } from "../../src/core/journal/tree.ts"
import { JournalFile } from "../../src/store/journal-file.ts"
import { session } from "../story.ts"
import { sessionOf } from "../unit/story-session.ts"

// Version 0.1 wrote this file, and users have others like it. If this test fails, change the code and not the file.
const { lines, damaged } = new JournalFile(join(import.meta.dir, "..", "fixtures", "journal-format-1.jsonl")).read()
const tree = new Tree("ses_1", lines)

test("a journal of the first release opens, and every line counts", () => {
  expect([tree.lines.length, damaged]).toEqual([22, []])
})

test("the fixtures hold every type of line, so a new type needs one of its own", () => {
  const folder = join(import.meta.dir, "..", "fixtures")
  const journals = readdirSync(folder).filter((name) => name.endsWith(".jsonl"))
  const lines = journals.flatMap((name) => new JournalFile(join(folder, name)).read().lines)
  const types = ActionSchema.def.options.flatMap((action) => action.shape.type.def.values)
  expect(new Set(lines.map(({ type }) => type))).toEqual(new Set(types))
})

test("its branches and labels mean what they meant", () => {
  expect([...tree.branches.values()].map(({ name, status, note, model }) => [name, status, note ?? model?.id])).toEqual(
    [
      ["files", "rejected", "Too slow."],
      ["redis", "squashed", "claude-opus-5-1"],
      ["dead-end", "discarded", "no good"],
      ["named-later", "open", undefined],
      [undefined, "abandoned", undefined],
    ],
  )
  expect([[...tree.labels.values()], [...tree.forgotten]]).toEqual([["基线 ✓"], ["ses_5"]])
})

test("its edits stand as they stood, in the trunk and in a fork", () => {
  const active = (session: string) =>
    tree
      .journalOf(session)
      .edits.filter((applied) => applied.active)
      .map(({ edit }) => (edit.kind === "pin" ? "pin" : `${edit.cause} ${edit.kind}`))
      .join(", ")
  expect(active("ses_4")).toBe("crop range, crop stub, pin, summary range, record note")
  expect(active("ses_1")).toBe(
    "crop range, pin, summary range, record note, files note, prune range, duplicate stub, error stub, " +
      "acknowledgement note, trim stub, trim stub, trim range, trim range",
  )
})

test("the totals that were written before a compaction still count after it", () => {
  const { lines } = new JournalFile(join(import.meta.dir, "..", "fixtures", "journal-tally.jsonl")).read()
  const { savings } = sessionOf(session().compact(), {}, lines)
  expect(savings).toMatchObject({ requests: 240, extraRequests: 2, compactionsAlone: 1, isWhole: true })
  expect(savings.dollars).toBeWithin(1, 1.83)
})

test("a branch keeps its worktree and its race's limit", () => {
  const { lines } = new JournalFile(join(import.meta.dir, "..", "fixtures", "journal-worktrees.jsonl")).read()
  const branch = new Tree("ses_1", lines).branches.get("ses_2")
  expect(branch).toMatchObject({ worktree: { id: "w1", path: "/data/w1/project" }, limit: 2, reachedLimit: true })
})

test("crops of parts and of steps, and an edited summary, stand as they stood", () => {
  const { lines } = new JournalFile(join(import.meta.dir, "..", "fixtures", "journal-parts.jsonl")).read()
  const edits = new Tree("ses_1", lines).journalOf("ses_1").edits.filter(({ active }) => active)
  expect(edits.map(({ edit }) => edit)).toMatchObject([
    { kind: "range", cause: "crop", block: 1 },
    { kind: "part", of: { start: 6, end: 2406 } },
    { kind: "part", of: 0 },
    { kind: "range", cause: "prune", block: 2, text: expect.stringContaining("My words.") },
  ])
})

test("its edits get the parts of their text as fields", () => {
  const edits = lines.flatMap(({ data }) => data.edits).filter((edit) => edit.kind !== "pin")
  const of = (cause: string) => edits.filter((edit) => edit.cause === cause)
  for (const crop of of("crop")) expect(crop).toMatchObject({ hash: /sha8 (\w{8})/.exec(crop.text)?.[1] })
  expect(of("record")[0]).toMatchObject({ title: "Decision: redis", bodyAt: "◆ Decision: redis\n\n".length })
  for (const edit of ["record", "summary", "prune", "files"].flatMap(of)) expect(bodyOf(edit)).toMatch(/^\s*[^\s◆◇[]/)
})

test("a rename, a reopening and a new trunk mean what they meant", () => {
  const { lines } = new JournalFile(join(import.meta.dir, "..", "fixtures", "journal-managed.jsonl")).read()
  const { branches, trunk } = new Tree("ses_1", lines)
  expect([branches.get("ses_2"), trunk]).toMatchObject([{ name: "renamed", status: "open" }, "ses_3"])
})
