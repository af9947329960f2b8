import { cleanLine, cleanText, dotted, excerpt, shownPath } from "../../core/index.ts"
import type { App } from "../app.ts"
import { Cancelled, messageOf, Refusal } from "../errors.ts"
import type { CommandKind, Outcome, Worktrees } from "./port.ts"

const WHEN = { setup: "in each new worktree", check: "in each branch's worktree, when you ask for a check" }

/** Whether there is such a command and it may run. The user is shown a text that they have not approved yet. */
export async function mayRun({ ui }: App, worktrees: Worktrees, kind: CommandKind): Promise<boolean> {
  const command = await worktrees.command(kind)
  if (!command || command.approved) return command !== null
  // Quoted if it holds anything that a screen would hide.
  const shown = /^[ -~]*$/.test(command.text) ? command.text : shownPath(command.text)
  const text = `This project's options run this in a shell on the server, ${WHEN[kind]}:\n\n    ${shown}`
  if (ui.actor === "cli") throw new Refusal(`${text}\n\nTo allow it, run /ctree worktree approve ${command.code}`)
  const choices = [
    { value: false, title: "Do not run it" },
    { value: true, title: "Allow it", detail: "in this project, until its text changes" },
  ]
  const answer = await ui.choose(`Run worktree.${kind}?`, choices, text)
  if (answer === undefined) throw new Cancelled()
  if (answer) await worktrees.approve(command.code)
  return answer
}

/** Runs an approved command in several worktrees at once, and shows what it writes. Esc ends them all. */
export function runIn(
  { ui }: App,
  worktrees: Worktrees,
  kind: CommandKind,
  ids: readonly string[],
): Promise<Outcome[]> {
  return ui.during(
    `running worktree.${kind}`,
    async ({ signal, detail }) => {
      let done = 0
      async function run(id: string): Promise<Outcome> {
        await worktrees.start(id, kind)
        for (;;) {
          if (signal.aborted) await worktrees.cancel(id)
          const { output, outcome } = await worktrees.progress(id)
          if (outcome) return outcome
          const line =
            output
              .trimEnd()
              .split(/[\r\n]/)
              .at(-1) ?? ""
          detail(dotted(ids.length > 1 && `${done} of ${ids.length} done`, excerpt(cleanLine(line), 60)))
        }
      }
      const failed = (error: unknown): Outcome => ({ result: "failed", output: messageOf(error), ms: 0 })
      const outcomes = await Promise.all(
        ids.map((id) =>
          run(id)
            .catch(failed)
            .finally(() => done++),
        ),
      )
      if (signal.aborted) throw new Cancelled()
      return outcomes
    },
    { cancellable: true },
  )
}

/** The last lines that a command wrote, safe to show. */
export const lastLines = ({ output }: Outcome, count: number): string =>
  cleanText(output).trimEnd().split("\n").slice(-count).join("\n")
