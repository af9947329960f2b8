import { setTimeout as sleep } from "node:timers/promises"
import type { Intent } from "../../core/index.ts"
import type { App } from "../app.ts"
import { Cancelled, messageOf, Refusal, withinLimit } from "../errors.ts"
import type { Ui } from "../ports.ts"
import { ACTION_COMMANDS, type Command } from "./actions.ts"
import { BadArguments } from "./arguments.ts"

export function usageOf(command: Command, headless: boolean): string {
  const name = headless || !command.slash ? `/ctree ${command.ctree}` : `/${command.slash[0]}`
  return `${name} ${command.usage ?? ""}`.trim()
}

/** Runs a row of the table. Whatever goes wrong is told to the user. */
export async function runCommand(app: App, id: string, session: string, args = ""): Promise<void> {
  const command = ACTION_COMMANDS.find((candidate) => candidate.id === id)
  if (!command) return
  // A flow says that it is done a moment before it ends, and that is when people press the next key.
  const running = busy.get(app.ui)
  if (running && running.name !== id) await Promise.race([running.ended, sleep(PATIENCE_MS)])
  // A typed command has left the prompt by now, so it must not vanish without a word.
  if (busy.has(app.ui)) return app.ui.say("The last action is still running. Try again when it ends.")
  await guarded(app, id, async (app) => {
    try {
      await command.run?.(app, session, withinLimit(args, "arguments", "command"), command)
    } catch (error) {
      if (!(error instanceof BadArguments)) throw error
      if (!command.ctree && !command.slash) throw new Refusal(error.message)
      throw new Refusal(`${error.message} Usage: ${usageOf(command, app.ui.actor === "cli")}`)
    }
  })
}

export function runIntent(app: App, session: string, intent: Intent): Promise<void> {
  if (intent.kind === "manage") return runCommand({ ...app, from: session }, intent.command, intent.session)
  return guarded(app, intent.kind, async (app) => {
    switch (intent.kind) {
      case "jump":
        return (await import("../flows/jump.ts")).jump(app, session, intent)
      case "worktree":
        return (await import("../flows/branch.ts")).branchAtRow(app, session, intent)
      case "race":
        return (await import("../flows/race.ts")).raceAtRow(app, session, intent)
      case "crop":
        return (await import("../flows/crop.ts")).cropMarks(app, session, intent.marks)
      case "restore":
        return (await import("../flows/undo.ts")).restore(app, session, intent.edits, intent.only)
      case "revise":
        return (await import("../flows/revise.ts")).revise(app, session, intent.edit)
      case "label":
        return (await import("../flows/marks.ts")).labelRow(app, session, intent.key)
      case "pin":
        return (await import("../flows/marks.ts")).togglePin(app, session, intent.target)
      case "summarize":
        return (await import("../flows/summarize.ts")).summarizeRange(app, session, intent)
    }
  })
}

/** A TUI runs one flow at a time, so that five presses of Enter during a slow fork make one branch. */
const busy = new WeakMap<Ui, { name: string; ended: Promise<void> }>()
const PATIENCE_MS = 3000

export async function guarded(app: App, name: string, flow: (app: App) => Promise<void>): Promise<void> {
  const { ui } = app
  if (busy.has(ui)) return
  const ended = Promise.withResolvers<void>()
  busy.set(ui, { name, ended: ended.promise })
  let stopped = ""
  const onReplyStopped = () => {
    stopped = " The running reply was stopped."
  }
  try {
    await flow({ ...app, onReplyStopped })
  } catch (error) {
    if (error instanceof Cancelled) ui.say(`Cancelled.${stopped} Nothing ${stopped && "else "}was changed.`)
    else if (error instanceof Refusal) ui.say(error.message + stopped, "warning")
    else ui.say(`That failed: ${messageOf(error)}. Try again, or run /ctree doctor.${stopped}`, "error")
  } finally {
    busy.delete(ui)
    ended.resolve()
  }
}
