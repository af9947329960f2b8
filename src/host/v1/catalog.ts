import type { Agent, Config, Model as HostModel, Provider } from "@opencode-ai/sdk/v2"
import { formatTokens } from "../../core/format.ts"
import { catalogueBinds, type Model, modelName } from "../../core/model.ts"
import { cached } from "../shared/cached.ts"
import { type ListedPrice, toPrices } from "../shared/prices.ts"
import type { Api } from "./api.ts"

/** V1 asks no model for more output than this, unless its environment says otherwise. */
const OUTPUT_CAP = 32_000
const DEFAULT_RESERVE = 20_000
/** A compaction keeps a quarter of the size at which it comes, within these bounds. */
const TAIL = { share: 0.25, least: 2000, most: 15_000 }

/** What the host is configured with. Every request asks, so nothing here waits for the host after the first time. */
export interface Catalog {
  models(): Promise<readonly Model[]>
  agents(): Promise<readonly Agent[]>
  config(): Promise<Config>
  plugins(): Promise<readonly string[]>
}

const CAP_VARIABLE = "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"

/** No route gives it, so only the server half can know. It tells the TUI half. */
export function ownOutputCap(): number | undefined {
  const cap = Number(process.env[CAP_VARIABLE])
  return Number.isInteger(cap) && cap > 0 ? cap : undefined
}

/** The host's `/config` has every source merged: managed config and OPENCODE_DISABLE_AUTOCOMPACT too. */
export function catalogOf(api: Api, outputCap = ownOutputCap): Catalog {
  const config = cached(() => api.get<Config>("/config"))
  const offer = cached(() => Promise.all([api.get<{ providers: Provider[] }>("/config/providers"), config()]))
  let made: { from: unknown; cap: number | undefined; models: readonly Model[] } | undefined
  return {
    config,
    async models() {
      const from = await offer()
      const cap = outputCap()
      if (made?.from === from && made.cap === cap) return made.models
      const [{ providers }, settings] = from
      const models = providers.flatMap(({ models }) => Object.values(models).map((one) => toModel(one, settings, cap)))
      made = { from, cap, models }
      return models
    },
    agents: cached(() => api.get<Agent[]>("/agent")),
    plugins: async () => ((await config()).plugin ?? []).map((entry) => (typeof entry === "string" ? entry : entry[0])),
  }
}

export function toModel(model: HostModel, config: Config, cap: number | undefined): Model {
  const { providerID, id, limit, cost, api, family, name, capabilities } = model
  const outputUpTo = (most: number) => Math.min(limit.output, most) || most
  const maxOutput = outputUpTo(cap ?? OUTPUT_CAP)
  // V1 checks twice, and after a step it forgets the variable. So a higher cap moves the point, and a lower one does not.
  const usual = outputUpTo(OUTPUT_CAP)
  const point = compactionPoint(limit, Math.max(usual, maxOutput), maxOutput > usual, config.compaction)
  const tail = Math.min(TAIL.most, Math.max(TAIL.least, (point.compactsAt ?? limit.context) * TAIL.share))
  return {
    providerID,
    id,
    bindsThinking: catalogueBinds(
      `${providerID} ${api?.npm}`,
      [api?.id, family, name].join(),
      Boolean(capabilities?.interleaved),
    ),
    window: limit.context,
    maxOutput,
    ...point,
    tailTokens: config.compaction?.preserve_recent_tokens ?? tail,
    isDefault: config.model === modelName({ providerID, id }),
    prices: cost && toPrices([cost, ...tiersOf(cost)]),
  }
}

const tiersOf = ({ tiers, experimentalOver200K: over }: HostModel["cost"]): ListedPrice[] =>
  tiers?.length ? tiers : over ? [{ ...over, tier: { size: 200_000 } }] : []

/** The host's own rule. */
function compactionPoint(
  { context, input }: HostModel["limit"],
  maxOutput: number,
  isRaised: boolean,
  { auto, reserved }: NonNullable<Config["compaction"]> = {},
): Pick<Model, "compactsAt" | "compactionSource"> {
  if (auto === false) return { compactionSource: "compaction.auto, or OPENCODE_DISABLE_AUTOCOMPACT" }
  if (context === 0) return { compactionSource: "the model's unknown window" }
  if (input) {
    const reserve = reserved ?? Math.min(DEFAULT_RESERVE, maxOutput)
    const setting = reserved === undefined ? "OpenCode's default reserve" : "compaction.reserved"
    return {
      compactsAt: Math.max(0, input - reserve),
      compactionSource: `the ${formatTokens(input)} input limit less ${setting} of ${formatTokens(reserve)}`,
    }
  }
  const output = `${formatTokens(maxOutput)} of output${isRaised ? ` (${CAP_VARIABLE})` : ""}`
  const unused = reserved === undefined ? "" : ". V1 uses compaction.reserved only for a model with an input limit"
  return {
    compactsAt: Math.max(0, context - maxOutput),
    compactionSource: `the ${formatTokens(context)} window less ${output}${unused}`,
  }
}
