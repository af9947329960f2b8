import { expect, test } from "bun:test"
import { sampleSessions, toV2Export } from "../../harness/index.ts"
import { Projection } from "../../src/core/projection/projection.ts"
import { type Entry, startsTurn, windowOf } from "../../src/core/transcript/entry.ts"
import { hasUsage, promptTokens } from "../../src/core/transcript/tokens.ts"
import { toEntries as fromV1 } from "../../src/host/v1/entries.ts"
import { toEntries as fromV2 } from "../../src/host/v2/entries.ts"
import { sessionIn } from "../../src/view/outline/sessions.ts"
import { plainSnapshot, Screen } from "./screen.ts"

const SAMPLES = sampleSessions()

test.each(SAMPLES)("$name opens on both hosts, and its gauge is the provider's figure", async ({ load }) => {
  const stored = await load()
  for (const entries of [fromV1(stored.messages), fromV2(toV2Export(stored).messages)]) {
    const screen = new Screen(plainSnapshot(entries))
    for (const keys of ["open_all", "inspector up", "lanes_duration top", "crop", "consumers"]) screen.press(keys).lines
    const turns = screen.view.outline.items.filter(({ row, turn }) => row === turn?.head)
    expect(turns.length).toBeGreaterThanOrEqual(entries.filter(startsTurn).length)
  }
  const entries = fromV1(stored.messages)
  const answers = entries.filter((entry) => hasUsage(entry) && entry.calls.length === 0)
  for (const answer of answers) {
    const { total, input, output, reasoning, cache } = stored.messages.find(({ info }) => info.id === answer.id).info
      .tokens
    const tokens = total ?? input + output + reasoning + cache.read + cache.write
    expect(sessionIn(plainSnapshot(entries.slice(0, entries.indexOf(answer) + 1))).gauge).toMatchObject({
      tokens,
      estimated: false,
    })
  }
})

/** The host cleared some results only later. */
const asItWasThen = (entry: Entry): Entry =>
  entry.kind === "step" ? { ...entry, calls: entry.calls.map((call) => ({ ...call, cleared: false })) } : entry

/** For each pair of steps in a row: how far the estimate of the growth between their prompts was from the truth. */
function growthErrors(entries: readonly Entry[]): number[] {
  return entries.flatMap((step, index) => {
    const before = entries[index - 1]
    if (!before || !hasUsage(before) || !hasUsage(step)) return []
    const growth = promptTokens(step.usage) - promptTokens(before.usage)
    const estimate = new Projection(windowOf(entries.slice(0, index)), []).size.tokens - promptTokens(before.usage)
    return growth > 0 ? Math.abs(estimate - growth) / growth : []
  })
}

test.each([...Map.groupBy(SAMPLES, ({ origin }) => origin)])(
  "on %s sessions, the estimate of a step's growth has a median error of 6% or less",
  async (origin, samples) => {
    const sessions = await Promise.all(samples.map(({ load }) => load()))
    const errors = sessions
      .flatMap(({ messages }) => growthErrors(fromV1(messages).map(asItWasThen)))
      .sort((a, b) => a - b)
    expect(errors.length).toBeGreaterThan(origin === "made" ? 80 : 500)
    expect(errors[errors.length >> 1]).toBeLessThanOrEqual(0.06)
  },
)
