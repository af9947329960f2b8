/**
 * The simulation's only contact with the plugin: its V2 entry point, given as much of V2's plugin API as a session needs.
 * When the plugin starts to use more of that API, add it here.
 */
import { join } from "node:path"
import { MODELS, type ModelName, ROUTES, splitModel } from "../../../harness/provider/models.ts"
import type { ToolDefinition } from "../../../harness/provider/types.ts"
import type { V2Message, V2Session } from "../../../harness/sessions/formats.ts"
import { progress } from "../../table.ts"
import type { PluginSetup } from "../replayer.ts"
import { textOf } from "../script.ts"
import type { HookRequest } from "./messages.ts"

/** The session as the plugin can read it. `rows` start at the last compaction. */
export interface Stored {
  readonly info: V2Session
  rows: V2Message[]
}

export interface LoadedPlugin extends Disposable {
  readonly tools: readonly ToolDefinition[]
  /** Resolves when the plugin has heard the event. */
  emit(type: string, data?: object): Promise<void>
  hook(name: "context" | "compaction", request: HookRequest): Promise<void>
  runTool(name: string, input: unknown, call: { messageID: string; id: string }): Promise<string>
  /** Runs a line such as `/ctree report`, and gives its answer. */
  command(line: string): Promise<string>
}

interface Registered {
  name: string
  description: string
  input?: unknown
  execute(input: unknown, context?: object): Promise<{ content: { type: string }[] }>
}

export async function loadPlugin(setup: PluginSetup, stored: Stored, model: ModelName): Promise<LoadedPlugin> {
  const sessionID = stored.info.id
  const hooks = new Map<string, (request: HookRequest) => Promise<void>>()
  const [tools, commands] = [new Map<string, Registered>(), new Map<string, Registered>()]
  const values = new Map<string, unknown>()
  const events = new Events()
  let answer = ""
  const nothing = async () => undefined
  const registry = (all: Map<string, Registered>) => ({
    transform: async (edit: (editor: object) => void) =>
      edit({ add: (item: Registered) => all.set(item.name, item), get: (name: string) => all.get(name) }),
    hook: nothing,
  })
  const context = {
    options: setup.options,
    app: { version: "2.2.5" },
    location: { directory: stored.info.location.directory, project: { id: stored.info.projectID } },
    session: {
      hook: async (name: string, hook: (request: HookRequest) => Promise<void>) => hooks.set(name, hook),
      get: async () => stored.info,
      list: async () => ({ data: [stored.info], cursor: {} }),
      context: async () => [...stored.rows],
      async update({ metadata }: Partial<V2Session>) {
        if (metadata) stored.info.metadata = metadata
      },
      wait: nothing,
      prompt: nothing,
      async synthetic({ description }: { description: string }) {
        answer = description
      },
    },
    storage: {
      get: async (key: string) => values.get(key),
      set: async (key: string, value: unknown) => void values.set(key, value),
      remove: async (key: string) => void values.delete(key),
      scan: async ({ prefix }: { prefix: string }) => ({
        entries: [...values].flatMap(([key, value]) => (key.startsWith(prefix) ? { key, value } : [])),
      }),
    },
    event: { subscribe: () => events },
    model: { list: async () => ({ data: [listed(model)] }) },
    plugin: { list: async () => ({ data: [] }) },
    agent: { get: async () => ({ data: { permissions: [] } }) },
    rpc: { register: async () => ({ events: { emit: showNotice } }) },
    permission: { hook: nothing, assert: nothing },
    tool: registry(tools),
    command: registry(commands),
  }
  const entry: { default: { setup(context: object): Promise<() => void> } } = await import(
    join(setup.folder, "src/server.ts")
  )
  const stop = await entry.default.setup(context)

  return {
    tools: [...tools.values()].map(({ name, description, input }) => ({ name, description, schema: input })),
    emit: (type, data) => events.send(`session.${type}`, { sessionID, ...data }),
    hook: async (name, request) => hooks.get(name)?.(request),
    async runTool(name, input, call) {
      const tool = tools.get(name)
      if (!tool) throw new Error(`There is no tool named ${name}.`)
      return textOf((await tool.execute(input, { sessionID, agent: "build", ...call })).content)
    },
    async command(line) {
      const [name = "", ...words] = line.slice(1).split(" ")
      await commands.get(name)?.execute({ sessionID, prompt: { text: words.join(" ") } })
      return answer
    },
    [Symbol.dispose]: stop,
  }
}

/** The plugin never fails a turn, so a fault in a rule would otherwise pass for a policy that saves nothing. */
async function showNotice(_: string, { json }: { json: string }): Promise<void> {
  const { value }: { value?: { kind: string; text?: string } } = JSON.parse(json)
  if (value?.kind === "notice") progress(`The plugin says: ${value.text}`)
}

/** A model as V2's catalogue lists it. */
function listed(name: ModelName): object {
  const { context, output, cost } = MODELS[name]
  const model = splitModel(name)
  return {
    ...model,
    modelID: model.id,
    name: model.id,
    package: `@opencode/ai/providers/${ROUTES[model.providerID as keyof typeof ROUTES].v2}`,
    enabled: true,
    capabilities: { tools: true, input: ["text", "image"], output: ["text"] },
    variants: [],
    limit: { context, output },
    cost: [{ input: cost.input, output: cost.output, cache: { read: cost.cacheRead, write: cost.cacheWrite } }],
  }
}

/** An event stream whose sender waits until the listener asks for the next event. */
class Events implements AsyncIterable<object> {
  private serial = 0
  private pending = Promise.withResolvers<{ event: object; heard(): void }>()

  send(type: string, data: object): Promise<void> {
    const event = { id: `evt_${++this.serial}`, type, created: Date.now(), data }
    return new Promise((heard) => this.pending.resolve({ event, heard }))
  }

  async *[Symbol.asyncIterator](): AsyncIterator<object> {
    for (;;) {
      const { event, heard } = await this.pending.promise
      this.pending = Promise.withResolvers()
      try {
        yield event
      } finally {
        heard()
      }
    }
  }
}
