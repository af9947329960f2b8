import {
  type Edit,
  forkPoint,
  forkTime,
  formatTokens,
  isStep,
  type Model,
  type ModelRef,
  plural,
  reachOf,
  Session,
} from "../../core/index.ts"
import { type App, commit } from "../app.ts"
import { messageOf, Refusal } from "../errors.ts"

export interface ForkPlan {
  /** How many of the source's messages to copy. */
  readonly length: number
  readonly kind: "explicit" | "jump" | "redo"
  /** The session that the user is leaving, if they are. */
  readonly from?: string
  readonly name?: string
  readonly model?: ModelRef
  readonly edits?: readonly Edit[]
}

export const FORK_IN_CLIENT =
  "OpenCode V2 does not let a server command fork. Use /branch in the TUI, or fork in your client and run /ctree branch <name> in the fork."

/** Forks in the host, then writes the line. If the process dies between the two, the fork is adopted as a native one. */
export async function forkFrom(app: App, source: Session, plan: ForkPlan): Promise<string> {
  const { host, ui } = app
  const { length, kind, from, name, model, edits = [] } = plan
  const before = source.transcript.slice(length).find((entry) => entry.kind !== "note")?.id ?? source.info?.revertedFrom
  return ui.during(`copying ${plural(length, "message")}`, async () => {
    if (!host.fork) throw new Refusal(FORK_IN_CLIENT)
    const fork = await host.fork(source.id, before)
    const point = forkPoint(source.transcript, source.transcript.slice(0, length), source.journal)
    const forkedAt = forkTime(fork.created, source.tree.stored)
    const link = { parentSessionID: source.id, fromSessionID: from, forkedAt, kind, name, model }
    await commit(app, {
      type: "branch.opened",
      data: { sessionID: fork.id, edits: [...edits], ...point, ...link },
    }).catch((error) => {
      throw new Refusal(`OpenCode made the fork "${fork.title}", but it is not a named branch. ${messageOf(error)}`)
    })
    if (model)
      await host
        .setModel(fork.id, model)
        .catch((error) =>
          ui.say(
            `The branch is made, but OpenCode did not take its model (${messageOf(error)}). Choose it with /models.`,
            "warning",
          ),
        )
    return fork.id
  })
}

/** How many messages a fork can copy while the session goes on: those before its unfinished step. */
export async function settledLength({ host }: App, { id, transcript }: Session): Promise<number> {
  const last = transcript.findLastIndex(isStep)
  const step = transcript[last]
  const isUnfinished = step?.kind === "step" && step.status === "running" && (await host.isBusy(id))
  return isUnfinished ? last : transcript.length
}

/** What a fork of the first `length` messages will send, and a warning if the model cannot take it. */
export function forkSize(
  source: Session,
  length: number,
  model: Model | undefined,
): { tokens: number; size: string; warning?: string } {
  const copied = source.transcript.slice(0, length)
  const left = new Set(source.transcript.slice(length).map((entry) => entry.key))
  const edits = source.journal.edits.filter(({ edit }) => !left.has(reachOf(edit) ?? ""))
  const fork = new Session({ ...source, transcript: copied, info: undefined }, { edits })
  const tokens = fork.size.tokens + (fork.fixed ? 0 : source.fixed)
  const size = `It will send ~${formatTokens(tokens)} tokens.`
  if (!model?.window || tokens < (model.compactsAt ?? model.window)) return { tokens, size }
  const outcome = tokens < model.window ? "OpenCode will compact it at once" : "That does not fit"
  return {
    tokens,
    size,
    warning: `${outcome}: ${model.id} has a window of ${formatTokens(model.window)}. Crop first, or pick a larger model.`,
  }
}
