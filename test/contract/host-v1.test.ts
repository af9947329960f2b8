import { beforeAll, describe, expect, test } from "bun:test"
import { HOSTS, until, useHost } from "../../harness/index.ts"
import type { Channel, DraftRequest, LiveHost } from "../../src/app/ports.ts"
import { copyText } from "../../src/core/transcript/copy.ts"
import { type Entry, isStep } from "../../src/core/transcript/entry.ts"
import { Api, type Transport } from "../../src/host/v1/api.ts"
import { ABANDONED_MS, sweepHelpers } from "../../src/host/v1/draft.ts"
import { connectTuiHalf, v1Client } from "./tui-half.ts"

const BIG = { providerID: "mock", id: "big" }

describe.if(HOSTS.includes("v1"))("the TUI half's connection to V1", () => {
  const host = useHost("v1", { config: { agent: { title: { disable: false } } } })
  let port: LiveHost
  let channel: Channel
  beforeAll(async () => {
    ;({ host: port, channel } = await connectTuiHalf(host))
  })

  const draft = (session: string, request: Partial<DraftRequest> = {}) =>
    port.draft?.({
      session,
      model: BIG,
      system: "You write records.",
      prompt: "Write one.",
      signal: new AbortController().signal,
      onText() {},
      ...request,
    })
  const helpersOf = async (id: string) => (await host.sessions()).filter((session) => session.parentID === id)

  test("it reads the version, the plugins and each model's limits and prices", async () => {
    expect(await port.version()).toMatch(/^1\./)
    expect(await port.plugins()).toHaveLength(1)
    const prices = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75, tiers: [] }
    expect(await port.models()).toContainEqual(
      expect.objectContaining({ ...BIG, window: 200e3, maxOutput: 8e3, compactsAt: 192e3, prices }),
    )
  })

  test("the server half answers over the channel", async () => {
    const answered = await channel.call("", { nonsense: true }).then(() => "", String)
    expect(answered).not.toMatch(/not loaded|stopped answering/)
  })

  test("it lists more than 100 sessions, and tells a missing one from a failure", async () => {
    const ids = await Promise.all(Array.from({ length: 105 }, () => host.createSession()))
    expect((await port.sessions()).map(({ id }) => id)).toEqual(expect.arrayContaining(ids))
    expect(await port.session("ses_missing")).toBeUndefined()
  })

  test("a fork keeps keys, does not claim their cost, and is refused at an unknown message", async () => {
    const id = await host.createSession()
    await host.turn(id, "one", [{ calls: [host.tools.result("x")] }, "seen"])
    await host.turn(id, "two")
    const entries = await port.transcript(id)
    const fork = await port.fork?.(id, entries[3]?.id)
    const withoutIds = (list: readonly Entry[]) => list.map((entry) => ({ ...entry, id: "" }))
    expect(withoutIds(await port.transcript(fork?.id ?? ""))).toEqual(withoutIds(entries.slice(0, 3)))
    expect((await port.session(fork?.id ?? ""))?.cost).toBeUndefined()
    await expect(port.fork?.(id, "msg_unknown")).rejects.toThrow()
  })

  test("updates at once keep each other's changes and other plugins' keys", async () => {
    const id = await host.createSession()
    await host.update(id, { metadata: { other: 1 } })
    await Promise.all([port.update(id, { stamp: 1, title: "T" }), port.update(id, { stamp: 2, archived: true })])
    expect(await host.session(id)).toMatchObject({ title: "T", archived: true, metadata: { other: 1, ctree: 2 } })
    expect((await port.sessions()).map((session) => session.id)).toContain(id)
    await port.update(id, { archived: false })
    expect((await host.session(id)).archived).toBe(false)
  })

  test("a post starts no reply and keeps the agent, the model and the variant", async () => {
    const id = await host.createSession()
    await host.turn(id, "plan", [], { agent: "plan", model: "mock/big", variant: "high" })
    await port.post(id, copyText("◆ Decided", "e_1"))
    expect((await host.messages(id)).at(-1)).toMatchObject({ agent: "plan", model: "mock/big", variant: "high" })
    expect((await port.recent(id)).at(-1)).toMatchObject({ kind: "copy", action: "e_1" })
    expect(host.provider.requests).toHaveLength(1)
  })

  test("a post waits for neither a running reply nor a pending revert: it is refused", async () => {
    const id = await host.createSession()
    host.provider.script({ text: "half", hang: true })
    await host.send(id, "go")
    await host.provider.waitFor((request) => request.sessionID === id)
    await expect(port.post(id, "x")).rejects.toThrow("busy")
    await port.stop(id)
    expect(await port.isBusy(id)).toBe(false)
    await host.revert(id, (await host.messages(id))[0]?.id ?? "")
    await expect(port.post(id, "x")).rejects.toThrow("undo")
  })

  test("a model that was set holds for a prompt that names none", async () => {
    const id = await host.createSession()
    await host.turn(id, "one", [], { variant: "high" })
    await port.setModel(id, { providerID: "mock", id: "small" })
    await host.server.http("POST", `/session/${id}/message`, { parts: [{ type: "text", text: "two" }] })
    expect(host.provider.last().model).toBe("mock/small")
    expect(host.provider.last().text).not.toContain("[ctree]")
  })

  test("a result can be cleared, restored and erased", async () => {
    const id = await host.createSession()
    await host.turn(id, "look", [{ calls: [host.tools.image(), host.tools.result("SECRET")] }, "seen"])
    const step = (await port.transcript(id)).find(isStep)?.id ?? ""
    await port.setCleared?.(id, step, 1, true)
    expect((await host.turn(id, "a")).text).not.toContain("SECRET")
    await port.setCleared?.(id, step, 1, false)
    expect((await host.turn(id, "b")).text).toContain("SECRET")
    for (const place of [0, 1]) await port.eraseResult?.(id, step, place, "[erased]")
    expect(JSON.stringify(await host.exportSession(id))).not.toMatch(/SECRET|base64/)
  })

  test("following shows streamed text, and ends equal to a fetch", async () => {
    const id = await host.createSession()
    await host.turn(id, "one")
    const seen: (readonly Entry[])[] = []
    const stop = port.follow(id, (entries) => seen.push(entries), console.error)
    await until(() => seen.length)
    await host.turn(id, "two", [{ calls: [host.tools.result("x")] }, { text: "a b c d", wordDelayMs: 80 }])
    await host.compact(id)
    const fetched = await port.transcript(id)
    await until(() => Bun.deepEquals(seen.at(-1), fetched))
    stop()
    expect(seen.some((entries) => entries.findLast(isStep)?.text === "a b ")).toBe(true)
    expect(seen.at(-1)?.[1]).toBe(seen[0]?.[1] as Entry)
  })

  test("a draft sends only its own prompts, streams, and leaves nothing", async () => {
    const id = await host.createSession()
    const texts: string[] = []
    host.provider.script({ reasoning: "hm", text: "a fine record", wordDelayMs: 20 })
    expect(await draft(id, { onText: (text) => texts.push(text) })).toBe("a fine record")
    expect(host.provider.requests).toMatchObject([{ system: "You write records.", text: "Write one.", tools: [] }])
    expect(texts.slice(0, 2)).toEqual(["a ", "a fine "])
    expect(await helpersOf(id)).toEqual([])
  })

  test("a draft that fills the window is not compacted", async () => {
    host.provider.script({ text: "just fits", usage: { input: 195_000 } })
    expect(await draft(await host.createSession())).toBe("just fits")
    expect(host.provider.requests).toHaveLength(1)
  })

  test("a draft that is cut off, refused or empty fails", async () => {
    const id = await host.createSession()
    host.provider.script({ text: "half", finish: "length" }, { error: { status: 400, message: "No credit" } }, " ")
    for (const reason of ["cut off", "No credit", "no text"]) await expect(draft(id)).rejects.toThrow(reason)
    expect(await helpersOf(id)).toEqual([])
  })

  test("aborting a draft closes the provider's stream", async () => {
    const id = await host.createSession()
    const abort = new AbortController()
    host.provider.script({ text: "half", hang: true })
    await expect(draft(id, { signal: abort.signal, onText: () => abort.abort() })).rejects.toThrow()
    await until(() => host.provider.last().state === "closed")
    expect(await helpersOf(id)).toEqual([])
  })

  test("a sweep takes a helper only once its heartbeat has stopped", async () => {
    const id = await host.createSession()
    await host.server.http("POST", "/session", {
      parentID: id,
      title: "context-tree draft",
      metadata: { ctreeDraft: 0 },
    })
    const transport = (v1Client(host) as unknown as { client: Transport }).client
    const api = new Api(() => transport, expect.unreachable)
    await sweepHelpers(api, Date.now())
    expect(await helpersOf(id)).toHaveLength(1)
    await sweepHelpers(api, Date.now() + ABANDONED_MS + 1)
    expect(await helpersOf(id)).toEqual([])
  })

  test("commands in a new session ask for no title, and the first prompt still does", async () => {
    const { id } = await host.server.http<{ id: string }>("POST", "/session", {})
    await host.command(id, "/ctree status")
    await host.command(id, "/ctree help")
    expect(host.provider.requests).toEqual([])
    await host.turn(id, "real work")
    await until(async () => (await host.session(id)).title === "Scripted session")
    expect(host.provider.last("title").system).not.toContain("prune")
    expect(host.provider.last("title").text).toContain("real work")
  })

  test("`opencode run` prints a command's answer and keeps the session's agent and variant", async () => {
    const id = await host.createSession()
    await host.turn(id, "plan", [], { agent: "plan", model: "mock/big", variant: "high" })
    expect(await host.server.cli("run", "--session", id, "--command", "ctree", "status")).toContain("[ctree]")
    const answer = (await host.messages(id)).findLast(({ role }) => role === "user")
    expect(answer).toMatchObject({ agent: "plan", variant: "high" })
    expect((await host.session(id)).raw).toMatchObject({ agent: "plan", model: { variant: "high" } })
    expect(host.provider.requests).toHaveLength(1)
  })

  test("the host does not run shell code in a command's arguments", async () => {
    const id = await host.createSession()
    await host.command(id, "/ctree label !`touch expanded`")
    expect(await Bun.file(`${host.home.project}/expanded`).exists()).toBe(false)
  })
})
