import { expect, test } from "bun:test"
import type { Call, Entry } from "../../src/core/transcript/entry.ts"
import { toEntries } from "../../src/host/v1/entries.ts"
import type { Message } from "../../src/host/v1/message.ts"
import { applyEntries, locate } from "../../src/host/v1/server/apply.ts"
import { splitSystem } from "../../src/host/v1/server/system-prompt.ts"
import { compaction, PROMPT, reply, text, tool, user } from "./v1-messages.ts"

function applied(messages: Message[], edit: (entries: Entry[]) => Entry[]): Message[] {
  const entries = toEntries(messages)
  applyEntries(messages, locate(messages, entries), edit(entries), PROMPT)
  return messages
}

const onCalls = (change: Partial<Call>) => (entries: Entry[]) =>
  entries.map((entry) =>
    entry.kind === "step" ? { ...entry, calls: entry.calls.map((call) => ({ ...call, ...change })) } : entry,
  )

const results = () => [
  reply(2, [
    tool({ output: "SECRET", attachments: [{ url: "data:SECRET" }] }),
    tool({ status: "error", error: "SECRET" }),
    tool({ status: "error", error: "aborted", metadata: { interrupted: true, output: "SECRET" } }),
    tool({ output: "SECRET", time: { start: 1, end: 2, compacted: 3 } }),
  ]),
]

const outputs = (messages: Message[]) =>
  toEntries(messages).flatMap((entry) => (entry.kind === "step" ? entry.calls.map((call) => call.output) : []))

test("a stub leaves no output, error, partial output or attachment", () => {
  const messages = applied(results(), onCalls({ stub: "[cropped]", tag: 4 }))
  expect(JSON.stringify(messages)).not.toContain("SECRET")
  expect(outputs(messages)).toEqual(["[cropped]\n[m4]", "[cropped]\n[m4]", "[cropped]\n[m4]", "[cropped]"])
})

test("a tag ends every result that the host has not cleared, and keeps attachments", () => {
  const messages = applied(results(), onCalls({ tag: 4 }))
  expect(outputs(messages)).toEqual(["SECRET\n[m4]", "SECRET\n[m4]", "SECRET\n[m4]", "SECRET"])
  expect(JSON.stringify(messages)).toContain("data:SECRET")
})

test("a user message's tag follows the typed text, not the host's reminder", () => {
  const messages = [user(1, [text("do it"), text("reminder", { synthetic: true })])]
  applied(messages, (entries) => entries.map((entry) => ({ ...entry, tag: 1 })))
  expect(messages[0]?.parts).toMatchObject([{ text: "do it\n[m1]" }, { text: "reminder" }])
})

test("absent entries go, notes come, and a compaction keeps both its messages", () => {
  const note: Entry = { kind: "note", key: "e_1", id: "e_1", created: 0, text: "noted" }
  const messages = [...compaction(5, "m3"), user(3, [text("a")]), reply(4, [text("b")]), user(7, [text("c")])]
  applied(messages, (entries) => entries.toSpliced(1, 2, note))
  expect(messages.map(({ info }) => info.id)).toEqual(["m5", "m6", "m7"])
  expect(messages[2]?.parts.map((part) => part.text).join("|")).toMatch(/^noted\W+c$/)
})

test("dropped reasoning takes the blank text that parted its blocks", () => {
  const thought = { type: "reasoning", text: "hm" }
  const messages = [reply(2, [thought, text(""), thought, text("said"), tool({ output: "x" })])]
  applied(messages, (entries) => entries.map((entry) => ({ ...entry, reasoningDropped: true })))
  expect(messages[0]?.parts.map((part) => part.type)).toEqual(["text", "tool"])
})

test("applying twice equals applying once", () => {
  const once = applied(results(), onCalls({ tag: 4 }))
  expect(applied(applied(results(), onCalls({ tag: 4 })), onCalls({ tag: 4 }))).toEqual(once)
})

test("an entry that is not in the request leaves it whole", () => {
  const messages = results()
  const withStranger = (entries: Entry[]) => [...onCalls({ stub: "x" })(entries), ...toEntries([reply(9, [])])]
  expect(() => applied(messages, withStranger)).toThrow("m9")
  expect(messages).toEqual(results())
})

test("the system prompt is cut into named pieces that add up to it", () => {
  const joined = "Be good.\nYou are powered by the model named m.\n<env>\nInstructions from: /p/AGENTS.md\nTabs.\n"
  const pieces = splitSystem([joined])
  expect(pieces.map(({ name }) => name)).toEqual(["Base prompt", "Environment", "/p/AGENTS.md"])
  expect(pieces.map(({ text }) => text).join("")).toBe(joined)
})
