export interface ModelRef {
  readonly providerID: string
  readonly id: string
}

/** Dollars for a million tokens. Zero where the catalogue lists none. */
export interface PriceList {
  readonly input: number
  readonly output?: number
  readonly cacheRead: number
  readonly cacheWrite: number
}

export interface Prices extends PriceList {
  /** Other prices for the whole of a request whose prompt has more tokens than `above`. */
  readonly tiers?: readonly (PriceList & { readonly above: number })[]
}

export interface Model extends ModelRef {
  /** Where its route or the catalogue settles it. See `bindsThinking`. */
  readonly bindsThinking?: boolean
  /** Zero when the host does not know. */
  readonly window: number
  readonly maxOutput: number
  /** The usage at which the host compacts by itself. Absent when it never does. */
  readonly compactsAt?: number
  /** The setting or rule that `compactsAt`, or its absence, comes from. It follows "from". */
  readonly compactionSource?: string
  /** The tokens of the newest messages that a compaction keeps as they are. Absent where it keeps whole turns as text. */
  readonly tailTokens?: number
  /** A session that has not chosen a model gets this one. */
  readonly isDefault?: boolean
  readonly prices?: Prices
}

/** On the small side, since a request that overflows is lost. */
const UNKNOWN_WINDOW = 128_000

/** The window to plan with, also for a model whose own the host does not know. */
export const windowSize = (model: Model | undefined): number => model?.window || UNKNOWN_WINDOW

/** Only the fields that name it, for storing or sending. */
export const refOf = ({ providerID, id }: ModelRef): ModelRef => ({ providerID, id })

export const modelName = (model: ModelRef): string => `${model.providerID}/${model.id}`

export const sameModel = (a: ModelRef, b: ModelRef): boolean => a.id === b.id && a.providerID === b.providerID

export const findModel = (models: readonly Model[], wanted: ModelRef | undefined): Model | undefined =>
  wanted && models.find((model) => sameModel(model, wanted))

/**
 * Whether this model's signed thinking is valid only while everything before it is unchanged.
 * Older Claude models, and others that borrow the format, need their thinking back whatever was edited.
 * An unknown name is taken to be a current Claude behind a gateway.
 */
export function bindsThinking(model: ThinkingModel): boolean {
  if (model.bindsThinking !== undefined) return model.bindsThinking
  return claudeBinds(model.id) ?? !OTHER_FAMILIES.test(modelName(model))
}

export type ThinkingModel = Pick<Model, "providerID" | "id" | "bindsThinking">

// Kimi's plan calls its models `k3` and the like.
const OTHER_FAMILIES = /deepseek|kimi|moonshot|(^|[/,])k\d|minimax|glm|zhipu|qwen|gemini|gpt/i

function claudeBinds(name: string): boolean | undefined {
  const [, major, minor = 0] = /claude[^\d,]*(\d)(?:[-.](\d{1,2})(?!\d))?/i.exec(name) ?? []
  return major === undefined ? undefined : Number(major) + Number(minor) / 100 > 5
}

/** What the catalogue says of a model. `names` are its id at the provider, its family and its title. */
export function catalogueBinds(route: string, names: string, needsReasoningBack: boolean): boolean | undefined {
  // OpenRouter does not check what thinking follows.
  if (/openrouter/i.test(route)) return false
  return claudeBinds(names) ?? (needsReasoningBack || OTHER_FAMILIES.test(names) ? false : undefined)
}
