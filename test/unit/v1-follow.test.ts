import { expect, test } from "bun:test"
import * as fc from "fast-check"
import { toEntries } from "../../src/host/v1/entries.ts"
import { LiveTranscript } from "../../src/host/v1/live-transcript.ts"
import type { Message } from "../../src/host/v1/message.ts"
import { compaction, reply, text, tool, user } from "./v1-messages.ts"

const story = () => [
  user(1, [text("a")]),
  reply(2, [tool({ output: "b" }), text("c")]),
  user(2, [text("tied")], "n2"),
  reply(3, [text("left open")], { time: { created: 3 }, finish: undefined }),
  user(4, [text("[ctree] fine", { ignored: true })]),
  reply(5, [], { parentID: "m4" }),
  ...compaction(6, "n2"),
  user(8, [text("d")]),
  reply(9, [text("e")]),
  user(10, [text("f")]),
  reply(11, [text("g")]),
]

test("after any events, a followed transcript equals a fetched one", async () => {
  const event = fc.record({ at: fc.nat(story().length - 1), kind: fc.nat(3), look: fc.boolean() })
  await fc.assert(
    fc.property(fc.nat(story().length), fc.array(event, { maxLength: 40 }), (loaded, events) => {
      const messages = story().slice(0, loaded)
      const live = new LiveTranscript(messages)
      for (const { at, kind, look } of events) {
        const { info, parts } = story()[at] as Message
        if (kind === 0) live.remove(info.id)
        else live.putInfo(info)
        if (kind > 1) for (const part of parts) live.putPart(part)
        if (look) expect(live.entries()).toEqual(toEntries(messages))
      }
    }),
    { numRuns: 500 },
  )
})

test("streaming changes one entry and keeps the identity of the others", () => {
  const live = new LiveTranscript(story())
  const before = live.entries()
  live.append("m11", "m11.0", "oing")
  const after = live.entries()
  expect(after.filter((entry) => !before.includes(entry))).toMatchObject([{ text: "going" }])
  expect(live.entries()).toBe(after)
})
