import { EventEmitter } from "node:events"
import type { Hooks, PluginInput } from "@opencode-ai/plugin"
import type { Part, UserMessage } from "@opencode-ai/sdk/v2"
import type { ServerHalf } from "../../../app/ports.ts"
import { createServerHalf } from "../../../halves.ts"
import { asPrompt } from "../../shared/authors.ts"
import { plannedCall } from "../../shared/calls.ts"
import { Api, type Transport } from "../api.ts"
import { catalogOf } from "../catalog.ts"
import { ABANDONED_MS, isHelper, sweepHelpers } from "../draft.ts"
import { Transcripts } from "../follow.ts"
import { hostOf, toSessionInfo } from "../host.ts"
import type { Message } from "../message.ts"
import { sendPacket } from "../packet.ts"
import { serveChannel } from "./channel.ts"
import { CommandHandled, Commands } from "./commands.ts"
import { Requests, sessionOf } from "./requests.ts"
import { askBeforeRecallingCrops, restoreSchema, toolDefinition } from "./tools.ts"

const FIRST_SWEEP_MS = 3_000

/**
 * The server half on V1. The host answers no call until its plugins have loaded, so nothing here may wait for one.
 * The hooks' declared types are older than what the host passes, hence the casts.
 */
export async function serveV1(input: PluginInput, options: unknown): Promise<Hooks> {
  const events = new EventEmitter().setMaxListeners(0)
  const api = new Api(
    () => (input.client as unknown as { _client: Transport })._client,
    (type, listener) => {
      const guardedListener = guarded(listener)
      events.on(type, guardedListener)
      return () => void events.off(type, guardedListener)
    },
  )

  /** A hook that throws fails the user's turn, so a fault is told to the user instead. */
  function guarded<Args extends unknown[]>(hook: (...args: Args) => unknown): (...args: Args) => Promise<void> {
    return async (...args) => {
      try {
        await hook(...args)
      } catch (error) {
        if (error instanceof CommandHandled) throw error
        half.fault(undefined, error)
      }
    }
  }

  const catalog = catalogOf(api)
  // Loaded now, so that the first request does not wait for them. After a failure it asks again.
  void Promise.allSettled([catalog.models(), catalog.agents()])
  const transcripts = new Transcripts(api)
  const host = { ...hostOf(api, catalog, input.directory), transcript: (id: string) => transcripts.keep(id) }
  // A notice that is lost here waits for the next look.
  const emit = (event: unknown) => void sendPacket(api, { type: "event", event }).catch(() => {})
  const half: ServerHalf = createServerHalf({ host, options, emit })
  const requests = new Requests(api, catalog, half, transcripts)
  const commands = new Commands(api, catalog, half)

  serveChannel(api, (request) => half.answer(request))
  api.on("session.created", ({ properties: { info } }) => isHelper(info) || half.sessionCreated(info.id))
  api.on("session.deleted", ({ properties: { info } }) => isHelper(info) || half.sessionDeleted(toSessionInfo(info)))
  api.on("session.idle", ({ properties }) => commands.onIdle(properties.sessionID))
  api.on("session.idle", ({ properties }) => half.sessionIdle(properties.sessionID))
  const recovery = setTimeout(() => half.recover(), FIRST_SWEEP_MS).unref()

  const sweep = guarded(async () => {
    if ((await sweepHelpers(api, Date.now())) > 0) nextSweep = setTimeout(sweep, ABANDONED_MS).unref()
  })
  let nextSweep = setTimeout(sweep, FIRST_SWEEP_MS).unref()

  const shapeTools = guarded((message: UserMessage) => requests.shapeTools(message))

  return {
    tool: Object.fromEntries(half.tools.map((tool) => [tool.name, toolDefinition(tool, catalog)])),
    dispose: guarded(() => {
      clearTimeout(nextSweep)
      clearTimeout(recovery)
      return half.dispose()
    }),
    // A throw here fails only the call, and the model reads why.
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const objection = await half.objection(sessionID, plannedCall(tool, args))
      if (objection) throw new Error(objection)
      await half.beforeTool()
    },
    event: guarded(({ event }) => events.emit(event.type, event)),
    config: guarded((config) => {
      commands.register(config)
      if (half.tools.length > 0) askBeforeRecallingCrops(config)
    }),
    "tool.definition": guarded(({ toolID }, definition) => restoreSchema(half.tools, toolID, definition)),
    "command.execute.before": guarded(({ command, sessionID, arguments: text }, { parts }) =>
      commands.run(command, sessionID, text, parts as Part[]),
    ),
    "chat.message": guarded((_, { message, parts }) => {
      for (const part of parts)
        if (part.type === "text" && part.metadata?.ctree !== "copy") part.text = asPrompt(part.text)
      return commands.beforeStoring(message as UserMessage, parts as Part[])
    }),
    "experimental.session.compacting": guarded(async ({ sessionID }) => {
      await requests.beforeCompaction(sessionID)
      await commands.stopCompaction(sessionID)
    }),
    "experimental.chat.messages.transform": guarded(async (_, output) => {
      const messages = output.messages as Message[]
      try {
        const stopped = !requests.isForCompaction(messages) && (await commands.stopsRequest(messages))
        if (!stopped) await requests.shapeMessages(messages)
      } catch (error) {
        half.fault(sessionOf(messages), error)
        await requests.keepCropsOut(messages)
      }
    }),
    "experimental.chat.system.transform": guarded(
      ({ sessionID }, { system }) => sessionID && requests.shapeSystem(sessionID, system),
    ),
    async "chat.params"({ sessionID, message }) {
      commands.throwIfAborted(sessionID)
      await shapeTools(message as UserMessage)
    },
  }
}
