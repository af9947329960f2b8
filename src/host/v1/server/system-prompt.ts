import type { PromptParts } from "../../../core/transcript/session-info.ts"

/** The hook does not say what a request is for. Titles and compactions go without the environment. */
export const isTurnPrompt = (system: readonly string[]): boolean => system.some((text) => text.includes("<env>"))

const PIECE_STARTS =
  /^(?:(?<environment>You are powered by the model named )|Instructions from: (?<file>.+)|(?<mcp><mcp_instructions>)|Skills provide )/gm

/** V1 joins its system prompt into one string. This cuts it where the host's own pieces start, and loses nothing. */
export function splitSystem([joined = "", ...added]: readonly string[]): PromptParts["system"] {
  const starts = [{ name: "Base prompt", at: 0 }]
  for (const { index, groups = {} } of joined.matchAll(PIECE_STARTS)) {
    const name = groups.file ?? (groups.environment ? "Environment" : groups.mcp ? "MCP instructions" : "Skills")
    starts.push({ name, at: index })
  }
  return [
    ...starts.map(({ name, at }, place) => ({ name, text: joined.slice(at, starts[place + 1]?.at) })),
    ...added.map((text) => ({ name: "Other plugins", text })),
  ].filter(({ text }) => text !== "")
}
