import { beforeAll, expect, test } from "bun:test"
import { filler, type Host, startsWith } from "../../../harness/index.ts"
import { messageWith } from "../fat-session.ts"
import { countOf, pruning, work, workedOn } from "../pruning-story.ts"
import { type TuiUser, tuiUser } from "../tui-half.ts"

const RECORD = "Keep prices in whole cents."

export function records(host: Host): void {
  let user: TuiUser
  beforeAll(async () => {
    user = await tuiUser(host)
  })

  async function decided() {
    const trunk = await workedOn(host, "alpha")
    return { trunk, side: await user.decide(trunk, RECORD) }
  }

  /** How often the next request holds the record. It never holds the mark of a copy. */
  async function timesSent(session: string): Promise<number> {
    const { text } = await host.turn(session, "go on")
    expect(text).not.toContain("[ctree")
    return countOf(text, RECORD)
  }

  test("a branch's first request shares its parent's whole prefix", async () => {
    const trunk = await workedOn(host, "alpha")
    const parents = host.provider.last()
    const request = await host.turn(await user.branch(trunk, "side"), "first on the branch")
    expect(startsWith(request, parents)).toBe(true)
  })

  test("a record shows in the transcript and is sent once, also by a fork made at once", async () => {
    const { trunk, side } = await decided()
    expect((await host.messages(trunk)).at(-1)?.text).toContain(RECORD)
    const forks = [await host.fork(trunk), await user.branch(trunk, "next")]
    for (const session of [...forks, trunk, trunk]) expect(await timesSent(session)).toBe(1)
    expect(await timesSent(side)).toBe(0)
  })

  test("a merge starts no reply, and the trunk keeps its agent, model and variant", async () => {
    const trunk = await host.createSession()
    await host.turn(trunk, "plan", [], { agent: "plan", model: "mock/big", variant: "high" })
    await user.decide(trunk, RECORD, "cheap mock/small")
    expect(host.provider.requests.map(({ model }) => model)).toEqual(["mock/big", "mock/small", "mock/small"])
    expect(await timesSent(trunk)).toBe(1)
    expect((await host.messages(trunk)).at(-1)).toMatchObject({ agent: "plan", model: "mock/big", variant: "high" })
  })

  test("a fork from before a record does not get it", async () => {
    const { trunk } = await decided()
    await host.turn(trunk, "later")
    expect(await timesSent(await host.fork(trunk, await messageWith(host, trunk, RECORD)))).toBe(0)
    expect(await timesSent(await host.fork(trunk, await messageWith(host, trunk, "later")))).toBe(1)
  })

  test("undo hides a record that is the last message and leaves no blank, and redo sends it again", async () => {
    const { trunk } = await decided()
    const fork = await host.fork(trunk)
    await host.command(trunk, "/ctree undo")
    await host.command(trunk, "/ctree status")
    expect(await timesSent(trunk)).toBe(0)
    expect(await timesSent(fork)).toBe(1)
    await host.command(trunk, "/ctree redo")
    expect(await timesSent(trunk)).toBe(1)
  })

  test("a record is sent once after each compaction, in a fork too, and not after undo", async () => {
    const { trunk } = await decided()
    for (const turn of ["short", filler(20_000, "long"), "short again"]) {
      await host.compact(trunk)
      expect(await timesSent(trunk)).toBe(1)
      await host.turn(trunk, turn)
    }
    expect(await timesSent(await host.fork(trunk))).toBe(1)
    await host.command(trunk, "/ctree undo")
    expect(await timesSent(trunk)).toBe(0)
  })

  test("a record is sent once after a compaction in the middle of a turn", async () => {
    const { trunk } = await decided()
    const steps = [{ calls: [host.tools.result("x")], usage: { input: 195_000 } }, "done"]
    const request = await host.turn(trunk, "fill it", steps)
    expect(request.text).toContain("Carry on with the scripted work")
    expect(countOf(request.text, RECORD)).toBe(1)
  })

  test("an undone record reaches neither the summariser nor the kept tail", async () => {
    const { trunk } = await decided()
    await host.turn(trunk, "later")
    await host.command(trunk, "/ctree undo")
    await host.compact(trunk)
    expect(host.provider.last("compaction").text).not.toContain(RECORD)
    expect(await timesSent(trunk)).toBe(0)
  })

  test("a record survives a prune over it", async () => {
    const { trunk } = await decided()
    await work(host, trunk, "beta")
    const { text } = await host.turn(trunk, "tidy up", [pruning("ask alpha", "beta-out")])
    expect(text).not.toMatch(/alpha-out|beta-out/)
    expect(countOf(text, RECORD)).toBe(1)
  })

  test("a branch leaves out what OpenCode's pending undo hides, and a merge leaves that undo pending", async () => {
    const trunk = await workedOn(host, "alpha", "beta")
    await host.revert(trunk, await messageWith(host, trunk, "ask beta"))
    const side = await user.decide(trunk, RECORD)
    expect(JSON.stringify(await host.messages(side))).not.toContain("beta")
    await host.unrevert(trunk)
    expect(await timesSent(trunk)).toBe(1)
    expect(host.provider.last().text).toContain("beta-out")
  })

  test("a record made under a pending undo is sent once when the undo becomes final", async () => {
    const trunk = await workedOn(host, "alpha", "beta")
    await host.revert(trunk, await messageWith(host, trunk, "ask beta"))
    await user.decide(trunk, RECORD)
    expect(await timesSent(trunk)).toBe(1)
    expect(host.provider.last().text).not.toContain("beta")
  })

  test("a merge into a trunk that is replying costs it no extra request", async () => {
    const trunk = await workedOn(host, "alpha")
    const side = await user.branch(trunk, "side")
    await host.turn(side, "side work")
    const release = Promise.withResolvers<void>()
    host.provider.script({ text: "slow", hang: release.promise }, RECORD)
    await host.send(trunk, "take your time")
    await host.provider.waitFor(({ lastUserText }) => lastUserText.includes("take your time"))
    await user.run("merge", side)
    const count = host.provider.requests.length
    release.resolve()
    await host.idle(trunk)
    expect(await timesSent(trunk)).toBe(1)
    expect(host.provider.requests).toHaveLength(count + 1)
  })
}
