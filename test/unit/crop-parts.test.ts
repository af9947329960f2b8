import { describe, expect, test } from "bun:test"
import { loadSession } from "../../src/app/app.ts"
import { cropsByContent, partsOf, partText, pasteKey, project, stretchMark } from "../../src/core/index.ts"
import { withoutStretch } from "../../src/host/shared/cropped-words.ts"
import { fat, session, text } from "../story.ts"
import { useWorlds, wire } from "./world/index.ts"

const newWorld = useWorlds()
const log = `${text(3000, "pasted").trimEnd()}\n`
const prompt = `Why does this fail?\n\n${log}\nBe brief.`
const crop = (world, ...marks) => world.act({ kind: "crop", marks }, true)

describe("the stretch that is proposed", () => {
  const proposed = (typed) => partsOf(session().user(typed).entries[0]).map(partText)

  test.each([
    ["between paragraphs", prompt],
    ["in a fence", `Look:\n\`\`\`log\n${log}\`\`\`\nWhy?`],
    ["between single lines", `Why does this fail?\n${log}Be brief.`],
  ])("%s is the paste alone", (_, typed) => expect(proposed(typed)).toEqual([log]))

  test("with CRLF leaves the user's words too", () => {
    expect(proposed(prompt.replaceAll("\n", "\r\n"))).toEqual([log.replaceAll("\n", "\r\n")])
  })

  test("of one long line splits no character, and a short prompt has none", () => {
    const [paste] = proposed(`Fix: ${"😀".repeat(3000)} thanks`)
    expect([paste.isWellFormed(), paste.length > 5000, /Fix|thanks/.test(paste)]).toEqual([true, true, false])
    expect(proposed(text(400))).toEqual([])
  })
})

describe("a paste", () => {
  function pasted(setup = {}) {
    const world = newWorld(setup)
    world.story.user(prompt).reply("because").turn("thanks")
    return { world, key: pasteKey(world.story.key(prompt)) }
  }

  test("is shown before it goes, is journaled as offsets, and comes back on undo", async () => {
    const { world, key } = pasted()
    const before = await world.reads()
    await crop(world, key)
    expect(world.ui.questions[0].text).toMatch(/from: pasted 1:[\s\S]*to: [\s\S]*Frees ~3k tokens, and pays back/)
    expect(await world.reads()).toMatch(/fail\?\n\n\[cropped: pasted text, lines 3–\d+, ~3k .*\]\n\nBe brief\.\n\[m1\]/)
    expect(await Bun.file(world.journalPath).text()).not.toContain("quick brown")
    await world.ctree("undo")
    expect(await world.reads()).toBe(before)
  })

  test.each(["v1", "v2"])("on %s is recalled only with leave, also after a compaction", async (generation) => {
    const { world, key } = pasted({ generation })
    await crop(world, key)
    expect(await world.compact()).not.toContain("pasted 9:")
    expect(await world.call("recall", { query: "pasted 9:" })).not.toContain("quick brown")
    expect(await world.call("recall", { id: "m1" })).toContain(prompt)
    expect(world.permits).toContain("recall_cropped")
  })

  test("in the current request is not put back by a compaction", async () => {
    const world = newWorld()
    world.story.user(prompt).tool("bash").reply()
    await crop(world, pasteKey(world.story.key(prompt)))
    await world.compact()
    expect(await world.reads()).not.toContain("pasted 9:")
  })

  test("is left out of the exported page and of the reports, with the words around it kept", async () => {
    const { world, key } = pasted()
    await crop(world, key)
    const page = await Bun.file(/(?: to|Wrote) (\/.*)/.exec(await world.ctree("export"))[1]).text()
    expect(page).toContain("Be brief.")
    for (const report of ["consumers", "spend", "tree"])
      expect(page + (await world.ctree(`${report} --json`))).not.toContain("quick brown")
  })

  test("is never taken by --top or --auto, or while it is being answered", async () => {
    const { world } = pasted()
    await world.ctree("crop --auto --min-tokens 100 --older-than 0 --apply")
    await world.ctree("crop --top --apply")
    world.story.user(`${prompt}!`).streaming()
    await world.act({ kind: "crop", marks: [pasteKey(world.story.key(`${prompt}!`))] })
    expect(await world.reads()).not.toContain("cropped: pasted")
  })

  test("stays out when another plugin has rewritten the message, whose words are kept", async () => {
    const { world, key } = pasted()
    await crop(world, stretchMark(key, { start: 21, end: 21 + log.length }))
    const [entry] = await world.request()
    for (const given of [`Note.\n${prompt}`, prompt.replaceAll("fox", "***").replace("brief", "kind")]) {
      const sent = withoutStretch(given, entry)
      expect(sent).not.toContain("quick brown")
      expect([sent.split("\n")[0], sent.slice(-9)]).toEqual([given.split("\n")[0], given.slice(-9)])
    }
  })
})

test("an attached file goes alone, and leaves the folder's rules that came with it", async () => {
  const world = newWorld()
  const attachments = [
    { kind: "text", name: "a.ts", text: `${fat}Use tabs.`, instructions: "Use tabs." },
    { kind: "text", name: "b.ts", text: "small" },
  ]
  world.story.user("look", { attachments, instructions: "Use tabs." }).reply()
  await crop(world, `${world.story.key("look")}.0`)
  const [{ attachments: sent }] = await world.request()
  expect(sent.map(({ text }) => text)).toEqual([expect.stringMatching(/^\[cropped: attached a.ts.*Use tabs/s), "small"])
})

describe("steps", () => {
  function working() {
    const world = newWorld()
    world.story.user("go").tool("bash", fat).tool("read", text(500, "second"), { instructions: "Use tabs." })
    world.story.tool("bash", "third").reply("end")
    return { world, keys: world.story.entries.map(({ key }) => key) }
  }

  test("in a row share a block, which leaves their instructions and is recalled with leave", async () => {
    const { world, keys } = working()
    expect(await crop(world, keys[1], keys[2])).toContain("Cropped 1 run of steps")
    const read = await world.reads()
    expect(read).toMatch(/go\n[\s\S]*\[b1\] \[dropped: 2 steps[\s\S]*Use tabs\.[\s\S]*third/)
    expect(read).not.toContain("quick brown")
    expect(await world.call("recall", { query: "second 9" })).toStartWith("Nothing matches")
    expect(await world.call("recall", { id: "b1" })).toContain("output 9:")
    expect(world.permits).toContain("recall_cropped")
  })

  test("that are the newest, or hold a pin, stay", async () => {
    const { world, keys } = working()
    await world.act({ kind: "pin", target: world.story.key(fat) })
    await world.act({ kind: "crop", marks: [keys[1], keys[4]] })
    expect(await world.reads()).not.toContain("dropped")
  })
})

test("parts and steps are found by their content where the keys are not known", async () => {
  const tell = (story) => story.user(prompt).tool("bash", fat).tool("bash", "second").reply("end")
  const world = newWorld()
  const [first, step] = tell(world.story).entries
  await crop(world, pasteKey(first.key), step.key)
  const { entries } = tell(session())
  const { edits } = await loadSession(world.app, world.here)
  const read = wire(project(entries, cropsByContent(entries, edits))).join("\n")
  expect(read).toMatch(/Be brief[\s\S]*second/)
  expect(read).not.toContain("quick brown")
})
