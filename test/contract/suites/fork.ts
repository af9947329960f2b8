import { expect, test } from "bun:test"
import { type Host, startsWith, until } from "../../../harness/index.ts"
import { CROP_TOP, croppedSession, fatSession, messageWith, nextStubs } from "../fat-session.ts"

const CROPPED = [true, false]
const WHOLE = [false, false]

export function forks(host: Host): void {
  test("a native fork keeps a crop, and its first request shares the parent's whole prefix", async () => {
    const id = await croppedSession(host)
    const parents = await host.turn(id, "last on the trunk")
    const forks = await host.turn(await host.fork(id), "first on the fork")
    expect(forks.results).toEqual(parents.results)
    expect(startsWith(forks, parents)).toBe(true)
  })

  test("a fork of a fork that was never prompted keeps a crop", async () => {
    const id = await croppedSession(host)
    expect(await nextStubs(host, await host.fork(await host.fork(id)))).toEqual(CROPPED)
  })

  test("a fork from the middle keeps the crop of what it copied, and nothing that came later", async () => {
    const id = await croppedSession(host)
    const fork = await host.fork(id, await messageWith(host, id, "read the small one"))
    expect(await nextStubs(host, fork)).toEqual([true])
    expect(host.provider.last().text).not.toContain("small")
  })

  test("a crop made after a fork stays in the parent", async () => {
    const id = await fatSession(host)
    const fork = await host.fork(id)
    await host.command(id, CROP_TOP)
    expect(await nextStubs(host, fork)).toEqual(WHOLE)
    expect(await nextStubs(host, id)).toEqual(CROPPED)
  })

  test("a crop in a fork stays out of its parent and its sibling", async () => {
    const id = await fatSession(host)
    const [fork, sibling] = [await host.fork(id), await host.fork(id)]
    await host.command(fork, CROP_TOP)
    expect(await nextStubs(host, fork)).toEqual(CROPPED)
    for (const other of [id, sibling]) expect(await nextStubs(host, other)).toEqual(WHOLE)
  })

  test("undo in the parent leaves a fork cropped, even one that was never prompted", async () => {
    const id = await croppedSession(host)
    const fork = await host.fork(id)
    await host.command(id, "/ctree undo")
    expect(await nextStubs(host, id)).toEqual(WHOLE)
    expect(await nextStubs(host, fork)).toEqual(CROPPED)
  })

  test("undo in a fork leaves its parent cropped", async () => {
    const id = await croppedSession(host)
    await host.command(await host.fork(id), "/ctree undo")
    expect(await nextStubs(host, id)).toEqual(CROPPED)
  })

  test("a native fork shows in the tree, and its link is mirrored beside other plugins' metadata", async () => {
    const id = await fatSession(host)
    await host.update(id, { metadata: { other: "kept" } })
    await host.command(id, CROP_TOP)
    const fork = await host.fork(id)
    await host.turn(fork, "on the fork")
    await until(async () => JSON.stringify((await host.session(fork)).metadata.ctree ?? "").includes(fork))
    expect(JSON.stringify((await host.session(fork)).metadata.ctree)).toContain(id)
    for (const session of [id, fork]) expect((await host.session(session)).metadata.other).toBe("kept")
    expect(await host.command(id, "/ctree tree")).toMatch(/fork/i)
  })

  test.if(host.kind === "v1")(
    "/ctree branch makes a branch that keeps the crop and runs on its own model",
    async () => {
      const id = await croppedSession(host)
      const before = new Set((await host.sessions()).map((session) => session.id))
      await host.command(id, "/ctree branch cheap mock/small")
      const made = (await host.sessions()).filter((session) => !before.has(session.id))
      expect(made).toMatchObject([{ title: expect.stringContaining("cheap") }])
      expect(await nextStubs(host, made[0]?.id ?? "")).toEqual(CROPPED)
      expect(host.provider.last().model).toBe("mock/small")
      expect((await host.turn(id, "on the trunk")).model).toBe("mock/big")
    },
  )

  test.if(host.kind === "v2")("/ctree branch cannot fork, and says what to do instead", async () => {
    const id = await fatSession(host)
    const count = (await host.sessions()).length
    expect(await host.command(id, "/ctree branch cheap")).toMatch(/\/(branch|fork)/)
    expect(await host.sessions()).toHaveLength(count)
  })
}
