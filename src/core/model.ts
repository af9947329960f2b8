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
  /** Zero when the host does not know. */
  readonly window: number
  readonly maxOutput: number
  /** The usage at which the host compacts by itself. Absent when it never does. */
  readonly compactsAt?: number
  /** The setting or rule that `compactsAt`, or its absence, comes from. It follows "from". */
  readonly compactionSource?: string
  /** A session that has not chosen a model gets this one. */
  readonly isDefault?: boolean
  readonly prices?: Prices
}

/** On the small side, since a request that overflows is lost. */
const UNKNOWN_WINDOW = 128_000

/** The window to plan with, also for a model whose own the host does not know. */
export const windowSize = (model: Model | undefined): number => model?.window || UNKNOWN_WINDOW

export const modelName = (model: ModelRef): string => `${model.providerID}/${model.id}`

export const sameModel = (a: ModelRef, b: ModelRef): boolean => a.id === b.id && a.providerID === b.providerID

export const findModel = (models: readonly Model[], wanted: ModelRef | undefined): Model | undefined =>
  wanted && models.find((model) => sameModel(model, wanted))

/**
 * Whether this model's signed thinking is valid only while everything before it is unchanged.
 * Older Claude models, and others that borrow the format, need their thinking back whatever was edited.
 * An unknown name is taken to be a current Claude behind a gateway.
 */
export function bindsThinking(model: ModelRef): boolean {
  const claude = /claude\D*(\d)(?:[-.](\d{1,2})(?!\d))?/i.exec(model.id)
  if (claude) return Number(claude[1]) > 5 || (claude[1] === "5" && Number(claude[2] ?? 0) >= 1)
  return !/deepseek|kimi|minimax|glm|qwen|gemini|gpt/i.test(model.id)
}
