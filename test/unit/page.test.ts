import { describe, expect, test } from "bun:test"
import { readFileSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { hasBrowser, openBrowser } from "../../harness/browser.ts"
import { sampleSessions } from "../../harness/index.ts"
import { toEntries } from "../../src/host/v1/entries.ts"
import { fat, text } from "../story.ts"
import { count, useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

const pathIn = (answer) => /(?: to|Wrote) (\/.*)/.exec(answer)[1]
const fileOf = (answer) => readFileSync(pathIn(answer), "utf8")
const SECRET = text(500, "SECRET")

describe("cropped text", () => {
  async function croppedInBranch() {
    const world = newWorld({ generation: "v1" })
    world.story.user("SECRET prompt of mine").tool("bash", "ok", "echo SECRET").reply("SECRET reply")
    world.story.user("read").tool("read", SECRET, "a.env").reply().turn("more")
    const side = await world.branch("side")
    await world.crop("SECRET prompt of mine", "a.env")
    world.here = world.trunk
    return { world, side }
  }

  test.each(["export", "export --json", "tree --out a", "tree --json --out a", "spend --json --out a"])(
    "is left out of /ctree %s in the trunk, although a branch cropped it",
    async (line) => {
      const { world } = await croppedInBranch()
      expect(fileOf(await world.ctree(line))).not.toContain("SECRET")
      expect(fileOf(await world.ctree(`${line} --include-cropped`))).toContain("SECRET")
    },
  )

  test("is in no answer, even when it is asked for", async () => {
    const { world } = await croppedInBranch()
    for (const line of ["tree", "spend", "consumers", "tree --include-cropped"])
      expect(await world.ctree(line)).not.toContain("SECRET")
  })

  test("stays out where it comes again, and after its session is deleted", async () => {
    const { world, side } = await croppedInBranch()
    world.story
      .user("SECRET prompt of mine")
      .tool("bash", SECRET)
      .tool("recall", `[m3]\n${SECRET.slice(0, 300)}`)
      .reply()
    world.host.stored.delete(side)
    const page = fileOf(await world.ctree("export"))
    expect(page).not.toContain("SECRET")
    expect(page).toContain("done: more")
  })

  test("stays out of a reply, an input, another result and a record that quote a line of it", async () => {
    const world = newWorld()
    const key = "API_KEY=SECRET-0123456789"
    world.story
      .user("look")
      .tool("read", `1: ${key}\n2: PIN=SECRET\n${fat}`, "a.env")
      .reply(`It has \`${key}\`, I see.`)
    world.story
      .user(`${"so ".repeat(15)}${key}`)
      .tool("bash", `one\nPIN=SECRET\ntwo`, `${"x ".repeat(45)}${key}`)
      .reply()
    await world.branch("side")
    world.story.turn("work")
    world.host.drafter = () => `## Outcome\nIt uses ${key}.`
    await world.run("merge", "Accept")
    await world.crop("a.env")
    const page = fileOf(await world.ctree("export"))
    expect(page).toContain("It has `[cropped]`, I see.")
    expect(page).toContain("one\n[cropped]\ntwo")
    for (const word of ["export", "tree", "spend", "consumers", "decisions"])
      expect(fileOf(await world.ctree(`${word} --json --out a`))).not.toMatch(/SECRET|API_K/)
    expect(page).not.toMatch(/SECRET|API_K/)
  })

  test("is only the paste or the attachment, where the rest of a message stays", async () => {
    const world = newWorld()
    const attachments = ["SECRET", "harmless"].map((text) => ({ kind: "text", name: "a.txt", text }))
    world.story.user("Why?\nSECRET\nThanks.", { attachments }).reply().turn("more")
    const [{ key }] = world.story.entries
    const edits = [{ start: 5, end: 12 }, 0].map((of) => ({ kind: "part", cause: "crop", key, of, text: "", freed: 1 }))
    const data = { sessionID: world.here, tip: key, edits, rewritten: 0 }
    await world.app.journals.commit({ type: "crop.applied", data }, "tui")
    const page = fileOf(await world.ctree("export"))
    expect(page).toContain("Why?\n[cropped]\nThanks.")
    expect(page).toContain("harmless")
    expect(page + (await world.ctree("consumers")) + (await world.ctree("spend"))).not.toContain("SECRET")
  })

  test("comes back with an undo", async () => {
    const { world, side } = await croppedInBranch()
    await world.ctree("undo", side)
    expect(fileOf(await world.ctree("export"))).toContain("SECRET reply")
  })

  test("does not take with it what another branch said at the same time", async () => {
    const world = newWorld()
    world.story.turn("start")
    await world.branch("side")
    world.story.user("SECRET aside")
    await Bun.sleep(3)
    world.host.get(world.trunk).story.turn("meanwhile")
    await Bun.sleep(3)
    world.story.reply().turn("last")
    await world.crop("SECRET aside")
    const page = fileOf(await world.run("export_page"))
    expect([page.includes("SECRET"), page.includes("done: meanwhile")]).toEqual([false, true])
  })
})

async function branched() {
  const world = newWorld()
  world.story.turn("shared start", fat)
  await world.branch("redis")
  world.story.turn("try redis")
  await world.run("merge", "Accept")
  world.story.turn("after the merge")
  await world.branch("later")
  world.story.turn("later work")
  return world
}

test("each message and record is on the page once, also when the trunk is gone", async () => {
  const world = await branched()
  const counts = (page) =>
    ["done: shared start", "done: try redis", "done: after the merge", "It works."].map((part) =>
      count(page.replace(/<table>.*?<\/table>/gs, ""), part),
    )
  expect(counts(fileOf(await world.run("export_page")))).toEqual([1, 1, 1, 1])
  world.host.stored.delete(world.trunk)
  const answer = await world.ctree("export")
  expect(answer).toContain("since it was deleted")
  expect(counts(fileOf(answer))).toEqual([1, 1, 1, 1])
})

test("V2's server says what it cannot reach, and the TUI reaches it", async () => {
  const world = newWorld()
  world.story.turn("long ago").compact().turn("lately")
  const answer = await world.ctree("export")
  for (const said of [answer, fileOf(answer)]) expect(said).toContain("all before its last compaction")
  expect(fileOf(answer)).not.toContain("long ago")
  expect(fileOf(await world.run("export_page"))).toContain("long ago")
})

test("the system prompt and a folder's rules are left out", async () => {
  const world = newWorld()
  world.story.turn("go").user("RULES", { author: "host", instructions: "RULES" }).reply()
  world.story.user("read").tool("read", "text\nRULES", { instructions: "RULES" }).reply()
  world.half.sawPrompt(world.here, async () => ({ system: [{ name: "agent", text: "RULES" }], tools: [] }))
  for (const line of ["export", "export --json", "consumers --json --out a"])
    expect(fileOf(await world.ctree(line))).not.toContain("RULES")
})

const MARKUP = `</pre></title></style>"'><script>document.title="ran"</script><img src=x.png><a href="x">&lt;\x1b[31m\u202e שלום עולם ${"w".repeat(300)}`

test.skipIf(!hasBrowser())("in a browser it loads nothing, shows text as text, and fits a phone", async () => {
  const [hostile, recorded] = [await branched(), newWorld()]
  hostile.host.get(hostile.trunk).info = { ...hostile.host.get(hostile.trunk).info, title: MARKUP }
  const attachments = [{ kind: "text", name: MARKUP, text: MARKUP }]
  hostile.story
    .user(MARKUP, { attachments })
    .think(MARKUP)
    .tool(MARKUP, MARKUP, MARKUP)
    .reply(MARKUP, { error: MARKUP })
  await hostile.ctree(`label ${MARKUP.slice(0, 90)}`)
  recorded.story.entries = toEntries((await sampleSessions().at(-1).load()).messages)

  await using browser = await openBrowser()
  const page = await browser.newPage({ viewport: { width: 360, height: 700 } })
  const events = []
  page.on("request", (request) => events.push(request.url()))
  page.on("console", (message) => events.push(message.text()))
  for (const world of [recorded, hostile]) {
    const url = pathToFileURL(pathIn(await world.run("export_page"))).href
    await page.goto(url)
    await page.evaluate(() => {
      for (const fold of document.querySelectorAll("details")) fold.open = true
    })
    expect(events.splice(0)).toEqual([url])
    expect(await page.locator("script, img, [style], a:not([href^='#'])").count()).toBe(0)
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  }
  expect(await page.title()).toStartWith("</pre></title>")
  expect(await page.locator("pre").last().innerText()).toBe(MARKUP.replace("\x1b[31m\u202e", ""))

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
  expect(await background()).toBe("rgb(255, 255, 255)")
  await page.emulateMedia({ colorScheme: "dark" })
  expect(await background()).toBe("rgb(20, 22, 26)")

  await page.reload()
  const reply = page.getByText("done: shared start", { exact: true })
  expect(await reply.isVisible()).toBe(false)
  await page.locator("figure rect").nth(1).click()
  await reply.waitFor({ timeout: 10_000 })
})
