import { join } from "node:path"
import { DEFAULT_MODEL, type Model, modelsOf, ROUTES, type Route } from "../provider/models.ts"
import type { HostKind } from "./binary.ts"
import { type Home, writeJson } from "./home.ts"

export type Json = Record<string, unknown>

export interface PluginEntry {
  /** A folder, a git URL, or anything else that the host accepts. */
  spec: string
  options?: Json
}

export type Permissions = Record<string, "allow" | "ask" | "deny">

export interface Settings {
  providerUrl: string
  plugins: PluginEntry[]
  permissions: Permissions
  autoCompact: boolean
  /** Merged over the result. */
  config: Json
}

/** Writes the global config of a host, pointed at the scripted provider. */
export function writeConfig(kind: HostKind, home: Home, settings: Settings): void {
  const shared = { model: DEFAULT_MODEL, compaction: { auto: settings.autoCompact } }
  const own = kind === "v1" ? v1Config(settings) : v2Config(settings)
  writeJson(join(home.config, "opencode.json"), merge({ ...shared, ...own }, settings.config))
  // V2 finds a plugin's TUI half by itself. Options are left out here, since the server half owns them.
  if (kind === "v1") writeJson(join(home.config, "tui.json"), { plugin: settings.plugins.map(({ spec }) => spec) })
}

function v1Config({ providerUrl, plugins, permissions }: Settings): Json {
  const model = ({ context, output, cost, variants, reasons }: Model) => ({
    reasoning: reasons,
    limit: { context, output },
    cost: { input: cost.input, output: cost.output, cache_read: cost.cacheRead, cache_write: cost.cacheWrite },
    modalities: { input: ["text", "image"], output: ["text"] },
    variants: variants && Object.fromEntries(variants.map((name) => [name, { reasoningEffort: name }])),
  })
  return {
    enabled_providers: Object.keys(ROUTES),
    share: "disabled",
    snapshot: false,
    agent: { title: { disable: true } },
    permission: permissions,
    plugin: plugins.map(({ spec, options }) => (options ? [spec, options] : spec)),
    provider: providers((id, route) => ({
      npm: `@ai-sdk/${route.v1}`,
      options: { baseURL: providerUrl, apiKey: "none" },
      models: models(id, model),
    })),
  }
}

function v2Config({ providerUrl, plugins, permissions }: Settings): Json {
  const model = ({ context, output, cost, variants, nativeCompaction }: Model) => ({
    settings: nativeCompaction && { compaction: { type: "native" } },
    limit: { context, output },
    cost: { input: cost.input, output: cost.output, cache: { read: cost.cacheRead, write: cost.cacheWrite } },
    capabilities: { tools: true, input: ["text", "image"], output: ["text"] },
    variants: variants?.map((id) => ({ id, settings: { reasoningEffort: id } })),
  })
  return {
    permissions: Object.entries(permissions).map(([action, effect]) => ({ action, resource: "*", effect })),
    plugins: plugins.map(({ spec, options }) => ({ package: spec, options })),
    providers: providers((id, route) => ({
      package: `@opencode/ai/providers/${route.v2}`,
      // OpenAI would get a WebSocket otherwise.
      settings: { baseURL: providerUrl, apiKey: "none", ...(route.wire === "responses" && { transport: "http" }) },
      models: models(id, model),
    })),
  }
}

function providers(describe: (id: string, route: Route) => Json): Json {
  return Object.fromEntries(Object.entries<Route>(ROUTES).map(([id, route]) => [id, describe(id, route)]))
}

function models(provider: string, describe: (model: Model) => Json): Json {
  return Object.fromEntries(modelsOf(provider).map(([id, model]) => [id, describe(model)]))
}

function merge(base: Json, over: Json): Json {
  const merged = { ...base }
  for (const [key, value] of Object.entries(over)) {
    const before = merged[key]
    merged[key] = isObject(before) && isObject(value) ? merge(before, value) : value
  }
  return merged
}

function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value)
}
