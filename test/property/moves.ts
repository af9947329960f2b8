// What a user and a model may do to a session, as data that fast-check can generate and shrink.
import * as fc from "fast-check"
import { loadSession } from "../../src/app/app.ts"
import { runCommand, runIntent } from "../../src/app/commands/run.ts"
import { isByRule, isRevisable, partsOf } from "../../src/core/index.ts"
import { type Entry, isStep, startsTurn, windowOf } from "../../src/core/transcript/entry.ts"
import { type Story, text } from "../story.ts"
import type { Question } from "../unit/world/scripted-ui.ts"
import type { World } from "../unit/world/world.ts"

/** Set `SEED` and `RUNS` to look further than the suite does. */
export const runs = (numRuns: number) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: Number(process.env.RUNS ?? numRuns),
})

export const USER_EDITS = ["crop", "drop", "summarize", "pin", "restore"] as const
const COMMON = ["turn", "turn", "turn", "prune", "prune", "undo", "undo", "redo", "branch", "merge"] as const
const CUTS = ["paste", "steps", "free", "revise", "unhide"] as const
const OTHERS = ["fork", "jump", "discard", "compact", "revert", "answer", "restart"] as const
const KINDS = [...COMMON, ...USER_EDITS, ...CUTS, ...OTHERS] as const

export interface Move {
  readonly kind: (typeof KINDS)[number]
  /** Each picks from whatever there is to pick. */
  readonly a: number
  readonly b: number
}

export const move = (kinds: readonly Move["kind"][] = KINDS) =>
  fc.record({ kind: fc.constantFrom(...kinds), a: fc.nat(40), b: fc.nat(40) })

export const moves = fc.array(move(), { maxLength: 30, size: "max" })

/** Small enough for trims and nudges to join in. */
export const TIGHT = { maxContextLimit: 6000, nudgeFrequency: 2, strategies: { trim: { keepSteps: 2 } } }

const pick = <Item>(items: readonly Item[], number: number): Item | undefined => items[number % items.length]

/** Plays moves as a user who agrees to everything. */
export class Player {
  private made = 0

  /** `onRequest` sees each request, just after the step that answered it. */
  constructor(
    readonly world: World,
    private readonly onRequest: (sent: readonly Entry[]) => unknown = () => {},
  ) {
    world.host.drafter = () => `drafted ${++this.made}.`
    const step = world.step.bind(world)
    world.step = async (reply) => {
      const sent = await step((story) => reply(story.think(`thought ${++this.made}`, { signed: true })))
      await this.onRequest(sent)
      return sent
    }
  }

  /** Starts with two turns, so that there is something to edit. */
  async play(moves: readonly Move[]): Promise<this> {
    for (const a of [1, 2]) await this.make({ kind: "turn", a, b: a })
    for (const next of moves) await this.make(next)
    return this
  }

  async make({ kind, a, b }: Move): Promise<unknown> {
    const { world } = this
    const { app, here, story } = world
    world.ui.otherwise = agree
    const window = windowOf(story.entries)
    const calls = window.filter(isStep).flatMap((step) => step.calls)
    const keyIn = (items: readonly { key: string }[], number = a) => pick(items, number)?.key ?? "0u0"
    switch (kind) {
      case "turn":
        story.user(`ask ${++this.made}.${b % 4 === 3 ? `\n\n${text(600, `paste${this.made}`)}\n\nWell?` : ""}`)
        for (let step = 0; step < a % 4; step++) await world.step((next) => this.work(next, b + step))
        return b % 7 === 6 || world.step((next) => next.reply(`reply ${++this.made}.`))
      case "prune": {
        story.user(`ask ${++this.made}.`)
        const ids = (await world.reads()).match(/(?<=\[)[mb]\d+(?=\])/g) ?? []
        const [start = "m1", end = start] = [a, b]
          .map((number) => number % ids.length)
          .sort((x, y) => x - y)
          .map((at) => ids[at])
        await world.prune(start, end, `summary ${++this.made}.`)
        return world.step((next) => next.reply("pruned"))
      }
      case "crop":
        return runIntent(app, here, { kind: "crop", marks: [keyIn(calls), keyIn(calls, b)] })
      case "drop":
        return runIntent(app, here, { kind: "crop", marks: [keyIn(window.filter((entry) => entry.kind === "user"))] })
      case "paste": {
        const parts = window.filter((entry) => entry.kind === "user").flatMap(partsOf)
        return runIntent(app, here, { kind: "crop", marks: [keyIn(parts)] })
      }
      case "steps":
        return runIntent(app, here, { kind: "crop", marks: [a, a + 1, b].map((n) => keyIn(window.filter(isStep), n)) })
      case "free":
        return world.ctree(`crop --free ${a * 100 + 1} --older-than 0 --apply`)
      case "revise": {
        const { liveEdits } = await loadSession(app, here)
        return runIntent(app, here, {
          kind,
          edit:
            pick(
              liveEdits.filter(({ edit }) => isRevisable(edit)),
              a,
            )?.id ?? "",
        })
      }
      case "unhide": {
        const blocks = (await loadSession(app, here)).liveEdits.filter(({ edit }) => isByRule(edit) && edit.from)
        const block = pick(blocks, a)
        return (
          block && runIntent(app, here, { kind: "restore", edits: [block.id], only: block.edit[b % 2 ? "from" : "to"] })
        )
      }
      case "summarize":
        return runIntent(app, here, { kind, from: keyIn(window), to: keyIn(window, b) })
      case "pin":
        return runIntent(app, here, {
          kind,
          target: keyIn(b % 2 ? calls : window.filter((entry) => entry.kind === "user")),
        })
      case "restore": {
        const edits = (await app.journals.tree(here)).journalOf(here).edits.filter((applied) => applied.active)
        return runIntent(app, here, { kind, edits: [pick(edits, a)?.id ?? ""] })
      }
      case "jump": {
        const session = pick([...world.host.stored.keys()], a) ?? here
        return runIntent(app, here, { kind, session, key: pick(world.host.get(session).story.entries, b)?.key })
      }
      case "fork":
        world.here = await world.nativeFork(here, b % 2 ? undefined : a)
        return
      case "compact":
        return window.length > 1 && world.compact({ keepTurns: a % 3, done: b % 5 > 0 })
      case "revert": {
        // OpenCode's own undo, made final.
        const from = pick(window.slice(1).filter(startsTurn), a)
        if (from) story.entries = story.entries.slice(0, story.entries.indexOf(from))
        return
      }
      case "answer":
        return story.copy(await world.ctree("status"))
      case "restart":
        return world.restart()
      case "branch":
        return runCommand(app, kind, here, `name${++this.made}`)
      case "discard":
        return runCommand(app, "merge", here, "--discard no")
      default:
        return runCommand(app, kind, here)
    }
  }

  private work(story: Story, number: number) {
    const output = text([40, 900, 4000][number % 3] ?? 0, `out${++this.made}`)
    if (number % 5 === 1) return story.parallel({ tool: "read", output, on: "/project/a.ts" }, { tool: "bash", output })
    return number % 5 === 2 ? story.fail("bash", output) : story.tool(number % 5 === 3 ? "edit" : "bash", output)
  }
}

let edited = 0

function agree({ kind, title, choices }: Question) {
  if (kind === "edit") return `◆ edited ${++edited}.`
  if (kind === "confirm") return !title.startsWith("Branch from before")
  return choices.find((choice) => /^(Accept|Summarize|Tell)/.test(choice))
}
