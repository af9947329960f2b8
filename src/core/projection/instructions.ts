// An instruction can travel inside something bulky, as a folder's rules do inside a read. The bulk may go, and the
// instruction then follows whatever stands in its place.
import type { StubEdit } from "../journal/edit.ts"
import type { Call, Entry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"

/** The user may crop an instruction. One who crops a file's text does not mean the rules that came along with it. */
export const outlivesStub = (call: Call, cause: StubEdit["cause"]): string | undefined =>
  cause !== "crop" || call.effect === "read" ? call.instructions : undefined

export function instructionsIn(entries: readonly Entry[], isCropped: (key: Key) => boolean = () => false): string[] {
  const found: string[] = []
  for (const entry of entries) {
    if (entry.kind === "user" && entry.instructions) found.push(entry.instructions)
    if (entry.kind !== "step") continue
    for (const call of entry.calls) {
      const instructions = call.instructions && outlivesStub(call, isCropped(call.key) ? "crop" : "trim")
      if (instructions) found.push(instructions)
    }
  }
  return found
}

/** The text to add to a stub or a block. `repeated` gathers what a request has had, so that it gets each only once. */
export function stillApplies(instructions: readonly string[], repeated: Set<string>): string {
  let text = ""
  for (const instruction of instructions) {
    if (!repeated.has(instruction)) text += `\n[This part still applies:]\n${instruction}`
    repeated.add(instruction)
  }
  return text
}
