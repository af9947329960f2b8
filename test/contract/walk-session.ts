import type { ProviderRequest } from "../../harness/index.ts"
import { withoutId } from "./hiding-story.ts"
import { countOf } from "./pruning-story.ts"

/** What a turn added to its session. A fork from before the turn, or OpenCode's undo of it, leaves all of it behind. */
export interface Turn {
  readonly prompt: string
  /** Texts that every later request must hold exactly once: folder rules and records. */
  instructions: string[]
  /** The open item of the todo list that the turn wrote. */
  todo?: string
  /** What each id stood for when the model first saw it. */
  originals: Map<string, string>
}

/** V2 sends the words of a failed call inside JSON. */
const wordsOf = (result: string): string => (result.startsWith('{"error":') ? JSON.parse(result).error.message : result)

/** What a session of the walk must and must not send, worked out from the moves alone. */
export class WalkSession {
  /** Texts that no request may hold: cropped results and undone records. */
  banned = new Set<string>()
  /** The user's actions that `/ctree undo` would take back, the next one last. */
  undoable: (() => void)[] = []

  constructor(
    readonly id: string,
    public turns: Turn[] = [],
  ) {}

  get turn(): Turn {
    const turn = this.turns.at(-1)
    if (!turn) throw new Error("The session has had no turn.")
    return turn
  }

  /** The same for a fork that copied the first `count` turns. */
  forkedAs(id: string, count = this.turns.length): WalkSession {
    const fork = new WalkSession(id, structuredClone(this.turns.slice(0, count)))
    fork.banned = new Set(this.banned)
    return fork
  }

  original(id: string): string | undefined {
    return this.turns.findLast(({ originals }) => originals.has(id))?.originals.get(id)
  }

  /** The known ids that a request shows. Those in quotes are the model's own arguments. */
  idsOnShow({ text }: ProviderRequest): string[] {
    return [...new Set(text.match(/(?<!")\b[mb]\d+\b/g))].filter((id) => this.original(id) !== undefined)
  }

  /** Notes what the ids on the turn's prompt and on the newest results stand for. */
  learn({ text, messages }: ProviderRequest): void {
    const { prompt, originals } = this.turn
    const promptId = new RegExp(`${prompt}\\n\\[(m\\d+)\\]`).exec(text)?.[1]
    if (promptId) originals.set(promptId, prompt)
    const newest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    for (const part of newest.flatMap(({ parts }) => parts)) {
      if (part.type !== "result") continue
      const id = /\[(m\d+)\]$/.exec(part.text)?.[1]
      if (id && this.original(id) === undefined) originals.set(id, wordsOf(withoutId(part.text)))
    }
  }

  bannedIn({ text }: ProviderRequest): string[] {
    return [...this.banned].filter((marker) => text.includes(marker))
  }

  /** What is wrong with a request, a sentence each. */
  faultsIn(request: ProviderRequest): string[] {
    const { text, kind, violation } = request
    const faults = this.bannedIn(request).map((marker) => `${marker} is sent.`)
    if (violation) faults.push(`The provider refused it: ${violation}`)
    if (kind !== "chat") return faults

    for (const marker of this.turns.flatMap(({ instructions }) => instructions)) {
      if (countOf(text, marker) !== 1) faults.push(`${marker} is sent ${countOf(text, marker)} times.`)
    }
    for (const marker of [this.turn.prompt, this.turns.findLast(({ todo }) => todo)?.todo]) {
      if (marker && !text.includes(marker)) faults.push(`${marker} is not sent.`)
    }
    for (const result of request.results) {
      const [, body, id = ""] = /(BODY\d+x).*\[(m\d+)\]$/s.exec(result.text) ?? []
      if (body && this.original(id)?.includes(body) === false) faults.push(`${id} has come to mean ${body}.`)
    }
    return faults
  }
}
