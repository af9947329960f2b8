// A request's messages as entries, for when the stored rows are not at hand or another plugin has changed them.

import { joined } from "../../../core/format.ts"
import type { Attachment, Call, Entry, UserEntry } from "../../../core/transcript/entry.ts"
import { BARE_STEP } from "../../../core/transcript/entry.ts"
import { resultKey } from "../../../core/transcript/key.ts"
import { NO_ATTACHMENTS, toCall } from "../../shared/calls.ts"
import type { Located } from "../../shared/weave.ts"
import type { Message, Part } from "../types.ts"
import { isFile, plainTexts } from "./prompt-parts.ts"

/** A request has no times, so the keys are made up from the places. Messages without an id are no entry. */
export function readMessages(messages: readonly Message[]): Located {
  const entries: Entry[] = []
  const owners = messages.map((message, at) => {
    if (message.role === "tool")
      return messages[at - 1]?.role === "tool" || messages[at - 1]?.id ? entries.length - 1 : -1
    if (message.id === undefined || message.role === "system") return -1
    const base = { id: message.id, created: at }
    if (message.role === "user")
      return entries.push({ ...base, kind: "user", key: `${at}u0`, ...promptIn(message) }) - 1
    const results: Part[] = []
    for (let next = at + 1; messages[next]?.role === "tool"; next++) results.push(...(messages[next]?.content ?? []))
    const key = `${at}a0`
    const calls = results.flatMap((part, place) =>
      part.type === "tool-result" ? callOf(part, resultKey(key, place)) : [],
    )
    return entries.push({ ...base, ...BARE_STEP, key, text: joinedTexts(plainTexts(message)), calls }) - 1
  })
  return { entries, owners }
}

const joinedTexts = (parts: readonly { text?: string }[]): string =>
  parts.reduce((text, part) => joined(text, part.text ?? ""), "")

const SHELL_OUTPUT = /^The following shell command was executed by the user:\n\nCommand:\n(.*?)\n\nOutput:\n(.*)$/s

/** As the stored row has it, since a crop names offsets into its text and places among its attachments. */
function promptIn(message: Message): Pick<UserEntry, "author" | "text" | "attachments" | "instructions"> {
  const skills = plainTexts(message)
  const text = skills.pop()?.text ?? ""
  const [, command, output] = SHELL_OUTPUT.exec(text) ?? []
  if (command !== undefined) return { author: "tool", text: `${command}\n${output}`, attachments: NO_ATTACHMENTS }
  const attachments = [...skills, ...message.content.filter(isFile)].map(
    (part): Attachment =>
      part.type === "text"
        ? { kind: "text", name: "", text: part.text }
        : { kind: "media", name: "", mime: "", url: "" },
  )
  return { author: "user", text, attachments, instructions: joinedTexts(skills) || undefined }
}

function callOf({ id, name, result }: Extract<Part, { type: "tool-result" }>, key: string): Call {
  const failure =
    result.type === "error" ? (result.value as { error?: { message?: string }; content?: unknown }) : undefined
  const output = joined(failure?.error?.message ?? "", textOf(failure ? failure.content : result.value))
  const status = failure ? "error" : "ok"
  return toCall({
    key,
    id,
    tool: name,
    input: undefined,
    status,
    output,
    attachments: NO_ATTACHMENTS,
    metadata: undefined,
  })
}

function textOf(value: unknown): string {
  if (!Array.isArray(value)) return typeof value === "string" ? value : ""
  return joinedTexts(value)
}
