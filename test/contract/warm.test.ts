import { describe, expect, test } from "bun:test"
import { HOSTS, startHost, useHost } from "../../harness/index.ts"

describe.each(HOSTS)("%s", (kind) => {
  const host = useHost(kind)

  test("commands and recall follow turns, a revert, another process and a compaction", async () => {
    const id = await host.createSession()
    const tree = () => host.command(id, "/ctree tree")
    const recall = async (query) =>
      (await host.turn(id, "search", [{ calls: [{ name: "recall", input: { query } }] }, "ok"])).results.at(-1).text
    await host.turn(id, "apple")
    expect(await tree()).toContain("apple")
    await host.turn(id, "banana")
    expect(await tree()).toContain("banana")

    await host.revert(id, (await host.messages(id)).find(({ text }) => text === "banana").id)
    await host.turn(id, "cherry")
    expect(await tree()).not.toContain("banana")

    await using other = await startHost(kind, { home: host.home.root, provider: host.provider })
    await other.turn(id, "damson")
    expect(await tree()).toContain("damson")
    await other.turn(id, "elderberry")
    await host.command(id, "/ctree help")
    expect(await tree()).toContain("elderberry")
    await other.turn(id, "feijoa")
    expect(await recall("feijoa")).toMatch(/m\d+ \(user\): feijoa/)

    await host.compact(id)
    await host.turn(id, "guava")
    expect(await tree()).toMatch(/compact[\s\S]*guava/i)
  }, 90_000)
})
