import { expect, test } from "bun:test"
import { type Host, until } from "../../../harness/index.ts"
import { calling, croppedByHand, idOf, lastResult, pruneWork, workedOn } from "../pruning-story.ts"

const withoutId = (result: string) => result.replace(/\n\[m\d+\]$/, "")

export function recalling(host: Host): void {
  const recall = async (id: string, input: object) =>
    lastResult(await host.turn(id, "back", [calling("recall", input)]))

  test("an id returns a pruned result as it was, also in a fork", async () => {
    const id = await workedOn(host, "alpha")
    const original = host.provider.last()
    await pruneWork(host, id, "alpha")
    for (const session of [await host.fork(id), id]) {
      const recalled = await recall(session, { id: idOf(original, "alpha-out") })
      expect(withoutId(recalled)).toBe(withoutId(lastResult(original)))
    }
  })

  test("a block's id returns its summary and what it covers", async () => {
    const id = await workedOn(host, "alpha")
    await pruneWork(host, id, "alpha")
    expect(await recall(id, { id: "b1" })).toMatch(/SUMMARY of alpha.*ask alpha.*alpha-out/s)
  })

  test("a query returns short matches with their ids", async () => {
    const id = await workedOn(host, "alpha", "beta")
    const wanted = idOf(host.provider.last(), "alpha-out")
    await pruneWork(host, id, "alpha")
    const matches = await recall(id, { query: "ALPHA-OUT" })
    expect(matches).toStartWith(wanted)
    expect(matches.length).toBeLessThan(1000)
  })

  test("an unknown id is an error that the turn survives", async () => {
    expect(await recall(await workedOn(host, "alpha"), { id: "m999" })).toContain("There is no m999")
  })

  async function recallingACrop() {
    const { id, fat } = await croppedByHand(host)
    expect(await recall(id, { query: "fat-out" })).not.toContain("lorem")
    host.provider.script(calling("recall", { id: fat }))
    await host.send(id, "bring it back")
    const asked = await until(async () => (await host.permissions(id))[0])
    expect(asked.permission).toBe("recall_cropped")
    return { id, asked }
  }

  test("what the user cropped comes back when they allow it", async () => {
    const { id, asked } = await recallingACrop()
    await host.replyPermission(asked, "once")
    await host.idle(id)
    expect(lastResult(host.provider.last())).toContain("fat-out")
  })

  test("what the user cropped stays out when they refuse", async () => {
    const { id, asked } = await recallingACrop()
    await host.replyPermission(asked, "reject")
    await host.idle(id)
    expect((await host.turn(id, "next")).text).not.toContain("fat-out 0")
  })
}
