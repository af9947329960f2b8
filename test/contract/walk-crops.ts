// The crops that a walk makes on the screen. Each says, from the stored messages, which markers it has hidden.
import {
  callsOf,
  type Entry,
  entryText,
  isDroppableStep,
  isStep,
  isStepCrop,
  partText,
  type Session,
  startsTurn,
} from "../../src/core/index.ts"
import type { TuiUser } from "./tui-half.ts"
import type { Turn } from "./walk-session.ts"

interface Walker {
  pick<Item>(items: Item[]): Item | undefined
  turns: readonly Turn[]
}

interface Cropped {
  markers: string[]
  /** What each new block has to recall. */
  blocks?: [id: string, original: string][]
}

type Crop = (user: TuiUser, session: Session, walker: Walker) => Promise<Cropped | undefined>

const markersIn = (...texts: string[]) => [...new Set(texts.join().match(/(?:BODY|PASTE|FILE|ASK)\d+x/g))]
const textsOf = (entries: readonly Entry[]) => entries.map((entry) => entryText(entry))

async function crop(user: TuiUser, { id }: Session, marks: string[]): Promise<void> {
  const { said } = await user.press(id, { kind: "crop", marks })
  if (!said.startsWith("Cropped")) throw new Error(`Nothing was cropped: ${said}`)
}

/** The results and steps that the session's last action cropped. */
async function lastCrop(user: TuiUser, id: string): Promise<Cropped> {
  const { journal, window, windowIndex, resolved } = await user.load(id)
  const made: Required<Cropped> = { markers: [], blocks: [] }
  for (const edit of journal.lines.at(-1)?.data.edits ?? []) {
    const span = isStepCrop(edit) && windowIndex.spanOf(edit)
    const calls = span
      ? callsOf(window.slice(span.first, span.last + 1))
      : callsOf(window).filter(({ key }) => edit.kind === "stub" && key === edit.key)
    made.markers.push(...markersIn(...calls.map(({ output }) => output)))
    const whole = calls.find(({ key }) => !resolved.stubs.has(key))
    if (span && whole) made.blocks.push([`b${edit.block}`, whole.output])
  }
  return made
}

export const CROPS = {
  async part(user, session, { pick }) {
    const parts = [...session.croppable.values()].flatMap(({ part }) => part ?? [])
    const chosen = [...new Set([parts.findLast(({ kind }) => kind === "paste"), pick(parts)])].flatMap(
      (one) => one ?? [],
    )
    if (chosen.length === 0) return undefined
    await crop(
      user,
      session,
      chosen.map(({ key }) => key),
    )
    return { markers: markersIn(...chosen.map(partText)) }
  },

  async steps(user, session, { pick }) {
    const steps = session.sent.filter(isStep).filter(({ key }) => isDroppableStep(session, key))
    const open = steps.filter(({ calls }) => calls.every(({ effect }) => effect !== "todo"))
    const first = pick(open)
    if (!first) return undefined
    await crop(
      user,
      session,
      open.slice(open.indexOf(first), open.indexOf(first) + 2).map(({ key }) => key),
    )
    return lastCrop(user, session.id)
  },

  async drop(user, session, { pick, turns }) {
    const { window, sent } = session
    const isPlain = ({ text }: { text: string }) =>
      turns.some(({ prompt, instructions, todo }) => text.endsWith(prompt) && instructions.length === 0 && !todo)
    const prompt = pick(sent.filter(startsTurn).slice(0, -1).filter(isPlain))
    if (!prompt) return undefined
    await crop(user, session, [prompt.key])
    const rest = window.slice(window.findIndex(({ key }) => key === prompt.key))
    const turn = rest.slice(
      0,
      rest.findIndex((entry, place) => place > 0 && startsTurn(entry)),
    )
    return { markers: markersIn(...textsOf(turn.filter(({ kind }) => kind === "user" || kind === "step"))) }
  },

  async free(user, { id }) {
    const { said } = await user.run("crop", id, "--free 1k --older-than 0 --apply")
    return said.includes("Cropped") ? lastCrop(user, id) : undefined
  },
} satisfies Record<string, Crop>

export type CropKind = keyof typeof CROPS
