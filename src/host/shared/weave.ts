import type { Call, Entry, NoteEntry } from "../../core/transcript/entry.ts"
import { NoteJoiner, type NoteWriter } from "./note-joiner.ts"

/** A session's stored entries, and which of them each message of a request belongs to. */
export interface Located {
  /** With those that the host, or another plugin, leaves out of the request. */
  readonly entries: readonly Entry[]
  /** For each message, the index of its entry, or -1 for one that was added to the request. */
  readonly owners: readonly number[]
}

export interface MessageWriter<Message> extends NoteWriter<Message> {
  /** Adds the messages of one entry to `sent`, as that entry now stands. */
  write(sent: Message[], messages: readonly Message[], entry: Entry): void
}

/**
 * Makes the messages of a request say what `projected` says, which is `entries` edited, in the same order.
 * A message that belongs to no entry stays where it is, and one that another plugin removed stays out.
 */
export function weave<Message>(
  messages: readonly Message[],
  { entries, owners }: Located,
  projected: readonly Entry[],
  writer: MessageWriter<Message>,
): Message[] {
  const edited: (Entry | undefined)[] = []
  /** Each with the index of the entry that it follows. */
  const notes: [after: number, note: NoteEntry][] = []
  for (const entry of projected) {
    if (entry.kind === "note") {
      notes.push([edited.length - 1, entry])
      continue
    }
    while (edited.length < entries.length && entries[edited.length]?.id !== entry.id) edited.push(undefined)
    if (edited.push(entry) > entries.length) throw new Error(`The request has no message ${entry.id} in that place.`)
  }

  const sent: Message[] = []
  const joiner = new NoteJoiner(sent, writer)
  let next = 0
  const passNotesUpTo = (index: number) => {
    for (let note = notes[next]; note && note[0] <= index; note = notes[++next]) joiner.add(note[1])
  }
  for (let at = 0, end = 1; at < messages.length; at = end++) {
    const owner = owners[at] ?? -1
    if (owner < 0) {
      sent.push(messages[at] as Message)
      continue
    }
    while (owners[end] === owner) end++
    passNotesUpTo(owner - 1)
    const entry = edited[owner]
    const start = sent.length
    if (entry) writer.write(sent, messages.slice(at, end), entry)
    else joiner.skip(entries[owner])
    joiner.wrote(start)
  }
  passNotesUpTo(entries.length)
  joiner.finish()
  return sent
}

/** Finds a step's calls by the provider's ids. Those may repeat, so each result takes the first that has none yet. */
export function callFinder(calls: readonly Call[]): (id: string) => Call | undefined {
  const taken: Call[] = []
  return (id) => {
    const call = calls.find((candidate) => candidate.id === id && !taken.includes(candidate))
    if (call) taken.push(call)
    return call
  }
}

/** The entries up to the last that the request holds. The host may have opened the next step already. */
export const upToLastSent = ({ entries, owners }: Located): Located => ({
  entries: entries.slice(0, owners.reduce((last, owner) => Math.max(last, owner), -1) + 1),
  owners,
})
