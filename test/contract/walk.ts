import {
  filler,
  type Host,
  ONE_PIXEL_PNG,
  type PromptOptions,
  type ProviderRequest,
  type Reply,
  type Responder,
  type Step,
  type ToolCall,
} from "../../harness/index.ts"
import { CROP_TOP, messageWith } from "./fat-session.ts"
import { readUnderRule, stepsOf, todoList } from "./hiding-story.ts"
import { calling, lastResult } from "./pruning-story.ts"
import { tuiUser } from "./tui-half.ts"
import { CROPS, type CropKind } from "./walk-crops.ts"
import { WalkSession } from "./walk-session.ts"

/** A budget that a few results pass, so that short walks trim often. */
export const WALK_HOST = {
  options: { maxContextLimit: 16_000, strategies: { trim: { keepSteps: 2 } } },
  permissions: { recall_cropped: "allow" },
} as const

const FOLDERS = ["api", "web", "docs"]
const RECALLS_AT_ONCE = 20
/** How many of the newest cropped texts each check searches for. */
const SEARCHES = 4

/** Nine letters and digits, since hosts rewrite any other id for Mistral. */
const callID = (subject: string) => subject.padStart(9, "0").slice(-9)

/** A user and a model that act at random on a real host. Each marker, such as `BODY7x`, is used once. */
export class Walk {
  /** What was done so far, for the report of a failure. */
  readonly log: string[] = []
  /** How many recalls were compared with their originals. */
  recallsChecked = 0

  private readonly sessions: WalkSession[] = []
  private readonly random: Iterator<number>
  /** Results that the model has recalled. A crop would leave their copies in the request. */
  private readonly recalled: string[] = []
  private here: WalkSession
  private user: ReturnType<typeof tuiUser> | undefined
  private serial = 0

  constructor(
    private readonly host: Host,
    root: string,
    randomNumbers: number[],
    private readonly model?: string,
  ) {
    this.random = randomNumbers.values()
    this.here = this.enter(new WalkSession(root))
  }

  /** Each move gives a few words on what it did, or nothing if it is not possible here. */
  private readonly moves: Record<string, () => Promise<string | undefined>> = {
    prompt: () => this.turn(this.reads(1 + this.below(3), 200)),
    trim: () => this.turn([...this.reads(3, 4000), ...this.reads(3, 40)]),
    prune: () => this.turn([this.prune, this.notePrune]),
    recall: () => this.turn([this.recall]),
    rule: () => this.readRule(),
    todo: () => this.writeTodo(),
    crop: () => this.crop(),
    part: () => this.attach().then(() => this.cropByHand("part")),
    steps: () => this.turn(this.reads(3, 300)).then(() => this.cropByHand("steps")),
    drop: () => this.cropByHand("drop"),
    free: () => this.turn(this.reads(4, 600)).then(() => this.cropByHand("free")),
    revise: () => this.revise(),
    merge: () => this.merge(),
    undo: () => this.undo(),
    fork: () => this.fork(),
    revert: () => this.revert(),
    compact: () => this.compact(),
    overflow: () => this.turn([...this.reads(2, 4000), { ...this.reads(1, 40)[0], usage: { input: 195_000 } }]),
    restart: () => this.restart(),
    switch: async () => {
      this.here = this.pick(this.sessions) ?? this.here
      return `to session ${this.sessions.indexOf(this.here)}`
    },
  }

  /** Moves are dealt from a shuffled deck, so that even a short walk makes each kind. */
  private deck: string[] = ["prompt"]

  /** Makes one move, and throws if a request then breaks a promise. */
  async step(): Promise<void> {
    if (this.deck.length === 0) this.deck = [...Object.keys(this.moves), "trim", "prune", "crop", "compact", "undo"]
    const [name = ""] = this.deck.splice(this.below(this.deck.length), 1)
    const line = this.log.push(`session ${this.sessions.indexOf(this.here)}: ${name}`) - 1
    const note = await this.moves[name]?.()
    this.log[line] += ` ${note ?? "(not possible)"}`
    if (note !== undefined) await this.check()
  }

  private below = (limit: number): number => this.random.next().value % limit
  private pick = <T>(items: T[]): T | undefined => items[this.below(items.length)]
  private marker = (name: string): string => `${name}${++this.serial}x`

  private enter(session: WalkSession): WalkSession {
    this.sessions.push(session)
    this.here = session
    return session
  }

  private reads(count: number, tokens: number): Reply[] {
    return Array.from({ length: count }).flatMap(() => {
      const body = this.marker("BODY")
      // In lower case, since a stub may name the file.
      const path = `walk/${body.toLowerCase()}.txt`
      const read = this.host.tools.result(filler(tokens, body), path)
      const call = this.below(3) ? read : this.host.tools.shell(`cat ${path}`)
      return { text: this.below(3) ? undefined : "Looking.", calls: [call] }
    })
  }

  private expectSound(session: WalkSession, request: ProviderRequest): void {
    const faults = session.faultsIn(request)
    if (faults.length > 0) throw new Error(`In a ${request.kind} request: ${faults.join(" ")}`)
  }

  /** Runs `action`, and checks every request that it leads to. */
  private async watching(session: WalkSession, action: () => Promise<unknown>): Promise<void> {
    this.host.provider.reset()
    await action()
    for (const request of this.host.provider.requests) this.expectSound(session, request)
  }

  private async turn(steps: Step[], { pasted = "", files }: PromptOptions & { pasted?: string } = {}): Promise<string> {
    const { here, host, model } = this
    const prompt = this.marker("ASK")
    here.turns.push({ prompt, instructions: [], originals: new Map() })
    const learning =
      (step: Step): Responder =>
      (request) => {
        here.learn(request)
        return typeof step === "function" ? step(request) : step
      }
    await this.watching(here, () =>
      host.turn(here.id, pasted + prompt, [...steps, "Done."].map(learning), { files, model }),
    )
    if (host.provider.requests.some(({ kind }) => kind === "compaction")) here.undoable = []
    return prompt
  }

  private readonly prune: Responder = (request) => {
    const ids = this.here.idsOnShow(request).filter((id) => request.text.includes(`\n[${id}]`))
    const from = this.below(ids.length)
    const range = { start: ids[from], end: this.pick(ids.slice(from)), summary: this.marker("SUMMARY") }
    return calling("prune", { topic: "work", ranges: [range] })
  }

  /** A range may be refused, as when all of it is protected. */
  private readonly notePrune: Responder = (request) => {
    const summary = `SUMMARY${this.serial}x`
    const block = /^Pruned into \W?(b\d+)/.exec(lastResult(request))?.[1]
    if (block) this.here.turn.originals.set(block, summary)
    return "Done."
  }

  private readonly recall: Responder = (request) => {
    const { here } = this
    const hidden = here.idsOnShow(request).filter((id) => {
      const body = /BODY\d+x/.exec(here.original(id) ?? "")?.[0]
      return body && !request.text.includes(body) && !this.sessions.some(({ banned }) => banned.has(body))
    })
    const id = this.pick(hidden)
    if (!id) return "Nothing is hidden."
    this.recalled.push(here.original(id) ?? "")
    return calling("recall", { id })
  }

  private async readRule() {
    const known = this.here.turns.flatMap(({ instructions }) => instructions)
    const folder = FOLDERS.find((name) => !known.includes(`RULE-${name}`))
    if (!folder) return undefined
    await this.turn(stepsOf(readUnderRule(this.host, `RULE-${folder}`, folder)))
    this.here.turn.instructions.push(`RULE-${folder}`)
    return folder
  }

  private async writeTodo() {
    if (this.host.kind !== "v1") return undefined
    const item = this.marker("TODO")
    const supersede: Responder = () => {
      for (const turn of this.here.turns) turn.todo &&= undefined
      return { calls: [todoList(item)] }
    }
    await this.turn([supersede])
    this.here.turn.todo = item
    return item
  }

  /** The marker of the result that `--top` would crop, if the request holds no copy of it. */
  private async topResult() {
    const preview = await this.host.command(this.here.id, "/ctree crop --top")
    const body = preview.startsWith("Would crop") && /body\d+x/.exec(preview)?.[0].replace("body", "BODY")
    return body && !this.recalled.some((text) => text.includes(body)) ? body : undefined
  }

  private async crop() {
    const { here, host } = this
    // The latest result of each tool is spared, so three give one to crop.
    if (!(await this.topResult())) await this.turn(this.reads(3, 1000))
    const body = await this.topResult()
    if (!body) return undefined
    await host.command(here.id, CROP_TOP)
    here.banned.add(body)
    here.undoable.push(() => here.banned.delete(body))
    return body
  }

  private tui() {
    this.user ??= tuiUser(this.host)
    return this.user
  }

  /** A prompt with a paste, and perhaps an image and a file. */
  private attach() {
    const { home } = this.host
    const files = [
      home.writeFile(`walk/${this.marker("shot")}.png`, Buffer.from(ONE_PIXEL_PNG, "base64")),
      home.writeFile(`walk/${this.marker("notes")}.txt`, filler(400, this.marker("FILE"))),
    ].slice(this.below(3))
    return this.turn([], { pasted: `Look:\n\n${filler(800, this.marker("PASTE"))}\n\n`, files })
  }

  private async cropByHand(kind: CropKind) {
    const { here } = this
    const user = await this.tui()
    const made = await CROPS[kind](user, await user.load(here.id), { pick: this.pick, turns: here.turns })
    if (!made) return undefined
    const hidden = made.markers.filter((marker) => !this.recalled.some((text) => text.includes(marker)))
    const banned = hidden.filter((marker) => !here.banned.has(marker))
    for (const marker of banned) here.banned.add(marker)
    for (const [id, original] of made.blocks ?? []) here.turn.originals.set(id, original)
    here.undoable.push(() => {
      for (const marker of banned) here.banned.delete(marker)
    })
    return banned.join(" ")
  }

  /** Rewrites a record. */
  private async revise() {
    const { here } = this
    const user = await this.tui()
    const record = this.pick(here.turns.flatMap(({ instructions }) => instructions.filter((text) => /^REC/.test(text))))
    const turn = here.turns.find(({ instructions }) => instructions.includes(record ?? ""))
    const { liveEdits } = await user.load(here.id)
    const found = record && liveEdits.find(({ edit }) => edit.text?.includes(record))
    if (!turn || !found) return undefined
    const revised = this.marker("RECORD")
    const swap = (from: string, to: string) => {
      turn.instructions = turn.instructions.map((marker) => (marker === from ? to : marker))
      here.banned.add(from).delete(to)
    }
    await user.press(here.id, { kind: "revise", edit: found.id }, found.edit.text?.replace(record, revised))
    swap(record, revised)
    here.undoable.push(() => swap(revised, record))
    return `${record} to ${revised}`
  }

  private async merge() {
    const trunk = this.here
    const user = await this.tui()
    const side = trunk.forkedAs(await user.branch(trunk.id, this.marker("side")))
    this.here = side
    await this.turn(this.reads(1, 200))
    const record = this.marker("RECORD")
    this.host.provider.script(`## Outcome\n${record}`)
    const { said, session } = await user.run("merge", side.id)
    if (session !== trunk.id) throw new Error(`The merge did not land: ${said}`)
    const leaks = side.bannedIn(this.host.provider.last())
    if (leaks.length > 0) throw new Error(`The draft was sent ${leaks.join(", ")}.`)

    this.here = trunk
    const { turn } = trunk
    turn.instructions.push(record)
    const undo = () => {
      turn.instructions = turn.instructions.filter((marker) => marker !== record)
      trunk.banned.add(record)
    }
    trunk.undoable = [undo]
    return record
  }

  /** Takes back the user's last action or, with none, restores a pruned block. */
  private async undo() {
    const { id, undoable, turns } = this.here
    const undo = undoable.pop()
    const blocks = turns
      .flatMap(({ originals }) => [...originals.keys()])
      .filter((name) => this.here.original(name)?.startsWith("SUMMARY"))
    const target = undo ? "" : this.pick(blocks)
    if (target === undefined) return undefined
    undo?.()
    return (await this.host.command(id, `/ctree undo ${target}`)).split("\n")[0]
  }

  /** A turn other than the first, as its place and its prompt's id in the host. */
  private async laterTurn() {
    const { id, turns } = this.here
    const place = 1 + this.below(turns.length)
    const prompt = turns[place]?.prompt
    return { place, prompt, message: prompt && (await messageWith(this.host, id, prompt)) }
  }

  private async fork() {
    const { place, prompt, message } = await this.laterTurn()
    this.enter(this.here.forkedAs(await this.host.fork(this.here.id, message), place))
    return `before ${prompt ?? "nothing"}, as session ${this.sessions.length - 1}`
  }

  private async revert() {
    const { place, prompt, message } = await this.laterTurn()
    if (!message) return undefined
    await this.host.revert(this.here.id, message)
    this.here.turns.length = place
    this.here.undoable = []
    return `to before ${prompt}, then ${await this.turn(this.reads(1, 200))}`
  }

  private async compact() {
    await this.watching(this.here, () => this.host.compact(this.here.id))
    this.here.undoable = []
    return ""
  }

  private async restart() {
    await this.host.restart()
    this.user = undefined
    return ""
  }

  /** Checks the next request, and recalls every id in it. That is done in a fork, so as not to change the session. */
  private async check(): Promise<void> {
    const { host } = this
    const probe = this.here.forkedAs(await host.fork(this.here.id))
    probe.turns.push({ prompt: "CHECK", instructions: [], originals: new Map() })
    const answers = new Map<string, string>()
    let waiting: string[] | undefined
    let asked: string[] = []
    const secrets = [...probe.banned].slice(-SEARCHES)
    const searches = [...secrets]
    host.provider.reset()
    host.provider.respond((request) => {
      for (const { id, text } of request.results) if (asked.includes(id)) answers.set(id, text)
      waiting ??= probe.idsOnShow(request)
      const calls: ToolCall[] = waiting
        .splice(0, RECALLS_AT_ONCE)
        .map((id) => ({ id: callID(id), name: "recall", input: { id } }))
      for (const query of searches.splice(0)) calls.push({ id: callID(query), name: "recall", input: { query } })
      asked = calls.map(({ id }) => id)
      // A small usage, so that all these results bring on no compaction.
      return { text: "Checking.", calls, usage: { input: 1000 } }
    })
    await host.turn(probe.id, "CHECK")
    const [first] = host.provider.requests.filter(({ kind }) => kind === "chat") as [ProviderRequest]
    this.expectSound(probe, first)
    for (const secret of secrets) {
      const found = answers.get(callID(secret)) ?? ""
      if (found.includes(secret)) throw new Error(`A query found ${secret}: ${found.slice(0, 300)}`)
    }
    for (const id of probe.idsOnShow(first)) {
      const [original, answer] = [probe.original(id) ?? "", answers.get(callID(id)) ?? ""]
      if (!answer.includes(original))
        throw new Error(`${id} should recall "${original.slice(0, 200)}…", but gave "${answer.slice(0, 200)}".`)
      this.recallsChecked++
    }
    await host.remove(probe.id)
  }
}
