import { expect, test } from "bun:test"
import { filler, type Host, type ProviderRequest, startsWith } from "../../../harness/index.ts"
import { calling, countOf, lastResult, requestsOf } from "../pruning-story.ts"

const TRIMMED = "Your calls, trimmed"

export function trimming(host: Host): void {
  /** Big results that pass the default budget, then small ones until the big ones are old. */
  async function overBudget(model = "mock/big") {
    const id = await host.createSession()
    const big = Array.from({ length: 7 }, (_, index) => host.tools.result(filler(10_000, `big${index}-out`)))
    const small = Array.from({ length: 14 }, (_, index) => host.tools.result(filler(40, `small${index}-out`)))
    const calls = [host.tools.result(filler(1000, "secret-out"), "secrets/key.txt"), ...big, ...small]
    const steps = calls.map((call) => ({ calls: [call] }))
    return { id, request: await host.turn(id, "work", steps, { model }) }
  }

  test("old results go in a few batches, and the newest steps and protected files stay", async () => {
    const { id, request } = await overBudget()
    expect(request.text).not.toContain("big0-out")
    for (const kept of ["secret-out", "small4-out", "small13-out"]) expect(request.text).toContain(kept)
    const requests = requestsOf(host, id)
    const breaks = requests.slice(1).filter((later, index) => !startsWith(later, requests[index] as ProviderRequest))
    expect(breaks.length).toBeWithin(1, 4)
  })

  test("a block names the id that recalls it, and a fork keeps the trim", async () => {
    const { id, request } = await overBudget()
    expect(startsWith(await host.turn(await host.fork(id), "in the fork"), request)).toBe(true)
    const listed = /calls, trimmed:\n(m\d+)/.exec(request.text)?.[1]
    const recalled = await host.turn(id, "back", [calling("recall", { id: listed })])
    expect(lastResult(recalled)).toContain("big0-out")
  })

  test("a model with bound thinking is trimmed at the next user turn", async () => {
    const { id, request } = await overBudget("mock-anthropic/bound")
    expect(countOf(request.text, TRIMMED)).toBe(0)
    const next = await host.turn(id, "next", [{ calls: [host.tools.result("more")] }])
    expect(next.text).not.toContain("big0-out")
  })
}
