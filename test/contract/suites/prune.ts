import { expect, test } from "bun:test"
import { filler, type Host, type ProviderRequest, startsWith } from "../../../harness/index.ts"
import { messageWith } from "../fat-session.ts"
import {
  calling,
  countOf,
  croppedAndPruned,
  idOf,
  lastResult,
  pruneWork,
  pruning,
  work,
  workedOn,
} from "../pruning-story.ts"

export function prunes(host: Host): void {
  test.each(["mock/big", "mock-anthropic/big"])("the next request to %s shrinks by the amount shown", async (model) => {
    const id = await host.createSession()
    await host.turn(id, "hello", [], { model })
    await work(host, id, "alpha", 8000)
    await work(host, id, "beta")
    const after = await pruneWork(host, id, "alpha")
    const before = host.provider.requests.at(-2) as ProviderRequest
    expect(after.text).not.toContain("alpha-out")
    expect(after.text).toContain("beta-out")
    expect(after.text).toMatch(/\[b1\].*\nSUMMARY of alpha/)
    const shown = Number(/~([\d.]+)k tokens smaller/.exec(lastResult(after))?.[1]) * 1000
    expect(Math.abs(before.tokens - after.tokens - shown)).toBeLessThan(shown * 0.05)
  })

  test("undo restores the request, and redo prunes again", async () => {
    const id = await workedOn(host, "alpha", "beta")
    const before = host.provider.last()
    await pruneWork(host, id, "alpha")
    await host.command(id, "/ctree undo")
    expect(startsWith(await host.turn(id, "next"), before)).toBe(true)
    await host.command(id, "/ctree redo")
    expect((await host.turn(id, "next")).text).not.toContain("alpha-out")
  })

  test.each([
    ["a JSON string", (range: object) => JSON.stringify([range])],
    ["one object", (range: object) => range],
  ])("ranges given as %s get past the host", async (_, wrap) => {
    const id = await workedOn(host, "alpha", "beta")
    const ranges = wrap({ start: "M0001", end: idOf(host.provider.last(), "alpha-out"), summary: "Short." })
    const request = await host.turn(id, "tidy up", [calling("prune", { topic: "work", ranges })])
    expect(request.text).not.toContain("alpha-out")
  })

  test("a range that ends inside parallel calls takes the batch whole", async () => {
    const id = await host.createSession()
    const calls = ["one", "two", "three"].map((name) => host.tools.result(filler(1000, `${name}-out`)))
    await host.turn(id, "ask all", [{ calls }, "done"])
    const request = await host.turn(id, "tidy up", [pruning("ask all", "two-out")])
    expect(request.text).not.toMatch(/(one|two|three)-out/)
  })

  test("a prune on a model with bound thinking ends in no refusal", async () => {
    const id = await host.createSession()
    await host.turn(id, "hello", [], { model: "mock-anthropic/bound" })
    for (const name of ["alpha", "beta"]) await work(host, id, name)
    await pruneWork(host, id, "alpha")
    await work(host, id, "gamma")
    await host.command(id, "/ctree undo")
    expect((await work(host, id, "delta")).text).toContain("alpha-out")
  })

  test("duplicates go when the model prunes, and not before", async () => {
    const id = await workedOn(host, "alpha")
    const read = host.tools.result(filler(1000, "twice"))
    const before = await host.turn(id, "look", [{ calls: [read] }, { calls: [read] }, "seen"])
    expect(countOf(before.text, "twice 0 ")).toBe(2)
    expect(countOf((await pruneWork(host, id, "alpha")).text, "twice 0 ")).toBe(1)
  })

  test("a fork of a fork sends what its parent did, and undo on one side leaves the other alone", async () => {
    const { id, request } = await croppedAndPruned(host)
    const fork = await host.fork(await host.fork(id))
    expect(startsWith(await host.turn(fork, "in the fork"), request)).toBe(true)
    // The user's crop goes first, and then the model's prune.
    await host.command(id, "/ctree undo")
    await host.command(id, "/ctree undo")
    expect((await host.turn(id, "in the parent")).text).toMatch(/fat-out.*alpha-out/s)
    expect((await host.turn(fork, "again")).text).not.toMatch(/fat-out|alpha-out/)
  })

  test("a fork from inside a pruned range gets the original, and nothing of the future", async () => {
    const { id } = await croppedAndPruned(host)
    const request = await host.turn(await host.fork(id, await messageWith(host, id, "alpha-out")), "another way")
    expect(request.text).toContain("ask alpha")
    expect(request.text).not.toMatch(/SUMMARY|alpha-out|beta|fat-out/)
  })

  test("a failed compaction changes nothing", async () => {
    const { id, request } = await croppedAndPruned(host)
    host.provider.respond(({ kind }) => (kind === "compaction" ? { error: { status: 400 } } : undefined))
    await host.compact(id)
    expect(host.provider.last("compaction").status).toBe(400)
    expect(await host.command(id, "/ctree status")).toContain("1 cropped result, 1 pruned block")
    // V1 tries a failed compaction again at every prompt, until the user takes it back.
    if (host.kind === "v1") {
      const asked = (await host.messages(id)).find(({ raw }) => JSON.stringify(raw).includes('"type":"compaction"'))
      await host.idle(id)
      await host.revert(id, asked?.id ?? "")
    }
    expect(startsWith(await host.turn(id, "after the failure"), request)).toBe(true)
    expect(host.provider.requests.filter(({ kind }) => kind === "compaction")).toHaveLength(1)
  })

  test("a compaction reads the edited view, and its kept tail stays edited", async () => {
    const { id } = await croppedAndPruned(host)
    await host.compact(id)
    expect(host.provider.last("compaction").text).not.toMatch(/fat-out|alpha-out/)
    const after = await host.turn(id, "after the compaction")
    expect(after.text).not.toMatch(/fat-out|alpha-out|ask alpha|\[ctree\]/)
    if (host.kind === "v2") expect(after.text).toMatch(/<recent-context>.*\[cropped.*SUMMARY of alpha.*beta-out/s)
    expect(host.provider.last("compaction").text + after.text).toContain("SUMMARY of alpha")
    expect(startsWith(await host.turn(await host.fork(id), "in a fork"), after)).toBe(true)
  })

  test("ids go on after a compaction, and can be pruned", async () => {
    const id = await workedOn(host, "alpha", "beta")
    const highest = Number(idOf(host.provider.last(), "beta-out").slice(1))
    await host.compact(id)
    const request = await work(host, id, "gamma")
    expect(Number(idOf(request, "ask gamma").slice(1))).toBeGreaterThan(highest)
    expect((await pruneWork(host, id, "gamma")).text).not.toContain("gamma-out")
  })

  test("OpenCode's own undo lapses the prunes that it takes back, and its redo returns them", async () => {
    const id = await workedOn(host, "alpha", "beta")
    await pruneWork(host, id, "alpha")
    await work(host, id, "gamma")
    await pruneWork(host, id, "beta")
    const gamma = await messageWith(host, id, "ask gamma")
    await host.revert(id, gamma)
    await host.unrevert(id)
    expect((await host.turn(id, "redone")).text).not.toMatch(/alpha-out|beta-out/)
    await host.revert(id, gamma)
    const request = await host.turn(id, "undone")
    expect(request.text).not.toMatch(/alpha-out|SUMMARY of beta/)
    expect(request.text).toContain("beta-out")
  })
}
