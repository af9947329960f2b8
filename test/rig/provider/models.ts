export type Wire = "openai" | "anthropic"

/** The rules that only some providers have. The others hold for every model. */
export interface OptionalRules {
  /** Every assistant message that called a tool must come back with its reasoning. */
  reasoningBack?: boolean
  /** Reasoning is valid only while everything before it is unchanged. */
  boundThinking?: boolean
}

export interface Model extends OptionalRules {
  wire: Wire
  context: number
  output: number
  /** Dollars per million tokens. */
  cost: { input: number; output: number; cacheRead: number; cacheWrite: number }
  variants?: string[]
}

const standard = {
  context: 200_000,
  output: 8_000,
  cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
}

/** Every model that a rig host offers, by `provider/model`. */
export const MODELS = {
  "mock/big": { ...standard, wire: "openai", variants: ["low", "high"] },
  "mock/small": {
    wire: "openai",
    context: 32_000,
    output: 4_000,
    cost: { input: 0.3, output: 1.5, cacheRead: 0.03, cacheWrite: 0.375 },
  },
  "mock/huge": { ...standard, wire: "openai", context: 1_000_000 },
  "mock/reasoner": { ...standard, wire: "openai", reasoningBack: true },
  "mock/bound": { ...standard, wire: "openai", boundThinking: true },
  "mock-anthropic/big": { ...standard, wire: "anthropic" },
  "mock-anthropic/reasoner": { ...standard, wire: "anthropic", reasoningBack: true },
  "mock-anthropic/bound": { ...standard, wire: "anthropic", boundThinking: true },
  // Hosts know by this name that thinking is bound, and ask the provider to drop invalid blocks.
  "mock-anthropic/claude-opus-5-1": { ...standard, wire: "anthropic", boundThinking: true },
} satisfies Record<string, Model>

export type ModelName = keyof typeof MODELS

export const DEFAULT_MODEL: ModelName = "mock/big"

export const PROVIDER_IDS: Record<Wire, string> = { openai: "mock", anthropic: "mock-anthropic" }

export function splitModel(name: string): { providerID: string; id: string } {
  const slash = name.indexOf("/")
  return { providerID: name.slice(0, slash), id: name.slice(slash + 1) }
}

/** The models of one wire format, by their id within the provider. */
export function modelsOf(wire: Wire): [id: string, model: Model][] {
  return Object.entries<Model>(MODELS)
    .filter(([, model]) => model.wire === wire)
    .map(([name, model]) => [splitModel(name).id, model])
}
