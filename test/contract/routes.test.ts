import { describe, expect, test } from "bun:test"
import { filler, HOSTS, type ModelName, useHost } from "../../harness/index.ts"
import { calling, idOf, requestsOf } from "./pruning-story.ts"

const ROUTES: ModelName[] = [
  "mock-anthropic/claude-sonnet-4-5",
  "mock-anthropic/k3",
  "mock-anthropic/bound",
  "mock-openai/gpt-5.4",
  "mock-google/gemini-3.1-pro-preview",
  "mock-deepseek/deepseek-v4-pro",
  "mock-mistral/devstral-2512",
  "mock-local/devstral-small-2",
]

describe.each(HOSTS)("every route on %s", (kind) => {
  const options = { maxContextLimit: 14_000, iterationNudgeThreshold: 4, strategies: { trim: { keepSteps: 2 } } }
  const host = useHost(kind, { options })

  test.each(ROUTES)("%s takes trims, nudges and a prune that hides a reply", async (model) => {
    const id = await host.createSession()
    const reasoning = "I should look. ".repeat(60)
    const step = (tokens: number, word?: string) => ({ reasoning, calls: [host.tools.result(filler(tokens, word))] })
    const done = { reasoning, text: `done ${filler(400)}` }
    const turn = (text: string, ...replies) => host.turn(id, text, [...replies, done], { model })

    await turn("first", step(200, "KEPT"), step(1500, "PRUNED"))
    const prune = (request) => {
      const ranges = [{ start: idOf(request, "PRUNED"), end: idOf(request, "second ask"), summary: "SUMMARY" }]
      return { reasoning, ...calling("prune", { topic: "old", ranges }) }
    }
    await turn("second ask", prune)
    await turn("third", ...[11_000, 11_000, 11_000, 100, 100, 100, 100].map((size) => step(size, "TRIMMED")))
    const last = await turn("fourth", step(100))

    const requests = requestsOf(host, id)
    expect(requests.flatMap(({ violation }) => violation ?? [])).toEqual([])
    expect(requests.filter(({ initiator }) => initiator === "user")).toHaveLength(4)
    // Where thinking is bound, the rules wait for the turn's end.
    if (!model.endsWith("bound")) expect(requests.some(({ text }) => text.includes("Context reminder"))).toBe(true)
    expect([last.text.includes("SUMMARY"), last.text.includes("PRUNED"), last.tokens < 36_000]).toEqual([
      true,
      false,
      true,
    ])
    // Only a prompt of the user's may cost an older Claude the thinking before it.
    const stripped = requests.map(({ strippedThinking }) => strippedThinking)
    const rises = requests.filter((_, at) => stripped[at] > (stripped[at - 1] ?? 0))
    expect(rises.filter(({ initiator }) => initiator !== "user")).toEqual([])
  })
})
