import { describe, expect, test } from "bun:test"
import { sampleSessions } from "../../harness/index.ts"
import { copyText } from "../../src/core/transcript/copy.ts"
import { isStep, windowOf } from "../../src/core/transcript/entry.ts"
import { toEntries } from "../../src/host/v1/entries.ts"
import type { Message } from "../../src/host/v1/message.ts"
import { applyEntries, locate } from "../../src/host/v1/server/apply.ts"
import { compaction, PROMPT, reply, text, tool, user } from "./v1-messages.ts"

const keysOf = (messages: Message[]) => toEntries(messages).map((entry) => entry.key)
const only = (message: Message) => toEntries([message])[0]

describe("V1 user messages", () => {
  test("messages of one millisecond get tie numbers by role", () => {
    expect(keysOf([user(5, [text("a")]), reply(5, [text("b")]), user(5, [text("c")], "n5")])).toEqual([
      "5u0",
      "5a0",
      "5u1",
    ])
  })

  test("attached text is counted apart from typed text and from images", () => {
    const files = ["text/plain", "application/x-directory", "image/png"].map((mime) => ({ type: "file", mime }))
    const read = ['Called the Read tool with the following input: {"filePath":"/p/a"}', "12345"]
    expect(
      only(user(1, [text("see @a"), ...read.map((said) => text(said, { synthetic: true })), ...files])),
    ).toMatchObject({
      text: "see @a",
      attachments: [{ kind: "media" }, { kind: "text", name: "/p/a", text: "12345" }].reverse(),
      author: "user",
      instructions: undefined,
    })
  })

  test.each([
    ["Continue if you have next steps, or stop", "host", false],
    ["The plan at plan.md has been approved", "host", true],
    ['<task id="ses_1" state="completed">', "subagent", false],
    ["Always answer in French.", "plugin", true],
  ])("%s is known by its author, and by whether it instructs", (said, author, instructs) => {
    const entry = only(user(1, [text(said, { synthetic: true })]))
    expect(entry).toMatchObject({ text: said, author })
    expect(entry.instructions).toBe(instructs ? said : undefined)
  })

  test("a record and an answer are copies, with or without the plan agent's reminder", () => {
    for (const extra of [[], [text("You are planning", { synthetic: true })]]) {
      const record = only(user(1, [text(copyText("◆ Decided", "e_1")), ...extra]))
      expect(record).toMatchObject({ kind: "copy", key: "1n0", action: "e_1" })
      const answer = only(user(1, [text("[ctree] fine", { ignored: true }), ...extra]))
      expect(answer).toMatchObject({ kind: "copy", key: "1n0", action: undefined, text: "[ctree] fine" })
    }
  })

  test("typed text that looks like an answer is the user's", () => {
    expect(only(user(1, [text("[ctree] what is this?")]))?.kind).toBe("user")
  })

  test("the empty step after an answer has no key", () => {
    const answer = user(1, [text("[ctree] fine", { ignored: true })])
    expect(keysOf([answer, reply(2, [], { parentID: "m1" })])).toEqual(["1n0"])
  })

  test("another plugin's bare message is translated", () => {
    const bare = { info: { id: "x", role: "user" }, parts: [text("hint")] } as unknown as Message
    expect(keysOf([user(1, [text("a")]), reply(2, []), bare])).toEqual(["1u0", "2a0", "2u0"])
  })
})

describe("V1 steps", () => {
  test("calls are keyed by place, with what the model is sent as their output", () => {
    const step = only(
      reply(2, [
        tool({ output: "one", attachments: [{}] }),
        text("between"),
        tool({ status: "error", error: "two" }),
        tool({ status: "error", error: "aborted", metadata: { interrupted: true, output: "three" } }),
        tool({ output: "four", time: { start: 1, end: 2, compacted: 3 } }),
        tool({ status: "running", metadata: { sessionId: "child" } }, "task"),
      ]),
    )
    expect(step).toMatchObject({
      usage: { input: 10, output: 2, reasoning: 1, cacheRead: 30, cacheWrite: 4 },
      calls: [
        { key: "2a0.0", status: "ok", output: "one", attachments: [{ kind: "media" }] },
        { key: "2a0.1", status: "error", output: "two" },
        { key: "2a0.2", status: "error", output: "three" },
        { key: "2a0.3", cleared: true },
        { key: "2a0.4", status: "running", child: "child" },
      ],
    })
  })

  test("signatures and changed files are noted", () => {
    const thought = { type: "reasoning", text: "hm", time: { start: 1, end: 4 } }
    const patches = [["a"], ["a", "b"]].map((files) => ({ type: "patch", files }))
    expect(only(reply(2, [{ ...thought, metadata: { anthropic: { signature: "s" } } }, ...patches]))).toMatchObject({
      signed: true,
      reasoningTime: { start: 1, end: 4 },
      files: ["a", "b"],
    })
    expect(only(reply(2, [{ ...thought, metadata: { openai: { itemId: "i" } } }]))).toMatchObject({ signed: false })
  })

  test("only the newest open step is running", () => {
    const open = (created: number) => reply(created, [], { time: { created }, finish: undefined })
    const ended = (created: number, name: string) => reply(created, [], { error: { name, data: {} } })
    const steps = toEntries([open(1), ended(2, "MessageAbortedError"), ended(3, "APIError"), open(4)]).filter(isStep)
    expect(steps.map((step) => step.status)).toEqual(["aborted", "aborted", "failed", "running"])
  })
})

describe("V1 compactions", () => {
  const head = [user(1, [text("a")]), reply(2, [text("b")])]
  const tail = [user(3, [text("c")]), reply(4, [tool({ output: "d" })])]
  const newer = [user(7, [text("e")])]

  test("a request, whose tail follows the summary, equals the stored window", () => {
    const stored = toEntries([...head, ...tail, ...compaction(5, "m3"), ...newer])
    expect(stored[4]).toMatchObject({ key: "5c0", id: "m5", summary: "summary", done: true, tailStart: "3u0" })
    expect(toEntries([...compaction(5, "m3"), ...tail, ...newer])).toEqual([...windowOf(stored)])
  })

  test("one that failed or is running is one entry that is not done", () => {
    for (const info of [{ error: { name: "APIError", data: {} } }, { finish: undefined }]) {
      expect(toEntries(compaction(5, undefined, info))).toMatchObject([{ kind: "compaction", done: false }])
    }
  })
})

describe("whole V1 sessions", () => {
  for (const { name, load } of sampleSessions()) {
    test(`${name} has unique keys, all its calls, and comes back unchanged`, async () => {
      const messages = (await load()).messages as unknown as Message[]
      const entries = toEntries(messages)
      expect(new Set(entries.map((entry) => entry.key)).size).toBe(entries.length)
      const calls = entries.filter(isStep).flatMap((step) => step.calls)
      expect(calls.length).toBe(messages.flatMap(({ parts }) => parts).filter(({ type }) => type === "tool").length)
      expect(calls.every((call) => typeof call.output === "string")).toBe(true)

      const applied = structuredClone(messages)
      applyEntries(applied, locate(applied, entries), entries, PROMPT)
      expect(applied).toEqual(messages)
    })
  }
})
