import { describe, expect, test } from "bun:test"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { HOSTS, useHost } from "../../harness/index.ts"
import { useDesk } from "./desk.ts"

describe.each(HOSTS)("a race in the TUI of %s", (kind) => {
  const host = useHost(kind, {
    options: { files: { enabled: true }, worktree: { check: "grep redis cache.ts" } },
    permissions: { [kind === "v1" ? "bash" : "shell"]: "ask" },
  })
  const desk = useDesk(host)
  const onDisk = () => readFileSync(join(host.home.project, "cache.ts"), "utf8")

  test("from the prompt to the winner and its undo, at 80 columns", async () => {
    const { tui } = desk
    host.home.writeFile("cache.ts", "none\n")
    await desk.begin(["start here", "started"])
    host.provider.respond(({ model, results, tools, text }) => {
      if (tools.length === 0) return "## Outcome\nRedis wins."
      if (results.length > 0) return `${model} has a cache`
      const path = join(/You now work in (.+?), a git/.exec(text)?.[1] ?? "", "cache.ts")
      return {
        calls: [model === "mock/big" ? host.tools.write(path, "redis\n") : host.tools.shell("echo memory > cache.ts")],
      }
    })
    await tui.resize(80, 30)
    await tui.submit("/race --model mock/big --model mock/huge add a cache")
    await desk.answer(/Race 2 branches[\s\S]*goes to: mock/)
    await tui.waitFor(/Status +done +needs permission/, 60_000)
    await tui.press("q")
    await tui.waitForGone("Compare 2")
    await desk.openTree()
    await tui.waitFor(/big +✓ done +open · worktree[\s\S]*huge +\? needs permission/)

    await tui.press("g", "c")
    await tui.waitFor("Compare 2")
    await tui.press("right", "enter")
    await desk.answer("Allow once")
    await tui.waitFor("mock/huge has a cache")
    await tui.submit("/compare")
    await tui.waitFor(/Status +done +done/)
    await tui.press("c")
    await desk.answer("grep redis cache.ts", 1)
    await tui.waitFor(/Check +passed.* failed/)
    await tui.press("left", "v")
    await tui.waitFor(/From big to huge[\s\S]*- redis[\s\S]*\+ memory/)
    await tui.press("q")
    await tui.waitFor("Compare 2")

    await tui.press("w")
    await desk.answer("Files: bring the changes of big")
    await desk.answer("Remove 2 worktrees?", 1)
    await tui.waitFor("Removed the worktree")
    expect(tui.screen()).not.toContain("huge is done")
    expect(onDisk()).toBe("redis\n")
    await desk.openTree()
    await tui.press("u")
    await desk.answer("Undo the tournament")
    await desk.answer("Open the worktree of big again?")
    await tui.waitFor("⎇ big · ctx")
    expect(onDisk()).toBe("none\n")
  }, 180_000)

  test("a branch with a worktree is archived, opened from the list of trees, and deleted", async () => {
    const { tui } = desk
    await tui.resize(100, 30)
    await desk.begin(["start here", "started"])
    const side = await desk.branch("streams --worktree")
    await host.turn(side, "work", [{ calls: [host.tools.write("streams.ts", "s")] }, "done"])
    await tui.waitFor("streams.ts")
    await tui.submit("/trees")
    await tui.waitFor(/1 open branch · 1 worktree/)
    await tui.press("enter")
    await tui.waitForGone(/Context trees|streams\.ts/)
    await desk.openTree()
    await desk.find("streams")
    await tui.press("g", "a")
    await desk.answer("Remove the worktree?", 1)
    await tui.waitFor("Removed the worktree")
    await desk.tidy()
    await tui.submit("/trees")
    await tui.waitFor("Context trees")
    await tui.type("/streams")
    await tui.press("enter", "enter")
    await desk.answer("Open the worktree of streams again?")
    await tui.waitFor("streams.ts")
    await desk.openTree()
    await tui.press("g", "D")
    await desk.answer("Delete streams?")
    await tui.waitFor("to delete it for good")
    await tui.type("streams")
    await tui.press("enter")
    await desk.answer("Remove the worktree?", 1)
    await tui.waitFor("Removed the worktree")
  }, 180_000)
})
