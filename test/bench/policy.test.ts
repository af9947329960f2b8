// Sessions that are too long for a real host, through the V2 adapter on the simulated one.
import { expect, test } from "bun:test"
import { obeyingNudges } from "../../bench/cost/actor.ts"
import { replayAll } from "../../bench/cost/run.ts"
import { scenarios } from "../../bench/cost/scenarios.ts"
import { playsOf } from "../../bench/cost/sessions.ts"
import { CHECKOUT, syntheticSession } from "../../harness/index.ts"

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

test.each([80, 120, 300])("a write price under the input price does not make %d messages dearer", async (messages) => {
  const play = synthetic(messages, 1500)
  const { share } = await replay({ ...play, model: "mock/storage-fee", actor: () => obeyingNudges(play.actor()) })
  expect(share).toBeLessThan(messages > 200 ? 1 : 1.02)
})
