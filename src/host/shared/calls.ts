// What each tool of either host does. Sessions move from V1 to V2, so one table serves both.
import type { Attachment, Call, CallEffect } from "../../core/transcript/entry.ts"

const TOOLS: Record<Exclude<CallEffect, "other" | "unknown">, readonly string[]> = {
  read: ["read"],
  search: ["glob", "grep", "list", "lsp", "codesearch"],
  fetch: ["webfetch", "websearch"],
  write: ["edit", "multiedit", "write", "patch", "apply_patch", "notebookedit"],
  run: ["bash", "shell"],
  todo: ["todowrite"],
  delegate: ["task", "subagent"],
  instruct: ["question", "skill"],
  context: ["prune", "recall"],
}

const EFFECT_OF = new Map(
  Object.entries(TOOLS).flatMap(([effect, tools]) => tools.map((tool) => [tool, effect as CallEffect] as const)),
)

/** Runs a script that calls other tools. On V2, MCP tools are reached only through it. */
const SCRIPT_RUNNER = "execute"
const PATH_FIELDS = new Set(["filePath", "file_path", "path", "file", "filename", "notebookPath"])
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm

const FOLDER_RULES = "\n\n<system-reminder>\nInstructions from: "
/** V1 has only the words to tell by, and may wrap them in a subagent's error. */
const REJECTED = /The user (?:rejected permission to use|has specified a rule which prevents)/

export const NO_ATTACHMENTS: readonly Attachment[] = []

/** A call as a host stores it. */
export interface StoredCall extends Omit<Call, "effect" | "paths" | "script" | "child" | "instructions"> {
  readonly metadata: Readonly<Record<string, unknown>> | undefined
  /** The host says that the user or a rule of theirs refused it. The error may be their own words. */
  readonly isRejected?: boolean
}

export function toCall(stored: StoredCall): Call {
  const { key, id, tool, input, status, output, attachments, metadata, cleared, byProvider, started, ended } = stored
  const inner = tool === SCRIPT_RUNNER ? innerCalls(metadata) : undefined
  const tools = inner && [...new Set(inner.map((call) => call.tool.replaceAll(".", "_")))]
  const effect = effectOf(stored, inner)
  const child = effect === "delegate" ? (metadata?.sessionID ?? metadata?.sessionId) : undefined
  return {
    key,
    id,
    tool: tools?.join(", ") || tool,
    script: tools && { runner: tool, tools },
    effect,
    paths: inner ? inner.flatMap((call) => pathsIn(call.input, 2)) : pathsIn(input, 2),
    input,
    status,
    output,
    attachments,
    instructions: effect === "instruct" ? output || undefined : instructionsIn(output, effect),
    byProvider,
    cleared,
    started,
    ended,
    child: typeof child === "string" ? child : undefined,
  }
}

interface InnerCall {
  readonly tool: string
  readonly status?: string
  readonly input?: unknown
}

const innerCalls = (metadata: StoredCall["metadata"]): readonly InnerCall[] =>
  Array.isArray(metadata?.toolCalls) ? metadata.toolCalls.filter((call) => typeof call?.tool === "string") : []

function effectOf(
  { tool, status, output, isRejected }: StoredCall,
  inner: readonly InnerCall[] | undefined,
): CallEffect {
  if (isRejected || (status === "error" && REJECTED.test(output))) return "instruct"
  // Inside a script, a rejection with its reason is not told apart from any other failure.
  if (inner?.some((call) => call.status === "error")) return "unknown"
  // A question that the user closes with a message fails with that message. A skill that fails says nothing.
  return tool === "skill" && status === "error" ? "other" : (EFFECT_OF.get(tool) ?? "other")
}

/** V1 ends a read with the rules of the file's folder in this wrapper, and other plugins use it too. */
export function instructionsIn(output: string, effect: CallEffect): string | undefined {
  if (!output.slice(-32).trimEnd().endsWith("</system-reminder>")) return undefined
  const rules = effect === "read" ? output.indexOf(FOLDER_RULES) : -1
  const start = rules < 0 ? output.lastIndexOf("<system-reminder>") : rules
  return start < 0 ? undefined : output.slice(start).trim()
}

/** What a call that has not run yet is about to do. */
export const plannedCall = (tool: string, input: unknown): Pick<Call, "effect" | "paths"> => ({
  effect: EFFECT_OF.get(tool) ?? "other",
  paths: pathsIn(input, 2),
})

function pathsIn(value: unknown, depth: number, found: string[] = []): string[] {
  if (typeof value !== "object" || value === null) return found
  for (const field in value) {
    const inner: unknown = (value as Record<string, unknown>)[field]
    if (typeof inner !== "string") {
      if (depth > 0) pathsIn(inner, depth - 1, found)
    } else if (inner && PATH_FIELDS.has(field)) found.push(inner)
    else if (field.startsWith("patch"))
      for (const [, path = ""] of inner.matchAll(PATCHED_FILE)) found.push(path.trim())
  }
  return found
}
