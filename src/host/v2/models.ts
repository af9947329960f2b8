import { formatTokens } from "../../core/format.ts"
import { catalogueBinds, type Model, type ModelRef, sameModel } from "../../core/model.ts"
import { toPrices } from "../shared/prices.ts"
import type { StoredModel } from "./types.ts"

/** One of the host's config files, or another source of config. */
export interface ConfigDocument {
  readonly snapshots?: boolean
  readonly path?: string
  readonly compaction?: {
    readonly auto?: boolean
    /** Tokens, or a share of the window such as "20%". */
    readonly buffer?: number | string
  }
}

const RESERVED_SHARE = 0.15
const RESERVED_TOKENS = 16_000

export function toModel(model: StoredModel, config: readonly ConfigDocument[]): Model {
  const { providerID, id, limit, cost, modelID, family, name, compatibility } = model
  return {
    providerID,
    id,
    bindsThinking: catalogueBinds(
      `${providerID} ${model.package}`,
      [modelID, family, name].join(),
      Boolean(compatibility?.reasoningField),
    ),
    window: limit.context,
    maxOutput: limit.output,
    ...compactionPoint(limit, config),
    prices: toPrices(cost),
  }
}

/** The host's own rule: by default 170k of a 200k window, and half of a 32k one. For each setting the last file wins. */
function compactionPoint(
  { context, input }: StoredModel["limit"],
  config: readonly ConfigDocument[],
): Pick<Model, "compactsAt" | "compactionSource"> {
  const setter = (name: "auto" | "buffer") => config.findLast(({ compaction }) => compaction?.[name] !== undefined)
  const place = ({ path }: ConfigDocument) => path ?? "OPENCODE_CONFIG_CONTENT or a remote config"
  const switched = setter("auto")
  if (switched?.compaction?.auto === false) return { compactionSource: `compaction.auto in ${place(switched)}` }
  const room = input && context ? Math.min(input, context) : input || context
  if (room <= 0) return { compactionSource: "the model's unknown window" }

  const limit = `the ${formatTokens(room)} ${room === context ? "window" : "input limit"}`
  const sized = setter("buffer")
  const buffer = sized?.compaction?.buffer
  const chosen = typeof buffer === "string" ? Math.round((room * Number.parseFloat(buffer)) / 100) : buffer
  const setting = sized && `compaction.buffer or compaction.reserved (${buffer}) in ${place(sized)}`
  if (chosen !== undefined && chosen < room)
    return { compactsAt: room - chosen, compactionSource: `${limit} less ${setting}` }
  const usual = Math.max(Math.floor(room * RESERVED_SHARE), room >= 2 * RESERVED_TOKENS ? RESERVED_TOKENS : 0)
  const unused = setting ? `, since ${setting} leaves no room` : ""
  return {
    compactsAt: room - usual,
    compactionSource: `${limit} less OpenCode's default of ${formatTokens(usual)}${unused}`,
  }
}

/** The list is wanted at every request, and changes only with the config or a provider's catalogue. */
export class ModelList {
  private models: Promise<readonly Model[]> | undefined

  constructor(
    private readonly list: () => Promise<{ data: readonly StoredModel[] }>,
    private readonly usual: () => Promise<{ data?: ModelRef | null }>,
    private readonly config: () => Promise<readonly ConfigDocument[]>,
  ) {}

  get(): Promise<readonly Model[]> {
    this.models ??= Promise.all([this.list(), this.usual().catch(() => undefined), this.config()]).then(
      ([{ data }, usual, config]) =>
        data
          .filter((model) => model.enabled)
          .map((model) => ({ ...toModel(model, config), isDefault: !!usual?.data && sameModel(model, usual.data) })),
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
