import { describe, expect, test } from "bun:test"
import { join } from "node:path"
import { HOSTS, syntheticSession, until, useHost } from "../../harness/index.ts"

describe.each(HOSTS)("the harness on %s", (kind) => {
  const host = useHost(kind, {
    plugin: false,
    extraPlugins: [join(import.meta.dir, "echo-plugin")],
    permissions: { edit: "ask" },
  })
  const texts = async (id: string) => (await host.messages(id)).map((message) => message.text)

  async function twoTurns() {
    const id = await host.createSession()
    await host.turn(id, "one", ["first"])
    await host.turn(id, "two", ["second"])
    return { id, secondPrompt: (await host.messages(id))[2]?.id ?? "" }
  }

  test.each(["mock/big", "mock-anthropic/big"])("runs real tools for %s", async (model) => {
    const { tools } = host
    const calls = [
      { ...tools.result("FILE"), id: "mine" },
      tools.shellResult("SHELL"),
      tools.failure("gone.txt"),
      tools.image(),
    ]
    const id = await host.createSession()
    const request = await host.turn(id, "look", [{ calls }], { model })
    expect(request).toMatchObject({ model, sessionID: id, status: 200 })
    expect(request.results[0]?.id).toBe("mine")
    for (const text of ["FILE", "SHELL", "gone.txt", "[media]"]) expect(request.text).toContain(text)
    const step = (await host.messages(id)).find((message) => message.tools.length)
    expect(step?.tools.map((tool) => tool.status)).toEqual(["completed", "completed", "error", "completed"])
  })

  test("runs a subagent", async () => {
    const id = await host.createSession()
    const request = await host.turn(id, "delegate", [{ calls: [host.tools.subagent("dig")] }, "FOUND", "done"])
    expect(request.results[0]?.text).toContain("FOUND")
    expect((await host.sessions()).filter((session) => session.parentID === id)).toHaveLength(1)
  })

  test("keeps the agent, model and variant from turn to turn", async () => {
    const id = await host.createSession()
    await host.turn(id, "one", [], { agent: "plan", model: "mock/big", variant: "high" })
    expect((await host.turn(id, "two")).body.reasoning_effort).toBe("high")
    expect((await host.messages(id)).at(-1)).toMatchObject({ agent: "plan", model: "mock/big", variant: "high" })
  })

  test("aborts a streaming reply", async () => {
    const id = await host.createSession()
    host.provider.script({ text: "so far", hang: true })
    await host.send(id, "go")
    const request = await host.provider.waitFor(() => true)
    await host.abort(id)
    await until(() => request.state === "closed")
  })

  test("returns a command's answer", async () => {
    const { id } = await twoTurns()
    expect(await host.command(id, "/echo two words")).toBe("two words")
    expect(await host.command(id, "/echo again")).toBe("again")
    expect(host.provider.requests).toHaveLength(2)
  })

  test("forks, renames and removes", async () => {
    const { id, secondPrompt } = await twoTurns()
    expect(await texts(await host.fork(id))).toEqual(["one", "first", "two", "second"])
    const fork = await host.fork(id, secondPrompt)
    expect(await texts(fork)).toEqual(["one", "first"])
    await host.update(fork, { title: "Side", metadata: { key: 1 } })
    expect(await host.session(fork)).toMatchObject({ title: "Side", metadata: { key: 1 } })
    await host.remove(fork)
    expect((await host.sessions()).map((session) => session.id)).not.toContain(fork)
  })

  test("reverts and takes it back", async () => {
    const { id, secondPrompt } = await twoTurns()
    await host.revert(id, secondPrompt)
    await host.unrevert(id)
    expect((await host.turn(id, "three")).text).toContain("second")
    await host.revert(id, secondPrompt)
    expect((await host.turn(id, "four")).text).not.toContain("second")
  })

  test("compacts twice, after a failure", async () => {
    const { id } = await twoTurns()
    host.provider.scriptCompaction({ error: { status: 400 } })
    await host.compact(id)
    expect(host.provider.last("compaction").status).toBe(400)
    // V1 spends the next prompt on another try at the compaction, and does not answer it.
    await host.prompt(id, "retry")
    for (const summary of ["EARLY", "LATE"]) {
      await host.turn(id, "more")
      host.provider.scriptCompaction(`## Objective\n- ${summary}`)
      await host.compact(id)
      expect((await host.turn(id, "after")).text).toContain(summary)
    }
  })

  if (kind === "v2")
    test("keeps the script away from title requests", async () => {
      const { data } = await host.server.http<{ data: { id: string } }>("POST", "/api/session", {})
      await host.turn(data.id, "one", ["first"])
      await host.provider.waitFor((request) => request.kind === "title")
      expect(await texts(data.id)).toEqual(["one", "first"])
    })

  test("recognises automatic compaction", async () => {
    const id = await host.createSession()
    await host.turn(id, "one", ["first"])
    await host.turn(id, "two", [{ text: "full", usage: { input: 199_000 } }])
    await host.turn(id, "three")
    expect(host.provider.last("compaction").status).toBe(200)
  })

  test("answers a permission request", async () => {
    const id = await host.createSession()
    host.provider.script({ calls: [host.tools.write("asked.txt", "yes")] })
    await host.send(id, "write")
    await host.replyPermission(await until(async () => (await host.permissions(id))[0]), "once")
    await host.idle(id)
    expect(await Bun.file(join(host.home.project, "asked.txt")).text()).toBe("yes")
  })

  test("imports a synthetic session that survives a kill", async () => {
    const id = await host.importSession(syntheticSession(23))
    await host.restart()
    expect(await host.messages(id)).toHaveLength(23)
    expect(await host.turn(id, "go")).toMatchObject({ status: 200, text: expect.stringContaining("Answer 5") })
  })

  test("drives the attached TUI", async () => {
    const { id } = await twoTurns()
    await using tui = await host.tui({ session: id, cols: 100 })
    await tui.waitFor("second")
    host.provider.script("TYPED BACK")
    await tui.submit("hello there")
    await tui.waitFor("TYPED BACK")
    expect(tui.find("TYPED BACK").bg).toMatch(/^#[0-3]/)
    await tui.press("ctrl+p")
    await tui.waitFor("Commands")
    await tui.press("escape")
    await tui.waitForGone("Commands")
    await tui.resize(140)
    await tui.waitFor(/^.{110,}$/m)
    await expect(tui.waitFor("absent", 50)).rejects.toThrow("TYPED BACK")
  })

  test("drives a standalone TUI in a light terminal, with the mouse", async () => {
    const id = await host.importSession(syntheticSession(40))
    await using tui = await host.tui({ session: id, standalone: true, theme: "light" })
    await tui.waitFor("Answer 8")
    expect(tui.find("Answer 8").bg).toMatch(/^#[d-f]/)
    await until(async () => {
      await tui.wheel("up")
      return !tui.screen().includes("Answer 8")
    })
  })
})
