/** The text that shows a journal line in the host's transcript. The id is in the text since V2 drops metadata. */
export const copyText = (text: string, action: string): string => `${text}\n\n[ctree ${action}]`

/** The journal line that a message is a copy of, if it is one. */
export function copiedAction(text: string): string | undefined {
  if (text[0] !== "◆" && text[0] !== "◇") return undefined
  return /\n\[ctree (e_\w+)\]$/.exec(text.slice(-64))?.[1]
}

/** Starts the answer to a server command. */
export const ANSWER_MARK = "[ctree]"

/** Ends the text of a user message or a result, so that the model can name it. */
export const tagSuffix = (tag: number | undefined): string => (tag === undefined ? "" : `\n[m${tag}]`)
