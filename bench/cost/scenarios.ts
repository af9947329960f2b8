/** Made-up sessions in which a trimming policy can do harm. */
import { filler } from "../../harness/host/tools.ts"
import { messageText } from "../../harness/provider/prompt.ts"
import { type Actor, obeyingNudges, STEP_PAUSE_MS, scriptedActor, stepWith } from "./actor.ts"
import type { Play } from "./run.ts"
import { callId, type RecordedCall, type RecordedTurn } from "./script.ts"

const FILES_IN_VIEW = 40
const GIVES_UP_AFTER = 200
const [TURNS, STEPS_PER_TURN] = [40, 25]

function call(serial: number, name: string, input: Record<string, unknown>, text: string): RecordedCall {
  return { id: callId("c", serial), name, input, result: { text, failed: false } }
}

/** Reads whichever of its files it cannot see, until it sees them all at once. */
function wideView(): Actor {
  const files = Array.from({ length: FILES_IN_VIEW }, (_, at) => ({
    path: `src/module${at}.ts`,
    text: filler(2400, `module${at}-source`),
  }))
  let steps = 0
  return {
    prompts: ["Compare all the modules."],
    edits: { quoting: 0, reread: 0 },
    pause: () => STEP_PAUSE_MS,
    reply({ messages }) {
      const sent = messages.map(messageText)
      const file = files.find(({ text }) => !sent.some((message) => message.includes(text)))
      if (!file || ++steps >= GIVES_UP_AFTER) return stepWith([], file ? "I give up." : "They differ.")
      return { ...stepWith([call(steps, "read", { path: file.path }, file.text)]), added: steps > FILES_IN_VIEW }
    },
  }
}

/** Three steps in four read a new file. The others write one, or edit what the last edit wrote. */
function marathon(): RecordedTurn[] {
  const chance = (what: string, serial: number) => Number(Bun.hash.wyhash(`${what} ${serial}`) % 1000n) / 1000
  let line = "the first version of the line"
  function callAt(serial: number): RecordedCall {
    const [kind, path] = [chance("kind", serial), `src/file${serial}.ts`]
    const size = 200 + chance("size", serial) ** 3 * 5000
    if (kind < 0.75) return call(serial, "read", { path }, filler(size, `read${serial}`))
    if (kind > 0.93) return call(serial, "write", { path, content: filler(1200, `new${serial}`) }, "Wrote the file.")
    const oldString = line
    line = `version ${serial} of the line`
    const input = { path: "src/main.ts", oldString, newString: `${line}\n${filler(200, `edit${serial}`)}` }
    return call(serial, "edit", input, "Edited the file.")
  }
  return Array.from({ length: TURNS }, (_, turn) => ({
    prompt: `Task ${turn}: ${filler(80, "task")}`,
    steps: Array.from({ length: STEPS_PER_TURN }, (_, place) => {
      const serial = turn * STEPS_PER_TURN + place
      const ends = place === STEPS_PER_TURN - 1
      const words = chance("words", serial) < 0.3 ? "The next file should show where this value comes from." : ""
      const text = ends ? filler(120, "answer") : words
      return { text, reasoning: "", calls: ends ? [] : [callAt(serial)], pause: STEP_PAUSE_MS }
    }),
  }))
}

export function scenarios(): Play[] {
  const script = marathon()
  const common = { group: "Scenarios", tools: [], source: "scenario" }
  return [
    { ...common, name: "40-files-in-view", actor: wideView, model: "mock-anthropic/claude-sonnet-4-6-1m" },
    { ...common, name: "1000-steps-ignoring-nudges", actor: () => scriptedActor(script) },
    { ...common, name: "1000-steps-obeying-nudges", actor: () => obeyingNudges(scriptedActor(script)) },
  ]
}
