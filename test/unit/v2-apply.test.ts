import { describe, expect, test } from "bun:test"
import { withTags } from "../../src/core/projection/tags.ts"
import type { Entry, NoteEntry } from "../../src/core/transcript/entry.ts"
import { applyProjection } from "../../src/host/v2/server/apply.ts"
import { TranscriptMirror } from "../../src/host/v2/server/transcript-mirror.ts"
import type { Message, Row } from "../../src/host/v2/types.ts"
import { call, failedCall, messagesOf, step, synthetic, user } from "./v2-rows.ts"

const note = (text: string): NoteEntry => ({ kind: "note", key: text, id: text, created: 0, text })
const system: Row = { type: "system", id: "msg_sys", time: { created: 0 }, text: "tools changed" }

function send(rows: Row[], edit: (entries: readonly Entry[]) => readonly Entry[]): Message[] {
  const messages = messagesOf(rows)
  const untouched = JSON.stringify(messages)
  const window = new TranscriptMirror(rows)
  const sent = applyProjection(
    messages,
    { entries: window.entries, owners: window.settle(messages) },
    edit(window.entries),
  )
  expect(JSON.stringify(messages)).toBe(untouched)
  return sent
}

const read = (messages: Message[]): unknown[] =>
  messages.flatMap(({ content }) =>
    content.map((part) => (part.type === "tool-result" ? part.result.value : "text" in part ? part.text : part.type)),
  )

const stubAt = (place: number) => (entries: readonly Entry[]) =>
  entries.map((entry) =>
    entry.kind === "step"
      ? { ...entry, calls: entry.calls.map((one, index) => (index === place ? { ...one, stub: "[cropped]" } : one)) }
      : entry,
  )

describe("a projection applied to a V2 request", () => {
  test("changes nothing when it edits nothing", () => {
    const rows = [user(1, "hi"), step(2, [call("a")]), system, step(3, []), step(4, ["done"])]
    expect(send(rows, (entries) => entries)).toEqual(messagesOf(rows))
  })

  test("removes a step with its results, and leaves a system message where it was", () => {
    const rows = [user(1, "hi"), step(2, [call("a"), call("b")]), system, step(3, ["mid"]), user(4, "next")]
    const sent = send(rows, (entries) => entries.toSpliced(1, 2, { ...note("summary"), historic: true }))
    expect(read(sent)).toEqual(["hi", "summary", "tools changed", "next"])
  })

  test("keeps a note in place as the request grows", () => {
    const rows = [user(1, "hi"), step(2, [call("a")])]
    const nudge = (entries: readonly Entry[]) => entries.toSpliced(2, 0, note("nudge"))
    const first = send(rows, nudge)
    expect(send([...rows, system, step(3, ["ok"])], nudge).slice(0, first.length)).toEqual(first)
  })

  test("joins notes to the only prompt, before it and after it", () => {
    const sent = send([user(1, "hi")], (entries) => [note("a"), ...entries, note("z")])
    expect(read(sent)).toEqual(["a\n\nhi\n\nz"])
  })

  test("stubs the right one of several calls with one id", () => {
    const sent = send([step(1, [call("a"), call("b"), call("c")])], stubAt(1))
    expect(read(sent).slice(3)).toEqual(["a", "[cropped]", "c"])
  })

  test("a stub replaces attachments and error text, and the id follows it", () => {
    const picture = call("seen")
    if (picture.state.status === "completed")
      picture.state.content.push({ type: "file", uri: "PIXELS", mime: "image/png" })
    for (const part of [picture, failedCall("SECRET")]) {
      const sent = send([step(1, [part])], (entries) => withTags(stubAt(0)(entries), 7))
      expect(read(sent)).toEqual(["tool-call", "[cropped]\n[m7]"])
    }
  })

  test("ids end user texts, results and errors", () => {
    const sent = send([user(1, "hi"), step(2, [call("a", "1"), failedCall("gone", "2")])], (all) => withTags(all, 1))
    expect(read(sent)).toEqual([
      "hi\n[m1]",
      "tool-call",
      "tool-call",
      "a\n[m2]",
      expect.stringMatching(/gone.*\n\[m3\]$/),
    ])
  })

  test("a migrated attachment goes or stays with its message", () => {
    const rows = [user(1, "see"), synthetic(1, "the file"), user(2, "next")]
    expect(read(send(rows, (entries) => withTags(entries, 1)))).toEqual(["see\n[m1]", "the file", "next\n[m2]"])
    expect(read(send(rows, (entries) => entries.slice(1)))).toEqual(["next"])
  })

  test("drops reasoning and nothing else", () => {
    const rows = [step(1, [{ type: "reasoning", text: "hm" }, "so", call("a")])]
    const sent = send(rows, (entries) => entries.map((entry) => ({ ...entry, reasoningDropped: true })))
    expect(read(sent)).toEqual(["so", "tool-call", "a"])
  })

  test("refuses a projection that reorders messages", () => {
    expect(() => send([user(1, "a"), user(2, "b")], (entries) => entries.toReversed())).toThrow()
  })
})
