/** The text that shows a journal line in the host's transcript. The id is in the text since V2 drops metadata. */
export const copyText = (text: string, action: string): string => `${text}\n\n[ctree ${action}]`

/** A copy's words for the user, and the marker that only we need. Other text has no marker. */
export function splitCopy(text: string): { shown: string; marker?: string } {
  const action = copiedAction(text)
  const marker = action && `[ctree ${action}]`
  return marker ? { shown: text.slice(0, -marker.length).trimEnd(), marker } : { shown: text }
}

/** The journal line that a message is a copy of, if it is one. */
export function copiedAction(text: string): string | undefined {
  if (text[0] !== "◆" && text[0] !== "◇") return undefined
  return /\n\[ctree (e_\w+)\]$/.exec(text.slice(-64))?.[1]
}

/** Starts the answer to a server command. */
export const ANSWER_MARK = "[ctree]"

/** Ends the text of a user message or a result, so that the model can name it. */
export const tagSuffix = (tag: number | undefined): string => (tag === undefined ? "" : `\n[m${tag}]`)
