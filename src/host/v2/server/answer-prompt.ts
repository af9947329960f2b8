/**
 * The web app cuts a synthetic message down to one line, but shows all of a prompt's `displayText`. So an answer also
 * goes into a parked prompt. The prompt's own text is only the mark: whatever the host sends of it, even after this
 * plugin is removed, holds no word of the answer.
 */
import { ANSWER_MARK } from "../../../core/transcript/copy.ts"
import { startsTurn } from "../../../core/transcript/entry.ts"
import { toEntries } from "../entries.ts"
import type { ServerContext } from "../types.ts"

/** The web app reads `displayText` only beside a list of comments. */
export const answerPrompt = (answer: string) => ({
  text: ANSWER_MARK,
  metadata: { ctree: "answer", displayText: `${ANSWER_MARK} ${answer}`, comments: [] },
})

const AS_FIRST_PROMPT = /^\[ctree\]$/m
const AS_LATER_PROMPT = /^User: \[ctree\]$\n*/gm
const TITLE_CHARACTERS = 2000

/** The host names a session after its first prompt, which may be one of these. */
export function keepOutOfTitles(api: ServerContext["session"], report: (error: unknown) => void): Promise<unknown> {
  return api.hook("title", async (request) => {
    const [message] = request.messages
    const part = message?.content.find((part) => part.type === "text")
    if (!message || !part?.text.includes(ANSWER_MARK)) return
    let text = part.text.replace(AS_LATER_PROMPT, "")
    if (AS_FIRST_PROMPT.test(text)) {
      const rows = await api.context({ sessionID: request.sessionID }).catch((error) => void report(error))
      const prompt = toEntries(rows ?? []).find(startsTurn)
      // An empty result asks no model and sets no title, so the first real prompt still gets one.
      if (!prompt) request.result = ""
      text = text.replace(AS_FIRST_PROMPT, () => prompt?.text.slice(0, TITLE_CHARACTERS).toWellFormed() ?? "")
    }
    request.messages = [{ ...message, content: [{ ...part, text }] }] as typeof request.messages
  })
}
