import { describe, expect, test } from "bun:test"
import { toEntries } from "../../src/host/v2/entries.ts"
import { MirrorCache } from "../../src/host/v2/server/mirror-cache.ts"
import type { Row } from "../../src/host/v2/types.ts"
import { call, compaction, event, MODEL, messagesOf, step, TOKENS, user } from "./v2-rows.ts"

function story(...start: Row[]) {
  const state = { rows: start, fetches: 0 }
  const windows = new MirrorCache(async () => {
    state.fetches++
    return state.rows
  })
  const request = async (session = "ses") => (await windows.locate(session, messagesOf(state.rows))).entries
  return { state, windows, request }
}

const assistantMessageID = "msg_a2"
const STORED_STEP = step(2, [{ ...call("out"), time: { created: 2, ran: 2, completed: 2 } }])
const STEP_EVENTS = [
  event("step.started", 2, { assistantMessageID, agent: "build", model: MODEL, started: 2 }),
  event("tool.input.started", 2, { assistantMessageID, id: "call", name: "read" }),
  event("tool.called", 2, { assistantMessageID, id: "call", input: { path: "a" } }),
  event("tool.success", 2, { assistantMessageID, id: "call", content: [{ type: "text", text: "out" }] }),
  event("step.ended", 3, { assistantMessageID, finish: "tool-calls", cost: 0.5, tokens: TOKENS }),
]

describe("the window of a V2 session", () => {
  test("follows a turn by its events alone", async () => {
    const { state, windows, request } = story(user(1, "hi"))
    await request()
    for (const one of STEP_EVENTS) windows.apply(one)
    windows.apply(event("inbox.enqueued", 4, { inboxID: "msg_u5", item: { type: "user", payload: { text: "more" } } }))
    windows.apply(event("inbox.delivered", 5, { inboxID: "msg_u5" }))
    state.rows.push(STORED_STEP, user(5, "more"))
    expect(await request()).toEqual(toEntries(state.rows))
    expect(state.fetches).toBe(1)
  })

  test("waits for events that come just after the hook", async () => {
    const { state, windows, request } = story(user(1, "hi"))
    await request()
    state.rows.push(STORED_STEP)
    const entries = request()
    for (const one of STEP_EVENTS) windows.apply(one)
    expect(await entries).toEqual(toEntries(state.rows))
    expect(state.fetches).toBe(1)
  })

  test.each([0, 1, 4])("is right when only %d events of a step arrive", async (count) => {
    const { state, windows, request } = story(user(1, "hi"))
    await request()
    for (const one of STEP_EVENTS.slice(0, count)) windows.apply(one)
    state.rows.push(STORED_STEP)
    expect(await request()).toEqual(toEntries(state.rows))
    for (const one of STEP_EVENTS.slice(count)) windows.apply(one)
    expect(await request()).toEqual(toEntries(state.rows))
  })

  test("takes a retried step's new time", async () => {
    const { state, windows, request } = story(user(1, "hi"))
    await request()
    windows.apply(event("step.started", 1, { assistantMessageID, agent: "build", model: MODEL, started: 1 }))
    for (const one of STEP_EVENTS) windows.apply(one)
    state.rows.push(STORED_STEP)
    expect((await request()).at(-1)?.key).toBe("2a0")
  })

  test("starts at a compaction whose end was not heard yet", async () => {
    const { state, request } = story(user(1, "hi"), compaction(2, { status: "running" }))
    await request()
    state.rows = [compaction(2)]
    expect(await request()).toEqual(toEntries(state.rows))
  })

  test("is kept for a bounded number of sessions", async () => {
    const { windows, request } = story(user(1, "hi"))
    const sessions = Array.from({ length: 500 }, (_, index) => `ses${index}`)
    for (const session of sessions) await request(session)
    expect(sessions.filter((session) => windows.peek(session))).toEqual(sessions.slice(-32))
  })
})
