// A message that stays, without the parts that the user has cropped from it.
import { shortHash } from "../hash.ts"
import type { PartEdit } from "../journal/edit.ts"
import { ofKind, type SessionEdit } from "../journal/session-journal.ts"
import type { Attachment, UserEntry } from "../transcript/entry.ts"
import { type Key, orderOf } from "../transcript/key.ts"
import type { Stretch } from "../transcript/parts.ts"
import { stillApplies } from "./instructions.ts"

export type PartCrops = ReadonlyMap<Key, readonly SessionEdit<PartEdit>[]>

/** By message. A pin on the message outranks them. */
export function partCrops(edits: readonly SessionEdit[]): PartCrops {
  const active = edits.filter(({ active, edit }) => active && (edit.kind === "part" || edit.kind === "pin"))
  const crops = Map.groupBy(active.filter(ofKind("part")), ({ edit }) => edit.key)
  for (const { edit } of active) if (edit.kind === "pin" && !edit.block) crops.delete(edit.key)
  return crops
}

/** Keeps the line break that ended the stretch, so that what follows starts on a line of its own. */
export function replaced(text: string, { start, end }: Stretch, stub: string): string {
  return text.slice(0, start) + stub + text.slice(text[end - 1] === "\n" ? end - 1 : end)
}

/** The crops that a repeated prompt takes over. It has a key of its own and no images, so a stub's hash has to tell. */
function inherited({ key, text, attachments }: UserEntry, crops: PartCrops): PartEdit[] {
  return [...crops.values()].flat().flatMap(({ edit }) => {
    const hides = (part: string) => orderOf(edit.key) < orderOf(key) && edit.text.includes(shortHash(part))
    if (typeof edit.of !== "number") return hides(text.slice(edit.of.start, edit.of.end)) ? edit : []
    const of = attachments.findIndex((file) => file.kind === "text" && hides(file.text))
    return of < 0 ? [] : { ...edit, of }
  })
}

export function withoutParts(entry: UserEntry, crops: PartCrops): UserEntry {
  const own = crops.get(entry.key)?.map(({ edit }) => edit)
  const edits = entry.isRepeat ? [...inherited(entry, crops), ...(own ?? [])] : own
  if (!edits?.length) return entry
  const files = new Map<number, string>()
  let words: NonNullable<UserEntry["cropped"]>["words"]
  for (const { of, text } of edits) {
    if (typeof of !== "number") words = { ...of, stub: text, stored: entry.text }
    else {
      const file = entry.attachments[of]
      const rules = file?.kind === "text" && file.instructions ? [file.instructions] : []
      files.set(of, text + stillApplies(rules, new Set()))
    }
  }
  const attachments = entry.attachments.map((file, place): Attachment => {
    const text = files.get(place)
    return text === undefined ? file : { kind: "text", name: file.name, text }
  })
  const text = words ? replaced(entry.text, words, words.stub) : entry.text
  // A skill that was run as a command is the message's own text.
  const instructions = words ? entry.instructions?.replace(entry.text, () => text) : entry.instructions
  return { ...entry, text, attachments, instructions, cropped: { words, files } }
}
