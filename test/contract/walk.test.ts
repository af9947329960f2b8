import { describe, expect, test } from "bun:test"
import * as fc from "fast-check"
import { HOSTS, useHost } from "../../harness/index.ts"
import { WALK_HOST, Walk } from "./walk.ts"

// A long run: SEED=7 STEPS=300 npm test -- test/contract/walk.test.ts
// On another route, add MODEL=mock-anthropic/bound
const SEED = Number(process.env.SEED ?? 1)
const STEPS = Number(process.env.STEPS ?? 26)
const MOST_MS_A_STEP = 20_000

describe.each(HOSTS)("a random walk on %s", (kind) => {
  const host = useHost(kind, WALK_HOST)

  test(
    "no cropped text is sent, every instruction and record is, and every id on show recalls its original whole",
    async () => {
      const numbers = await fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: STEPS * 40 })
      const walk = new Walk(host, await host.createSession(), numbers, process.env.MODEL)
      try {
        for (let step = 0; step < STEPS; step++) await walk.step()
      } catch (error) {
        const moves = walk.log.map((line, index) => `${index + 1}. ${line}`).join("\n")
        throw new Error(`CTREE_HOST=${kind} SEED=${SEED} STEPS=${walk.log.length}\n${moves}\n${error}`, {
          cause: error,
        })
      }
      expect(walk.recallsChecked).toBeGreaterThan(0)
    },
    STEPS * MOST_MS_A_STEP,
  )
})
