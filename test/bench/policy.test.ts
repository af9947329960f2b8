// Sessions that are too long for a real host, through the V2 adapter on the simulated one.
import { expect, test } from "bun:test"
import { obeyingNudges, scriptedActor } from "../../bench/cost/actor.ts"
import { replayAll } from "../../bench/cost/run.ts"
import { scenarios } from "../../bench/cost/scenarios.ts"
import { callId } from "../../bench/cost/script.ts"
import { playsOf } from "../../bench/cost/sessions.ts"
import { CHECKOUT, filler, syntheticSession } from "../../harness/index.ts"

async function replay(play, options = {}) {
  const plugin = { folder: CHECKOUT, options }
  const [{ off, on }] = await replayAll([play], { plugin, routes: ["claude"], simulated: true })
  return { off, on, share: on.bill / off.bill, error: Math.abs(off.bill - on.bill - on.reported) / off.bill }
}

const marathon = (name: string) => scenarios().find((play) => play.name === `1000-steps-${name}-nudges`)
const synthetic = (messages: number, resultTokens) =>
  playsOf(new Map([["sample", syntheticSession(messages, { resultTokens })]]), {})[0]

test.each([
  ["ignoring", "over-budget"],
  ["obeying", "never"],
])("1,000 steps %s nudges, trimming %s, cost less, and the report knows by how much", async (name, when) => {
  const { off, share, error } = await replay(marathon(name), { strategies: { trim: { when } } })
  expect(off.compactions).toBeGreaterThan(3)
  expect(share).toBeLessThan(1)
  expect(error).toBeLessThan(0.05)
})

test("the report stays right across the compactions of a session that was trimmed", async () => {
  const { on, error } = await replay(synthetic(400, (index) => (index % 150 < 130 ? 1000 : 20_000)))
  expect([on.breaks > 0, on.compactions > 1]).toEqual([true, true])
  expect(error).toBeLessThan(0.05)
})

/** One prompt, and a command for each of these sizes of result. */
function oneTurn(prompt: string, sizes: number[]) {
  const step = (calls) => ({ text: "Next.", reasoning: "", calls, pause: 5000 })
  const steps = sizes.map((size, at) => {
    const result = { text: filler(size, `output${at}`), failed: false }
    return step([{ id: callId("c", at), name: "shell", input: { command: `make ${at}` }, result }])
  })
  return { name: "one turn", actor: () => scriptedActor([{ prompt, steps: [...steps, step([])] }]) }
}

test("the report knows that V2 alone would keep no tail of a session's only turn", async () => {
  const { off, on, error } = await replay(oneTurn("go", [...Array(80).fill(2000), ...Array(40).fill(100)]))
  expect([off.compactions, on.compactions]).toEqual([1, 0])
  expect(error).toBeLessThan(0.02)
})

test("the report counts a long request that is put back after a compaction as a cost", async () => {
  const play = oneTurn(filler(12_000, "request"), [...Array(15).fill(10_000), ...Array(30).fill(100)])
  const { on, share, error } = await replay(play, { strategies: { trim: { when: "never" } } })
  expect(on.compactions).toBe(1)
  expect(share).toBeGreaterThan(1.05)
  expect(error).toBeLessThan(0.02)
})

test.each([80, 120, 300])("a write price under the input price does not make %d messages dearer", async (messages) => {
  const play = synthetic(messages, 1500)
  const { share } = await replay({ ...play, model: "mock/storage-fee", actor: () => obeyingNudges(play.actor()) })
  expect(share).toBeLessThan(messages > 200 ? 1 : 1.02)
})
