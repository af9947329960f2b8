import { expect, test } from "bun:test"
import { appendFileSync } from "node:fs"
import type { Step } from "../../../harness/index.ts"
import { journalOf } from "../../contract/fat-session.ts"
import type { Desk } from "../desk.ts"

export function jumping(desk: Desk): void {
  const { host } = desk

  /** Opens the picker on the first reply, so that the second turn is what is left behind. */
  async function pick(...deadEnd: Step[]): Promise<string> {
    await desk.begin(["shared start", "good answer"], ["a dead end", ...deadEnd, "it failed"])
    await desk.openTree()
    await desk.find("good answer")
    await desk.tui.press("enter")
    return desk.tui.waitFor(/continue from here\?[\s\S]*No summary[\s\S]*everything below[\s\S]*custom prompt/)
  }

  const arrive = async () => {
    await desk.tui.waitForGone("Context tree ·")
    await desk.tui.waitFor("ctx ")
    return (await desk.say("where are we")).text
  }

  test("Esc does nothing, and no summary carries nothing over and has no word about files", async () => {
    const { tui } = desk
    const shown = await pick({ calls: [host.tools.result("only read")] })
    expect(shown).toMatch(/It will send ~\d/)
    expect(shown).not.toMatch(/files? changed/)
    await tui.press("escape")
    expect(await tui.waitForGone("No summary")).toMatch(/▐.*good answer/)
    await tui.press("enter")
    await desk.answer("No summary")
    const text = await arrive()
    expect(text).toContain("good answer")
    expect(text).not.toContain("dead end")
  })

  test("a switch leaves the reply running, and a notice waits until its session is on show", async () => {
    const { tui } = desk
    const trunk = await desk.begin(["the trunk", "its answer"])
    const title = (await host.session(trunk)).title
    const side = await desk.branch("busy")
    const { promise: hang, resolve: finish } = Promise.withResolvers()
    host.provider.script({ text: "half a reply", hang })
    await host.send(side, "work on")
    const request = await host.provider.waitFor(({ lastUserText }) => lastUserText.includes("work on"))
    await desk.openTree()
    await desk.find("its answer")
    await tui.press("enter")
    await desk.answer(/Switch to[\s\S]*carries on/)
    await tui.waitForGone("Context tree ·")
    expect(request.state).toBe("open")
    finish(undefined)
    await host.idle(side)

    await desk.begin(["elsewhere", "fine"])
    appendFileSync(journalOf(host, trunk), "torn\n")
    await host.turn(trunk, "unwatched")
    expect(await tui.settle(300).then(() => tui.screen())).not.toContain("Skipped damaged")
    await desk.visit(title)
    await tui.waitFor("Skipped damaged")
  })

  test("a summary reads only what is left behind, and reaches the model", async () => {
    await pick()
    host.provider.script("## Goal\nAvoid the trap.")
    await desk.answer("No summary", 1)
    const draft = await host.provider.waitFor(({ tools, kind }) => kind === "chat" && tools.length === 0)
    expect(draft.text).toContain("a dead end")
    expect(draft.text).not.toContain("shared start")
    expect(await arrive()).toContain("Avoid the trap.")
  })

  test("a cancelled custom prompt goes back to the choices, and a given one reaches the drafter", async () => {
    const { tui } = desk
    await pick()
    await desk.answer("No summary", 2)
    await tui.waitFor("focus on?")
    await tui.press("escape")
    await desk.answer("No summary", 2)
    await tui.waitFor("focus on?")
    host.provider.script(({ text }) => `## Goal\n${text.includes("only the errors") ? "Focused." : "Unfocused."}`)
    await tui.submit("only the errors")
    expect(await arrive()).toContain("Focused.")
  })

  test("changed files are listed, and the model at the destination can be told", async () => {
    expect(await pick({ calls: [host.tools.write("changed.ts", "new")] })).toMatch(/1 file changed.*changed\.ts/)
    await desk.answer("No summary")
    await desk.answer("Tell the model")
    expect(await arrive()).toMatch(/still changed on disk.*changed\.ts/)
  })

  test("a confirmed summary stands in for a range of rows", async () => {
    const { tui } = desk
    const id = await desk.begin(["long detour", "many words ".repeat(200)], ["back on track", "yes"])
    await desk.openTree()
    host.provider.script("## Goal\nThe detour led nowhere.")
    await tui.press("g", "g", "v", "j", "enter")
    await desk.answer("in place of the marked rows?")
    await tui.waitFor("summary of a range")
    const { text } = await host.turn(id, "next")
    expect(text).toContain("The detour led nowhere.")
    expect(text).not.toContain("many words")
  })

  test("branching onto a model that is too small shows the size and warns", async () => {
    await desk.begin(["big", { text: "ok", usage: { input: 40_000 } }])
    await desk.tui.submit("/branch tiny small")
    expect(await desk.tui.waitFor("anyway?")).toMatch(/It will send ~4\d\.?\d?k tokens\. That does not fit/)
  })
}
