import { type Cropped, croppedFor, formatTokens, type PromptParts, type Session } from "../../core/index.ts"
import { loadSession } from "../app.ts"
import type { Report } from "./report.ts"

/** Names and sizes only: the text of the system prompt goes into no report. */
export function consumersIn(session: Session, prompt: PromptParts | undefined, _cropped: Cropped) {
  const sources = session.consumers(prompt).map(({ name, tokens, isTool = false, parts = [] }) => ({
    name,
    tokens,
    isTool,
    parts: parts.map(({ name, tokens }) => ({ name, tokens })),
  }))
  return { ...session.size, sources }
}

export const report: Report<ReturnType<typeof consumersIn>> = {
  async read(app, id, asked) {
    const [session, prompt] = await Promise.all([loadSession(app, id), app.journals.prompt(id)])
    return consumersIn(session, prompt, croppedFor(session, asked?.includeCropped))
  },
  toText({ tokens: total, estimated, sources }) {
    const row = ({ name, tokens }: { name: string; tokens: number }) =>
      `~${formatTokens(tokens)} · ${Math.round((tokens / total) * 100)}% · ${name}`
    return {
      title: `Next request: ${estimated ? "~" : ""}${formatTokens(total)} tokens`,
      rows: sources.length === 0 ? ["Nothing has been sent yet."] : ["By source:", ...sources.map(row)],
    }
  },
}
