import { expect, test } from "bun:test"
import { join } from "node:path"
import { filler, ONE_PIXEL_PNG, startsWith, until } from "../../../harness/index.ts"
import { calling, idOf, lastResult, pruneWork, work } from "../../contract/pruning-story.ts"
import type { Desk } from "../desk.ts"

export function cutting(desk: Desk): void {
  const { host } = desk
  const read = (tokens: number, marker: string, path?: string) => ({
    calls: [host.tools.result(filler(tokens, marker), path)],
  })
  const small = (count: number) => Array.from({ length: count }, () => read(40, "small"))

  async function apply(asks: string) {
    await desk.tui.press("enter")
    const dialog = await desk.answer(asks)
    await desk.tui.waitFor("Cropped ")
    return dialog
  }

  test("the output of !command has a row of its own, and is cropped alone", async () => {
    const id = await desk.begin(["hello", "hi"])
    host.home.writeFile("build.log", filler(11_000, "LOG"))
    await host.shell(id, "cat build.log")
    await host.turn(id, "see the log", [{ calls: [host.tools.shellResult("x")] }, "seen"])
    expect(await host.command(id, "/ctree crop --top --apply")).toContain("Cropped 1")
    const { text } = await host.turn(id, "go on")
    expect(text).not.toContain("LOG 9")
    expect(text).toMatch(/hello[\s\S]*\[cropped: (!|bash )cat build\.log[\s\S]*see the log/)
    await desk.openTree()
    await desk.find("build.log")
    await desk.tui.waitFor(/▐.*⚙.*cat build\.log.*✂/)
  })

  test("a paste goes by the lines that the user chose, stays out of a compaction, and undo and recall bring it back", async () => {
    const { tui } = desk
    const id = await desk.begin([`Why does this fail?\n\n${filler(3000, "PASTE")}\n\nBe brief.`, "because"])
    const tag = idOf(await host.turn(id, "thanks"), "Be brief.")
    await desk.openTree()
    await tui.press("g", "s", "t", "space")
    await tui.waitFor("lines 3–77 of 79")
    await tui.press("j", "tab", "k", "enter")
    await tui.waitFor("1 marked")
    await tui.press("q")
    expect(await apply("Crop 1 passage?")).toMatch(/from: PASTE 1 [\s\S]*pays back/)
    await tui.press("q")
    await tui.waitForGone("Context tree ·")
    const cropped = await host.turn(id, "go on")
    expect(cropped.text).toMatch(
      /fail\?\n\nPASTE 0 .*\n\[cropped: pasted text, lines 4–76, .*\nPASTE 74 .*\n\nBe brief/,
    )
    expect(startsWith(await host.turn(await host.fork(id), "in a fork"), cropped)).toBe(true)
    await host.command(id, "/ctree undo")
    expect((await host.turn(id, "again")).text).toContain("PASTE 40 ")
    await host.command(id, "/ctree redo")
    host.provider.reset()
    await host.compact(id)
    await host.turn(id, "and now")
    expect(host.provider.requests.filter(({ raw }) => raw.includes("PASTE 40 "))).toEqual([])

    host.provider.script(calling("recall", { id: tag }))
    await host.send(id, "what did I paste?")
    await host.replyPermission(await until(async () => (await host.permissions(id))[0]), "once")
    await host.idle(id)
    expect(lastResult(host.provider.last())).toContain("PASTE 40 ")
  })

  test("attachments are cropped one by one, and stay out after a compaction", async () => {
    const { tui } = desk
    const id = await desk.begin(["hello", "hi"])
    const files = {
      "a.txt": filler(3000, "GONE"),
      "b.txt": filler(200, "STAYS"),
      "c.png": Buffer.from(ONE_PIXEL_PNG, "base64"),
    }
    for (const [name, content] of Object.entries(files)) host.home.writeFile(name, content)
    await host.turn(id, "look at these", [], { files: Object.keys(files).map((name) => join(host.home.project, name)) })
    await desk.openTree()
    await tui.press("g", "s", "t", "space", "space")
    await tui.waitFor(/✂ attached a\.txt[\s\S]*✂ attached c\.png/)
    await tui.press("q")
    await apply("Crop 2 attachments?")
    const { text } = await host.turn(id, "go on")
    for (const kept of ["look at these", "STAYS 1", "[cropped: attached a.txt"]) expect(text).toContain(kept)
    expect(text).not.toMatch(/GONE|\[media\]/)
    host.provider.reset()
    await host.compact(id)
    await host.turn(id, "and now")
    expect(host.provider.requests.filter(({ raw }) => raw.includes("GONE"))).toEqual([])
  })

  test("the old steps of the current turn go, and its prompt and newest steps stay", async () => {
    const id = await desk.begin(["one long task", read(2000, "OLD"), read(2000, "OLD"), ...small(2), "finished"])
    await desk.openTree()
    await desk.tui.press("c", "t", "space")
    await desk.tui.waitFor("its 2 old steps")
    await apply("Crop 1 run of steps?")
    const { text } = await host.turn(id, "go on")
    expect(text).toMatch(/one long task[\s\S]*\[b1\] \[dropped: 2 steps[\s\S]*small 0[\s\S]*finished/)
    expect(text).not.toContain("OLD")
  })

  test("consumers group a file's reads and lead to the row, which search, money and the chart know too", async () => {
    const { tui } = desk
    const deep = { calls: [host.tools.result(`${filler(2000, "one")}\nthe NEEDLE is here`, "twice.md")] }
    await desk.begin(["read it", deep, "seen"], ["again", { calls: [host.tools.read("twice.md")] }, ...small(1), "ok"])
    expect(await desk.openTree()).toMatch(
      /budget \d+k[\s\S]*next ~\$[\d.]+ warm, ~\$[\d.]+ cold[\s\S]*T2 again +\$0\.\d+/,
    )
    await tui.press("g", "3", "g", "s", "t", "t")
    await tui.waitFor(/Consumers by file[\s\S]*▸ twice\.md · 2 items/)
    await tui.press("enter", "j", "p")
    await tui.waitFor("⊙ read twice.md")
    await tui.press("enter")
    await tui.waitFor(/compacts \d+k[\s\S]*─▲[\s\S]*▐.*read twice\.md/)
    await tui.type("/needle")
    await tui.waitFor(/the NEEDLE is here[\s\S]*2 rows/)
  })

  test("--free marks what it would take in the TUI, and takes it from any client", async () => {
    const { tui } = desk
    const logs = ["A", "B", "C"].map((name) => ({ calls: [host.tools.shell(`seq -f "${name} %018g" 950`)] }))
    const id = await desk.begin(["build", ...logs, { calls: [host.tools.shellResult("x")] }, ...small(3), "built"])
    await tui.submit("/crop --free 4k")
    await tui.waitFor(/Crop results · 1 marked · ~\d\.?\d?k reclaimed/)
    expect(await host.command(id, "/ctree crop --free 90k --apply")).toMatch(/Only ~\S+ of the 90k[\s\S]*system prompt/)
    const before = host.provider.last().tokens
    expect(await host.command(id, "/ctree crop --free 8k --apply")).toContain("Cropped 2 results")
    expect(before - (await host.turn(id, "go on")).tokens).toBeGreaterThan(8000)
  })

  test("a trim opens to why it was made and what it hid, and gives one item back", async () => {
    const { tui } = desk
    const big = Array.from({ length: 8 }, (_, index) => read(10_000, `big${index}-out`, `big${index}.txt`))
    const id = await desk.begin(["work", ...big, ...small(12), "finished"])
    expect(host.provider.last().text).not.toContain("big1-out")
    await desk.openTree()
    await desk.find("trimmed big")
    await tui.press("tab")
    await tui.waitFor(/The request had reached[\s\S]*not sent over[\s\S]*┊ ⚙ read big1\.txt/)
    while (!/▐.*┊ ⚙ read big1/.test(await tui.settle())) await tui.press("j")
    await tui.press("r")
    await tui.waitFor("Restored one step")
    const { text } = await host.turn(id, "go on")
    expect([text.includes("big0-out"), text.includes("big1-out")]).toEqual([false, true])
  })

  test("a record is rewritten from the decisions, and the model reads the new one alone", async () => {
    const { tui } = desk
    const trunk = await desk.begin(["start", "started"])
    await host.turn(await desk.branch("store"), "try it")
    host.provider.script("## Outcome\nUse Redis.")
    await tui.submit("/merge")
    await desk.answer("Use Redis.")
    await tui.waitFor("Merged store")
    desk.setEditor(`text=$(sed s/Redis/memory/ "$2"); echo "$text" > "$2"`)
    await desk.openTree()
    await tui.press("g", "d", "e")
    await tui.waitFor(/Use memory\.[\s\S]*Saved, /)
    expect((await host.turn(trunk, "so?")).text.match(/Use \w+\./g)).toEqual(["Use memory."])
  })

  test("a block's summary is rewritten in the editor, and undo brings the model's back", async () => {
    const { tui } = desk
    const id = await desk.begin(["hello", "hi"])
    await work(host, id, "alpha")
    await pruneWork(host, id, "alpha")
    desk.setEditor(`echo "My own words." > "$2"`)
    await desk.openTree()
    await desk.find("prune b1 alpha")
    await tui.waitFor(/▐.*b1 pruned/, 3000)
    await tui.press("e")
    await tui.waitFor("Saved, ")
    expect((await host.turn(id, "go on")).text).toMatch(/\[b1\].*\n*My own words\./)
    await host.command(id, "/ctree undo")
    expect((await host.turn(id, "again")).text).toMatch(/\[b1\].*\n*SUMMARY of alpha\./)
  })
}
