import * as z from "zod/mini"
import { EditSchema, KeySchema, withTextFields } from "./edit.ts"

export const JOURNAL_FORMAT = 1

const id = z.string().check(z.regex(/^[\w-]+$/))
const point = z.nullable(KeySchema)
const model = z.object({ providerID: z.string(), id: z.string() })

const action = <Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: Shape) =>
  z.object({
    type: z.literal(type),
    data: z.object({
      /** The session whose requests it changes. */
      sessionID: id,
      /** That session's last message at the time. Steps after it were made with the change. */
      tip: point,
      edits: z.array(EditSchema),
      ...shape,
    }),
  })

/** Tokens that the provider has to cache again because of the edits. */
const rewritten = z.number()

/** Amounts of money are in tokens at the plain input price, apart from `dollars`. */
const TallySchema = z.object({
  requests: z.number(),
  /** Those of the requests in which the model only pruned, recalled or fetched again. */
  extraRequests: z.number(),
  /** Tokens by which the prompts were smaller than OpenCode's own would have been, before `overhead`. */
  notSent: z.number(),
  /** Tokens of our note, tools, ids, reminders and repeats after a compaction, summed over the requests. */
  overhead: z.number(),
  /** Tokens that the provider had to cache again after edits. */
  rewritten: z.number(),
  /** What OpenCode alone would have paid for its prompts and compactions. */
  billAlone: z.number(),
  compactionsAlone: z.number(),
  /** The size of the next prompt, and the size that OpenCode alone would have given it. */
  size: z.number(),
  sizeAlone: z.number(),
  /** How much of that it would have found in the cache. */
  cachedAlone: z.number(),
  /** `billAlone` less what was paid. Below zero until the edits have paid back. */
  net: z.number(),
  /** The same, for the requests whose model has prices. */
  dollars: z.number(),
})

export type Tally = z.infer<typeof TallySchema>

/** Where the user was when they acted on this branch's row. Undo reaches the line from there too. */
const fromRow = { fromSessionID: z.optional(id) }

/** The branch that is closed, its last message then, and the closing that came before: the line's precondition. */
const closing = { ...fromRow, branchID: id, through: point, follows: z.nullable(id) }

export const ActionSchema = z.discriminatedUnion("type", [
  action("branch.opened", {
    parentSessionID: id,
    kind: z.enum(["explicit", "jump", "redo", "native"]),
    /** The parent's edits are inherited as they stood at this time. The line's `tip` is the anchor. */
    forkedAt: z.number(),
    /** Lines whose notes come after the anchor in the parent, and so are not inherited. */
    without: z.array(id),
    /**
     * Edits are inherited up to this key, where that is later than the anchor. Here OpenCode's own undo took back m3
     * and m4, so the parent sends the record after m2. A fork at m2 gets it too, with a `reach` of m4.
     *
     *     m1 ─ m2 ┄ (m3 ┄ m4) ┄ ◆ record after m4
     */
    reach: z.optional(KeySchema),
    /** Where the user was, which is where undo leads. */
    fromSessionID: z.optional(id),
    name: z.optional(z.string()),
    model: z.optional(model),
  }),
  action("branch.named", { name: z.string(), model: z.optional(model) }),
  action("branch.renamed", { ...fromRow, name: z.string(), was: z.string() }),
  /** `after` is the line that closed it or, for an abandoned branch, the one that opened it. */
  action("branch.reopened", { ...fromRow, after: id }),
  action("trunk.set", fromRow),
  action("branch.closed", { ...closing, note: z.string() }),
  action("decision.recorded", {
    ...closing,
    name: z.string(),
    model: z.optional(model),
    losers: z.array(z.object({ branchID: id, through: point, reason: z.string() })),
  }),
  action("summary.recorded", { fromSessionID: z.optional(id) }),
  action("crop.applied", { rewritten, hard: z.optional(z.enum(["cleared", "purged"])) }),
  action("prune.applied", { rewritten, topic: z.string() }),
  action("trim.applied", { rewritten }),
  action("prune.requested", {}),
  action("nudge.added", {}),
  action("pin.set", {}),
  action("label.set", { key: KeySchema, label: z.nullable(z.string()) }),
  action("edit.restored", { targets: z.array(z.string()) }),
  /** Its one edit takes the place of `target`, and from then on belongs to the action that made that. */
  action("edit.revised", { target: z.string() }),
  action("action.undone", { target: id }),
  /** Written before a compaction: all that the next window has to know of this one. */
  action("compaction.prepared", {
    /** The compaction that this window began with. */
    from: point,
    /** The first id after `tip`, so that ids go on where they left off. */
    next: z.number(),
    /** Messages and results of this window that are in the archive. */
    archived: z.array(KeySchema),
    /** Messages and results, of any window so far, to be put back afterwards. */
    kept: z.array(KeySchema),
    /** Those of them that the model is working on. */
    request: z.array(KeySchema),
    /** Tokens of the system prompt and the tools. */
    fixed: z.number(),
    /** The size at which the host compacts. */
    ceiling: z.number(),
    /** The session's account up to `tip`, since a host may not give these messages back. */
    tally: z.optional(TallySchema),
  }),
  /** Files were written. It has no edits, so no fork inherits it. */
  action("files.swapped", {
    /** Its id in the file store. */
    swap: id,
    label: z.string(),
    /** The line whose action it belongs to. Without one it is an action of its own. */
    partOf: z.optional(id),
    /** It was made by an undo of that action. */
    reversed: z.optional(z.boolean()),
    fromSessionID: z.optional(id),
  }),
  /** The user came to the session without its files. */
  action("files.left", {}),
  /** The next prompt after that, or after another branch's, with a note if the disk differed. */
  action("files.noted", {}),
  /** The session was moved to a worktree of its own. Its edit tells the model. */
  action("worktree.added", { worktree: id, path: z.string() }),
  /** These branches were given one prompt. Undoing it abandons them all. `limit` is in dollars, for each. */
  action("race.started", { branches: z.array(id), limit: z.optional(z.number()) }),
  /** The session was stopped at its race's limit, which then no longer holds. */
  action("race.limited", {}),
  /** What 0.1.0 wrote before a compaction. */
  action("ids.counted", { next: z.number() }),
  action("session.forgotten", {}),
])

const EnvelopeSchema = z.object({
  v: z.literal(JOURNAL_FORMAT),
  id,
  ts: z.number(),
  actor: z.enum(["tui", "server", "cli"]),
})

/** Something done, before the journal has given it an id and a time. */
export type Action = z.infer<typeof ActionSchema>

/**
 * One action in the journal, which is one line of its file. Whatever the action, all that it changes for the model is
 * in `data.edits`, so a request and an undo need to know nothing of the types of line.
 */
export type JournalLine = Action &
  z.infer<typeof EnvelopeSchema> & {
    /** Where each edit stands in the stored line. Set when reading left out edits of a later release, and never stored. */
    readonly places?: readonly number[]
  }

const WithEditsSchema = z.looseObject({
  places: z.optional(z.array(z.int())),
  data: z.looseObject({ edits: z.array(z.unknown()) }),
})

/** Whether a word that says what this is, in one of `fields`, is new to this release. */
function isOfUnknownKind(schema: z.ZodMiniType, value: unknown, fields: readonly string[]): boolean {
  const at = (path: readonly PropertyKey[]) => path.reduce((inner, step) => Object(inner)[step], value)
  const issues = schema.safeParse(value).error?.issues ?? []
  return issues.some(({ path }) => fields.includes(path.join(".")) && typeof at(path) === "string")
}

/** The line without its edits of unknown kinds. The others keep their places, since those are in their ids. */
function withKnownEdits(value: unknown): JournalLine | undefined {
  const line = WithEditsSchema.safeParse(value).data
  if (!line) return undefined
  const known = line.data.edits
    .map((edit, place) => ({ edit, place: line.places?.[place] ?? place }))
    .filter(({ edit }) => !isOfUnknownKind(EditSchema, edit, ["kind", "cause"]))
  const data = { ...line.data, edits: known.map(({ edit }) => edit) }
  const rest = parseWhole({ ...line, data })
  return rest && { ...rest, places: known.map(({ place }) => place) }
}

function parseWhole(value: unknown): JournalLine | undefined {
  const envelope = EnvelopeSchema.safeParse(value).data
  const action = envelope && ActionSchema.safeParse(value).data
  if (action) action.data.edits = action.data.edits.map(withTextFields)
  return envelope && action && { ...envelope, ...action }
}

/** `undefined` for anything that is not a line of this format, and of a type that this release knows. */
export const parseLine = (value: unknown): JournalLine | undefined =>
  ("places" in Object(value) ? undefined : parseWhole(value)) ?? withKnownEdits(value)

/** A sound line that only a later release can use. It is no damage. */
export const isUnknownLine = (value: unknown): boolean =>
  EnvelopeSchema.safeParse(value).success && isOfUnknownKind(ActionSchema, value, ["type", "data.kind"])

export type LineOf<Type extends JournalLine["type"]> = Extract<JournalLine, { type: Type }>

export type ClosingLine = LineOf<"branch.closed" | "decision.recorded">

const AUTOMATIC = new Set<JournalLine["type"]>([
  "prune.applied",
  "prune.requested",
  "trim.applied",
  "nudge.added",
  "files.left",
  "files.noted",
  "ids.counted",
  "compaction.prepared",
])

/** Made in the course of a turn. It lapses where history no longer includes its `tip`. */
export const isAutomatic = (line: JournalLine): boolean => AUTOMATIC.has(line.type)

/** A prune by the model or a trim by rule. */
export const isPruning = ({ type }: Pick<JournalLine, "type">): boolean =>
  type === "prune.applied" || type === "trim.applied"

/** A crop that erased the originals, and so cannot be undone. */
export const isPurge = (line: JournalLine | undefined): boolean =>
  line?.type === "crop.applied" && line.data.hard === "purged"

export const isClosing = (line: JournalLine): line is ClosingLine =>
  line.type === "branch.closed" || line.type === "decision.recorded"

export const branchesClosedBy = ({ type, data }: ClosingLine): string[] =>
  type === "branch.closed" ? [data.branchID] : [data.branchID, ...data.losers.map((loser) => loser.branchID)]
