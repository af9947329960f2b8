import type { Agent, Config, Model as HostModel, Provider } from "@opencode-ai/sdk/v2"
import type { Model } from "../../core/model.ts"
import type { Api } from "./api.ts"

const FRESH_MS = 60_000
/** V1 asks no model for more output than this. */
const OUTPUT_CAP = 32_000
const DEFAULT_RESERVE = 20_000

/** What the host is configured with. Every request asks, so nothing here waits for the host after the first time. */
export interface Catalog {
  models(): Promise<readonly Model[]>
  agents(): Promise<readonly Agent[]>
  plugins(): Promise<readonly string[]>
}

export function catalogOf(api: Api): Catalog {
  const config = () => api.get<Config>("/config")
  return {
    models: cached(async () => {
      const [{ providers }, { compaction }] = await Promise.all([
        api.get<{ providers: Provider[] }>("/config/providers"),
        config(),
      ])
      return providers.flatMap(({ models }) => Object.values(models).map((model) => toModel(model, compaction)))
    }),
    agents: cached(() => api.get<Agent[]>("/agent")),
    plugins: async () => ((await config()).plugin ?? []).map((entry) => (typeof entry === "string" ? entry : entry[0])),
  }
}

export function toModel({ providerID, id, limit, cost }: HostModel, compaction: Config["compaction"]): Model {
  const maxOutput = Math.min(limit.output, OUTPUT_CAP) || OUTPUT_CAP
  const reserve = compaction?.reserved ?? Math.min(DEFAULT_RESERVE, maxOutput)
  const usable = Math.max(0, limit.input ? limit.input - reserve : limit.context - maxOutput)
  return {
    providerID,
    id,
    window: limit.context,
    maxOutput,
    compactsAt: limit.context > 0 && compaction?.auto !== false ? usable : undefined,
    prices: cost?.input ? { input: cost.input, cacheRead: cost.cache.read, cacheWrite: cost.cache.write } : undefined,
  }
}

/** A stale value is served while the next one loads. A failure is never kept. */
function cached<T>(load: () => Promise<T>): () => Promise<T> {
  let value: Promise<T> | undefined
  let loadedAt = 0
  return () => {
    if (value && Date.now() - loadedAt < FRESH_MS) return value
    loadedAt = Date.now()
    const stale = value
    const fresh = load()
    value ??= fresh
    fresh.then(
      () => {
        value = fresh
      },
      () => {
        value = stale
      },
    )
    return value
  }
}
