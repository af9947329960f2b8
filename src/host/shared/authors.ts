// Who wrote a message that the user did not type. README.md in this folder lists all that the hosts add.
import { copiedAction } from "../../core/transcript/copy.ts"
import type { UserEntry } from "../../core/transcript/entry.ts"

/** How the hosts' notices of the moment begin. They stay in place, and are not put back after a compaction. */
const NOTICES = [
  "Continue if you have next steps",
  "The previous request exceeded the provider's size limit",
  "The following tool was executed by the user",
  "Summarize the task tool output above",
  "<system-reminder>\nYou are in Plan mode",
  "<system-reminder>\nYou are NO LONGER in Plan mode",
  "A goal is now active",
  "Continue working toward the active goal",
  "User requested that active blocking work",
  "The server restarted while you were working",
  "The previous response was interrupted",
  "Your last response hit the output token limit",
]

/** How the hosts' lasting instructions begin. */
const INSTRUCTIONS = ["Instructions from: ", "The plan at "]

export function authorOf(text: string): Pick<UserEntry, "author" | "instructions"> {
  const starts = (opening: string) => text.startsWith(opening)
  if (NOTICES.some(starts)) return { author: "host" }
  if (starts("<task id=")) return { author: "subagent" }
  return { author: INSTRUCTIONS.some(starts) ? "host" : "plugin", instructions: text || undefined }
}

/** V1 expands a skill that is run as a command into the user's own text. */
export const isSkillText = (text: string): boolean => text.includes("\n\nBase directory for this skill: ")

/** A record that the user pastes ends like our copy of it. With a line break after that, it is a prompt like any other. */
export const asPrompt = (text: string): string => (copiedAction(text) === undefined ? text : `${text}\n`)
