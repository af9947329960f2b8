import { describe, expect, test } from "bun:test"
import { copyText } from "../../src/core/transcript/copy.ts"
import { toEntries } from "../../src/host/v2/entries.ts"
import { toModel } from "../../src/host/v2/models.ts"
import { awaitsReply } from "../../src/host/v2/server/quiet.ts"
import type { Row, StoredModel } from "../../src/host/v2/types.ts"
import { call, compaction, failedCall, idle, step, synthetic, user } from "./v2-rows.ts"

const RECORD = copyText("◆ Decided", "e_1")
const keys = (rows: Row[]) => toEntries(rows).map((entry) => entry.key)

describe("V2 rows as entries", () => {
  test("keys come from time, role and tie, and bookkeeping has none", () => {
    const twin = { ...user(5, "again"), id: "msg_twin" }
    const rows = [user(5, "hi"), idle(5), twin, step(5, ["yo"]), compaction(6), synthetic(7, RECORD)]
    expect(keys(rows)).toEqual(["5u0", "5u1", "5a0", "6c0", "7n0"])
  })

  test("a result's place counts calls only, whatever their ids", () => {
    const [entry] = toEntries([step(1, ["look", call("one"), "and", failedCall("gone")])])
    expect(entry).toMatchObject({
      text: "look\nand",
      usage: { input: 10, output: 2, reasoning: 1, cacheRead: 100, cacheWrite: 5 },
      calls: [
        { key: "1a0.0", status: "ok", output: "one" },
        { key: "1a0.1", status: "error", output: "gone" },
      ],
    })
  })

  test("a record is a copy whether V1 or V2 stored it", () => {
    for (const row of [user(1, RECORD), synthetic(1, RECORD)]) {
      expect(toEntries([row])).toMatchObject([{ kind: "copy", key: "1n0", action: "e_1", text: RECORD }])
    }
  })

  test("an answer is a copy, but the same words typed by a user are not", () => {
    const rows = [
      synthetic(1, "[ctree]", { description: "All well." }),
      user(2, "[ctree] is nice"),
      synthetic(3, "Go on"),
    ]
    expect(toEntries(rows)).toMatchObject([
      { kind: "copy", action: undefined, text: "All well." },
      { kind: "user", author: "user" },
      { kind: "user", author: "plugin" },
    ])
  })

  test("what migration leaves of V1's messages has V1's keys", () => {
    const emptiedAnswer = user(1, "")
    const entries = toEntries([emptiedAnswer, user(2, "see @a.txt"), synthetic(2, "the file's text")])
    expect(entries).toMatchObject([
      { kind: "copy", key: "1n0", action: undefined },
      { kind: "user", key: "2u0", text: "see @a.txt", attachments: [{ kind: "text" }] },
    ])
  })

  test("a message that is only a picture is the user's", () => {
    const files = [{ mime: "image/png", data: "AAAA", source: { type: "inline" } }]
    expect(toEntries([user(1, "", { files })])).toMatchObject([{ kind: "user", attachments: [{ kind: "media" }] }])
  })

  test("only the newest step can be running", () => {
    const open = (created: number) => step(created, [], { time: { created }, finish: undefined, tokens: undefined })
    expect(toEntries([open(1), open(2)])).toMatchObject([
      { status: "aborted" },
      { status: "running", usage: undefined },
    ])
  })

  test("a failed compaction is not done", () => {
    expect(toEntries([compaction(1, { status: "failed" })])).toMatchObject([{ done: false, summary: "" }])
  })
})

describe("a run that delivers a message of ours", () => {
  const answer = synthetic(9, "[ctree]")

  test("goes on when the model was in the middle of a turn", () => {
    expect(awaitsReply([user(1, "hi"), answer])).toBe(true)
    expect(awaitsReply([step(1, [call("x")]), answer])).toBe(true)
  })

  test("has nothing to answer after a finished or an aborted turn", () => {
    expect(awaitsReply([step(1, ["done"]), answer])).toBe(false)
    expect(awaitsReply([step(1, [call("x")]), idle(3), answer])).toBe(false)
    expect(awaitsReply([idle(3), synthetic(4, "ls", { metadata: { source: "shell" } }), answer])).toBe(false)
  })
})

test("a model compacts where the host's rule and config say", () => {
  const at = (context: number, settings = {}) =>
    toModel({ limit: { context, output: 8000 }, cost: [] } as unknown as StoredModel, [{ compaction: settings }])
      .compactsAt
  expect([at(200_000), at(32_000), at(0)]).toEqual([170_000, 16_000, undefined])
  expect([at(200_000, { buffer: 50_000 }), at(200_000, { buffer: "10%" })]).toEqual([150_000, 180_000])
  expect(at(200_000, { auto: false })).toBeUndefined()
})
