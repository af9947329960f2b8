import { afterAll, beforeEach, describe, expect, test } from "bun:test"
import { type Message, Provider, startsWith, until } from "../../harness/index.ts"
import { assistant, call, client, result, thought, user } from "./client.ts"

const provider = new Provider()
beforeEach(() => provider.reset())
afterAll(() => provider.stop())

describe.each(["openai", "anthropic"] as const)("the provider in the %s format", (wire) => {
  const { post, ask, think } = client(provider, wire)

  describe("rules", () => {
    test.each([
      ["a call without its result", "pairing", [user("go"), assistant(call("a")), user("well?")]],
      ["one of two calls without its result", "pairing", [user("go"), assistant(call("a"), call("b")), result("a")]],
      ["a result without its call", "pairing", [user("go"), result("a")]],
      ["a result given twice", "pairing", [user("go"), assistant(call("a")), result("a"), result("a")]],
      ["text between a call and its result", "pairing", [user("go"), assistant(call("a")), user("x"), result("a")]],
      ["an empty message", "empty", [user("go"), assistant(), user("well?")]],
      ["a blank text block", "empty", [user(" \n")]],
      ["a request that ends with the assistant", "ending", [user("go"), assistant("done")]],
    ])("refuses %s", async (_, rule, messages) => {
      const response = await post(messages)
      expect(response.status).toBe(400)
      expect(await response.text()).toContain(`${rule}: `)
      expect(provider.violations).toHaveLength(1)
    })

    test("accepts parallel calls and reused call ids", async () => {
      const step = [assistant(call("a"), call("b")), result("b"), result("a")]
      expect((await ask([user("go"), ...step, ...step])).status).toBe(200)
    })

    test("wants reasoning back only where the model or the test says so", async () => {
      const bare = [user("go"), assistant(call("a")), result("a")]
      const reasoned = [user("go"), assistant(thought("hm"), call("a")), result("a")]
      expect((await ask(bare)).status).toBe(200)
      expect((await ask(bare, { model: "reasoner" })).violation).toStartWith("reasoning-back")
      expect((await ask(reasoned, { model: "reasoner" })).status).toBe(200)
      provider.rules = { reasoningBack: true }
      expect((await ask(bare)).status).toBe(400)
    })
  })

  describe("bound thinking", () => {
    beforeEach(() => {
      provider.rules = { boundThinking: true }
    })

    async function threeTurns() {
      const messages = [user("one")]
      for (const next of ["two", "three", "four"]) messages.push(assistant(await think(messages), "ok"), user(next))
      return messages
    }

    test("holds while the request only grows", async () => {
      expect((await ask(await threeTurns())).status).toBe(200)
    })

    test("breaks when an earlier message, the system prompt or the tools change", async () => {
      const messages = await threeTurns()
      expect((await ask(messages.with(0, user("edited")))).violation).toStartWith("bound-thinking")
      expect((await ask(messages, { system: "Other" })).status).toBe(400)
      expect((await ask(messages, { tool: "other" })).status).toBe(400)
    })

    test("breaks when a block between two kept ones is left out, but not the first or the last", async () => {
      const messages = await threeTurns()
      const without = async (index: number) => (await ask(messages.with(index, assistant("ok")))).status
      expect([await without(1), await without(3), await without(5)]).toEqual([200, 400, 200])
    })

    test("accepts thinking made after a change once the invalid blocks are left out", async () => {
      const edited = (await threeTurns()).with(2, user("edited")).with(3, assistant("ok")).with(5, assistant("ok"))
      expect((await ask([...edited, assistant(await think(edited), "ok"), user("five")])).status).toBe(200)
    })

    if (wire === "anthropic")
      test("is waived for a request that asks to drop invalid blocks", async () => {
        const thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } }
        expect((await ask((await threeTurns()).with(0, user("edited")), { extra: { thinking } })).status).toBe(200)
      })
  })

  describe("the cache", () => {
    const hundred = (letter: string) => letter.repeat(400)
    const first = [user(hundred("a"))]
    const second = [...first, assistant(hundred("b")), user(hundred("c"))]

    test("writes a new prompt, and reads it when the next one grows from it", async () => {
      const before = await ask(first)
      const after = await ask(second)
      expect(before.usage).toMatchObject({ cacheRead: 0, cacheWrite: before.tokens })
      expect(after.usage).toMatchObject({ cacheRead: before.tokens, cacheWrite: 200 })
      expect([startsWith(after, before), startsWith(before, after)]).toEqual([true, false])
    })

    test("writes everything from an edit onwards", async () => {
      const { tokens } = await ask(second)
      const edited = await ask(second.with(1, assistant("stub")))
      expect(edited.usage).toMatchObject({ cacheRead: tokens - 200, cacheWrite: 101 })
    })

    test("is not shared between models", async () => {
      await ask(first)
      expect((await ask(first, { model: "reasoner" })).usage?.cacheRead).toBe(0)
    })

    test("gives way to scripted usage", async () => {
      provider.script({ text: "ok", usage: { input: 195_000 } })
      expect((await ask(first)).usage).toMatchObject({ input: 195_000, cacheRead: 0, cacheWrite: 0 })
    })
  })

  describe("scripts", () => {
    const answer = async () => (await post([user("go")])).text()

    test("run in order: the queue, then the responder, then the default", async () => {
      provider.script("queued", (request) => `heard ${request.lastUserText}`)
      provider.respond(() => (provider.requests.length === 3 ? "responded" : undefined))
      for (const text of ["queued", "heard go", "responded", "ok"]) expect(await answer()).toContain(`"${text}"`)
    })

    test("can fail a request or cut it off", async () => {
      provider.script({ error: { status: 529 } }, { text: "half", finish: "length" })
      expect((await ask([user("go")])).status).toBe(529)
      expect(await answer()).toContain(wire === "openai" ? '"length"' : '"max_tokens"')
    })

    test("can hang until the client gives up", async () => {
      provider.script({ text: "so far", hang: true })
      const controller = new AbortController()
      await post([user("go")], { signal: controller.signal })
      expect(provider.last().state).toBe("open")
      controller.abort()
      await until(() => provider.last().state === "closed")
    })
  })
})

describe("the rules of particular routes", () => {
  const chat = client(provider, "openai")
  const step = [assistant(call("abcde1234")), result("abcde1234")]
  const ruleBrokenBy = async (model: string, messages: Message[]) =>
    (await chat.ask(messages, { model })).violation?.split(":")[0]

  async function send(path: string, body: object) {
    await (await fetch(`${provider.url}/${path}`, { method: "POST", body: JSON.stringify(body) })).text()
    return provider.last()
  }

  test.each([
    ["deepseek-v4-pro", "reasoning-back", [user("go"), ...step]],
    ["devstral-2512", "user-after-result", [user("go"), ...step, user("note")]],
    ["devstral-2512", "call-id", [user("go"), assistant(call("a")), result("a")]],
    ["devstral-2512", undefined, [user("go"), user("note"), ...step]],
    ["devstral-small-2", "alternation", [user("go"), user("note")]],
    ["devstral-small-2", "alternation", [user("go"), ...step, user("note")]],
    ["devstral-small-2", "alternation", [user("go"), assistant("words"), assistant("more"), user("on")]],
    ["devstral-small-2", undefined, [user("go"), ...step, assistant("done"), user("on"), ...step]],
    ["big", undefined, [user("go"), user("note"), ...step, user("note")]],
  ])("%s: %s", async (model, rule, messages) => {
    expect(await ruleBrokenBy(model, messages)).toBe(rule)
  })

  test("Responses wants a step's items and its reasoning together, where they have ids", async () => {
    const prompt = { role: "user", content: "go" }
    const reasoning = { type: "reasoning", id: "rs_1r", encrypted_content: "x", summary: [] }
    const called = { type: "function_call", id: "fc_1r_0", call_id: "a", name: "read", arguments: "{}" }
    const output = { type: "function_call_output", call_id: "a", output: "text" }
    const violation = async (...input: object[]) => (await send("responses", { model: "gpt-5.4", input })).violation
    expect(await violation(prompt, reasoning, called, output)).toBeUndefined()
    expect(await violation(prompt, { ...called, id: undefined }, output)).toBeUndefined()
    expect(await violation(prompt, called, output)).toContain("required reasoning item")
    expect(await violation(prompt, reasoning, prompt)).toContain("required following item")
    expect(await violation(prompt, reasoning, called, prompt)).toStartWith("pairing")
    expect(await violation(prompt, { ...reasoning, encrypted_content: null }, called, output)).toContain("encrypted")
  })

  test("Gemini wants calls signed in the current turn, after the user, and answered alone", async () => {
    const says = (role: string, ...parts: object[]) => ({ role, parts })
    const prompt = says("user", { text: "go" })
    const unsigned = { functionCall: { name: "read", args: {} } }
    const signed = says("model", { ...unsigned, thoughtSignature: "x" })
    const response = { functionResponse: { name: "read", response: { content: "text" } } }
    const answer = says("user", response)
    const violation = async (...contents: object[]) =>
      (await send("models/gemini-3.1-pro-preview:streamGenerateContent?alt=sse", { contents })).violation
    expect(await violation(prompt, signed, answer)).toBeUndefined()
    expect(await violation(prompt, says("model", unsigned), answer, prompt)).toBeUndefined()
    expect(await violation(prompt, says("model", unsigned), answer)).toContain("no signature")
    expect(await violation(prompt, says("model", { text: "words" }), signed, answer)).toStartWith("call-turn")
    expect(await violation(prompt, signed, says("user", response, { text: "note" }))).toContain("text beside")
  })

  test("Claude takes four markers, and bills by where they are and how long they live", async () => {
    const block = (ttl?: string) => ({
      type: "text",
      text: "x".repeat(8000),
      cache_control: { type: "ephemeral", ttl },
    })
    const ask = (...content: object[]) =>
      send("messages", { model: "claude-sonnet-4-6", system: [block("1h")], messages: [{ role: "user", content }] })
    const { usage, cost } = await ask(block(), { type: "text", text: "y".repeat(400) })
    expect(usage).toMatchObject({ cacheRead: 0, cacheWrite: 4000, input: 100 })
    expect(cost?.prompt).toBeCloseTo((2000 * 6 + 2000 * 3.75 + 100 * 3) / 1e6, 8)
    expect((await ask(block(), block(), block(), block())).violation).toContain("at most 4")
  })

  test("a note after a result is the user's request on Copilot, and costs older Claude its thinking", async () => {
    const { ask } = client(provider, "anthropic")
    const thinking = [user("go"), assistant(thought("t".repeat(400)), call("a")), result("a")]
    const plain = await ask(thinking, { model: "claude-sonnet-4-5" })
    const noted = await ask([...thinking, user("note")], { model: "claude-sonnet-4-5" })
    expect(plain).toMatchObject({ initiator: "agent", strippedThinking: 0, usage: { input: plain.tokens } })
    expect(noted).toMatchObject({ initiator: "user", strippedThinking: 1, usage: { input: noted.tokens - 100 } })
  })
})
