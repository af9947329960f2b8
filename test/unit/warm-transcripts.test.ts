import { describe, expect, test } from "bun:test"
import { EventEmitter } from "node:events"
import { toEntries as fromV1 } from "../../src/host/v1/entries.ts"
import { Transcripts } from "../../src/host/v1/follow.ts"
import { toEntries as fromV2 } from "../../src/host/v2/entries.ts"
import { MirrorCache } from "../../src/host/v2/server/mirror-cache.ts"
import * as v1 from "./v1-messages.ts"
import * as v2 from "./v2-rows.ts"

describe("V1's kept transcript", () => {
  const turns = (from, count) =>
    Array.from({ length: count }, (_, at) => (at % 2 ? v1.reply : v1.user)(from + at, [v1.text(`text ${from + at}`)]))

  async function kept() {
    const events = new EventEmitter()
    const state = { stored: turns(1, 60), wholeReads: 0 }
    const transcripts = new Transcripts({
      async messages(_, limit) {
        if (limit === undefined) state.wholeReads++
        return structuredClone(state.stored.slice(-(limit ?? Number.POSITIVE_INFINITY)))
      },
      on(type, listener) {
        events.on(type, listener)
        return () => events.off(type, listener)
      },
    })
    const tell = (messages) => {
      for (const { info, parts } of messages) {
        events.emit("message.updated", { properties: { info } })
        for (const part of parts) events.emit("message.part.updated", { properties: { part } })
      }
    }
    const add = (messages) => {
      state.stored.push(...messages)
      tell(messages)
    }
    const expectTrue = async () => expect(await transcripts.keep("s")).toEqual(fromV1(state.stored))
    await expectTrue()
    return { state, events, transcripts, add, tell, expectTrue }
  }

  test("follows turns, a compaction and a deletion without reading the session again", async () => {
    const { state, events, transcripts, add, expectTrue } = await kept()
    add([...turns(100, 40), ...v1.compaction(200, "m130"), ...turns(300, 2)])
    await expectTrue()
    state.stored.splice(3, 1)
    events.emit("message.removed", { properties: { sessionID: "s", messageID: "m4" } })
    await expectTrue()
    expect(await transcripts.keep("s")).toBe(await transcripts.keep("s"))
    expect(state.wholeReads).toBe(1)
  })

  test("is right while events lag", async () => {
    const { state, tell, expectTrue } = await kept()
    state.stored[59] = v1.reply(60, [v1.text("longer now")])
    await expectTrue()
    state.stored.push(...turns(100, 2))
    setTimeout(tell, 1, state.stored.slice(-3))
    await expectTrue()
    expect(state.wholeReads).toBe(1)
  })

  test.each([
    ["adds a turn", (stored) => stored.push(...turns(100, 2))],
    ["adds many", (stored) => stored.push(...turns(100, 30))],
    ["reverts", (stored) => stored.splice(20)],
    ["compacts", (stored) => stored.push(...v1.compaction(100, "m51"))],
  ])("sees that another process %s, with or without turns here since", async (_, change) => {
    for (const since of [0, 40]) {
      const { state, add, expectTrue } = await kept()
      change(state.stored)
      add(turns(200, since))
      await expectTrue()
      await expectTrue()
      expect(state.wholeReads).toBe(2)
    }
  })

  test("learns from a request that another process deleted an old message", async () => {
    const { state, transcripts, expectTrue } = await kept()
    transcripts.compare("s", fromV1(state.stored))
    state.stored.splice(3, 1)
    transcripts.compare("s", fromV1(state.stored))
    await expectTrue()
    expect(state.wholeReads).toBe(2)
  })
})

describe("V2's mirror, read as a transcript", () => {
  const LATER = Date.now() + 1e7

  async function mirrored(whileFetching = () => {}) {
    const state = { rows: [v2.user(1, "hi")], fetches: 0 }
    const mirrors = new MirrorCache(async () => {
      const rows = [...state.rows]
      state.fetches++
      whileFetching(state, mirrors)
      return rows
    })
    const hear = (seq, type, data) => mirrors.apply({ ...v2.event(type, LATER + seq, data), durable: { seq } })
    const expectTrue = async (changedAt) => expect(await mirrors.read("ses", changedAt)).toEqual(fromV2(state.rows))
    await mirrors.read("ses", 1)
    return { state, hear, expectTrue }
  }

  test("has the running step, without a fetch", async () => {
    const { state, hear, expectTrue } = await mirrored()
    const step = { assistantMessageID: "msg_a2" }
    hear(1, "step.started", { ...step, agent: "build", model: v2.MODEL, started: 2 })
    hear(2, "text.started", step)
    hear(3, "text.ended", { ...step, text: "so far" })
    state.rows.push(v2.step(2, ["so far"], { time: { created: 2 }, finish: undefined, cost: 0, tokens: undefined }))
    await expectTrue(LATER + 1)
    expect(state.fetches).toBe(1)
  })

  test("is fetched again after a change that no event told of", async () => {
    const { state, expectTrue } = await mirrored()
    state.rows.push(v2.user(2, "elsewhere"))
    await expectTrue(LATER)
  })

  test("is fetched again when the events skip a number, whatever follows", async () => {
    const { state, hear, expectTrue } = await mirrored()
    hear(1, "renamed")
    state.rows.push(v2.user(2, "elsewhere"))
    hear(5, "renamed")
    hear(6, "renamed")
    await expectTrue(LATER + 6)
  })

  test("is not kept if the session changed during the fetch", async () => {
    const { expectTrue } = await mirrored((state, mirrors) => {
      if (state.fetches > 1) return
      state.rows.push(v2.synthetic(2, "meanwhile"))
      mirrors.apply(v2.event("synthetic", 2, { text: "meanwhile" }))
    })
    await expectTrue(1)
  })
})
