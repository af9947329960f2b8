import { formatTokens, paragraphs, textTokens } from "../../core/index.ts"
import type { App } from "../app.ts"
import { Cancelled, messageOf, Refusal, withinLimit } from "../errors.ts"
import type { Choice, Ui } from "../ports.ts"
import { BLANK } from "./prompts.ts"

export interface Review {
  readonly title: string
  /** What accepting will do. Shown above the text. */
  readonly heading: string
  readonly text: string
  readonly limit: "record" | "summary"
  /** Absent for a template, which goes straight to the editor. */
  redraft?(): Promise<string>
  /** Asks in place of the UI, where the dialog has more to offer. */
  readonly asker?: Pick<Ui, "choose">
  land(text: string): Promise<void>
}

type Answer = "accept" | "edit" | "redraft" | "cancel"

/** Lands a text once the user has accepted or saved it. If landing fails, they are back at the preview with it. */
export async function review({ ui }: App, { title, heading, limit, redraft, land, ...given }: Review): Promise<void> {
  let { text } = given
  let isEdited = false
  let trouble = ""
  const choices = (): Choice<Answer>[] => [
    { value: "accept", title: "Accept", detail: `~${formatTokens(textTokens(text))} tokens` },
    { value: "edit", title: "Edit", detail: "saving confirms" },
    ...(redraft ? [{ value: "redraft" as const, title: "Redraft", detail: "ask the model again" }] : []),
    { value: "cancel", title: "Cancel", detail: "change nothing" },
  ]
  const keepEdits = async () => {
    if (isEdited) await rescue(ui, text)
    isEdited = false
  }
  const preview = () =>
    (given.asker ?? ui).choose(title, choices(), paragraphs(trouble, heading, text)).catch(async (error) => {
      await keepEdits()
      throw error
    })

  for (let answer: Answer | undefined = redraft ? undefined : "edit"; ; answer = undefined) {
    answer ??= await preview()
    trouble = ""
    if (answer === undefined || answer === "cancel") {
      if (!isEdited) throw new Cancelled()
      return keepEdits()
    }
    try {
      if (answer === "redraft") {
        const fresh = (await redraft?.()) ?? text
        await keepEdits()
        text = fresh
        continue
      }
      if (answer === "edit") {
        const saved = await ui.edit(title, text)
        if (saved === undefined && !redraft && !isEdited) break
        if (saved === undefined)
          throw new Refusal("The editor saved nothing, so nothing is confirmed. Save the text to confirm it.")
        if (saved.trim() === "") break
        isEdited ||= saved.trim() !== text
        text = saved.trim()
      }
      if (text.includes(`${BLANK}:`))
        throw new Refusal(`It still has a blank that starts with "${BLANK}". Edit it, or take it out.`)
      return await land(withinLimit(text, limit))
    } catch (error) {
      if (!(error instanceof Cancelled)) trouble = `⚠ ${messageOf(error)}`
    }
  }
  await keepEdits()
  throw new Refusal("Nothing was saved, so nothing was changed.")
}

async function rescue(ui: Ui, text: string): Promise<void> {
  try {
    ui.say(`Your text is kept in ${ui.rescue(text)}`)
  } catch {
    await ui.show("Your text could not be saved. Copy it from here.", text)
  }
}
