import { describe, expect, test } from "bun:test"
import { accountOf } from "../../bench/cost/account.ts"
import { contextChart } from "../../bench/cost/chart.ts"
import { costReport } from "../../bench/cost/report.ts"
import { replayAll } from "../../bench/cost/run.ts"
import { type RecordedStep, scriptOf } from "../../bench/cost/script.ts"
import { HOSTS, type Message, type ProviderRequest, syntheticSession, toV2Export } from "../rig/index.ts"
import { PrefixCache } from "../rig/provider/cache.ts"
import { describePrompt } from "../rig/provider/prompt.ts"

/** Requests of a 1,000-token system prompt and these results, as the provider would record them. */
function requestsOf(...conversations: string[][]): ProviderRequest[] {
  const cache = new PrefixCache()
  return conversations.map((texts) => {
    const messages = texts.map(
      (text, at): Message => ({ role: "tool", parts: [{ type: "result", id: `c${at}`, text }] }),
    )
    const prompt = { system: "s".repeat(4000), tools: [], messages }
    const usage = { input: 0, output: 0, reasoning: 0, ...cache.charge("model", prompt) }
    return { ...prompt, ...describePrompt(prompt), usage } as unknown as ProviderRequest
  })
}

describe("the account of a replay", () => {
  const [a, b, stub] = ["a".repeat(800), "b".repeat(400), "stub"]

  test("a growing request pays 0.1 for what was sent before and 1.25 for what is new", () => {
    const account = accountOf(requestsOf([], [a], [a, b]), [])
    expect(account.bill).toBeCloseTo(1250 + (100 + 250) + (120 + 125))
    expect(account).toMatchObject({ sizes: [1000, 1200, 1300], breaks: 0 })
  })

  test("after an edit, everything behind it is paid for again", () => {
    const account = accountOf(requestsOf([a, b], [stub, b]), [])
    expect(account.bill).toBeCloseTo(1300 * 1.25 + (100 + 101 * 1.25))
    expect(account.breaks).toBe(1)
  })

  test("an edit is blind when no read of its file is left", () => {
    const step = (id: string, name: string, input: Record<string, unknown>): RecordedStep => ({
      text: "",
      reasoning: "",
      calls: [{ id, name, input, result: { text: a, failed: false } }],
    })
    const steps = [
      step("c0", "read", { filePath: "/project/src/a.ts" }),
      step("c1", "edit", { filePath: "/project/src/a.ts" }),
      step("c2", "apply_patch", { patchText: "*** Update File: src/a.ts" }),
      step("c3", "write", { filePath: "/project/src/new.ts" }),
    ]
    expect(accountOf(requestsOf([], [`${a}\n[m2]`], [stub], [stub]), steps)).toMatchObject({ edits: 2, blindEdits: 1 })
  })
})

test("a turn that was cut short after a call gets a last step", () => {
  const data = toV2Export(syntheticSession(5))
  const [turn] = scriptOf({ ...data, messages: data.messages.slice(0, 3) })
  expect(turn?.steps.map((step) => step.calls.length)).toEqual([1, 1, 0])
})

test.skipIf(!HOSTS.includes("v2"))("a session under its budget pays only the overhead, and trimming pays", async () => {
  const session = syntheticSession(30, { resultTokens: (index) => (index < 5 ? 10_000 : 100) })
  const [replayed] = await replayAll(new Map([["sample", session]]))
  if (!replayed) throw new Error("Nothing was replayed.")
  const { off, defaults, always } = replayed.accounts

  const [last = 0, ...earlier] = off.sizes.toReversed()
  expect(off.sizes).toHaveLength(24)
  expect(last).toBeGreaterThan(30_000)
  expect(off.bill).toBeCloseTo(last * 1.25 + earlier.reduce((sum, size) => sum + size * 0.1, 0))

  expect(defaults.breaks).toBe(0)
  expect((defaults.sizes.at(-1) ?? 0) - last).toBeWithin(1, 600)
  expect(always.breaks).toBe(1)
  expect(always.bill).toBeLessThan(off.bill * 0.85)
  expect(costReport([replayed])).toContain("| sample ")
  expect(contextChart(replayed).match(/<polyline/g)).toHaveLength(3)
})
