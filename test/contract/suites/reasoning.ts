import { expect, test } from "bun:test"
import type { Host, ProviderRequest } from "../../../harness/index.ts"
import { CROP_TOP, fatSession, stubsIn } from "../fat-session.ts"

const thoughtsIn = ({ messages }: ProviderRequest) =>
  messages.flatMap(({ parts }) => parts.flatMap((part) => (part.type === "reasoning" ? [part.text] : [])))

export function reasoning(host: Host): void {
  async function threeTurns(id: string, name: string): Promise<ProviderRequest> {
    for (const turn of [1, 2, 3]) {
      const call = { reasoning: `${name} ${turn}`, calls: [host.tools.result("x")] }
      expect((await host.turn(id, "go on", [call, "done"])).status).toBe(200)
    }
    return host.provider.last()
  }

  test.each(["mock-anthropic/bound", "mock-anthropic/claude-opus-5-1"])(
    "a crop and its undo keep the bound thinking made after each, on %s",
    async (model) => {
      const id = await fatSession(host, undefined, { model })
      await host.command(id, CROP_TOP)
      const cropped = await threeTurns(id, "cropped")
      expect(stubsIn(cropped)[0]).toBe(true)
      expect(thoughtsIn(cropped)).toEqual(expect.arrayContaining(["cropped 1", "cropped 2", "cropped 3"]))

      await host.command(id, "/ctree undo")
      const undone = await threeTurns(id, "undone")
      expect(stubsIn(undone)[0]).toBe(false)
      expect(thoughtsIn(undone)).toEqual(expect.arrayContaining(["undone 1", "undone 2", "undone 3"]))
    },
  )

  test("a fork of a cropped session is accepted with bound thinking", async () => {
    const id = await fatSession(host, undefined, { model: "mock-anthropic/bound" })
    await host.command(id, CROP_TOP)
    await threeTurns(id, "trunk")
    expect(stubsIn(await threeTurns(await host.fork(id), "fork"))[0]).toBe(true)
  })

  test("a crop keeps all reasoning for a provider that wants it back", async () => {
    const id = await fatSession(host, undefined, { model: "mock/reasoner" })
    const before = thoughtsIn(await host.turn(id, "before"))
    await host.command(id, CROP_TOP)
    const after = await host.turn(id, "after")
    expect(stubsIn(after)).toEqual([true, false])
    expect(thoughtsIn(after).slice(0, -1)).toEqual(before)
  })

  test("every step that outlives a hidden range keeps its reasoning", async () => {
    const id = await fatSession(host, undefined, { model: "mock/reasoner" })
    const hideFirstTurn = ({ text }: ProviderRequest) => {
      const [start, end] = [...text.matchAll(/\[(m\d+)\]/g)].map((match) => match[1])
      return { calls: [{ name: "prune", input: { topic: "Big", ranges: [{ start, end, summary: "It was long." }] } }] }
    }
    const after = await host.turn(id, "prune", [hideFirstTurn, "pruned"])
    expect(after.text).not.toContain("FAT")
    const steps = after.messages.filter(({ role }) => role === "assistant")
    expect(steps.filter(({ parts }) => !parts.some(({ type }) => type === "reasoning"))).toEqual([])
  })
}
