import { filler, ONE_PIXEL_PNG } from "../host/tools.ts"
import { DEFAULT_MODEL, splitModel } from "../provider/models.ts"
import { tokensOf } from "../provider/prompt.ts"
import type { V1Assistant, V1Export, V1Message, V1PartBody, V1ToolState } from "./formats.ts"

const TURNS = 12
const FIXED_PROMPT_TOKENS = 6_000
/** What a provider's format puts around a call and its result. */
const CALL_FRAME_TOKENS = 12
const IMAGE_TOKENS = 1_500
const IMAGE = { mime: "image/png", url: `data:image/png;base64,${ONE_PIXEL_PNG}`, filename: "shot.png" }

/** As a provider would count it. It shares no code with the plugin's estimate. */
function tokensIn(part: V1PartBody): number {
  if (part.type === "text" || part.type === "reasoning") return tokensOf(part.text)
  if (part.type === "file") return IMAGE_TOKENS
  if (part.type !== "tool") return 0
  const { output, error = "", attachments = [] } = part.state
  return tokensOf(output ?? error) + CALL_FRAME_TOKENS + attachments.length * IMAGE_TOKENS
}

/**
 * A session with what real ones have and `syntheticSession` lacks: reasoning, parallel calls, call ids that repeat,
 * failures, edits, images, cleared results, messages with the same time, a stopped reply, a provider's error and a
 * compaction. The same seed gives the same session.
 */
export function variedSession(seed: number): V1Export {
  let state = seed
  const upTo = (bound: number) => {
    state = (state * 48_271 + 11) % 2_147_483_647
    return state % bound
  }
  const sessionID = `ses_0000varied${seed}`
  const model = splitModel(DEFAULT_MODEL)
  const route = { providerID: model.providerID, modelID: model.id }
  const messages: V1Message[] = []
  const start = Date.UTC(2026, 0, 1)
  let now = start
  let parentID = ""
  let cached = 0
  let fresh = FIXED_PROMPT_TOKENS

  const common = () => {
    const id = `msg_0000${String(messages.length).padStart(4, "0")}varied${seed}`
    return { id, sessionID, agent: "build" }
  }
  function add(info: V1Message["info"], bodies: V1PartBody[]) {
    const place = (at: number) => ({ id: `${info.id.replace("msg", "prt")}_${at}`, sessionID, messageID: info.id })
    const parts = bodies.map((body, at) => {
      if (body.type !== "tool" || !body.state.attachments) return { ...place(at), ...body }
      // V1 imports an attachment only as a part with an id of its own.
      const attachments = body.state.attachments.map((file) => ({ ...place(at + 100), type: "file", ...file }))
      return { ...place(at), ...body, state: { ...body.state, attachments } }
    })
    messages.push({ info, parts })
    for (const body of bodies) fresh += tokensIn(body)
  }
  function user(...bodies: V1PartBody[]) {
    parentID = common().id
    add({ ...common(), role: "user", model: route, time: { created: now } }, bodies)
  }
  function step(bodies: V1PartBody[], more: Partial<V1Assistant> = {}) {
    const calls = bodies.filter((body) => body.type === "tool")
    const written = (type: string) => bodies.reduce((sum, body) => sum + (body.type === type ? tokensIn(body) : 0), 0)
    const inputs = calls.reduce((sum, call) => sum + tokensOf(call.tool + JSON.stringify(call.state.input)), 0)
    const used = { input: 3, output: written("text") + inputs, reasoning: written("reasoning") }
    const tokens = more.error
      ? { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }
      : { ...used, cache: { read: cached, write: fresh } }
    cached += fresh
    fresh = inputs
    const time = { created: now + 100, completed: now + 2_000 }
    const finish = more.error ? undefined : calls.length > 0 ? "tool-calls" : "stop"
    const rest = { parentID, mode: "build", path: { cwd: "/project", root: "/project" }, cost: 0.01 }
    add({ ...common(), ...route, ...rest, role: "assistant", time, tokens, finish, ...more }, bodies)
    now += 2_000 + upTo(5_000)
  }
  const text = (text: string): V1PartBody => ({ type: "text", text })

  function call(place: number): V1PartBody {
    const filePath = `/project/src/módulo ${upTo(6)}.ts`
    const time = { start: now + 200, end: now + 900 }
    const done = {
      status: "completed",
      output: filler(100 + upTo(2_500), "line"),
      title: "",
      metadata: {},
      time,
    } as const
    const kinds: [string, V1ToolState][] = [
      ["read", { ...done, input: { filePath } }],
      ["read", { ...done, input: { filePath }, time: { ...time, compacted: now + 1_000 } }],
      ["read", { ...done, input: { filePath: "/project/shot.png" }, output: "Image read", attachments: [IMAGE] }],
      ["grep", { ...done, input: { pattern: "総計|total" } }],
      ["bash", { ...done, input: { command: "npm test" }, output: `\u001b[31mFAIL\u001b[0m\r\n\t${done.output}` }],
      ["bash", { status: "error", input: { command: "make" }, error: "make: no rule for that target", time }],
      ["edit", { ...done, input: { filePath, oldString: "a", newString: filler(300, "new") }, output: "Edited" }],
    ]
    const [tool, state] = kinds[upTo(kinds.length)] as (typeof kinds)[number]
    return { type: "tool", tool, callID: `call_${place}`, state }
  }

  for (let turn = 1; turn <= TURNS; turn++) {
    user(
      text(`Question ${turn}: why does 総計 fail? 🙂\nSee the log.`),
      ...(turn === 2 ? [{ type: "file" as const, ...IMAGE }] : []),
    )
    if (turn === 3) user(text("And be brief."))
    for (let left = 1 + upTo(4); left > 0; left--) {
      const thought = {
        type: "reasoning",
        text: filler(20 + upTo(200), "so"),
        time: { start: now, end: now + 150 },
      } as const
      step([...(upTo(2) ? [thought] : []), ...Array.from({ length: 1 + upTo(3) }, (_, place) => call(place))])
    }
    if (turn === 4)
      step([text("I was about to")], { error: { name: "MessageAbortedError", data: { message: "Aborted" } } })
    else if (turn === 5) step([], { error: { name: "UnknownError", data: { message: "Overloaded" } } })
    else step([text(`## Answer ${turn}\n\n${filler(30 + upTo(300), "because")}`)])
    if (turn !== 7) continue
    user({ type: "compaction", auto: true })
    step([text("## Goal\nMend the totals.")], { summary: true })
    cached = 0
    fresh += FIXED_PROMPT_TOKENS
  }

  const about = { slug: `varied-${seed}`, projectID: "global", directory: "/project", version: "1.19.5" }
  return {
    info: { id: sessionID, ...about, title: `Varied session ${seed}`, time: { created: start, updated: now } },
    messages,
  }
}
