import { describe, expect, test } from "bun:test"
import { type Edit, priceOf, tariffOf } from "../../src/core/index.ts"
import { toPrices } from "../../src/host/shared/prices.ts"
import { SONNET, type Story, session, text } from "../story.ts"
import { after, sessionOf } from "./story-session.ts"

const modelWith = (id: string, prices?: object) => ({ ...SONNET, id, prices })
const GPT = modelWith("gpt-5.4", { input: 2, cacheRead: 0.2, cacheWrite: 0 })

/** 50k of results, then one of 10k with some small steps after it. */
const story = (model, later: number) =>
  session({ model })
    .user("go")
    .times(5, (told) => told.tool("bash", text(10_000)))
    .tool("bash", text(10_000), "cropped")
    .times(later, (told) => told.tool("bash", text(200)))

function price(told: Story, minutes = 0) {
  const crop: Edit = { kind: "stub", cause: "crop", key: told.key("cropped"), text: "[cropped]", freed: 10_000 }
  return priceOf(sessionOf(told), [crop], after(told, minutes))
}

describe("an edit", () => {
  test.each([
    ["claude-sonnet-4-6", 13, 61],
    ["claude-sonnet-4-6", 4, 1],
    ["gateway-model-with-a-write-fee", 13, 61],
    ["gpt-5.6", 13, 3],
    ["gpt-5.6", 25, 64],
  ])("on %s, %d steps back, pays back after %d requests", (id, later, requests) => {
    expect(price(story({ ...SONNET, id }, later)).paysBackAfter).toBe(requests)
  })

  test("leaves the prefix cached where any prefix is", () => {
    expect(price(story(GPT, 25))).toMatchObject({ rewritten: expect.closeTo(5000, -2), paysBackAfter: 5 })
  })

  test("is free after a long pause, a switch of model or a compaction", () => {
    expect(price(story(SONNET, 13), 4).cost).toBeGreaterThan(0)
    expect(price(story(SONNET, 13), 6).cost).toBe(0)
    expect(price(story(SONNET, 13).switchTo(GPT)).cost).toBe(0)
    expect(price(story(SONNET, 13).compact("Summary.", { keepTurns: 1 })).cost).toBe(0)
  })

  test("saves on the whole prompt when it brings the request under a dearer tier", () => {
    const tiers = [{ above: 60_000, input: 4, cacheRead: 0.4, cacheWrite: 0 }]
    const flat = price(story(GPT, 13)).saving
    expect(flat).toBeCloseTo(1000)
    expect(price(story(modelWith("gpt-5.4", { ...GPT.prices, tiers }), 13)).saving).toBeWithin(7 * flat, 8 * flat)
  })
})

describe("the tariff", () => {
  const rates = (prices, entries = []) => {
    const model = modelWith("some-model", prices)
    return tariffOf(model, model, entries).ratesAt(1000)
  }

  test("never puts a miss under plain input", () => {
    expect(rates({ input: 2, cacheRead: 0.5, cacheWrite: 0.375 })).toMatchObject({ read: 0.25, write: 1 })
  })

  test("with no prices is the typical one", () => {
    expect(rates(undefined)).toEqual({ read: 0.1, write: 1.25, output: 5 })
  })

  test("with no read price assumes a cache until the usage shows none", () => {
    const prices = { input: 1, cacheRead: 0, cacheWrite: 0 }
    const { entries } = story(modelWith("some-model", prices), 2)
    const uncached = entries.map((entry) => ({ ...entry, usage: entry.usage && { ...entry.usage, cacheRead: 0 } }))
    expect([[], entries, uncached].map((history) => rates(prices, history).read)).toEqual([0.1, 0.1, 1])
  })

  test("learns the cache's life from the session's own pauses", () => {
    const minutes = (model, entries) => Math.round(tariffOf(model, model, entries).life / 60_000)
    const paused = (model) => session({ model }).turn("one").idle(20).turn("two").entries
    const hit = paused(SONNET).map((entry) => ({ ...entry, usage: entry.usage && { ...entry.usage, cacheRead: 9000 } }))
    expect([minutes(SONNET, paused(SONNET)), minutes(SONNET, hit)]).toEqual([5, 60])
    expect([minutes(GPT, []), minutes(GPT, paused(GPT))]).toEqual([24 * 60, 20])
  })

  test("comes from either catalogue with its tiers in order, and a plan has none", () => {
    const row = (input: number, size?: number) => ({
      input,
      output: 9,
      cache: { read: 1, write: 0 },
      tier: size && { size },
    })
    expect(toPrices([row(8, 500), row(2), row(4, 200)])).toMatchObject({
      input: 2,
      tiers: [{ above: 200, input: 4 }, { above: 500 }],
    })
    expect([toPrices([row(0)]), toPrices([])]).toEqual([undefined, undefined])
  })
})
