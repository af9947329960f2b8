import { expect, test } from "bun:test"
import { filler, until } from "../../../harness/index.ts"
import type { Desk } from "../desk.ts"

export function screen(desk: Desk): void {
  const { host } = desk
  const withFatResult = () =>
    desk.begin(
      ["read the log", { calls: [host.tools.result(filler(11_000, "FAT"), "big.log")] }, "seen"],
      ["and the notes", { calls: [host.tools.result("short")] }, "noted"],
      ["thanks", "welcome"],
    )

  test("a crop reaches the provider and the gauge at once, and undo and redo take it back and forth", async () => {
    const { tui } = desk
    const id = await withFatResult()
    await desk.openTree()
    await tui.press("c", "a", "enter")
    expect(await desk.answer("Crop 1 result?")).toMatch(/Frees ~11\.\dk tokens, and pays back after \d+ request/)
    await tui.waitFor(/ctx \S+ ~\d\.?\d?k\/200k[\s\S]*Cropped 1 result/)
    expect((await host.turn(id, "go on")).text).not.toContain("FAT 9")

    await tui.press("u")
    await desk.answer("Undo the crop")
    await tui.waitFor("Undid the crop")
    expect((await host.turn(id, "again")).text).toContain("FAT 9")
    await tui.press("ctrl+r")
    await tui.waitFor("Redid the crop")
    await tui.press("q")
    expect((await desk.say("once more")).text).toContain("[cropped: read")
  })

  test("/ctree typed here is answered once, with no prompt left waiting", async () => {
    const { tui } = desk
    await desk.begin(["hello", "hi"])
    await tui.submit("/ctree decisions")
    await tui.waitFor("No decisions")
    await tui.settle(300)
    expect(tui.screen()).not.toMatch(/\[ctree\] *$/m)
  })

  test("q, u and g are text in the search box and in a dialog", async () => {
    const { tui } = desk
    await desk.begin(["a qugg question", "an answer"])
    await desk.openTree()
    await tui.type("/qugg")
    expect(await tui.waitFor("/qugg▏ · 1 row")).not.toContain("an answer")
    await tui.press("enter", "m")
    await tui.waitFor("Label (blank")
    await tui.press("q", "u", "g", "g", "enter")
    await tui.waitFor("⚑ qugg")
  })

  test("keys and pastes do not reach the prompt behind the screen, which keeps its draft", async () => {
    const { tui } = desk
    await desk.begin(["a question", "an answer"])
    await tui.type("draft")
    await desk.openTree()
    await tui.press("m")
    await tui.waitFor("Label (blank")
    await tui.press("escape")
    await tui.waitForGone("Label (blank")
    await tui.type("xw\x1b[200~pasted\x1b[201~")
    await tui.press("q")
    await tui.waitFor("Build ·")
    await tui.type("ed")
    await tui.waitFor(/┃ +drafted *$/m)
    await tui.press("ctrl+u")
  })

  test("the inspector, copying, consumers and the mouse work on a real request's parts", async () => {
    const { tui } = desk
    await withFatResult()
    await desk.openTree()
    await tui.click(20, tui.find("T1 read the log").y)
    await tui.waitFor(/▐.*T1 read the log/)
    await tui.click(20, tui.find("T1 read the log").y)
    await tui.press("j", "i")
    await tui.waitFor(/Payload[\s\S]*Result[\s\S]*1: FAT 0/)
    await tui.wheel("down", 100, 20)
    await tui.waitFor(/ 4–\d+ of \d+/)
    await tui.press("y")
    await tui.waitFor("the text is in")
    expect(desk.keptFile("copied.txt")).toContain("FAT 270")
    expect(tui.clipboard).toContain("FAT 270")
    await tui.press("g", "s")
    expect(await tui.waitFor("Consumers")).toMatch(/read · 2 items +11\.\dk[\s\S]*tool definitions/)
  })

  test("escapes, carriage returns, CJK and emoji leave the screen whole and the columns in line", async () => {
    const output = "\x1b[2J\x1b[31mred\rline 日本語のテキスト 👩‍👩‍👧 🎉 ".repeat(30)
    await desk.begin(["日本語 🎉 ".repeat(40), { calls: [host.tools.shellResult(output)] }, "plain ".repeat(40)])
    expect(await desk.openTree()).toContain("Context tree")
    const { y } = desk.tui.find("● T1")
    const lastCells = desk.tui
      .cells()
      .slice(y, y + 3)
      .map((row) => row.at(-2)?.char)
    for (const char of lastCells) expect(char).toMatch(/[\dk]/)
  })

  test("the screen follows a reply, and Enter leaves it running, forks once however often it is pressed, and prefills", async () => {
    const { tui } = desk
    const id = await desk.begin(["first question", "one"], ["second question", "two"])
    await desk.openTree()
    host.provider.script({ text: "still streaming ", wordDelayMs: 5, hang: true })
    await host.send(id, "third question")
    await tui.waitFor(/▐.*still streaming/)
    const before = (await host.sessions()).length
    await tui.press("{", "{", "enter")
    await tui.waitFor("Fork & prefill this turn?")
    await tui.type("\r".repeat(5))
    await tui.waitFor(/┃ +second question\s+┃\s+┃ +Build/)
    expect(host.provider.last().state).toBe("open")
    await host.abort(id)
    await until(() => host.provider.last().state === "closed")
    expect((await host.sessions()).length).toBe(before + 1)
    const { text } = await desk.say(" but better")
    expect(text).toMatch(/first question[\s\S]*second question but better/)
    expect(text).not.toContain("third question")
  })

  test("a prune shows in the footer, on a card and as a row that one key restores", async () => {
    const { tui } = desk
    const id = await withFatResult()
    await tui.waitFor("prune idle")
    const input = { topic: "the log", ranges: [{ start: "m1", end: "m2", summary: "The log is clean." }] }
    await host.turn(id, "tidy up", [{ calls: [{ name: "prune", input }] }, "tidied"])
    await tui.waitFor(/Pruned: the log[\s\S]*11\.\dk → \d+ tokens/)
    await tui.waitFor(/prune −\d+%/)
    await desk.openTree()
    await tui.press("g", "g")
    await tui.waitFor(/▐■ ▸ b1 pruned: the log.*r restore/)
    await tui.press("u")
    await tui.waitFor("Restored")
    expect((await host.turn(id, "and now")).text).toContain("FAT 9")
  })

  test("slash commands take arguments in any case, and a bad one costs no request", async () => {
    const { tui } = desk
    await withFatResult()
    const requests = host.provider.requests.length
    await tui.submit("/CROP  --tpo")
    await tui.waitFor("Did you mean --top?")
    await tui.submit("/Crop --TOP --dry-run")
    await tui.waitFor("Would crop 1 result")
    expect(host.provider.requests.length).toBe(requests)
  })

  test("entering the red band warns, and /compact gets a note and still runs", async () => {
    const { tui } = desk
    const id = await desk.begin(["hello", "hi"])
    await host.turn(id, "a lot", [
      { text: "indeed", usage: { input: 5_000, cacheRead: host.kind === "v1" ? 170_000 : 150_000, cacheWrite: 0 } },
    ])
    await tui.waitFor("in the red")
    await host.turn(id, "less", ["fine"])
    await tui.submit("/compact")
    await tui.waitFor("Compaction swaps")
    await host.provider.waitFor(({ kind }) => kind === "compaction")
    await host.idle(id)
  })
}
