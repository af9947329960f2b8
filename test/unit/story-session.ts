import { parseOptions } from "../../src/app/options.ts"
import { endOf, type JournalLine, Session, Tree, withTags } from "../../src/core/index.ts"
import type { Story } from "../story.ts"

/** A story as a session on the model that the story is on. */
export function sessionOf({ entries, model }: Story, options: object = {}, lines: JournalLine[] = []): Session {
  const source = { id: "ses_1", tree: new Tree("ses_1", lines), transcript: withTags(entries, 1), models: [model] }
  return new Session(
    { ...source, options: parseOptions(options).options, directory: "/project" },
    { reading: { model } },
  )
}

/** Some minutes after the story's last message. */
export const after = ({ entries }: Story, minutes = 0): number => Math.max(...entries.map(endOf)) + minutes * 60_000
