import {
  CROPPED,
  type Cropped,
  callsOf,
  consumersBy,
  croppedFor,
  type Entry,
  entryKey,
  excerpt,
  formatTokens,
  itemsIn,
  mainArgument,
  type PromptParts,
  type Session,
  type Source,
  someRows,
  type UserEntry,
} from "../../core/index.ts"
import { loadSession } from "../app.ts"
import type { Report } from "./report.ts"
import { MORE_IN_JSON } from "./report.ts"

const MOST_ROWS = 10
const NAME_LENGTH = 100

/** Names and sizes only: the text of the system prompt goes into no report. */
export function consumersIn(session: Session, prompt: PromptParts | undefined, cropped: Cropped) {
  const sized = ({ name, tokens }: Source) => ({ name, tokens })
  const entries = new Map([...session.sent, ...session.window].map((entry) => [entry.key, entry]))
  return {
    ...session.size,
    sources: session
      .consumers(prompt)
      .map((source) => ({ ...sized(source), isTool: source.isTool ?? false, parts: (source.parts ?? []).map(sized) })),
    files: consumersBy(session, "file", prompt).map((file: Source & { file?: string }) => ({
      name: file.file ?? file.name,
      tokens: file.tokens,
      items: file.parts?.length ?? 1,
    })),
    items: itemsIn(session).map(({ key, name, source, file, tokens }) => ({
      key,
      name: standIn(entries.get(entryKey(key)), key, cropped) ?? excerpt(cropped.without(name), NAME_LENGTH),
      source,
      file,
      tokens,
    })),
  }
}

/** For an item that may not be named. A name is an opening, which can end in the middle of a cropped line. */
function standIn(entry: Entry | undefined, key: string, cropped: Cropped): string | undefined {
  if (!entry) return undefined
  if (cropped.hasMessage(entry)) return CROPPED
  if (entry.kind === "user" && isHostInstruction(entry)) return "instructions"
  if (entry.kind === "user") return key === entry.key && cropped.wordsOf(entry) !== entry.text ? CROPPED : undefined
  const calls = callsOf([entry]).filter((call) => call.paths.length === 0 && (key === entry.key || key === call.key))
  const texts = [...(key === entry.key && "text" in entry ? [entry.text] : []), ...calls.map(mainArgument)]
  return texts.some((text) => cropped.without(text) !== text) ? CROPPED : undefined
}

/** A folder's rules are part of the system prompt, although they travel as a message. */
export const isHostInstruction = ({ author, instructions }: UserEntry): boolean => author === "host" && !!instructions

export const report: Report<ReturnType<typeof consumersIn>> = {
  async read(app, id, asked) {
    const [session, prompt] = await Promise.all([loadSession(app, id), app.journals.prompt(id)])
    return consumersIn(session, prompt, croppedFor(session, asked?.includeCropped))
  },
  toText({ tokens: total, estimated, sources, files, items }) {
    const row = ({ name, tokens }: Source) => `~${formatTokens(tokens)} · ${name}`
    const list = (heading: string, all: readonly Source[], most = MOST_ROWS) => [
      all.length > 0 && heading,
      ...someRows(all.map(row), most, MORE_IN_JSON),
    ]
    return {
      title: `Next request: ${estimated ? "~" : ""}${formatTokens(total)} tokens`,
      rows: [
        sources.length === 0 && "Nothing has been sent yet.",
        ...list("By source:", sources, 2 * MOST_ROWS),
        ...list("\nBy file:", files),
        ...list("\nBy item:", items),
      ],
    }
  },
}
