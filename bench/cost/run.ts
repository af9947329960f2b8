import type { HostOptions, SessionExport } from "../../test/rig/index.ts"
import { progress } from "../table.ts"
import { type Account, accountOf } from "./account.ts"
import { startReplayer } from "./replay.ts"
import { scriptOf } from "./script.ts"

export const SETUPS = {
  off: { plugin: false },
  defaults: {},
  always: { options: { strategies: { trim: { when: "always" } } } },
} satisfies Record<string, HostOptions>

export type Setup = keyof typeof SETUPS

export interface Replayed {
  readonly name: string
  readonly messages: number
  readonly accounts: Record<Setup, Account>
}

/** Replays each session once in each setup. A session in which the model never answered is left out. */
export async function replayAll(sessions: ReadonlyMap<string, SessionExport>): Promise<Replayed[]> {
  const plays = [...sessions]
    .map(([name, data]) => ({ name, messages: data.messages.length, script: scriptOf(data) }))
    .filter(({ script }) => script.length > 0)
    .map((play) => ({
      ...play,
      steps: play.script.flatMap((turn) => turn.steps),
      accounts: {} as Replayed["accounts"],
    }))
  const tools = new Set(plays.flatMap(({ steps }) => steps.flatMap((step) => step.calls.map((call) => call.name))))
  for (const setup of Object.keys(SETUPS) as Setup[]) {
    await using replayer = await startReplayer(SETUPS[setup], [...tools])
    for (const { name, script, steps, accounts } of plays) {
      progress(`Replaying ${name} (${setup})`)
      accounts[setup] = accountOf(await replayer.play(script), steps)
    }
  }
  return plays
}
