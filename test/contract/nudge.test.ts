import { afterEach, describe, expect, test } from "bun:test"
import { filler, HOSTS, type ProviderRequest, type Step, startsWith, useHost } from "../../harness/index.ts"
import { countOf, lastResult, pruneWork, pruning, requestsOf, work } from "./pruning-story.ts"

const NUDGE = "[Context reminder"

const onlyGrow = (requests: ProviderRequest[]) =>
  requests.map((request, index) => index === 0 || startsWith(request, requests[index - 1] as ProviderRequest))

describe.each(HOSTS)("nudges on %s", (kind) => {
  const options = { maxContextLimit: "15%", allowSubAgents: true, strategies: { trim: { when: "never" } } }
  const host = useHost(kind, { options })
  afterEach(() => expect(host.provider.violations).toEqual([]))
  const reads = (count: number, tokens: number): Step[] =>
    Array.from({ length: count }, () => ({ calls: [host.tools.result(filler(tokens))] }))

  test("under budget, with duplicates and errors, each request starts with the one before it", async () => {
    const id = await host.createSession()
    const same = host.tools.result(filler(100, "same"))
    for (let turn = 0; turn < 5; turn++) {
      const steps = Array.from({ length: 9 }, (_, step) => ({ calls: [step % 3 ? same : host.tools.failure()] }))
      await host.turn(id, `turn ${turn}`, steps)
    }
    const requests = requestsOf(host, id)
    expect(requests).toHaveLength(50)
    expect(onlyGrow(requests)).not.toContain(false)
    expect(host.provider.last().text).not.toContain(NUDGE)
  })

  test.each(["mock/big", "mock-anthropic/big"])(
    "a nudge in a tool loop of %s stays where it was put",
    async (model) => {
      const id = await host.createSession()
      await host.turn(id, "work", [...reads(3, 10_000), ...reads(11, 50)], { model })
      const requests = requestsOf(host, id)
      const first = requests.findIndex((request) => request.text.includes(NUDGE))
      expect(first).toBeWithin(1, 5)
      expect(requests[first]?.text).toMatch(/Context reminder.*200k window.*budget of 30k/)
      expect(onlyGrow(requests)).not.toContain(false)
    },
  )

  test("ignored nudges stop after three", async () => {
    const id = await host.createSession()
    const request = await host.turn(id, "work", [...reads(3, 10_000), ...reads(40, 10)])
    expect(countOf(request.text, NUDGE)).toBe(3)
  })

  test("with allowSubAgents a subagent is nudged and prunes, and its parent gets its real answer", async () => {
    const first = { calls: [host.tools.result(filler(10_000, "side-out"))] }
    const steps = [first, ...reads(3, 8_000), pruning("side-out", "side-out"), "The side answer."]
    const delegate = { calls: [host.tools.subagent("side job")] }
    const request = await host.turn(await host.createSession(), "delegate", [delegate, ...steps])
    const [nudged, pruned] = host.provider.requests.slice(-3)
    expect(nudged?.text).toContain(NUDGE)
    expect(pruned?.text).toContain("SUMMARY of the work")
    expect(pruned?.text).not.toContain("side-out")
    expect(lastResult(request)).toContain("The side answer.")
  })

  test("a prune is acknowledged once, with a fresh figure", async () => {
    const id = await host.createSession()
    for (const name of ["alpha", "beta"]) await work(host, id, name, 10_000)
    const request = await pruneWork(host, id, "alpha")
    const figure = Number(/prune is applied\. ~([\d.]+)k/.exec(request.text)?.[1]) * 1000
    expect(Math.abs(figure - request.tokens)).toBeLessThan(request.tokens * 0.05)
    const later = await work(host, id, "gamma", 100)
    expect(countOf(later.text, "prune is applied")).toBe(1)
    expect(startsWith(later, request)).toBe(true)
  })
})
