import type { CacheRule } from "./cache.ts"

/** `openai` is the chat format that most providers copy, and `responses` is OpenAI's own. */
export type Wire = "openai" | "anthropic" | "responses" | "gemini"

/** The rules that only some providers have. The others hold for every model. */
export interface OptionalRules {
  /** Every assistant message that called a tool must come back with its reasoning. */
  reasoningBack?: boolean
  /** Reasoning is valid only while everything before it is unchanged. */
  boundThinking?: boolean
  /** User content that is not a tool result hides all earlier thinking, as on Claude before Opus 4.5 and Sonnet 4.6. */
  stripsThinking?: boolean
  /** A user message may not come right after a tool result. */
  noUserAfterResult?: boolean
  /** User messages and assistant messages without calls take turns, as strict chat templates demand. */
  alternatingRoles?: boolean
  /** A message with calls comes right after a user message or a result, as Gemini demands. */
  callsFollowUser?: boolean
  /** A call's id is nine letters or digits. */
  shortCallIds?: boolean
}

export interface Model extends OptionalRules {
  context: number
  output: number
  /** Dollars per million tokens. A write price of 0 means that a miss costs plain input. */
  cost: { input: number; output: number; cacheRead: number; cacheWrite: number }
  cache: CacheRule
  /** It reasons at every step, unless the script says `reasoning: ""`. */
  reasons?: boolean
  /** V2 asks the provider to compact, and gets an opaque item in place of a summary. */
  nativeCompaction?: boolean
  variants?: string[]
}

/** Each provider's format, and the package with which each host speaks to it. */
export const ROUTES = {
  mock: { wire: "openai", v1: "openai-compatible", v2: "openai-compatible" },
  "mock-anthropic": { wire: "anthropic", v1: "anthropic", v2: "anthropic" },
  "mock-openai": { wire: "responses", v1: "openai", v2: "openai/responses" },
  "mock-google": { wire: "gemini", v1: "google", v2: "google" },
  "mock-deepseek": { wire: "openai", v1: "openai-compatible", v2: "deepseek" },
  "mock-mistral": { wire: "openai", v1: "mistral", v2: "mistral" },
  "mock-local": { wire: "openai", v1: "openai-compatible", v2: "openai-compatible" },
} satisfies Record<string, Route>

export interface Route {
  wire: Wire
  v1: string
  v2: string
}

const priced = (input: number, output: number, cacheRead: number, cacheWrite = 0) => ({
  context: 200_000,
  output: 8_000,
  cost: { input, output, cacheRead, cacheWrite },
})

const standard = { ...priced(3, 15, 0.3, 3.75), cache: "ideal" } as const
const claude = { ...standard, cache: "claude" } as const
const gpt = { ...priced(2.5, 15, 0.25), cache: "openai-intervals", reasons: true } as const

/** Every model that a host of the harness offers, by `provider/model`. */
export const MODELS = {
  "mock/big": { ...standard, variants: ["low", "high"] },
  "mock/small": { ...priced(0.3, 1.5, 0.03, 0.375), cache: "ideal", context: 32_000, output: 4_000 },
  "mock/huge": { ...standard, context: 1_000_000 },
  // Its write price is a fee for storage, as OpenRouter lists for Gemini, and a miss costs plain input.
  "mock/storage-fee": { ...priced(2, 12, 0.2, 0.375), cache: "automatic" },
  "mock/reasoner": { ...standard, reasoningBack: true },
  "mock/bound": { ...standard, boundThinking: true },
  "mock-anthropic/big": standard,
  "mock-anthropic/reasoner": { ...standard, reasoningBack: true },
  "mock-anthropic/bound": { ...standard, boundThinking: true },
  // Hosts know by this name that thinking is bound, and ask the provider to drop invalid blocks.
  "mock-anthropic/claude-opus-5-1": { ...standard, boundThinking: true },

  // These have their real names, since hosts choose by name what to send, and their provider's cache and refusals.
  "mock-anthropic/claude-sonnet-4-6": claude,
  "mock-anthropic/claude-sonnet-4-6-1m": { ...claude, context: 1_000_000 },
  "mock-anthropic/claude-sonnet-4-5": { ...claude, reasons: true, stripsThinking: true },
  "mock-anthropic/k3": { ...priced(1, 4, 0.1), cache: "automatic", reasoningBack: true },
  "mock-openai/gpt-5.4": gpt,
  "mock-openai/gpt-5.4-native": { ...gpt, nativeCompaction: true },
  "mock-openai/gpt-5.6": { ...priced(2.5, 15, 0.25, 3.125), cache: "openai-endings", reasons: true },
  "mock-google/gemini-3.1-pro-preview": {
    ...priced(2, 12, 0.2),
    cache: "automatic",
    reasons: true,
    callsFollowUser: true,
  },
  "mock-deepseek/deepseek-v4-pro": { ...priced(1.5, 3, 0.05), cache: "deepseek", reasoningBack: true },
  "mock-mistral/devstral-2512": { ...priced(0.4, 2, 0), cache: "none", noUserAfterResult: true, shortCallIds: true },
  "mock-local/devstral-small-2": { ...priced(0, 0, 0), cache: "automatic", alternatingRoles: true },
} satisfies Record<`${keyof typeof ROUTES}/${string}`, Model>

export type ModelName = keyof typeof MODELS

export const DEFAULT_MODEL: ModelName = "mock/big"

export function splitModel(name: string): { providerID: string; id: string } {
  const slash = name.indexOf("/")
  return { providerID: name.slice(0, slash), id: name.slice(slash + 1) }
}

/** The models of one provider, by their id within it. */
export function modelsOf(providerID: string): [id: string, model: Model][] {
  return Object.entries<Model>(MODELS)
    .filter(([name]) => splitModel(name).providerID === providerID)
    .map(([name, model]) => [splitModel(name).id, model])
}

/** The model that a request names. One that a test configured by itself is standard, under the format's first provider. */
export function findModel(wire: Wire, id: string): { name: string; model: Model } {
  const names = Object.entries<Route>(ROUTES).flatMap(([provider, route]) =>
    route.wire === wire ? [`${provider}/${id}`] : [],
  )
  const known = names.find((name): name is ModelName => name in MODELS)
  return known ? { name: known, model: MODELS[known] } : { name: names[0] ?? id, model: standard }
}
