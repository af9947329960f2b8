import { expect, test } from "bun:test"
import { type Host, startsWith, until } from "../../../harness/index.ts"
import { CROP_TOP, fatSession, messageWith, nextStubs } from "../fat-session.ts"

const LINES = ["", "help", "status", "tree", "label here", "crop --top", "crop --top --apply", "undo", "redo", "undo"]

export function commands(host: Host): void {
  test("it is a server command, and OpenCode's /undo is not hidden", async () => {
    expect(await host.commands()).toContain("ctree")
    expect(await host.commands()).not.toContain("undo")
  })

  test("every command answers with no model request, and no answer or blank reaches the model", async () => {
    const id = await fatSession(host)
    const before = host.provider.last()
    for (const line of LINES) expect(await host.command(id, `/ctree ${line}`)).not.toBe("")
    expect(host.provider.requests.at(-1)).toBe(before)
    const after = await host.turn(id, "go on")
    expect(startsWith(after, before)).toBe(true)
    expect(after.messages.slice(before.messages.length).map(({ role }) => role)).toEqual(["assistant", "user"])
    expect(after.text).not.toContain("[ctree]")
  })

  test("it works in an empty session, and leaves no empty step", async () => {
    const id = await host.createSession()
    for (const line of ["status", "tree", "crop --top --apply", "undo"]) {
      expect(await host.command(id, `/ctree ${line}`)).not.toBe("")
    }
    expect(host.provider.requests).toEqual([])
    await until(async () => (await host.messages(id)).every(({ role }) => role !== "assistant"))
    expect((await host.turn(id, "hello")).messages).toHaveLength(1)
  })

  test.each(["crop --top --aply", "crop --auto --apply --min-tokens lots", "crop --top --apply now", "corp --top"])(
    "a bad argument gets the usage and changes nothing: %s",
    async (line) => {
      const id = await fatSession(host)
      expect(await host.command(id, `/ctree ${line}`)).toMatch(/usage|\/ctree help/i)
      expect(await nextStubs(host, id)).toEqual([false, false])
    },
  )

  test("a label shows in the tree until it is undone", async () => {
    const id = await fatSession(host)
    await host.command(id, "/ctree label milestone")
    expect(await host.command(id, "/ctree tree")).toContain("milestone")
    await host.command(id, "/ctree undo")
    expect(await host.command(id, "/ctree tree")).not.toContain("milestone")
  })

  test("the session keeps its agent, model and variant", async () => {
    const id = await host.createSession()
    await host.turn(id, "plan", [], { agent: "plan", model: "mock/big", variant: "high" })
    await host.command(id, "/ctree status")
    await host.turn(id, "go on")
    expect((await host.messages(id)).at(-1)).toMatchObject({ agent: "plan", model: "mock/big", variant: "high" })
  })

  test("a running reply is neither stopped nor followed by another", async () => {
    const id = await host.createSession()
    const release = Promise.withResolvers<void>()
    host.provider.script({ text: "all of it", hang: release.promise })
    await host.send(id, "take your time")
    const request = await host.provider.waitFor(({ sessionID }) => sessionID === id)
    // V1 cannot store an answer yet, so it shows a toast and fails the call.
    await host.command(id, "/ctree status").catch(() => {})
    expect(request.state).toBe("open")
    release.resolve()
    await host.idle(id)
    if (host.kind === "v1") await until(async () => (await host.messages(id)).at(-1)?.text.startsWith("[ctree]"))
    const replies = (await host.messages(id)).filter(({ role }) => role === "assistant")
    expect(replies).toMatchObject([{ text: "all of it", error: undefined }])
    expect(host.provider.requests).toHaveLength(1)
  })

  test("commands at once cost no request", async () => {
    const id = await fatSession(host)
    host.provider.reset()
    for (const _ of [1, 2, 3]) await Promise.all([1, 2, 3].map(() => host.command(id, "/ctree status")))
    expect((await host.turn(id, "go on")).text).not.toContain("[ctree]")
    expect(host.provider.requests).toHaveLength(1)
  })

  test("a prompt that comes on a command's heels gets its reply", async () => {
    const id = await fatSession(host)
    for (const wait of [0, 10, 30, 60]) {
      // V1 fails the command if the prompt gets in first.
      const command = host.command(id, "/ctree status").catch(() => {})
      await Bun.sleep(wait)
      await host.prompt(id, `after ${wait} ms`)
      await command
      await host.provider.waitFor(({ lastUserText }) => lastUserText.includes(`after ${wait} ms`))
      await host.idle(id)
    }
  })

  test("OpenCode's own undo can still be redone", async () => {
    const id = await fatSession(host)
    await host.revert(id, await messageWith(host, id, "read the small one"))
    const answer = await host.command(id, "/ctree status").catch(String)
    if (host.kind === "v2") expect(answer).toMatch(/Error.*Budget: /s)
    await host.unrevert(id)
    expect((await host.turn(id, "go on")).text).toContain("read that too")
  })

  test("it starts no compaction that is due", async () => {
    const id = await fatSession(host)
    await host.turn(id, "fill it", [{ text: "full", usage: { input: 100_000 } }])
    // The same usage is too much for this model, which only a prompt or a command can choose on V1.
    if (host.kind === "v1") {
      const model = { providerID: "mock", modelID: "small" }
      await host.server.http("POST", `/session/${id}/message`, {
        noReply: true,
        model,
        parts: [{ type: "text", text: "x" }],
      })
    } else await host.server.http("POST", `/api/session/${id}/model`, { model: { providerID: "mock", id: "small" } })
    host.provider.reset()
    expect(await host.command(id, CROP_TOP)).not.toBe("")
    await host.idle(id)
    expect(host.provider.requests).toEqual([])
    await until(async () => !JSON.stringify(await host.messages(id)).includes('"compaction"'))
    await host.turn(id, "go on")
    expect(host.provider.requests.map((request) => request.kind)).toEqual(["compaction", "chat"])
  })
}
