import { removeFolder, tempFolder } from "../../../harness/cleanup.ts"
import { type ModelName, splitModel } from "../../../harness/provider/models.ts"
import { type Account, REPORT_COMMAND, reportedSaving } from "../account.ts"
import type { Actor } from "../actor.ts"
import type { PluginSetup, Replayer } from "../replayer.ts"
import { loadPlugin, type Stored } from "./plugin.ts"
import { Session } from "./session.ts"

/** Runs the plugin in this process, under a simulated V2. One session plays at a time, since it takes over the clock. */
export function simulatedReplayer(setup: PluginSetup | undefined): Replayer {
  return { play: (actor, model) => play(setup, actor, model), [Symbol.asyncDispose]: async () => {} }
}

async function play(setup: PluginSetup | undefined, actor: Actor, model: ModelName): Promise<Account> {
  using undo = new DisposableStack()
  const home = undo.adopt(tempFolder("simulated"), removeFolder)
  // The plugin must neither read the user's config nor write among their journals.
  for (const name of ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "OPENCODE_CONFIG_DIR"]) {
    undo.adopt(process.env[name], (was) => {
      if (was === undefined) delete process.env[name]
      else process.env[name] = was
    })
    process.env[name] = home
  }
  const stored = emptySession(home, model)
  const plugin = undo.use(setup && (await loadPlugin(setup, stored, model)))
  const session = new Session(stored, model, plugin)
  undo.adopt(Date.now, (now) => Object.assign(Date, { now }))
  Date.now = () => session.cache.now

  for (const prompt of actor.prompts) await session.turn(prompt, actor)
  return session.meter.close(actor, plugin && reportedSaving(await plugin.command(REPORT_COMMAND), model))
}

function emptySession(directory: string, model: ModelName): Stored {
  const info = {
    id: "ses_simulated",
    projectID: "simulated",
    title: "Replay",
    agent: "build",
    model: splitModel(model),
    cost: 0,
    tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } },
    time: { created: Date.now(), updated: Date.now() },
    location: { directory },
  }
  return { info, rows: [] }
}
