import { beforeAll, describe, expect, test } from "bun:test"
import { HOSTS, until, useHost } from "../../harness/index.ts"
import { type DraftRequest, type LiveHost, NoServerHalf } from "../../src/app/ports.ts"
import { copyText } from "../../src/core/transcript/copy.ts"
import type { Entry } from "../../src/core/transcript/entry.ts"
import { connectTuiHalf } from "./tui-half.ts"

const RECORD = copyText("◆ Decided", "e_1")

const draftWith = (port: LiveHost, session: string, request: Partial<DraftRequest> = {}) =>
  port.draft?.({
    session,
    model: { providerID: "mock", id: "small" },
    system: "You write records.",
    prompt: "Write one.",
    signal: new AbortController().signal,
    onText() {},
    ...request,
  })

describe.if(HOSTS.includes("v2"))("the V2 adapter", () => {
  const host = useHost("v2")
  let port: LiveHost
  beforeAll(async () => {
    port = (await connectTuiHalf(host)).host
  })

  async function talkedTo() {
    const id = await host.createSession()
    await host.turn(id, "hello")
    return id
  }
  const childrenOf = async (id: string) => (await host.sessions()).filter((session) => session.parentID === id)

  test("a missing session is undefined", async () => {
    expect(await port.session("ses_missing")).toBeUndefined()
  })

  test("sessions are listed past the first page", async () => {
    const made = []
    for (let count = 0; count < 205; count++) made.push(await host.createSession())
    expect((await port.sessions()).map(({ id }) => id)).toEqual(expect.arrayContaining(made))
  })

  test("updates keep other plugins' metadata, and land in order", async () => {
    const id = await host.createSession()
    await host.update(id, { metadata: { other: 1 } })
    await Promise.all([port.update(id, { stamp: 1 }), port.update(id, { title: "New" }), port.update(id, { stamp: 2 })])
    expect(await host.session(id)).toMatchObject({ title: "New", metadata: { other: 1, ctree: 2 } })
  })

  test("a post is stored at once with no reply, and a fork has it under the same key", async () => {
    const id = await talkedTo()
    await port.post(id, RECORD)
    const fork = await port.fork?.(id, undefined)
    const [own, copied] = await Promise.all([port.transcript(id), port.transcript(fork?.id ?? "")])
    expect(own.at(-1)).toMatchObject({ kind: "copy", action: "e_1" })
    expect(copied.map(({ key }) => key)).toEqual(own.map(({ key }) => key))
    expect(host.provider.requests).toHaveLength(1)
  })

  test("a post sets off no compaction, and shows while it is parked", async () => {
    const id = await host.createSession()
    await host.turn(id, "hello", [{ text: "full", usage: { input: 190_000 } }])
    await port.post(id, RECORD)
    expect((await port.transcript(id)).map(({ kind }) => kind)).toEqual(["user", "step", "copy"])
    expect(host.provider.requests).toHaveLength(1)
  })

  test("following streams text, and keeps the entries that did not change", async () => {
    const id = await talkedTo()
    const seen: (readonly Entry[])[] = []
    const stop = port.follow(id, (entries) => seen.push(entries), expect.unreachable)
    await until(() => seen.length > 0)
    const { promise: hang, resolve } = Promise.withResolvers<void>()
    host.provider.script({ calls: [host.tools.result("text")] }, { text: "so far", hang })
    await host.send(id, "more")
    await until(() => seen.at(-1)?.some((entry) => entry.kind === "step" && entry.text === "so far"))
    resolve()
    await host.idle(id)
    const stored = await port.transcript(id)
    await until(() => Bun.deepEquals(seen.at(-1), stored))
    stop()
    expect(seen.at(-1)?.[1]).toBe(seen[0]?.[1] as Entry)
  })

  test("a draft has only its own words, however long, and leaves nothing", async () => {
    const id = await talkedTo()
    const prompt = "word ".repeat(18_000)
    let progress = ""
    host.provider.script("The record.")
    expect(await draftWith(port, id, { prompt, onText: (text) => (progress = text) })).toBe("The record.")
    expect(host.provider.last()).toMatchObject({ system: "You write records.", tools: [], text: prompt })
    expect([progress, host.provider.requests.length, await childrenOf(id)]).toEqual(["The record.", 2, []])
  })

  test.each([
    ["is cut off", { text: "Half", finish: "length" }],
    ["is refused", { error: { status: 400 } }],
    ["meets an outage", { error: { status: 503 } }],
    ["is empty", { text: "" }],
  ] as const)("a draft that %s fails, and is not asked for again", async (_, reply) => {
    const id = await talkedTo()
    host.provider.script(reply)
    expect(await draftWith(port, id)?.catch((error) => error)).toBeInstanceOf(Error)
    expect([host.provider.requests.length, await childrenOf(id)]).toEqual([2, []])
  })

  test("a cancelled draft closes the provider's stream", async () => {
    const id = await talkedTo()
    const cancel = new AbortController()
    host.provider.script({ text: "Slow", hang: true })
    const drafting = draftWith(port, id, { signal: cancel.signal, onText: () => cancel.abort() })
    expect(await drafting?.catch((error) => error.name)).toBe("AbortError")
    await until(() => host.provider.last().state === "closed")
    expect(await childrenOf(id)).toEqual([])
  })

  test("an answer given during a turn costs no request, and a queued prompt still runs", async () => {
    const id = await host.createSession()
    const { promise: hang, resolve } = Promise.withResolvers<void>()
    host.provider.script({ text: "working", hang })
    await host.send(id, "first")
    await until(() => host.provider.requests.length > 0)
    await host.server.http("POST", `/api/session/${id}/prompt`, { text: "queued", delivery: "queue" })
    expect(await host.command(id, "/ctree help")).not.toBe("")
    resolve()
    await host.provider.waitFor((request) => request.lastUserText.startsWith("queued"))
    await host.idle(id)
    expect(host.provider.requests).toHaveLength(2)
    expect(host.provider.last().text).not.toContain("[ctree]")
  })

  test("an answer costs no request when a compaction or the end of a revert delivers it", async () => {
    const id = await talkedTo()
    await host.turn(id, "again")
    await host.command(id, "/ctree help")
    await host.revert(id, (await host.messages(id)).findLast(({ role }) => role === "user")?.id ?? "")
    await host.unrevert(id)
    await host.idle(id)
    await host.command(id, "/ctree help")
    await host.compact(id)
    await host.idle(id)
    expect(host.provider.requests.map(({ kind }) => kind)).toEqual(["chat", "chat", "compaction"])
    expect((await host.turn(id, "after")).text).not.toContain("[ctree]")
  })

  test("without the server half the channel says so, and posts and drafts still work", async () => {
    await host.restart({ plugin: false })
    const { host: alone, channel } = await connectTuiHalf(host)
    const id = await host.createSession()
    expect(await channel.call("ses_none", {}).catch((error) => error)).toBeInstanceOf(NoServerHalf)
    await alone.post(id, RECORD)
    expect(await alone.transcript(id)).toMatchObject([{ kind: "copy", action: "e_1" }])
    expect(await draftWith(alone, id)).toBe("ok")
    expect(host.provider.requests).toMatchObject([{ tools: [], lastUserText: "You write records.\n\nWrite one." }])
  })
})
