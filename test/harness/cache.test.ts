import { describe, expect, test } from "bun:test"
import type { Message } from "../../harness/index.ts"
import { type CacheRule, MARKER_LIFE, PrefixCache } from "../../harness/provider/cache.ts"
import type { Part } from "../../harness/provider/types.ts"

const MINUTE = 60_000
const FIXED = 5000
const STEP = 1000

const calling = (id: string): Part => ({ type: "call", id, name: "x", input: {} })

/** Steps of 1,000 tokens each. The result of step `edited` differs, at the same size. */
function steps(count: number, edited = -1): Message[] {
  return Array.from({ length: count }, (_, at): Message[] => [
    { role: "assistant", parts: [calling(`c${at}`)] },
    { role: "tool", parts: [{ type: "result", id: `c${at}`, text: (at === edited ? "e" : "r").repeat(4 * STEP - 4) }] },
  ]).flat()
}

/** A cache that has seen a session grow step by step, marked as V2 marks it. */
function grown(rule: CacheRule, count: number, life = MARKER_LIFE["5m"]) {
  const cache = new PrefixCache()
  const system = "s".repeat(4 * FIXED)
  function send(messages: Message[], output: Part[] = []) {
    const parts = new Map(
      messages
        .at(-1)
        ?.parts.slice(-1)
        .map((part) => [part, life]),
    )
    const markers = { system: [{ text: system, life }], parts }
    return cache.charge("model", { system, tools: [], messages, markers }, rule, output)
  }
  for (let length = 1; length <= count; length++) send(steps(length))
  return { cache, send }
}

describe("Claude's cache", () => {
  test("reads what the last request wrote", () => {
    expect(grown("claude", 30).send(steps(31))).toMatchObject({
      cacheRead: FIXED + 30 * STEP,
      cacheWrite: STEP,
      input: 0,
    })
  })

  test("finds an entry 20 positions back, and beyond that only the system prompt", () => {
    expect(grown("claude", 30).send(steps(30, 21)).cacheRead).toBe(FIXED + 21 * STEP)
    expect(grown("claude", 30).send(steps(30, 20))).toMatchObject({ cacheRead: FIXED, cacheWrite: 30 * STEP })
  })

  test("counts a run of calls as one position, and a run of results too", () => {
    const wide = steps(15)
    const calls: Message = { role: "assistant", parts: wide.flatMap((m) => (m.role === "assistant" ? m.parts : [])) }
    const results = wide.filter(({ role }) => role === "tool")
    expect(grown("claude", 5).send([...steps(5), calls, ...results]).cacheRead).toBe(FIXED + 5 * STEP)
  })

  test("has no entry where there was no marker", () => {
    const { send } = grown("claude", 0)
    send(steps(5))
    expect(send(steps(5, 4)).cacheRead).toBe(FIXED)
  })

  test("keeps an entry for its lifetime from the last use", () => {
    const { cache, send } = grown("claude", 3)
    const readAfter = (minutes: number) => {
      cache.now += minutes * MINUTE
      return send(steps(3)).cacheRead
    }
    expect([readAfter(4), readAfter(4), readAfter(6)]).toEqual([8000, 8000, 0])
    const long = grown("claude", 3, MARKER_LIFE["1h"])
    long.cache.now += 50 * MINUTE
    expect(long.send(steps(4))).toMatchObject({ cacheRead: 8000, longWrite: STEP })
  })
})

test("OpenAI before GPT-5.6 reads whole intervals of any prefix, and has no write fee", () => {
  expect(grown("openai-intervals", 30).send(steps(30, 2))).toMatchObject({ cacheRead: 6144, cacheWrite: 0 })
})

test("OpenAI from GPT-5.6 tries 20 earlier endings, for half an hour", () => {
  const { cache, send } = grown("openai-endings", 30)
  cache.now += 29 * MINUTE
  expect(send(steps(30, 10))).toMatchObject({ cacheRead: FIXED + 10 * STEP, cacheWrite: 20 * STEP })
  expect(send(steps(30, 9)).cacheRead).toBe(FIXED)
  cache.now += 31 * MINUTE
  expect(send(steps(30)).cacheRead).toBe(0)
})

test("Gemini reads any prefix, and a miss is plain input", () => {
  const { cache, send } = grown("automatic", 30)
  expect(send(steps(30, 2))).toMatchObject({ cacheRead: FIXED + 2 * STEP + 1, cacheWrite: 0, input: 28 * STEP - 1 })
  cache.now += 6 * MINUTE
  expect(send(steps(30)).cacheRead).toBe(0)
})

test("DeepSeek reads whole units: an input, its output, and a prefix that two requests shared", () => {
  const { send } = grown("deepseek", 0)
  send(steps(2), [calling("c2")])
  expect(send(steps(3)).cacheRead).toBe(FIXED + 2 * STEP + 1)
  expect(send(steps(2, 1)).cacheRead).toBe(0)
  expect(send(steps(2).slice(0, 3)).cacheRead).toBe(FIXED + STEP + 1)
})
