import { afterEach, describe, expect, test } from "bun:test"
import { filler, HOSTS, type ProviderRequest, useHost } from "../../harness/index.ts"
import { stepsOf } from "./hiding-story.ts"
import { requestsOf } from "./pruning-story.ts"

const CLAUDE = "mock-anthropic/claude-sonnet-4-6"
const promptCost = (request: ProviderRequest | undefined) => request?.cost?.prompt ?? Number.NaN

describe.each(HOSTS)("cost on %s", (kind) => {
  const host = useHost(kind)
  afterEach(() => expect(host.provider.violations).toEqual([]))
  const reads = (count: number, tokens: number, name = "file") =>
    Array.from({ length: count }, (_, at) => host.tools.result(filler(tokens, `${name}${at}-source`)))

  test("a model that needs 40 files in view at once gets them, and reads that pass the budget bring no nudge", async () => {
    const files = reads(40, 2400, "module")
    let steps = 0
    host.provider.respond((request) => {
      const missing = files.find((_, at) => !request.text.includes(`module${at}-source`))
      return ++steps < 60 && missing ? { calls: [missing] } : "done"
    })
    const id = await host.createSession()
    await host.prompt(id, "compare all the modules", { model: `${CLAUDE}-1m` })
    expect(steps).toBeWithin(41, 52)
    expect(requestsOf(host, id).filter(({ text }) => text.includes("[Context reminder"))).toEqual([])
    expect(await host.command(id, "/ctree status")).toContain("trimmed once that pays")
  })

  test("the payback of a crop 13 steps back on Claude is within a fifth of the truth", async () => {
    const id = await host.createSession()
    await host.turn(id, "one", [{ calls: reads(5, 7000) }], { model: CLAUDE })
    await host.turn(id, "two", stepsOf(...reads(1, 11_000), ...reads(12, 200)), { model: CLAUDE })
    const uncropped = await host.turn(await host.fork(id), "three", [], { model: CLAUDE })
    const said = await host.command(id, "/ctree crop --top --apply")
    const cropped = await host.turn(id, "three", [], { model: CLAUDE })

    const saving = ((uncropped.tokens - cropped.tokens) * 0.3) / 1e6
    const truth = 1 + (promptCost(cropped) - promptCost(uncropped)) / saving
    expect(truth).toBeGreaterThan(30)
    expect(Number(/pays back after (\d+) requests/.exec(said)?.[1]) / truth).toBeWithin(0.8, 1.2)
  })
})
