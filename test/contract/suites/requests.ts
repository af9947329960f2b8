import { expect, test } from "bun:test"
import { type Host, type ProviderRequest, sampleSessions, startsWith } from "../../../harness/index.ts"
import { CROP_TOP, croppedSession, fatSession } from "../fat-session.ts"

const SAMPLES = sampleSessions().filter(({ name }) => name === "varied-1" || name === "darkfactory-39b583")

const ourTools = ({ tools }: ProviderRequest) => tools.filter(({ name }) => name === "prune" || name === "recall")

export function requests(host: Host): void {
  test("each starts with the one before, from the first, through parallel calls and failures", async () => {
    const id = await host.createSession()
    const { tools } = host
    await host.turn(id, "one", [
      { text: "looking", calls: [tools.result("a"), tools.failure(), tools.image()] },
      "seen",
    ])
    await host.turn(id, "two", [{ calls: [tools.shellResult("b")] }, "seen"])
    const { requests } = host.provider
    expect(requests).toHaveLength(4)
    expect(requests.slice(1).map((request, at) => startsWith(request, requests[at] as ProviderRequest))).not.toContain(
      false,
    )
  })

  test("both tools are offered, and recall needs only one of its arguments", async () => {
    const offered = ourTools(await host.turn(await host.createSession(), "hello"))
    expect(offered.map(({ name }) => name).sort()).toEqual(["prune", "recall"])
    const recall = offered.find(({ name }) => name === "recall")?.schema as { required?: string[] }
    expect(recall.required ?? []).toEqual([])
  })

  test("a subagent gets no tool, note or id of ours", async () => {
    const parents = await host.turn(await host.createSession(), "ask", [
      { calls: [host.tools.subagent("look around")] },
      "the subagent's answer",
      "done",
    ])
    const subagents = host.provider.requests[1] as ProviderRequest
    expect(ourTools(subagents)).toEqual([])
    expect(subagents.text).not.toMatch(/\[m\d+\]/)
    expect(parents.system).toContain("prune")
    expect(subagents.system).not.toContain("prune")
    expect(parents.results[0]?.text).toContain("the subagent's answer")
  })

  test("a summariser gets ids only where they keep the provider's cache", async () => {
    const id = await fatSession(host)
    await host.compact(id)
    const { text, usage } = host.provider.last("compaction")
    if (host.kind === "v1") expect(text).not.toMatch(/\[m\d+\]/)
    else expect(usage?.cacheRead).toBeGreaterThan(3_000)
    expect((await host.turn(id, "go on")).lastUserText).toMatch(/\[m\d+\]/)
  })

  test.if(host.kind === "v2")("an aside reads the edited view, from the turn's cache", async () => {
    const id = await croppedSession(host)
    const turn = await host.turn(id, "go on")
    await host.server.http("POST", `/api/session/${id}/generate`, { prompt: "by the way" })
    expect(host.provider.last().lastUserText).toContain("by the way")
    expect(startsWith(host.provider.last(), turn)).toBe(true)
  })

  test("a session goes on after a stopped reply and after a refused one", async () => {
    const id = await fatSession(host)
    host.provider.script({ text: "half", hang: true }, { error: { status: 400 } })
    await host.send(id, "stop this")
    await host.provider.waitFor(({ lastUserText }) => lastUserText.includes("stop this"))
    await host.abort(id)
    await host.prompt(id, "fail this")
    await host.command(id, CROP_TOP)
    expect((await host.turn(id, "go on")).text).not.toContain("FAT")
  })

  test("text that looks like one of our answers is sent when the user typed it", async () => {
    const id = await host.createSession()
    await host.turn(id, "[ctree] what does this mean?")
    expect((await host.turn(id, "well?")).text).toContain("[ctree] what does this mean?")
  })

  test.each(SAMPLES)("$name can be imported, cropped and carried on", async ({ load }) => {
    const id = await host.importSession(await load())
    const before = await host.turn(id, "where were we?", [], { model: "mock/huge" })
    await host.command(id, CROP_TOP)
    const after = await host.turn(id, "go on")
    expect(after.text).toContain("[cropped")
    expect(after.tokens).toBeLessThan(before.tokens)
  })
}
