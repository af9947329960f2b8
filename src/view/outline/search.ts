import { mainArgument, partText, partTitle, type TreeSnapshot } from "../../core/index.ts"
import { isHistory, type Row, roleOf } from "./row.ts"
import { sessionIn } from "./sessions.ts"

const wordsOf = (query: string) => query.split(/\s+/).filter(Boolean)

const patternOf = (word: string) => new RegExp(RegExp.escape(word), "i")
export const patternsOf = (query: string): RegExp[] => wordsOf(query).map(patternOf)

/** By row: a word that it does not hold. A query grows key by key, so most rows need not be read again. */
const lacking = new WeakMap<Row, string>()

/** Tests that every word of the query is somewhere in a row, in any letter case. */
export function matcher(snapshot: TreeSnapshot, query: string): (row: Row) => boolean {
  const words = wordsOf(query).map((word) => ({ word, pattern: patternOf(word) }))
  const { labels } = snapshot.tree
  return (row) => {
    const label = isHistory(row) && labels.size > 0 ? labels.get(row.id) : undefined
    const lacked = label ? undefined : lacking.get(row)
    if (lacked !== undefined && query.includes(lacked)) return false
    const texts = searchedIn(snapshot, row)
    if (label) texts.push(label)
    const missing = words.find(({ pattern }) => !texts.some((text) => pattern.test(text)))
    if (missing && isHistory(row)) lacking.set(row, missing.word)
    return !missing
  }
}

function searchedIn(snapshot: TreeSnapshot, row: Row): string[] {
  switch (row.kind) {
    case "message": {
      const { entry } = row
      if (entry.kind === "step") return [roleOf(entry), entry.text, entry.error ?? "", entry.reasoning]
      return [roleOf(entry), entry.kind === "compaction" ? entry.summary : entry.text]
    }
    case "part":
      return [partTitle(row.part), partText(row.part)]
    case "call":
      return [row.call.tool, mainArgument(row.call), row.call.output, ...stringsIn(row.call.input)]
    case "edit":
      return [row.applied.edit.kind === "pin" ? "" : row.applied.edit.cause, row.applied.edit.text ?? ""]
    case "branch":
      return [sessionIn(snapshot, row.node.session).name]
    case "prose":
      return []
  }
}

function stringsIn(value: unknown, found: string[] = []): string[] {
  if (typeof value === "string") found.push(value)
  else if (typeof value === "object" && value !== null)
    for (const inner of Object.values(value)) stringsIn(inner, found)
  return found
}

/** A line of a row's text, around a word of the query. */
export interface Match {
  readonly before: string
  readonly word: string
  readonly after: string
}

const LEAD = 24
const TRAIL = 200

/** For the first word that `shown` lacks, which is the one that the user cannot see the reason for. */
export function matchIn(snapshot: TreeSnapshot, row: Row, query: string, shown: string): Match | undefined {
  const unseen = patternsOf(query).filter((pattern) => !pattern.test(shown))
  const texts = unseen.length > 0 ? searchedIn(snapshot, row).slice(1) : []
  for (const pattern of unseen) {
    for (const text of texts) {
      const found = pattern.exec(text)
      if (!found) continue
      const { index, 0: word } = found
      const lead =
        text
          .slice(Math.max(0, index - LEAD - 1), index)
          .split("\n")
          .at(-1) ?? ""
      const [after = ""] = text.slice(index + word.length, index + word.length + TRAIL).split("\n", 1)
      return { before: lead.length > LEAD ? `…${lead.slice(1)}` : lead.trimStart(), word, after }
    }
  }
  return undefined
}
