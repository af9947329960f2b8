import { expect, test } from "bun:test"
import { protection, stubbable } from "../../src/core/policy/protection.ts"
import { planTrim, type TrimPolicy } from "../../src/core/policy/trim.ts"
import { Projection } from "../../src/core/projection/projection.ts"
import { withTags } from "../../src/core/projection/tags.ts"
import { fat, type Story, session, text } from "../story.ts"

const RATES = { read: 0.1, write: 1.25 }
const small = (story: Story) => story.tool("bash", "ok")

function plan({ entries }: Story, policy: Partial<TrimPolicy> = {}) {
  const context = new Projection(withTags(entries, 1), [])
  const canStub = stubbable(context, protection([], ["secrets/**"], "/project"))
  return planTrim(context, { keepSteps: 10, rates: RATES, canStub, canWait: true, ...policy })
}

test("a result is trimmed once ten steps have followed it", () => {
  const story = session().user("go").tool("read", fat, "a.ts").times(9, small)
  expect(plan(story)).toEqual([])
  expect(plan(small(story))).toMatchObject([{ kind: "stub", key: story.key("a.ts") }])
})

test("a batch that would not pay for the cache is left, unless it holds off a compaction", () => {
  const story = session().user("go").tool("read", text(2000)).user(text(30_000)).times(10, small)
  expect(plan(story)).toEqual([])
  expect(plan(story, { rescue: 1000 })).toHaveLength(1)
})

test("a batch waits for a large result that is about to come of age", () => {
  const story = session().user("go").tool("read", fat).tool("read", fat).times(9, small)
  expect(plan(story)).toEqual([])
  expect(plan(story, { canWait: false })).toHaveLength(1)
  expect(plan(story, { rates: { read: 1, write: 1 } })).toHaveLength(1)
  expect(plan(small(story))).toHaveLength(2)
})

test("steps of reasoning and calls go whole, and leave a list of the calls with their ids", () => {
  const story = session().user("go").think(text(500)).tool("read", fat, "a.ts")
  story.think(text(500)).fail("bash", "exit code 1", "make").times(10, small)
  const [block, ...others] = plan(story)
  expect(block).toMatchObject({ kind: "range", block: 1, from: story.entries[1]?.key, to: story.entries[2]?.key })
  expect(block?.text).toEndWith("\nm2 read a.ts\nm3 bash make (failed)")
  expect(others).toEqual([])
})

test("a step with a protected result stays, and no block spans a user message", () => {
  const story = session().user("go").think(text(500))
  story.parallel({ tool: "read", output: fat, on: "a.ts" }, { tool: "read", output: fat, on: "secrets/key" })
  story.think(text(500)).tool("read", fat).user("more").think(text(500)).tool("read", fat).times(10, small)
  const [, , second, , third] = story.entries.map((entry) => entry.key)
  expect(plan(story)).toMatchObject([
    { kind: "stub", key: story.key("a.ts") },
    { kind: "range", block: 1, from: second, to: second },
    { kind: "range", block: 2, from: third, to: third },
  ])
})
