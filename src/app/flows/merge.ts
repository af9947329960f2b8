import {
  cleanLine,
  dotted,
  excerpt,
  formatTime,
  formatTokens,
  modelName,
  paragraphs,
  recordEdit,
  type Session,
  sentences,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { BadArguments, flagsThenText, SWITCH } from "../commands/arguments.ts"
import { Cancelled, messageOf, Refusal, withinLimit } from "../errors.ts"
import { mergedInto, placeIn } from "../files/places.ts"
import type { Choice } from "../ports.ts"
import { offerReopening } from "../worktrees/opening.ts"
import { offerRemoval } from "../worktrees/removal.ts"
import { type Closing, closingOf, discard } from "./closing.ts"
import { draft, editedAfter, sizeOf } from "./draft.ts"
import { fileList, filesChangedBy } from "./files.ts"
import { loadBranch } from "./manage.ts"
import { chooseRivals, withTarget } from "./merge-choices.ts"
import { type OwnRecord, ownRecord } from "./own-record.ts"
import { EPITAPH_TASK, RECORD_TASK, RECORD_TEMPLATE } from "./prompts.ts"
import { agreeToStop } from "./replies.ts"
import { review } from "./review.ts"
import { SwapOffer } from "./swap.ts"
import { syncTranscript } from "./transcript.ts"

const FLAGS = { pick: SWITCH, squash: SWITCH, "no-llm": SWITCH, discard: SWITCH, tournament: SWITCH }

type Mode = {
  readonly discard?: boolean
  readonly "no-llm"?: boolean
  readonly tournament?: boolean
  readonly trunk?: boolean
}

const MODES: readonly Choice<Mode>[] = [
  { value: {}, title: "Squash", detail: "the model drafts a record for you to confirm" },
  { value: { "no-llm": true }, title: "Squash without the model", detail: "write the record yourself" },
  { value: { discard: true }, title: "Discard", detail: "go back and add nothing" },
  {
    value: { tournament: true },
    title: "Tournament",
    detail: "this branch wins, and the rivals that you choose close",
  },
]

export async function merge(app: App, session: string, args: string): Promise<void> {
  const { ui } = app
  const own = ownRecord(args)
  if (own) return mergeWithOwnRecord(app, session, own)
  const { values, text } = flagsThenText(args, FLAGS)
  const { pick, ...given } = values
  if (given.discard && Object.keys(given).length > 1) throw new BadArguments("--discard goes with no other mode.")
  if (/(^|\s)--(discard|no-llm|tournament|pick)\b/i.test(text) && !given.discard)
    throw new BadArguments("Put the flag before the other words.")
  if (!given.discard)
    ui.requireUser("A record needs your confirmation, so run /merge in the TUI. Here only --record and --discard work.")
  withinLimit(text, "note")

  const offered = await closingOf(app, await loadBranch(app, session))
  const mode = pick && Object.keys(given).length === 0 ? await ui.choose(`Close ${offered.name}`, MODES) : given
  if (!mode) return
  const { closing, siblings } = await comeToRest(app, offered, mode)
  await (mode.discard ? discard(app, closing, text) : squash(app, closing, siblings, mode, text))
}

export const discardBranch = (app: App, session: string): Promise<void> => merge(app, session, "--discard")

/** Stops the branches that are about to close, with the user's leave, and reads them as they ended. */
async function comeToRest(app: App, offered: Closing, mode: Mode) {
  const { here, trunk } = mode.discard ? offered : await withTarget(app, offered, mode.trunk)
  if (!mode.discard && !(await offerReopening(app, here.id, trunk.id)))
    throw new Refusal(`Nothing was merged, since ${trunk.name} has no folder to take the files.`)
  const rivals = mode.tournament ? await chooseRivals(app, offered) : []
  const [busy] = await agreeToStop(app, mode.discard ? "The discard" : "The merge", [here, ...rivals])
  if (busy && !mode.discard) throw new Refusal(`${busy} is still working. Wait for it, or stop it.`)
  const siblings = await Promise.all(rivals.map(({ id }) => loadSession(app, id)))
  const closing = await closingOf(app, await loadSession(app, here.id))
  return { closing: { ...closing, trunk: await loadSession(app, trunk.id) }, siblings }
}

/** The user has written the record, so it needs no review. Files come only if asked for, and never with a conflict. */
async function mergeWithOwnRecord(app: App, session: string, own: OwnRecord): Promise<void> {
  const { closing, siblings } = await comeToRest(app, await closingOf(app, await loadBranch(app, session)), own)
  const { name, trunk } = closing
  const offer = await offerFiles(app, closing, siblings)
  if (own.files) {
    if (!offer) throw new Refusal(`No files were saved for ${name}, so nothing was merged. Leave out --files.`)
    if (offer.plan.conflicts.length > 0)
      throw new Refusal(
        `${offer.listing}\nNothing was merged. Settle the conflicts on either side, or use /merge in the TUI.`,
      )
    const listing = offer.differs ? offer.listing : "No file would change."
    const preview = { say: `Merging ${name} into ${trunk.name} would change:\n${listing}\nAdd --apply to do it.` }
    if (!own.apply && !(await app.ui.confirm(`Merge ${name} into ${trunk.name}?`, listing, preview))) return
  }
  offer?.answered(own.files ? "bring" : "leave")
  const losers: Loser[] = []
  for (const sibling of siblings)
    losers.push({ here: sibling, reason: SET_ASIDE, files: await filesChangedBy(app, sibling, sibling.own) })
  if (!own.files && offer?.differs && worksApart(closing))
    app.ui.say(`The files of ${name} stay in its worktree. To bring them, undo this and merge with --files.`)
  await land(app, closing, recordText(closing, own.text, losers), losers, offer)
}

const SET_ASIDE = "Set aside for the winner."

interface Loser {
  readonly here: Session
  readonly reason: string
  readonly files: readonly string[]
}

async function squash(
  app: App,
  closing: Closing,
  siblings: readonly Session[],
  mode: Mode,
  focus: string,
): Promise<void> {
  const { here, name, trunk, entries } = closing
  const byHand = mode["no-llm"] ?? false
  if (entries.length === 0 && !byHand) {
    throw new Refusal(`${name} has no turns of its own yet. Work in it first, or close it with /merge --discard.`)
  }
  const draftBody = () =>
    draft(app, here, { stage: "drafting the ◆ record", task: RECORD_TASK, focus, entries, toolChars: 2000 }).catch(
      (error) => {
        throw error instanceof Refusal
          ? new Refusal(`${error.message} The branch stays open. Try again, or use /merge --no-llm.`)
          : error
      },
    )
  const body = byHand ? RECORD_TEMPLATE : await draftBody()
  const losers: Loser[] = []
  for (const sibling of siblings)
    losers.push({
      here: sibling,
      reason: await epitaph(app, sibling, byHand),
      files: await filesChangedBy(app, sibling, sibling.own),
    })

  const by = !byHand && here.model ? `, drafted by ${here.model.id}` : ""
  const offer = await offerFiles(app, closing, siblings)
  await review(app, {
    asker: offer,
    title: `Merge ${name} into ${trunk.name}?`,
    heading: `Closes ${sizeOf(entries)}${by}. ${closing.children}`.trim(),
    text: recordText(closing, body, losers),
    limit: "record",
    redraft: byHand ? undefined : async () => recordText(closing, await draftBody(), losers),
    land: (text) => land(app, closing, text.startsWith("◆") ? text : `◆ Decision: ${name}\n\n${text}`, losers, offer),
  })
}

/** Its files are in a worktree, its own or its source's, and the session that gets its record works elsewhere. */
function worksApart({ here: { tree, id }, trunk }: Closing): boolean {
  return tree.worktreeOf(id) !== undefined && tree.worktreeOf(id) !== tree.worktreeOf(trunk.id)
}

/** Whether the user is in another branch, whose folder the merge would write in. */
async function writesUnderUser({ host, from }: App, trunk: Session): Promise<boolean> {
  return from !== undefined && from !== trunk.id && (await host.session(from))?.directory === trunk.info?.directory
}

async function offerFiles(app: App, closing: Closing, siblings: readonly Session[]) {
  const { here, trunk, name } = closing
  const { tree } = here
  const offer = await SwapOffer.of(
    app,
    here,
    {
      kind: "merge",
      tree: tree.id,
      winner: placeIn(here, here.transcript),
      into: placeIn(trunk, trunk.transcript),
      rivals: siblings.flatMap(({ id }) => [id, ...mergedInto(tree, id)]),
      merged: mergedInto(tree, here.id),
    },
    trunk,
  )
  // A record without the code that it speaks of would mislead the parent's model.
  if (!offer && worksApart(closing) && (await app.journals.files(trunk.id)))
    throw new Refusal(`The files of ${name} could not be read, so nothing was merged. Run /ctree doctor.`)
  const rivals = siblings.length > 0 ? ", and none of its rivals'" : ""
  const [bring, leave] = [`bring the changes of ${name}${rivals}`, "leave them as they are"]
  if (siblings.some(({ id }) => id === app.from) || !(await writesUnderUser(app, trunk)))
    return offer?.offering({ bring, leave })
  const bringAndGo = `${bring}, and go to ${trunk.name}`
  if (worksApart(closing)) return offer?.offering({ bring: bringAndGo, leave })
  // The disk holds the work of the branch that the user is in, which has no part in this merge.
  return offer?.differs ? offer.offering({ leave, bring: bringAndGo }) : undefined
}

async function epitaph(app: App, loser: Session, byHand: boolean): Promise<string> {
  const entries = editedAfter(loser, loser.branch?.anchor ?? null)
  const job = {
    stage: `drafting why ${loser.name} lost`,
    task: EPITAPH_TASK,
    entries,
    toolChars: 800,
    mostTokens: 2000,
  }
  const drafted =
    byHand || entries.length === 0
      ? undefined
      : await draft(app, loser, job).catch((error) => {
          if (error instanceof Cancelled) throw error
          return undefined
        })
  const reason = drafted ?? (await app.ui.ask(`Why did ${loser.name} lose? One line`))
  if (reason === undefined) throw new Cancelled()
  return cleanLine(excerpt(reason.trim().split("\n")[0] ?? "", 160)) || SET_ASIDE
}

function recordText({ here, name, files }: Closing, body: string, losers: readonly Loser[]): string {
  const model = here.model ?? here.lastModel
  const today = formatTime(Date.now()).slice(0, 10)
  const rejected = losers.map((loser) => `- ${loser.here.name}: ${loser.reason}`)
  const leftovers = losers.flatMap((loser) => loser.files)
  return paragraphs(
    `◆ Decision: ${name}\n${dotted(today, model && modelName(model), here.id)}`,
    body,
    fileList("Files changed", files),
    rejected.length > 0 && `## Rejected alternatives\n${rejected.join("\n")}`,
    fileList("Files that the rejected branches changed", [...new Set(leftovers)].sort()),
  )
}

/** The line is the merge. What comes after it only shows it, and a failure there takes nothing back. */
async function land(
  app: App,
  { here, name, data, children, ...closing }: Closing,
  text: string,
  losers: readonly Loser[],
  offer: SwapOffer | undefined,
): Promise<void> {
  const { host, ui } = app
  const trunk = await loadSession(app, closing.trunk.id)
  const record = recordEdit(trunk.tip, text)
  const closed = losers.map((loser) => ({
    branchID: loser.here.id,
    through: loser.here.tip,
    reason: loser.reason,
  }))
  const decision = { ...lineBase(trunk), ...data, edits: [record], name, model: here.lastModel, losers: closed }
  async function decide() {
    const { line } = await commit(app, { type: "decision.recorded", data: decision })
    return { session: trunk.id, line }
  }
  if (offer && !(await offer.stillHolds())) throw new Cancelled()
  await (offer ? offer.carryOut(`the merge of ${name}`, decide) : decide())
  try {
    await ui.during(`writing the ◆ record into ${trunk.name}`, () => syncTranscript(app, trunk.id))
    if (here.options.archiveOnMerge) await host.update(here.id, { archived: true })
    const isClosedToo = closed.some(({ branchID }) => branchID === app.from)
    if (!app.from || isClosedToo || (offer?.writes && (await writesUnderUser(app, trunk)))) await ui.goTo(trunk.id)
    ui.say(
      sentences(
        `Merged ${name}: ~${formatTokens(-record.freed)} tokens added to ${trunk.name}.`,
        offer?.outcome,
        children,
      ),
      "success",
      "◆",
    )
  } catch (error) {
    ui.say(
      `Merged ${name}, but OpenCode then failed (${messageOf(error)}). Open /tree to go to the trunk.`,
      "warning",
      "◆",
    )
  }
  await offerRemoval(app, trunk.id, [here.id, ...losers.map((loser) => loser.here.id)])
}
