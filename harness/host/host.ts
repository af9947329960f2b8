import { removeFolder, tempFolder } from "../cleanup.ts"
import { Provider } from "../provider/provider.ts"
import type { ProviderRequest, Step } from "../provider/types.ts"
import type { Terminal } from "../terminal/terminal.ts"
import { openTui, type TuiOptions } from "../terminal/tui.ts"
import { checkoutPlugin, type HostKind } from "./binary.ts"
import { type Json, type Permissions, type PluginEntry, writeConfig } from "./config.ts"
import type { Driver, PromptOptions } from "./driver.ts"
import { Home } from "./home.ts"
import { Server } from "./server.ts"
import { Tools } from "./tools.ts"
import { v1Driver } from "./v1.ts"
import { v2Driver } from "./v2.ts"

export interface HostOptions {
  /** Where this plugin comes from: the checkout unless a spec is given. `false` leaves it out. */
  plugin?: string | false
  /** This plugin's options. Files are not saved unless they say so: see `WITH_FILES`. */
  options?: Json
  /** Loaded after this plugin. */
  extraPlugins?: (string | PluginEntry)[]
  /** By the host's name for a permission, such as `{ prune: "ask" }`. */
  permissions?: Permissions
  /** `false` stops the host from compacting by itself. */
  autoCompact?: boolean
  /** Merged into `opencode.json`, in the host's own dialect. */
  config?: Json
  env?: Record<string, string>
  /** A folder to use as the home and to leave in place, such as a `tempFolder()` that two hosts use in turn. */
  home?: string
  /** A provider to use and to leave running. */
  provider?: Provider
}

/** The plugin's and V1's own defaults, under which a project's files are saved. */
export const WITH_FILES = { options: { files: {} }, config: { snapshot: true } } satisfies HostOptions

/** A real OpenCode server in a throw-away home, talking to a scripted provider. */
export interface Host extends Driver, AsyncDisposable {
  kind: HostKind
  provider: Provider
  home: Home
  /** For raw HTTP, the CLI and the log. */
  server: Server
  tools: Tools
  /** Scripts the model's steps, prompts, waits, and returns the turn's last request. */
  turn(id: string, text: string, steps?: Step[], options?: PromptOptions): Promise<ProviderRequest>
  /** Opens the real TUI and waits until it takes keys. */
  tui(options?: TuiOptions): Promise<Terminal>
  /** `kill -9`. */
  kill(): Promise<void>
  /** `kill -9`, then a new server on the same home and port, with any settings changed. */
  restart(changes?: Omit<HostOptions, "home" | "provider" | "env">): Promise<void>
  /** Ends the server, its TUIs and the provider, and removes the home. */
  stop(): Promise<void>
}

export async function startHost(kind: HostKind, initial: HostOptions = {}): Promise<Host> {
  let options = initial
  const provider = options.provider ?? new Provider()
  const home = new Home(options.home ?? tempFolder(kind))
  const server = new Server(kind, home, options.env)
  const driver = kind === "v1" ? v1Driver(server) : v2Driver(server)
  const terminals: Terminal[] = []

  async function launch() {
    const { permissions = {}, autoCompact = true, config = {} } = options
    writeConfig(kind, home, {
      providerUrl: provider.url,
      plugins: pluginsOf(kind, options),
      permissions,
      autoCompact,
      config,
    })
    await server.start()
    await driver.loadPlugins()
  }

  async function stop() {
    await Promise.all([server.kill(), ...terminals.map((terminal) => terminal.close())])
    if (!options.provider) provider.stop()
    if (!options.home) removeFolder(home.root)
  }

  try {
    await launch()
  } catch (error) {
    await stop()
    throw error
  }

  return {
    ...driver,
    kind,
    provider,
    home,
    server,
    tools: new Tools(kind, home),
    async turn(id, text, steps = [], promptOptions) {
      const before = provider.requests.length
      provider.script(...steps)
      await driver.prompt(id, text, promptOptions)
      const request = provider.requests.slice(before).findLast((request) => request.kind === "chat")
      if (request) return request
      const kinds = provider.requests.slice(before).map((request) => request.kind)
      const reason = (await driver.messages(id)).at(-1)?.error ?? server.log().slice(-2000)
      throw new Error(`The prompt ${JSON.stringify(text)} led to no chat request (others: [${kinds}]).\n${reason}`)
    },
    async tui(tuiOptions) {
      const terminal = await openTui(server, tuiOptions)
      terminals.push(terminal)
      return terminal
    },
    kill: () => server.kill(),
    async restart(changes) {
      options = { ...options, ...changes }
      await server.kill()
      await launch()
    },
    stop,
    [Symbol.asyncDispose]: stop,
  }
}

function pluginsOf(
  kind: HostKind,
  { plugin = checkoutPlugin(kind), options, extraPlugins = [] }: HostOptions,
): PluginEntry[] {
  const extras = extraPlugins.map((entry) => (typeof entry === "string" ? { spec: entry } : entry))
  return plugin === false ? extras : [{ spec: plugin, options: { files: { enabled: false }, ...options } }, ...extras]
}
