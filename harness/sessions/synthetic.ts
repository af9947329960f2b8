import { filler } from "../host/tools.ts"
import { DEFAULT_MODEL, MODELS, splitModel } from "../provider/models.ts"
import { tokensOf } from "../provider/prompt.ts"
import type { V1Export, V1Message, V1PartBody } from "./formats.ts"

export interface SyntheticOptions {
  title?: string
  /** The size of each tool result, or a function of the message's index. */
  resultTokens?: number | ((index: number) => number)
}

const MESSAGES_PER_TURN = 5
const FIXED_PROMPT_TOKENS = 6_000
const MESSAGE_GAP_MS = 4_000

/**
 * A session of exactly `count` messages with ids of its own, for `host.importSession` on either host. Each turn is
 * "Question N", three steps that read a file or run a command ("result-I" on each line), and "Answer N". Its reported
 * usage grows as a real one would, so prompt a long one with `autoCompact: false`.
 */
export function syntheticSession(count: number, options: SyntheticOptions = {}): V1Export {
  const { title = `Synthetic session of ${count} messages`, resultTokens = 120 } = options
  const tag = crypto.randomUUID().slice(0, 8)
  // The leading zeros sort these before any id that a host makes later.
  const idOf = (prefix: string, index: number) => `${prefix}_0000${String(index).padStart(8, "0")}${tag}`
  const sessionID = idOf("ses", 0)
  const start = Date.now() - (count + 1) * MESSAGE_GAP_MS
  const { providerID, id: modelID } = splitModel(DEFAULT_MODEL)
  const messages: V1Message[] = []
  let cached = 0
  let fresh = FIXED_PROMPT_TOKENS

  function add(info: V1Message["info"], bodies: V1PartBody[]) {
    const place = (index: number) => ({ id: idOf("prt", messages.length * 10 + index), sessionID, messageID: info.id })
    messages.push({ info, parts: bodies.map((body, index) => ({ ...place(index), ...body })) })
  }

  for (let index = 0; index < count; index++) {
    const position = index % MESSAGES_PER_TURN
    const turn = Math.floor(index / MESSAGES_PER_TURN) + 1
    const created = start + index * MESSAGE_GAP_MS
    const common = { id: idOf("msg", index), sessionID, agent: "build" }
    if (position === 0) {
      const text = `Question ${turn}: what does module ${turn} do?`
      add({ ...common, role: "user", model: { providerID, modelID }, time: { created } }, [{ type: "text", text }])
      fresh += tokensOf(text)
      continue
    }

    const answers = position === MESSAGES_PER_TURN - 1 || index === count - 1
    const size = answers ? 0 : typeof resultTokens === "number" ? resultTokens : resultTokens(index)
    const tokens = { input: 0, output: 12, reasoning: 0, cache: { read: cached, write: fresh } }
    const price = MODELS[DEFAULT_MODEL].cost
    const cost = (tokens.output * price.output + cached * price.cacheRead + fresh * price.cacheWrite) / 1e6
    const finish = answers ? "stop" : "tool-calls"
    const completed = created + 400 + ((index * 997) % 3_000)
    add(
      {
        ...common,
        role: "assistant",
        parentID: idOf("msg", index - position),
        mode: "build",
        path: { cwd: "/project", root: "/project" },
        time: { created, completed },
        ...{ providerID, modelID, cost, tokens, finish },
      },
      [
        { type: "step-start" },
        answers
          ? { type: "text", text: `Answer ${turn}: it works as named.` }
          : toolPart(index, size, created, completed),
        { type: "step-finish", reason: finish, cost, tokens },
      ],
    )
    cached += fresh
    fresh = tokens.output + size
  }

  const time = { created: start, updated: start + count * MESSAGE_GAP_MS }
  return {
    info: { id: sessionID, slug: tag, projectID: "global", directory: "/project", version: "1.19.5", title, time },
    messages,
  }
}

function toolPart(index: number, tokens: number, start: number, end: number): V1PartBody {
  const [tool, input] =
    index % 3 === 0 ? ["bash", { command: `make check-${index}` }] : ["read", { filePath: `/project/src/${index}.ts` }]
  const output = filler(tokens, `result-${index}`)
  return {
    type: "tool",
    tool,
    callID: `synthetic_${index}`,
    state: { status: "completed", input, output, title: tool, metadata: {}, time: { start: start + 300, end } },
  }
}
