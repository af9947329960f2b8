import { describe, expect, test } from "bun:test"
import { filler, HOSTS, Provider, startHost, tempFolder, until } from "../../harness/index.ts"
import { calling, countOf, idOf, lastResult, pruneWork, work } from "./pruning-story.ts"
import { tuiUser } from "./tui-half.ts"

describe.if(HOSTS.length === 2)("upgrading OpenCode from V1 to V2 on the same data", () => {
  test("keeps the tree, the crops, the prunes, the records and the ids", async () => {
    const shared = { home: tempFolder("upgrade"), provider: new Provider() }
    using _ = { [Symbol.dispose]: () => shared.provider.stop() }
    await using v1 = await startHost("v1", shared)
    const trunk = await v1.createSession("Trunk")
    const parts = [
      { type: "text", text: "see the notes" },
      { type: "file", mime: "text/plain", url: `file://${v1.home.writeFile("notes.txt", filler(50, "attached"))}` },
    ]
    await v1.server.http("POST", `/session/${trunk}/message`, { parts })
    await work(v1, trunk, "fat", 11_000)
    const alpha = idOf(await work(v1, trunk, "alpha"), "alpha-out")
    await work(v1, trunk, "beta")
    await v1.command(trunk, "/ctree crop --top --apply")
    await pruneWork(v1, trunk, "alpha")

    const user = await tuiUser(v1)
    const open = await user.branch(trunk, "still-open")
    await user.decide(trunk, "LESSON-LEARNT", "merged")
    const unprompted = await v1.fork(trunk)
    const compacted = await v1.fork(trunk)
    await work(v1, compacted, "gamma", 100)
    await v1.compact(compacted)
    const before = await v1.turn(trunk, "last on V1")
    expect(before.text).toContain("LESSON-LEARNT")
    await v1.stop()

    await using v2 = await startHost("v2", shared)
    await until(async () =>
      JSON.stringify(await v2.server.http("GET", "/api/experimental/migration/v1")).includes("completed"),
    )
    const after = await v2.turn(trunk, "first on V2")
    expect(after.text).not.toMatch(/fat-out|alpha-out|\[ctree\]/)
    expect(after.text).toContain("SUMMARY of alpha")
    expect(countOf(after.text, "LESSON-LEARNT")).toBe(1)
    for (const marker of ["beta-out", "last on V1"]) expect(idOf(after, marker)).toBe(idOf(before, marker))
    expect(lastResult(await v2.turn(trunk, "back", [calling("recall", { id: alpha })]))).toContain("alpha-out")

    expect((await v2.turn(open, "on the branch")).text).not.toMatch(/fat-out|alpha-out|LESSON-LEARNT/)
    for (const fork of [unprompted, compacted]) {
      const { text } = await v2.turn(fork, "on a fork")
      expect(text).not.toMatch(/fat-out|alpha-out|\[ctree/)
      expect(countOf(text, "LESSON-LEARNT")).toBe(1)
    }
    expect(await v2.command(trunk, "/ctree tree")).toMatch(/still-open · open.*merged · squashed/s)
    await v2.command(trunk, "/ctree undo")
    expect((await v2.turn(trunk, "undone")).text).not.toContain("LESSON-LEARNT")
    expect(shared.provider.violations).toEqual([])
  }, 180_000)
})
