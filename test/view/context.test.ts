import { describe, expect, test } from "bun:test"
import { nextRequestOf, timelineOf } from "../../src/core/index.ts"
import { click } from "../../src/view/index.ts"
import { sessionIn } from "../../src/view/outline/sessions.ts"
import { gaugeLine } from "../../src/view/terminal/gauge.ts"
import { plainText } from "../../src/view/terminal/line.ts"
import { fat, SONNET, session, text } from "../story.ts"
import { useWorlds } from "../unit/world/index.ts"
import { plainSnapshot, Screen, snapshotOf } from "./screen.ts"

const newWorld = useWorlds()
const screenOf = (story, size = {}) => new Screen(plainSnapshot(story.entries), size)
const prompt = `Why?\n\n${text(2000, "pasted")}\n\nThanks.`

const reading = () =>
  session()
    .user(prompt)
    .tool("read", text(3000), "/project/a.ts")
    .tool("read", text(5000), "/project/b.ts")
    .reply("seen")
    .user("again")
    .tool("read", text(4000), "/project/a.ts")
    .tool("read", "tiny", "/project/c.ts")
    .reply("done")

describe("consumers", () => {
  test("list single items, largest first, and Enter goes to the row in its folded turn", () => {
    const screen = screenOf(reading()).press("consumers mark_unit")
    expect(screen.text).toMatch(
      /read b\.ts +5k.*\n.*read a\.ts +4k.*\n.*read a\.ts +3k.*\n.*pasted text, lines 3–\d+ +2k/,
    )
    expect(screen.press("go").cursor).toContain("read b.ts")
  })

  test("open with the five largest items under the sources, where the same keys work", () => {
    const screen = screenOf(reading()).press("consumers")
    expect(screen.text).toMatch(/total[\s\S]*Largest items *\n.*read b\.ts.*\n.*read a\.ts/)
    expect(screen.press("bottom up up up up go").cursor).toContain("read b.ts")
  })

  test("make one line of a file's reads, which opens and is marked whole", () => {
    const screen = screenOf(reading()).press("consumers mark_unit mark_unit")
    expect(screen.text).toMatch(/▸ a\.ts · 2 items +7k.*\n.*read b\.ts/)
    expect(screen.press("go mark").text).toMatch(/▾ a\.ts.*\n.*✂ read a\.ts +4k.*\n.*✂ read a\.ts +3k[\s\S]*2 marked/)
    expect(screen.press("crop").effect.intent.marks).toHaveLength(2)
  })

  test("open a source to its files, and crop and pin an item where it is listed", () => {
    const story = reading()
    const screen = screenOf(story).press("consumers go down down")
    const key = story.key("/project/b.ts")
    expect(screen.press("pin").effect.intent).toEqual({ kind: "pin", target: key })
    expect(screen.press("crop").effect.intent).toEqual({ kind: "crop", marks: [key] })
  })
})

test("the ends of a paste move, never past each other, and Esc marks nothing", () => {
  const screen = screenOf(reading()).press("crop").to("pasted text").press("mark")
  expect(screen.text).toMatch(/1 +Why\?[\s\S]*3 ✂ pasted 1:[\s\S]*more lines[\s\S]*\d {3}Thanks\./)
  expect(screen.press("back").text).toContain("0 marked")
  expect(screen.press("mark down fold_toggle top").text).toContain("lines 4–4 of")
  const [mark] = screen.press("down go go").effect.intent.marks
  expect(prompt.slice(...mark.split("@")[1].split("-").map(Number))).toMatch(/^pasted 2:.*\npasted 3:.*\n$/)
})

describe("money", () => {
  test("stands on each turn and step, and is tokens on a plan with no prices", () => {
    const story = session().user("go").reply("one", { cost: 0.25 }).reply("two", { cost: 0.5 })
    expect(screenOf(story).text).toMatch(/T1 go +\$0\.75.*\n.*one +\$0\.25.*\n.*two +\$0\.50/)
    const plan = session({ model: { ...SONNET, id: "plan", prices: undefined } })
      .user("go")
      .reply("one")
    expect(screenOf(plan).text).toMatch(/next ~\d+ uncached tokens warm, ~3k cold[\s\S]*one +Σ3k/)
  })

  test("for the next request has room in the header of 80 columns", () => {
    const { lines } = screenOf(session().turn("go", text(97_000)), { width: 80 })
    expect(lines[1]).toMatch(/next ~\$0\.03 warm, ~\$0\.38 cold +T1 reply · prompt 100k/)
  })

  test("for the next request is the cache's read price warm, and its write price cold", () => {
    const { tokens, dollars } = nextRequestOf(sessionIn(plainSnapshot(session().turn("go", text(97_000)).entries)))
    expect(tokens).toBeWithin(100_000, 100_100)
    expect(dollars.warm).toBeCloseTo(0.03, 3)
    expect(dollars.cold).toBeCloseTo(0.375, 3)
  })
})

describe("the chart", () => {
  test("marks limits, cuts and compactions where they were", async () => {
    const world = newWorld()
    world.story.turn("one", text(60_000)).turn("two")
    await world.crop(text(60_000))
    await world.step((story) => story.user("three").reply())
    world.story.compact().turn("four")
    const screen = new Screen(await snapshotOf(world)).press("lanes_context")
    const { points } = timelineOf(screen.view.session)
    expect(points.map(({ cut, isCompacted }) => (isCompacted ? "≡" : cut > 59_000 ? "✂" : "-")).join("")).toBe(
      "----✂≡-",
    )
    expect(screen.text).toMatch(/╌ compacts 170k[\s\S]*┄ budget 70k[\s\S]*─✂──≡──▲▲▲─/)
  })

  test("moves the cursor to a column's step, by key and by click", () => {
    const screen = screenOf(reading()).press("lanes_context previous_column previous_column previous_column")
    expect(screen.cursor).toContain("seen")
    const y = screen.lines.findIndex((line) => line.includes("▲▲"))
    screen.view = click(screen.view, screen.lines[y].indexOf("▲") - 1, y - 1)
    expect(screen.cursor).toContain("read b.ts")
  })

  test.each([20, 45, 79, 200])("fits %d columns, with no requests and with many", (width) => {
    for (const story of [session(), session().times(150, (told) => told.turn("go"))]) {
      const { lines } = screenOf(story, { width, height: 24 }).press("lanes_context previous_column")
      expect([lines.length, Math.max(...lines.map((line) => line.length)) <= width]).toEqual([24, true])
    }
  })
})

test("a narrow gauge drops the band before a budget that is near", () => {
  const { gauge } = sessionIn(plainSnapshot(session().turn("go", text(72_000)).entries))
  expect(plainText(gaugeLine(gauge, 50))).toContain("healthy · over budget 70k")
  expect(plainText(gaugeLine(gauge, 38))).toEndWith("k · over budget 70k")
})

test("a trim says why and what it saved, and an item that is restored is not trimmed again", async () => {
  const world = newWorld({ options: { strategies: { trim: { keepSteps: 2 } } } })
  const work = async (from, to) => {
    for (let number = from; number <= to; number++)
      await world.step((story) => story.tool("bash", text(11_000, `out${number}`), `make ${number}`))
  }
  world.story.user("go")
  await work(1, 14)
  const screen = new Screen(await snapshotOf(world), { width: 80 }).to("✂ ▸ trimmed").press("fold_toggle")
  expect(screen.lines.filter((line) => /┊ [^⚙]*…/.test(line))).toEqual([])
  expect(screen.text).toMatch(/had reached ~\S+k, over the budget of 70k[\s\S]*tokens not sent over \d+ request/)
  await world.act(screen.to("┊ ⚙ bash make 2 ").press("restore").effect.intent)
  expect(screen.show(await snapshotOf(world)).text).not.toContain("┊ ⚙ bash make 2")
  await work(15, 32)
  expect((await world.reads()).match(/out[1-9] 1:/g)).toEqual(["out2 1:"])
})

describe("search", () => {
  const story = session()
    .user(`${text(5000)}\nthe (Prompt's) end`)
    .tool("bash", `${fat}\nError: ENOSPC on /dev/sda\n${fat}`, "make")
    .tool("write", "ok", { input: { filePath: "a.ts", content: `${fat}\nconst written = 1` } })
    .reply(`${text(3000)}\nlast words`)

  test.each([
    ["enospc", "Error: ENOSPC on /dev/sda"],
    ["make sda", "ENOSPC on /dev/sda"],
    ["(prompt's)", "the (Prompt's) end"],
    ["written", "const written = 1"],
    ["last words", "last words"],
  ])("for %s shows the line that holds it", (query, line) => {
    expect(screenOf(story).search(query).text).toContain(line)
  })

  test("finds a row again once the word that it lacked is gone", () => {
    const screen = screenOf(story).search("enospcx")
    expect(screen.text).toContain("No row matches")
    expect(screen.search("enospc").text).toContain("ENOSPC")
  })
})
