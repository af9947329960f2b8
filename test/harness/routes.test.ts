import { describe, expect, test } from "bun:test"
import { filler, HOSTS, useHost } from "../../harness/index.ts"

describe.each(HOSTS)("the routes on %s", (kind) => {
  const host = useHost(kind, { plugin: false })

  test.each([
    ["mock-anthropic/claude-sonnet-4-6", true],
    ["mock-anthropic/claude-sonnet-4-5", true],
    ["mock-anthropic/k3", true],
    ["mock-openai/gpt-5.4", true],
    ["mock-openai/gpt-5.6", true],
    ["mock-google/gemini-3.1-pro-preview", true],
    ["mock-deepseek/deepseek-v4-pro", true],
    ["mock-mistral/devstral-2512", false],
    ["mock-local/devstral-small-2", true],
  ])("%s completes a turn with tools", async (model, caches) => {
    const id = await host.createSession()
    const first = { text: "Looking.", calls: [host.tools.result(filler(6000, "FIRST")), host.tools.failure()] }
    const steps = [first, { calls: [host.tools.result("SECOND")] }, "Seen."]
    const request = await host.turn(id, "look", steps, { model })
    expect(host.provider.violations).toEqual([])
    expect(request.model).toBe(model)
    expect(request.results.map(({ text }) => /FIRST|missing|SECOND/.exec(text)?.[0])).toEqual([
      "FIRST",
      "missing",
      "SECOND",
    ])
    expect(host.provider.requests.map(({ initiator }) => initiator)).toEqual(["user", "agent", "agent"])
    expect((request.usage?.cacheRead ?? 0) > 6000).toBe(caches)
    const { cacheRead } = request.usage ?? {}
    const stored = (await host.messages(id)).at(-1)
    expect(stored?.text).toBe("Seen.")
    expect(JSON.stringify(stored?.raw)).toContain(`"read":${cacheRead}`)
  })

  if (kind === "v2")
    test("a native compaction leaves an opaque item in later requests", async () => {
      const id = await host.createSession()
      const steps = [{ calls: [host.tools.result("EARLY")] }, "Seen."]
      await host.turn(id, "look", steps, { model: "mock-openai/gpt-5.4-native" })
      host.provider.scriptCompaction("What happened so far.")
      await host.compact(id)
      expect(host.provider.last("compaction").raw).toContain('"compaction_trigger"')
      const request = await host.turn(id, "go on")
      expect(request.raw).toContain('"type":"compaction"')
      expect(request.raw).not.toMatch(/EARLY|What happened/)
      expect(request.text).toContain("What happened so far.")
    })
})
