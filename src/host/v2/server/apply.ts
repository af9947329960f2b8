import { tagSuffix } from "../../../core/transcript/copy.ts"
import type { Call, Entry, StepEntry, UserEntry } from "../../../core/transcript/entry.ts"
import { isInstruction } from "../../../core/transcript/parts.ts"
import { withoutStretch } from "../../shared/cropped-words.ts"
import { callFinder, type Located, weave } from "../../shared/weave.ts"
import type { Message, Part } from "../types.ts"
import { isFile, plainTexts } from "./prompt-parts.ts"

type ResultPart = Extract<Part, { type: "tool-result" }>

export const textMessage = (text: string, role: "user" | "assistant" = "user"): Message => ({
  role,
  content: [{ type: "text", text }],
})

const ROLES = { user: "user", tool: "result", assistant: "reply", system: undefined } as const

/** The host's objects are never changed. */
export const applyProjection = (messages: readonly Message[], located: Located, projected: readonly Entry[]) =>
  weave(messages, located, projected, {
    roleOf: ({ role }) => ROLES[role],
    message: (role, text) => textMessage(text, role),
    join(message, text, side) {
      if (message.role === "user")
        return side === "before" ? withText(message, `${text}\n\n`, "") : withText(message, "", `\n\n${text}`)
      const at = message.content.findLastIndex((part) => part.type === "tool-result")
      return {
        ...message,
        content: message.content.with(at, withSuffix(message.content[at] as ResultPart, `\n\n${text}`)),
      }
    },
    write(sent, own, entry) {
      if (entry.kind === "step") return sendStep(sent, own, entry)
      const kept = entry.kind === "user" && entry.cropped ? cropParts(own, entry) : own
      kept.forEach((message, place) => {
        sent.push(
          entry.kind === "user" && place === 0 && entry.tag !== undefined
            ? withText(message, "", tagSuffix(entry.tag))
            : message,
        )
      })
    },
  })

/** The files of a message that was migrated from V1 are in messages of their own, after the first. */
function cropParts(own: readonly Message[], entry: UserEntry): Message[] {
  const holders = own.flatMap(({ content }, place) => (place === 0 ? content.filter(isFile) : content))
  const stubs = new Map<Part | undefined, string>()
  for (const [place, stub] of entry.cropped?.files ?? []) stubs.set(holderOf(holders, entry, place), stub)
  const words = own[0] && wordsIn(own[0], entry)
  return own.map((message) => ({
    ...message,
    content: message.content.map((part): Part => {
      const stub = stubs.get(part)
      if (stub !== undefined) return { type: "text", text: stub, metadata: { attachment: { name: "cropped" } } }
      return part === words && part.type === "text" ? { ...part, text: withoutStretch(part.text, entry) } : part
    }),
  }))
}

/** The part with the cropped stretch. If another plugin has rewritten that, it is the longest that is no skill. */
function wordsIn(message: Message, entry: UserEntry): Part | undefined {
  const { stored = "", start, end } = entry.cropped?.words ?? {}
  const texts = plainTexts(message)
  const isSkill = (text: string) => entry.attachments.some((file) => file.kind === "text" && file.text === text)
  return (
    texts.findLast(({ text }) => text.includes(stored.slice(start, end))) ??
    texts.filter(({ text }) => !isSkill(text)).sort((a, b) => b.text.length - a.text.length)[0]
  )
}

/** By its order among the files. If the host has left one out of the request, by its name. */
function holderOf(holders: readonly Part[], entry: UserEntry, place: number): Part | undefined {
  const files = entry.attachments.filter((file) => !isInstruction(entry, file))
  const file = entry.attachments[place]
  if (!file) return holders[place]
  if (holders.length === files.length) return holders[files.indexOf(file)]
  const nameOf = (part: Part) =>
    part.type === "text" ? Object(part.metadata?.attachment).name : part.type === "media" && part.filename
  const namesakes = files.filter(({ name }) => name === file.name)
  return holders.filter((part) => nameOf(part) === file.name)[namesakes.indexOf(file)]
}

function withText(message: Message, prefix: string, suffix: string): Message {
  const content = [...message.content]
  const part = plainTexts(message).at(-1)
  if (part) content[content.indexOf(part)] = { ...part, text: prefix + part.text + suffix }
  else content.push({ type: "text", text: prefix + suffix })
  return { ...message, content }
}

function sendStep(sent: Message[], messages: readonly Message[], step: StepEntry): void {
  const find = callFinder(step.calls.length > 1 ? step.calls.filter((call) => !call.byProvider) : step.calls)
  const edit = (part: Part): Part => (part.type === "tool-result" ? editResult(part, find(part.id)) : part)
  for (const message of messages) {
    // The result of a tool that the provider ran sits in the reply, in a format that only the provider may write.
    if (message.role === "tool") sent.push({ ...message, content: message.content.map(edit) })
    else if (!step.reasoningDropped) sent.push(message)
    else {
      const content = message.content.filter((part) => part.type !== "reasoning")
      if (content.length > 0) sent.push({ ...message, content })
    }
  }
}

function editResult(part: ResultPart, call: Call | undefined): ResultPart {
  if (!call || (call.stub === undefined && call.tag === undefined)) return part
  const suffix = tagSuffix(call.tag)
  if (call.stub === undefined) return withSuffix(part, suffix)
  return { ...part, result: { type: part.result.type === "error" ? "error" : "text", value: call.stub + suffix } }
}

function withSuffix(part: ResultPart, suffix: string): ResultPart {
  const { result } = part
  if (result.type !== "content") {
    // The host would send an error as this same JSON. Appending to it keeps the id out of the quotes.
    const text = typeof result.value === "string" ? result.value : JSON.stringify(result.value)
    return { ...part, result: { type: result.type === "error" ? "error" : "text", value: text + suffix } }
  }
  const value = [...result.value]
  const at = value.findLastIndex((item) => item.type === "text")
  const last = value[at]
  if (last?.type === "text") value[at] = { ...last, text: last.text + suffix }
  else value.unshift({ type: "text", text: suffix })
  return { ...part, result: { type: "content", value } }
}
