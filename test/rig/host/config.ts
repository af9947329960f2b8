import { join } from "node:path"
import { DEFAULT_MODEL, type Model, modelsOf, PROVIDER_IDS, type Wire } from "../provider/models.ts"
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
  const packages = { openai: "@ai-sdk/openai-compatible", anthropic: "@ai-sdk/anthropic" }
  const model = ({ context, output, cost, variants }: Model) => ({
    limit: { context, output },
    cost: { input: cost.input, output: cost.output, cache_read: cost.cacheRead, cache_write: cost.cacheWrite },
    modalities: { input: ["text", "image"], output: ["text"] },
    variants: variants && Object.fromEntries(variants.map((name) => [name, { reasoningEffort: name }])),
  })
  return {
    enabled_providers: Object.values(PROVIDER_IDS),
    share: "disabled",
    snapshot: false,
    agent: { title: { disable: true } },
    permission: permissions,
    plugin: plugins.map(({ spec, options }) => (options ? [spec, options] : spec)),
    provider: providers((wire) => ({
      npm: packages[wire],
      options: { baseURL: providerUrl, apiKey: "none" },
      models: models(wire, model),
    })),
  }
}

function v2Config({ providerUrl, plugins, permissions }: Settings): Json {
  const packages = { openai: "@opencode/ai/providers/openai-compatible", anthropic: "@opencode/ai/providers/anthropic" }
  const model = ({ context, output, cost, variants }: Model) => ({
    limit: { context, output },
    cost: { input: cost.input, output: cost.output, cache: { read: cost.cacheRead, write: cost.cacheWrite } },
    capabilities: { tools: true, input: ["text", "image"], output: ["text"] },
    variants: variants?.map((id) => ({ id, settings: { reasoningEffort: id } })),
  })
  return {
    permissions: Object.entries(permissions).map(([action, effect]) => ({ action, resource: "*", effect })),
    plugins: plugins.map(({ spec, options }) => ({ package: spec, options })),
    providers: providers((wire) => ({
      package: packages[wire],
      settings: { baseURL: providerUrl, apiKey: "none" },
      models: models(wire, model),
    })),
  }
}

function providers(describe: (wire: Wire) => Json): Json {
  return { [PROVIDER_IDS.openai]: describe("openai"), [PROVIDER_IDS.anthropic]: describe("anthropic") }
}

function models(wire: Wire, describe: (model: Model) => Json): Json {
  return Object.fromEntries(modelsOf(wire).map(([id, model]) => [id, describe(model)]))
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
