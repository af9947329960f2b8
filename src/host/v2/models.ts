import type { Model } from "../../core/model.ts"
import type { StoredModel } from "./types.ts"

/** The `compaction` block of the host's config. */
export interface CompactionSettings {
  readonly auto?: boolean
  /** Tokens, or a share of the window such as "20%". */
  readonly buffer?: number | string
}

const RESERVED_SHARE = 0.15
const RESERVED_TOKENS = 16_000

export function toModel({ providerID, id, limit, cost }: StoredModel, compaction: CompactionSettings): Model {
  const price = cost.find((tier) => !tier.tier)
  return {
    providerID,
    id,
    window: limit.context,
    maxOutput: limit.output,
    compactsAt: compactsAt(limit, compaction),
    prices: price && { input: price.input, cacheRead: price.cache.read, cacheWrite: price.cache.write },
  }
}

/** The host's own rule: 170k of a 200k window, and half of a 32k one. */
function compactsAt({ context, input }: StoredModel["limit"], { auto, buffer }: CompactionSettings) {
  const room = input && context ? Math.min(input, context) : input || context
  if (auto === false || room <= 0) return undefined
  const chosen = typeof buffer === "string" ? Math.round((room * Number.parseFloat(buffer)) / 100) : buffer
  if (chosen !== undefined && chosen < room) return room - chosen
  return room - Math.max(Math.floor(room * RESERVED_SHARE), room >= 2 * RESERVED_TOKENS ? RESERVED_TOKENS : 0)
}

/** The list is wanted at every request, and changes only with the config or a provider's catalogue. */
export class ModelList {
  private models: Promise<readonly Model[]> | undefined

  constructor(
    private readonly list: () => Promise<{ data: readonly StoredModel[] }>,
    private readonly settings: () => Promise<CompactionSettings>,
  ) {}

  get(): Promise<readonly Model[]> {
    this.models ??= Promise.all([this.list(), this.settings()]).then(
      ([{ data }, settings]) => data.filter((model) => model.enabled).map((model) => toModel(model, settings)),
      (error) => {
        this.models = undefined
        throw error
      },
    )
    return this.models
  }

  notice({ type }: { type: string }): void {
    if (type === "model.updated" || type === "provider.updated" || type === "config.updated") this.models = undefined
  }
}
