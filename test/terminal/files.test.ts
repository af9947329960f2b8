import { describe, expect, test } from "bun:test"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { HOSTS, useHost, WITH_FILES } from "../../harness/index.ts"
import { useDesk } from "./desk.ts"

describe.each(HOSTS)("files in the TUI of %s", (kind) => {
  const host = useHost(kind, WITH_FILES)
  const desk = useDesk(host)
  const onDisk = () => readFileSync(join(host.home.project, "cache.ts"), "utf8")
  const write = (session: string, word: string) =>
    host.turn(session, `try ${word}`, [{ calls: [host.tools.shell(`echo ${word} > cache.ts`)] }, `${word} is in`])

  async function switchTo(row: string) {
    await desk.openTree()
    await desk.find(row)
    await desk.tui.press("enter")
    await desk.tui.waitFor("Files: leave them")
    await desk.tui.press("f")
    await desk.answer("Files: bring them")
    await desk.tui.waitFor("Changed 1 file")
  }

  test("two approaches, their diffs, a switch with files, a tournament, and undo of each", async () => {
    const { tui } = desk
    host.home.writeFile("cache.ts", "none\n")
    const trunk = await desk.begin(["start here", "started"])
    await write(await desk.branch("alpha"), "redis")
    await desk.visit((await host.session(trunk)).title)
    await write(await desk.branch("beta"), "memory")

    await desk.openTree()
    await tui.waitFor(/try memory.*1 file \+1 −1/)
    await tui.press("d")
    await tui.waitFor(/cache\.ts \+1 −1[\s\S]*- redis[\s\S]*\+ memory/)
    await tui.press("q", "q")
    await tui.waitForGone("? help")

    await switchTo("alpha")
    expect(onDisk()).toBe("redis\n")
    await desk.openTree()
    await tui.press("u")
    await desk.answer(/Undo the switch to alpha[\s\S]*Files: put them back/)
    await tui.waitFor("⎇ beta · ctx")
    expect(onDisk()).toBe("memory\n")

    await desk.visit("⎇ alpha")
    host.provider.script("## Outcome\nRedis wins.", "It forgets.")
    await tui.submit("/merge --tournament")
    await desk.answer("Files: bring the changes of alpha")
    await tui.waitFor("Merged alpha")
    expect(onDisk()).toBe("redis\n")
    await desk.openTree()
    await tui.press("u")
    await desk.answer("Undo the tournament")
    await tui.waitFor("⎇ alpha · ctx")
    expect(onDisk()).toBe("memory\n")

    // From a row, a discard offers the files of the session that the user stays in, and a merge leaves them.
    await desk.openTree()
    await desk.find("beta")
    await tui.press("g", "x")
    await tui.waitFor("Files: leave them")
    await tui.press("f")
    await desk.answer("Files: bring those of alpha")
    await tui.waitFor("Discarded beta")
    expect(onDisk()).toBe("redis\n")
    await tui.press("z", "b")
    await desk.find("beta")
    await tui.press("g", "o")
    await tui.waitFor("Reopened beta")
    host.provider.script("## Outcome\nMemory after all.")
    await tui.press("g", "m")
    await desk.answer("Files: leave them")
    expect(await tui.waitFor("Merged beta")).toContain("Context tree · ⎇ alpha")
    expect(onDisk()).toBe("redis\n")
  }, 120_000)
})
