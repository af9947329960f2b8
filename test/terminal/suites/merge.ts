import { expect, test } from "bun:test"
import { rmSync } from "node:fs"
import { until } from "../../../harness/index.ts"
import type { Desk } from "../desk.ts"

const times = (text: string, part: string) => text.split(part).length - 1

export function merging(desk: Desk): void {
  const { host } = desk

  async function onBranch(name: string) {
    const trunk = await desk.begin(["start here", "started"])
    const branch = await desk.branch(name)
    await host.turn(branch, "noisy side work", ["tried it"])
    return { trunk, branch }
  }

  test("branch, work, merge through the editor and undo: the trunk gets the record once, and then not at all", async () => {
    const { tui } = desk
    const { trunk } = await onBranch("cache")
    host.provider.script("## Outcome\nUse Redis.")
    desk.setEditor(`text=$(sed s/Redis/memory/ "$2"); printf '%s\\r\\n' "$text" > "$2"`)
    await tui.submit("/merge")
    await desk.answer(/Merge cache into[\s\S]*Use Redis\./, 1)
    await tui.waitFor("Merged cache")
    expect(await tui.waitFor("Use memory.")).not.toContain("[ctree")
    const { text, sessionID } = await desk.say("what did we decide")
    expect([sessionID, times(text, "Use memory.")]).toEqual([trunk, 1])
    expect(text).not.toMatch(/noisy side work|\r/)

    await desk.openTree()
    await tui.press("g", "d", "enter", "u")
    await desk.answer("Undo the merge of cache?")
    await tui.waitFor("⎇ cache · ctx")
    expect((await host.turn(trunk, "and now")).text).not.toContain("Use memory.")
  })

  test("a tournament closes the siblings in one record, with an epitaph each", async () => {
    const { tui } = desk
    const { trunk } = await onBranch("slow")
    await desk.visit((await host.session(trunk)).title)
    await host.turn(await desk.branch("fast"), "fast work", ["it flies"])
    host.provider.script("## Outcome\nFast wins.", "It took a minute.")
    await tui.submit("/merge --tournament")
    await desk.answer("slow: It took a minute.")
    await tui.waitFor("Merged fast")
    expect((await host.turn(trunk, "so")).text).toMatch(/Fast wins\.[\s\S]*slow: It took a minute\./)
    expect(await desk.openTree()).toContain("2 closed")
    await tui.press("z", "b")
    await tui.waitFor(/slow +rejected[\s\S]*fast +squashed/)
  })

  test("an editor that returns at once confirms nothing, and with none the TUI edits", async () => {
    const { tui } = desk
    const { trunk } = await onBranch("edit")
    host.provider.script("## Outcome\nThe draft.")
    desk.setEditor("true")
    await tui.submit("/merge")
    await desk.answer("The draft.", 1)
    await tui.waitFor(/The editor saved nothing[\s\S]*The draft\./)
    expect(await host.command(trunk, "/ctree decisions")).toContain("No decisions")

    rmSync(desk.editorPath)
    await tui.press("down", "enter")
    await tui.waitFor("ctrl+s save")
    await tui.press("q", "u", "g", "enter", "escape")
    await tui.waitFor("Your text is kept")
    expect(desk.keptFile("unconfirmed.md")).toStartWith("qug\n◆ Decision")
    await desk.answer("Accept", 1)
    await tui.waitFor("ctrl+s save")
    await tui.press("down", "down", "down", "down", "M", "Y", "ctrl+s")
    await tui.waitFor("Merged edit")
    expect((await host.turn(trunk, "so")).text).toContain("MYThe draft.")
  })

  test("Esc closes the draft's stream, and leaves no record and no session behind", async () => {
    const { tui } = desk
    const { trunk } = await onBranch("slowly")
    const sessions = (await host.sessions()).length
    host.provider.script({ text: "## Outcome\nHalf a thought ", wordDelayMs: 5, hang: true })
    await tui.submit("/merge")
    await tui.waitFor(/drafting the ◆ record.*Outcome · \d+ chars · \d+s · esc cancels/)
    expect(host.provider.last().tools).toEqual([])
    await tui.press("escape")
    await tui.waitFor("Cancelled")
    await until(async () => host.provider.last().state === "closed" && (await host.sessions()).length === sessions)
    expect(await host.command(trunk, "/ctree decisions")).toContain("No decisions")
  })

  test("merging a cheap model's branch keeps the trunk's agent, model and variant, and starts no reply", async () => {
    const { tui } = desk
    const trunk = await host.createSession("Planning")
    await host.turn(trunk, "plan it", ["a plan"], { agent: "plan", model: "mock/big", variant: "high" })
    await desk.visit("Planning")
    await desk.branch("cheap small")
    expect((await desk.say("try it cheaply")).model).toBe("mock/small")
    host.provider.script("## Outcome\nCheap is fine.")
    await tui.submit("/merge")
    await desk.answer("Cheap is fine.")
    const requests = host.provider.requests.length
    await tui.waitFor("Merged cheap")
    const next = await desk.say("carry on")
    expect(host.provider.requests.length).toBe(requests + 1)
    expect([next.model, next.body.reasoning_effort]).toEqual(["mock/big", "high"])
    expect((await host.messages(trunk)).at(-1)?.agent).toBe("plan")
  })
}
