import { sentences } from "../core/index.ts"

/** The keys of `dcp.jsonc` that are not ours too, each with our key for the same thing if we have one. */
const OUR_KEYS: Readonly<Record<string, string | undefined>> = {
  autoUpdate: undefined,
  pruneNotification: "tui.enabled",
  pruneNotificationType: undefined,
  "commands.enabled": undefined,
  "commands.protectedTools": "crop.keep",
  "manualMode.enabled": 'pruneMode: "manual"',
  "manualMode.automaticStrategies": "strategies.trim.when",
  "turnProtection.enabled": "strategies.trim.keepSteps",
  "turnProtection.turns": "strategies.trim.keepSteps (in steps)",
  "experimental.allowSubAgents": "allowSubAgents",
  "experimental.customPrompts": undefined,
  "compress.mode": undefined,
  "compress.permission": "OpenCode's permission for prune",
  "compress.showCompression": "tui.enabled",
  "compress.summaryBuffer": undefined,
  "compress.maxContextLimit": "maxContextLimit",
  "compress.minContextLimit": undefined,
  "compress.nudgeFrequency": "nudgeFrequency",
  "compress.iterationNudgeThreshold": "iterationNudgeThreshold",
  "compress.nudgeForce": undefined,
  "compress.protectedTools": "protectedTools",
  "compress.protectTags": undefined,
  "compress.protectUserMessages": undefined,
}

const SAME_KEYS = ["enabled", "debug", "protectedFilePatterns", "strategies"]

const TOP_KEYS = new Set(Object.keys(OUR_KEYS).map((path) => path.split(".")[0]))

/** Takes DCP's keys out of pasted options, and says in one message what to write for each. */
export function takeDcpSettings(given: Record<string, unknown>): string[] {
  const paths = Object.entries(given).flatMap(([key, value]) => {
    if (!TOP_KEYS.has(key)) return []
    delete given[key]
    return value && typeof value === "object" ? Object.keys(value).map((inner) => `${key}.${inner}`) : key
  })
  if (paths.length === 0) return []
  const shared = SAME_KEYS.filter((key) => key in given)
  const { mapped = [], lacking = [] } = Object.groupBy(paths, (path) => (OUR_KEYS[path] ? "mapped" : "lacking"))
  const advice = sentences(
    "These options look like a dcp.jsonc.",
    shared.length > 0 && `The same here, and in force: ${shared.join(", ")}.`,
    mapped.length > 0 &&
      `Ignored until you write ours in their place: ${mapped.map((path) => `${path} → ${OUR_KEYS[path]}`).join("; ")}.`,
    lacking.length > 0 && `There is no option for ${lacking.join(", ")}: remove ${lacking.length > 1 ? "them" : "it"}.`,
  )
  return [advice]
}
