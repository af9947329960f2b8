import QuickLRU from "quick-lru"
import { quietly, sentences, tipOf } from "../core/index.ts"
import type { ServerDeps } from "./app.ts"
import { keybindProblems } from "./commands/table.ts"
import { beforeCompaction } from "./compaction.ts"
import { messageOf, withinLimit } from "./errors.ts"
import type { Files } from "./files/port.ts"
import { TurnFiles } from "./files/turns.ts"
import { History } from "./history.ts"
import { LocalJournalService } from "./journal/local-service.ts"
import { answerRequest } from "./journal/protocol.ts"
import type { OpenStore } from "./journal/service.ts"
import { keepSummary } from "./journal/summaries.ts"
import { parseOptions } from "./options.ts"
import type { CommandResult, Host, OfferedTools, ServerHalf } from "./ports.ts"
import { cropByContent, prepareRequest } from "./request.ts"
import { pruneTool } from "./tools/prune.ts"
import { recallTool } from "./tools/recall.ts"
import { VERSION } from "./version.ts"
import { BranchGuard } from "./worktrees/guard.ts"
import type { OpenWorktrees } from "./worktrees/port.ts"

/** It names no tool that the agent lacks. */
function systemNote({ prune, recall }: OfferedTools): string {
  return sentences(
    (prune || recall) &&
      "User messages and tool results end with an id such as [m12]. Never write ids in replies or files.",
    `Older results may become a stub in brackets; ${recall ? "recall returns them" : "make the call again to see one"}, so do not guess their content.`,
    prune && "Call prune when a context reminder or the user asks.",
  )
}

const PRUNE_COMMAND = "Ask the model for one pruning pass, with an optional focus"

export interface ServerSetup {
  readonly host: Host
  /** As the user wrote them. */
  readonly options: unknown
  /** Sends an event to every TUI half. */
  emit(event: unknown): void
}

export function serverHalf(
  setup: ServerSetup,
  openStore: OpenStore,
  openFiles?: (directory: string) => Promise<Files>,
  openWorktrees?: OpenWorktrees,
): ServerHalf {
  const { host } = setup
  const { options, problems } = parseOptions(setup.options)
  problems.push(...keybindProblems(options.keybinds))
  const store = openStore(options.storage, host.directory)
  let opened: Promise<Files> | undefined
  async function files(session?: string): Promise<Files | undefined> {
    if (!(options.files.enabled ?? !(await host.snapshotsOff?.()))) return undefined
    // A command in a worktree merges into its parent's folder.
    const { directory = host.directory } = (session && (await host.session(session))) || {}
    if (directory !== host.directory) return openFiles?.(directory)
    opened ??= openFiles?.(directory)
    return opened
  }
  const about = { options, problems, hasServerHalf: true, version: VERSION }
  const { worktrees, bounds, dispose } = openWorktrees?.(options.worktree) ?? {}
  const journals = new LocalJournalService(host, store, about, files, worktrees && (() => worktrees))
  const guard = new BranchGuard(host, journals, bounds)
  const turns = new TurnFiles(host, journals)
  journals.onEvent((event) => setup.emit(event))

  const subagents = new QuickLRU<string, boolean>({ maxSize: 1000 })
  async function assists(session: string): Promise<boolean> {
    if (!options.enabled || options.allowSubAgents) return options.enabled
    if (!subagents.has(session)) {
      const info = await host.session(session).catch(() => undefined)
      if (info) subagents.set(session, info.parentID !== undefined)
    }
    return !subagents.get(session)
  }

  const history = new History(host, journals, store.archive, options)
  const deps: ServerDeps = {
    host,
    history,
    offered: new QuickLRU<string, OfferedTools>({ maxSize: 1000 }),
    journals,
    options,
    assists,
    log: (record) => options.debug && quietly(() => store.log(record)),
  }

  async function ctree(session: string, text: string): Promise<string> {
    const { runHeadless } = await import("./commands/headless.ts")
    const { answerWith } = await import("./commands/answer.ts")
    return answerWith(journals, session, await runHeadless({ host, journals, history }, session, text).catch(messageOf))
  }

  return {
    tools: options.enabled ? [pruneTool(deps), recallTool(deps)] : [],
    commands: [
      { name: "ctree", description: "Context tree commands, with no model request. Try /ctree help" },
      { name: "prune", description: PRUNE_COMMAND },
      { name: "dcp-prune", description: PRUNE_COMMAND },
    ],
    assists,
    systemNote,
    beforeCompaction: (session, window, model) => beforeCompaction(deps, session, window, model),
    cropByContent: (session, entries) => cropByContent(deps, session, entries),
    sweepArchive: () => history.sweep(),
    async prepare(request) {
      await turns.requested(request)
      if (request.purpose === "turn")
        await guard
          .holdToLimit(request.session)
          .catch((error) => journals.fault(request.session, error, "The spending limit could not be checked"))
      return prepareRequest(deps, request)
    },
    objection: (session, call) => guard.objection(session, call),
    beforeTool: () => turns.beforeTool(),
    sessionIdle: (session) => turns.idle(session).then(() => keepSummary({ host, journals }, store.sessions, session)),
    recover: () => turns.tellNews(),
    dispose() {
      dispose?.()
      return turns.endAll()
    },
    sawPrompt: (session, read) => journals.sawPrompt(session, read),
    async command(name, session, text) {
      try {
        return name === "ctree"
          ? { kind: "answer", text: await ctree(session, text) }
          : await askForPrune(deps, session, text)
      } catch (error) {
        return { kind: "answer", text: messageOf(error) }
      }
    },
    sessionCreated: (session) => journals.sessionCreated(session),
    sessionDeleted: (session) =>
      turns
        .end(typeof session === "string" ? session : session.id)
        .then(() => journals.sessionDeleted(session))
        .then(() => history.sweep())
        .catch((error) => journals.fault(undefined, error)),
    fault: (session, error) => journals.fault(session, error),
    answer: (request) => answerRequest(journals, request),
  }
}

async function askForPrune(
  { host, journals, assists }: ServerDeps,
  session: string,
  text: string,
): Promise<CommandResult> {
  if (!(await assists(session))) {
    return { kind: "answer", text: "Pruning is off here. See the options enabled and allowSubAgents, or use /crop." }
  }
  const focus = withinLimit(text, "note", "focus").trim()
  const tip = tipOf(await host.transcript(session))
  if (tip === null) return { kind: "answer", text: "There is nothing to prune yet." }
  await journals.commit({ type: "prune.requested", data: { sessionID: session, tip, edits: [] } }, "cli")
  const ask = "Make one pruning pass now: call the prune tool on the finished parts of this conversation, then stop."
  return { kind: "prompt", text: focus ? `${ask} Focus: ${focus}` : ask }
}
