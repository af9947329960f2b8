import { expect } from "bun:test"
import { type Entry, isStep, type StepEntry } from "../../src/core/transcript/entry.ts"

const ownWords = ({ key, text, calls }: StepEntry) => JSON.stringify([key, text, calls.map(({ input }) => input)])

/** What providers require, and what no edit may touch, stated apart from the projection's own check. */
export function expectValid(window: readonly Entry[], sent: readonly Entry[]): void {
  const last = sent.at(-1)
  expect(last?.kind !== "step" || last.calls.length > 0).toBe(true)
  expect(sent[0]?.kind).not.toBe("step")
  expect(sent.filter((entry) => entry.kind === "copy" || (entry.kind === "note" && !entry.text.trim()))).toEqual([])
  expect(new Set(sent.map(({ key }) => key)).size).toBe(sent.length)

  const keys = new Set(sent.map(({ key }) => key))
  const kept = window.filter(isStep).filter(({ key }) => keys.has(key))
  expect(sent.filter(isStep).map(ownWords)).toEqual(kept.map(ownWords))
  const lastUser = window.findLast((entry) => entry.kind === "user")
  if (lastUser) expect(keys).toContain(lastUser.key)
  const newest = window.at(-1)
  if (newest?.kind === "step") expect(sent.findLast(isStep)?.calls.filter((call) => call.stub)).toEqual([])
}
