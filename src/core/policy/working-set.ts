// The reads and edits that the model's next edits are likely to quote. The rules leave them, and the model may prune them.
import { refetchesIn } from "../analysis/refetches.ts"
import type { Projection } from "../projection/projection.ts"
import { mainArgument } from "../transcript/call.ts"
import type { Call, Entry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { inputTokens, resultTokens } from "../transcript/tokens.ts"
import { T } from "../tune.ts"

/** How many of the newest messages are searched for a file's last use, and for its name in someone's words. */
const HISTORY = 400

/** `calls` are those that a rule could hide, oldest first. */
export function workingSet(projection: Projection, calls: readonly Call[], budget: number): Set<Key> {
  const { window, windowIndex } = projection
  const refetches = refetchesIn(projection)
  const ageOf = (key: Key) => window.length - 1 - (windowIndex.indexOf(key) ?? 0)
  const evidence = [...refetches].filter((key) => ageOf(key) < (T.forget ?? 400)).length
  let room = budget * (T.share ?? 0.17) * Math.min(T.widest ?? 3, (T.widen ?? 1.25) ** evidence)

  const kept = new Set(calls.flatMap(({ key }) => (refetches.has(key) && ageOf(key) < (T.stay ?? 100) ? key : [])))
  const uses = fileUses(window.slice(-HISTORY))
  const ranked = calls
    .filter((call) => !kept.has(call.key) && call.status === "ok" && filesOf(call).length > 0)
    .map((call) => {
      const tokens = resultTokens(call) + inputTokens(call)
      const age = ageOf(call.key)
      const staleness = filesOf(call).map((name) => {
        const { idle = age, isEdited = false } = uses(name)
        return (Math.min(idle, age) + (T.idle0 ?? 1) + age * (T.age ?? 0)) / (isEdited ? (T.edited ?? 4) : 1)
      })
      return { key: call.key, tokens, rank: Math.min(...staleness) * tokens ** (T.pow ?? 1) * (call.effect === "write" ? (T.wr ?? 1) : 1) }
    })
    .sort((a, b) => a.rank - b.rank)
  for (const { key, tokens, rank } of ranked) {
    if (tokens > room || rank > (T.cap ?? 1e18)) continue
    room -= tokens
    kept.add(key)
  }
  return kept
}

const PRINTS_FILE = /(?:^|[;&|]\s*)(?:cat|sed|head|tail|nl)\s[^;&|<>\n]*?([\w.-]+\.\w+)['"]?\s*(?=$|[;&|])/gm

/** By name alone, since a patch, a read and a sentence each write a path in their own way. */
function filesOf(call: Call): string[] {
  if (call.effect === "run") return T.noshell ? [] : [...mainArgument(call).slice(0, 500).matchAll(PRINTS_FILE)].map(([, name = ""]) => name)
  return call.effect === "read" || call.effect === "write" ? call.paths.map((path) => path.replace(/^.*[\\/]/, "")) : []
}

/** For each file, how many messages ago it was last read, changed or named, and whether it was changed. */
function fileUses(entries: readonly Entry[]): (name: string) => { idle?: number; isEdited?: boolean } {
  const touched = new Map<string, number>()
  const edited = new Set<string>()
  const words: string[] = []
  entries.toReversed().forEach((entry, age) => {
    if (age < (T.named ?? 30)) words.push(entry.kind === "step" || entry.kind === "user" ? entry.text : "")
    for (const call of entry.kind === "step" ? entry.calls : []) {
      for (const name of filesOf(call)) {
        if (!touched.has(name)) touched.set(name, age)
        if (call.effect === "write") edited.add(name)
      }
    }
  })
  return (name) => {
    const named = words.findIndex((text) => text.includes(name))
    const idle = touched.get(name)
    return { idle: named < 0 ? idle : Math.min(named, idle ?? named), isEdited: edited.has(name) }
  }
}
