import { describe, expect, test } from "bun:test"
import { reportedSaving } from "../../bench/cost/account.ts"
import { scriptedActor } from "../../bench/cost/actor.ts"
import { contextChart } from "../../bench/cost/chart.ts"
import { cost } from "../../bench/cost/command.ts"
import { startRealReplayer } from "../../bench/cost/real.ts"
import { costReport } from "../../bench/cost/report.ts"
import { PRICED_ROUTES, replayAll } from "../../bench/cost/run.ts"
import { type RecordedCall, scriptOf } from "../../bench/cost/script.ts"
import { playsOf } from "../../bench/cost/sessions.ts"
import { simulatedReplayer } from "../../bench/cost/simulated/replayer.ts"
import { sum } from "../../bench/table.ts"
import { CHECKOUT, HOSTS, syntheticSession, toV2Export } from "../../harness/index.ts"
import type { Prompt } from "../../harness/provider/types.ts"

const PLUGIN = { folder: CHECKOUT, options: {} }

const called = (name: string, input: Record<string, unknown>, text = "Done."): RecordedCall => ({
  id: name,
  name,
  input,
  result: { text, failed: false },
})

describe("the replayed model", () => {
  const [OLD, NEW] = ['const limit = "ten thousand"', 'const limit = "one million"']
  const read = called("read", { filePath: "/project/a.ts" }, `1: ${OLD}\n2: }`)
  const edit = called("edit", { filePath: "/project/a.ts", oldString: `  ${OLD}\n}`, newString: NEW })
  const patch = called("apply_patch", { patchText: `*** Update File: a.ts\n@@\n-${NEW}\n+const other = 1` })

  const showing = (...texts: string[]): Prompt => ({
    system: "",
    tools: [],
    messages: texts.map((text) => ({ role: "tool", parts: [{ type: "result", id: "a", text }] })),
  })

  /** An actor that has made all but the last of these calls. */
  function before(...calls: RecordedCall[]) {
    const steps = calls.map((call) => ({ text: "", reasoning: "", calls: [call], pause: 1 }))
    const actor = scriptedActor([{ prompt: "go", steps }])
    for (const _ of calls.slice(1)) actor.reply(showing(OLD, NEW))
    return actor
  }

  test("edits at once while the lines are in the request", () => {
    const actor = before(read, edit)
    expect(actor.reply(showing(read.result.text)).calls).toEqual([edit])
    expect(actor.edits).toEqual({ quoting: 1, reread: 0 })
  })

  test("first repeats the read that showed hidden lines", () => {
    const actor = before(read, edit)
    expect(actor.reply(showing("[trimmed]"))).toMatchObject({
      added: true,
      calls: [{ name: "read", result: read.result }],
    })
    expect(actor.reply(showing(OLD)).calls).toEqual([edit])
    expect(actor.edits).toEqual({ quoting: 1, reread: 1 })
  })

  test("reads back lines that only its own edit showed", () => {
    expect(before(read, edit, patch).reply(showing(JSON.stringify(edit.input))).calls).toEqual([patch])
    expect(before(read, edit, patch).reply(showing(OLD)).calls).toMatchObject([
      { name: "read", input: { filePath: "/project/a.ts" }, result: { text: `1: ${NEW}` } },
    ])
  })

  test("does not count lines that nothing ever showed", () => {
    const actor = before(edit)
    expect(actor.reply(showing()).calls).toEqual([edit])
    expect(actor.edits).toEqual({ quoting: 0, reread: 0 })
  })
})

test("a turn that was cut short after a call gets a last step", () => {
  const data = toV2Export(syntheticSession(5))
  const [turn] = scriptOf({ ...data, messages: data.messages.slice(0, 3) })
  expect(turn?.steps.map((step) => step.calls.length)).toEqual([1, 1, 0])
})

test("the halves get sessions of like lengths", () => {
  const plays = playsOf(new Map([10, 70, 20, 60].map((count) => [`${count}`, syntheticSession(count)])), {})
  expect(plays.map(({ name, half }) => `${name} ${half}`)).toEqual(["70 tune", "60 confirm", "20 confirm", "10 tune"])
})

test("the plugin's claim is read from its report, and a report without one is an error", () => {
  const claim = (line: string) => reportedSaving(`3 requests\n${line}`, PRICED_ROUTES.claude)
  expect(claim("Net saving, at cache prices: ~1.2M input tokens ($3.71)")).toBe(3.71)
  expect(claim("Net cost so far, at cache prices: ~2.5k input tokens ($0.01)")).toBe(-0.0075)
  expect(() => claim("Nothing")).toThrow("no line that matches")
})

test.each([
  [{ route: "claud" }, "--route takes one of claude"],
  [{ pauses: true }, "--pauses needs --fast"],
  [{ options: "{" }, "--options needs JSON"],
  [{ plugin: "docs" }, "--plugin needs a checkout"],
  [{ scenarios: true, only: "none such" }, "drop a filter"],
])("%j is refused", (flags, message) => expect(cost([], flags)).rejects.toThrow(message))

test("a session under its budget pays for a growing prompt, and little more with the plugin", async () => {
  const plays = playsOf(new Map([["sample", syntheticSession(30, { resultTokens: 1000 })]]), {})
  const replayed = await replayAll(plays, { plugin: PLUGIN, routes: ["claude"], simulated: true })
  const [{ off, on }] = replayed
  const [last = 0, ...earlier] = off.sizes.toReversed()
  expect(off.sizes).toHaveLength(24)
  expect(off.sizes[0]).toBeWithin(15_000, 15_200)
  expect(off.bill).toBeCloseTo((last * 3.75 + sum(earlier) * 0.3) / 1e6, 6)
  expect(on.breaks).toBe(0)
  expect(on.bill / off.bill).toBeWithin(1, 1.04)
  expect(costReport(replayed)).toContain("| sample ")
  expect(contextChart(replayed[0]).match(/<polyline/g)).toHaveLength(2)
})

test.skipIf(!HOSTS.includes("v2"))("the simulation agrees with V2 through a trim and a compaction", async () => {
  const resultTokens = (index: number) => (index < 6 ? 20_000 : index < 30 ? 100 : 25_000)
  const script = scriptOf(syntheticSession(45, { resultTokens }))
  await using host = await startRealReplayer(PLUGIN, ["read", "bash"])
  const real = await host.play(scriptedActor(script), PRICED_ROUTES.claude)
  const simulated = await simulatedReplayer(PLUGIN).play(scriptedActor(script), PRICED_ROUTES.claude)
  expect(real.breaks).toBeGreaterThan(0)
  expect(real.compactions).toBeGreaterThan(0)
  expect(simulated).toMatchObject({ breaks: real.breaks, compactions: real.compactions })
  expect(simulated.bill / real.bill).toBeWithin(0.99, 1.01)
})
