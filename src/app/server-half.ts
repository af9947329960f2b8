import QuickLRU from "quick-lru"
import { cleanText } from "../core/clean.ts"
import { tipOf } from "../core/entry.ts"
import { protection } from "../core/pruning/guards.ts"
import { keybindProblems } from "./commands/table.ts"
import { beforeCompaction } from "./compaction.ts"
import { messageOf, quietly } from "./errors.ts"
import { History } from "./history.ts"
import type { OpenStore } from "./journal/keeper.ts"
import { LocalKeeper } from "./journal/local-keeper.ts"
import { answerRequest } from "./journal/protocol.ts"
import { withinLimit } from "./limits.ts"
import { parseOptions } from "./options.ts"
import type { CommandResult, Host, OfferedTools, ServerHalf } from "./ports.ts"
import type { Engine } from "./pruning/engine.ts"
import { pruneTool } from "./pruning/prune-tool.ts"
import { recallTool } from "./pruning/recall-tool.ts"
import { cropByContent, prepareRequest } from "./request.ts"
import { VERSION } from "./version.ts"

/** It names no tool that the agent lacks. */
function systemNote({ prune, recall }: OfferedTools): string {
  const tools = [prune && "prune", recall && "recall"].filter(Boolean)
  return [
    tools.length > 0 &&
      `User messages and tool results end with an id such as [m12], for the ${tools.join(" and ")} ${tools.length > 1 ? "tools" : "tool"}. Never write ids in replies or files.`,
    `Older results may be replaced by a stub in brackets; ${recall ? "recall returns them" : "make the call again to see one"}, so do not guess at their content.`,
    prune && "Call prune when a context reminder or the user asks for it.",
  ]
    .filter(Boolean)
    .join(" ")
}

const PRUNE_COMMAND = "Ask the model for one pruning pass, with an optional focus"

export interface ServerSetup {
  readonly host: Host
  /** As the user wrote them. */
  readonly options: unknown
  /** Sends an event to every TUI half. */
  emit(event: unknown): void
}

export function serverHalf(setup: ServerSetup, openStore: OpenStore): ServerHalf {
  const { host } = setup
  const { options, problems } = parseOptions(setup.options)
  problems.push(...keybindProblems(options.keybinds))
  const store = openStore(options.storage, host.directory)
  const keeper = new LocalKeeper(host, store, { options, problems, hasServerHalf: true, version: VERSION })
  keeper.onEvent((event) => setup.emit(event))

  const subagents = new QuickLRU<string, boolean>({ maxSize: 1000 })
  async function assists(session: string): Promise<boolean> {
    if (!options.enabled || options.allowSubAgents) return options.enabled
    if (!subagents.has(session)) {
      const info = await host.session(session).catch(() => undefined)
      if (info) subagents.set(session, info.parentID !== undefined)
    }
    return !subagents.get(session)
  }

  const history = new History(host, keeper, store.archive)
  const engine: Engine = {
    host,
    history,
    offered: new QuickLRU<string, OfferedTools>({ maxSize: 1000 }),
    keeper,
    options,
    isProtected: protection(options.protectedTools, options.protectedFilePatterns, host.directory),
    assists,
    log: (record) => options.debug && quietly(() => store.log(record)),
  }

  async function ctree(session: string, text: string): Promise<string> {
    const { runHeadless } = await import("./commands/headless.ts")
    const answer = await runHeadless({ host, keeper }, session, text).catch(messageOf)
    const notices = await keeper.takeNotices(session, "command")
    return [answer, ...notices.map((notice) => cleanText(`⚠ ${notice}`))].join("\n")
  }

  return {
    tools: options.enabled ? [pruneTool(engine), recallTool(engine)] : [],
    commands: [
      { name: "ctree", description: "Context tree commands, with no model request. Try /ctree help" },
      { name: "prune", description: PRUNE_COMMAND },
      { name: "dcp-prune", description: PRUNE_COMMAND },
    ],
    assists,
    systemNote,
    beforeCompaction: (session, window, model) => beforeCompaction(engine, session, window, model),
    cropByContent: (session, entries) => cropByContent(engine, session, entries),
    sweepArchive: () => history.sweep(),
    prepare: (request) => prepareRequest(engine, request),
    sawPrompt: (session, read) => keeper.sawPrompt(session, read),
    async command(name, session, text) {
      try {
        return name === "ctree"
          ? { kind: "answer", text: await ctree(session, text) }
          : await askForPrune(engine, session, text)
      } catch (error) {
        return { kind: "answer", text: messageOf(error) }
      }
    },
    sessionCreated: (session) => keeper.sessionCreated(session),
    sessionDeleted: (session) =>
      keeper
        .sessionDeleted(session)
        .then(() => history.sweep())
        .catch((error) => keeper.fault(undefined, error)),
    fault: (session, error) => keeper.fault(session, error),
    answer: (request) => answerRequest(keeper, request),
  }
}

async function askForPrune({ host, keeper, assists }: Engine, session: string, text: string): Promise<CommandResult> {
  if (!(await assists(session))) {
    return { kind: "answer", text: "Pruning is off here. See the options enabled and allowSubAgents, or use /crop." }
  }
  const focus = withinLimit(text, "note", "focus").trim()
  const tip = tipOf(await host.transcript(session))
  if (tip === null) return { kind: "answer", text: "There is nothing to prune yet." }
  await keeper.commit({ type: "prune.requested", data: { sessionID: session, tip, edits: [] } }, "cli")
  const ask = "Make one pruning pass now: call the prune tool on the finished parts of this conversation, then stop."
  return { kind: "prompt", text: focus ? `${ask} Focus: ${focus}` : ask }
}
