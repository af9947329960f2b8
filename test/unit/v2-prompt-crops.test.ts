import { describe, expect, test } from "bun:test"
import { cropEdits, croppableResults, cropsByContent, Projection, project, withTags } from "../../src/core/index.ts"
import { toEntries } from "../../src/host/v2/entries.ts"
import { applyProjection } from "../../src/host/v2/server/apply.ts"
import { applyPatch, patchFor } from "../../src/host/v2/server/checkpoint.ts"
import { alignWith, outlineOf } from "../../src/host/v2/server/native-compaction.ts"
import { readMessages } from "../../src/host/v2/server/read-messages.ts"
import { text } from "../story.ts"
import { user } from "./v2-rows.ts"

const plain = (text) => ({ type: "text", text })
const file = (name, text) => ({ ...plain(`\n\nAttached file: ${name}\n\n${text}`), metadata: { attachment: { name } } })
const words = `Why?\n\n${text(1000, "PASTED")}\n\nBe brief.`
const output = `${text(1000, "PRINTED")} LAST`

const rows = [
  {
    ...user(1, words),
    skills: [{ name: "tidy", text: `SKILL ${text(300)}` }],
    files: [
      { name: "a.png", mime: "image/png", data: "AAAA" },
      { name: "b.txt", mime: "text/plain", data: btoa("SECRET") },
      { name: "c.txt", mime: "text/plain", data: btoa("WANTED") },
    ],
  },
  { type: "shell", id: "msg_shell", time: { created: 2 }, command: "cat log", output: { output } },
]
const content = [
  plain(rows[0].skills[0].text),
  plain(words),
  plain("Attached file: /project/a.png"),
  { type: "media", filename: "a.png" },
  file("b.txt", "SECRET"),
  file("c.txt", "WANTED"),
]
const shell = `The following shell command was executed by the user:\n\nCommand:\ncat log\n\nOutput:\n${output}`
const messages = [
  { id: rows[0].id, role: "user", content },
  { id: "msg_shell", role: "user", content: [plain(shell)] },
]

const entries = toEntries(rows)
const stored = new Projection(entries, [])
const results = croppableResults(stored, { minTokens: 0, olderThan: 0, keep: [] })
const line = { type: "crop.applied", id: "e_1", data: { tip: null } }
const edits = cropEdits(stored, results, ["1u0.text", "1u0.2", "2u0"]).map((edit, place) => ({
  id: `e_1#${place}`,
  edit,
  line,
  active: true,
  switches: [0],
}))

const markers = (sent) => [
  ...new Set(JSON.stringify(sent).match(/SKILL|Be brief|PASTED|SECRET|WANTED|PRINTED|LAST|MEMO/g)),
]
const KEPT = ["SKILL", "Be brief", "WANTED"]

describe("a paste, a file and an output stay out of a V2 request", () => {
  const located = { entries, owners: [0, 1] }

  test("beside a skill and an image, and the id follows the words", () => {
    const sent = applyProjection(messages, located, project(withTags(entries, 1), edits))
    expect(markers(sent)).toEqual(KEPT)
    expect(sent[0].content[1].text).toEndWith("Be brief.\n[m1]")
  })

  test("when another plugin has added text of its own, and rewritten the paste", () => {
    for (const seen of [words, words.replaceAll("fox", "***")]) {
      const added = messages.with(0, { ...messages[0], content: [...content.with(1, plain(seen)), plain("MEMO")] })
      expect(markers(applyProjection(added, located, project(entries, edits)))).toEqual([...KEPT, "MEMO"])
    }
  })

  test("after the provider's own compaction", () => {
    const aligned = alignWith(outlineOf(entries), readMessages(messages))
    expect(markers(applyProjection(messages, aligned, project(aligned.entries, edits)))).toEqual(KEPT)
  })

  test("when the stored rows cannot be read", () => {
    const seen = readMessages(messages)
    const sent = project(seen.entries, cropsByContent(seen.entries, edits))
    expect(markers(applyProjection(messages, seen, sent))).toEqual(KEPT)
  })
})

test("a checkpoint's tail keeps the opening of a long output that nobody cropped", () => {
  const tail = `[Shell]: cat log\n${output.slice(0, 1250)}\n[truncated]`
  expect(applyPatch(tail, patchFor(tail, entries.slice(1)))).toBe(tail)
})
