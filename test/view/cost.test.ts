import { describe, expect, test } from "bun:test"
import { cacheMissesOf } from "../../src/core/analysis/cache-misses.ts"
import { consumersOf } from "../../src/core/analysis/consumers.ts"
import { type Warned, warningFor } from "../../src/core/analysis/gauge.ts"
import { render } from "../../src/view/index.ts"
import { sessionIn } from "../../src/view/outline/sessions.ts"
import { gaugeLine } from "../../src/view/terminal/gauge.ts"
import { plainText } from "../../src/view/terminal/line.ts"
import { fat, MINI, OPUS, SONNET, session, text } from "../story.ts"
import { useWorlds } from "../unit/world/index.ts"
import { plainSnapshot, Screen, snapshotOf } from "./screen.ts"

const newWorld = useWorlds()

function gaugeAt(tokens: number, model: typeof SONNET | undefined) {
  const usage = { input: tokens - 1, output: 1, reasoning: 0, cacheRead: 0, cacheWrite: 0 }
  const { entries } = session({ model }).user("hi").reply("ok", { usage })
  return sessionIn({ ...plainSnapshot(entries), models: model ? [model] : [] }).gauge
}

describe("the gauge", () => {
  test("has bands by the window, or by size when that is unknown, and is red before the host compacts", () => {
    const bands = (model: typeof SONNET | undefined, ...sizes: number[]) =>
      sizes.map((size) => gaugeAt(size, model).band)
    expect(bands(SONNET, 49_000, 50_000, 120_000, 160_000)).toEqual(["low", "healthy", "filling", "red"])
    expect(bands(undefined, 7000, 8000, 32_000, 64_000)).toEqual(["low", "healthy", "filling", "red"])
    expect(bands(MINI, 15_000)).toEqual(["red"])
  })

  test("names a sharp rise and its source, and colours only its bar and arrow", () => {
    const story = session().turn("hello").user("read it").tool("read", text(24_000)).reply("seen")
    const line = gaugeLine(sessionIn(plainSnapshot(story.entries)).gauge, 80)
    expect(plainText(line)).toMatch(/^ctx ▓░░░░ 27k\/200k · low · budget 70k · 11% cached ▲ \+12% \(read\)$/)
    const coloured = line.filter(({ role }) => role !== "text" && role !== "muted")
    expect(plainText(coloured)).toMatch(/^[▓░ ▲]+$/)
  })

  test("counts the system prompt right after a compaction, and forgets the old cache", () => {
    const story = session({ fixed: 9000 }).turn("read", fat).turn("more").compact(text(1000), { keepTurns: 1 })
    const gauge = sessionIn(plainSnapshot(story.entries)).gauge
    expect(gauge).toMatchObject({ estimated: true, cached: undefined, trend: undefined })
    expect(gauge.tokens).toBeWithin(10_000, 10_100)
  })

  test("knows the model after a compaction that kept no step", () => {
    expect(sessionIn(plainSnapshot(session().turn("read").compact(text(100)).entries)).model).toBeDefined()
  })

  test("warns once on entering red and once before compaction, and again only after a real fall", () => {
    let warned: Warned = {}
    const told = [100, 154, 155, 163, 165, 140, 156, 100, 156].map((thousands) => {
      const warning = warningFor(gaugeAt(thousands * 1000, SONNET), warned)
      warned = warning.warned
      return /red|compacts/.exec(warning.text ?? "")?.[0] ?? "-"
    })
    expect(told.join(" ")).toBe("- red - compacts - - - - red")
  })
})

test("a cache miss is marked with its cause", async () => {
  const world = newWorld()
  world.story.user("go").tool("read", fat, "a.ts").tool("read", text(5000), "b.ts").reply().turn("warm")
  await world.crop("a.ts")
  world.story.user("after the crop")
  await world.step((story) => story.reply("cold"))
  const snapshot = await snapshotOf(world)
  expect(new Screen(snapshot).cursor).toContain("↯ cache miss: edit")

  const story = session().turn("a").idle(9).turn("b").switchTo(OPUS).turn("c").turn("d").compact().turn("e")
  const causes = [...cacheMissesOf(story.entries, []).values()].map(({ cause }) => cause)
  expect(causes).toEqual(["idle", "model switch", "compaction"])
})

describe("consumers", () => {
  const prompt = {
    system: [{ name: "/project/AGENTS.md", text: text(900, "rule") }],
    tools: [{ name: "read", description: text(700), schema: {} }],
  }
  const story = session()
    .user("go")
    .think(text(200))
    .tool("read", fat, "a.ts")
    .tool("read", text(400))
    .reply()
    .turn("x")
  const snapshot = { ...plainSnapshot(story.entries), prompt }

  test("give each source the share that its text has, and move a cropped result to the stubs", async () => {
    const world = newWorld()
    world.story.user(text(1000)).tool("read", text(8000), "a.ts").tool("bash", text(4000)).reply(text(2000)).turn("x")
    const sizes = async () =>
      Object.fromEntries(
        consumersOf(sessionIn(await snapshotOf(world)), undefined).map((one) => [one.name, one.tokens]),
      )
    const near = (tokens: number) => expect.closeTo(tokens, -2)
    const rest = { bash: near(4000), "assistant text": near(2000), "your messages": near(1000) }
    expect(await sizes()).toMatchObject({ read: near(8000), ...rest })
    await world.crop("a.ts")
    expect(await sizes()).toMatchObject({ stubs: near(20), ...rest })
    expect(await sizes()).not.toHaveProperty("read")
  })

  test("page with PgDn, and give way to an inspector that they had covered", () => {
    const screen = new Screen(snapshot).press("inspector consumers")
    expect(screen.press("scroll_down").view.pane).not.toMatchObject({ index: 0 })
    expect(screen.press("inspector").text).toContain("│ Summary")
  })

  test("copy a part of the prompt, and start a crop of a tool", () => {
    const screen = new Screen(snapshot).press("consumers down expand down")
    expect(screen.cursor).toContain("AGENTS.md")
    expect(screen.press("copy").effect).toEqual({ kind: "copy", text: text(900, "rule") })
    expect(screen.press("top crop go").effect).toMatchObject({ intent: { marks: [story.key("a.ts")] } })
  })
})

describe("lanes", () => {
  const story = session().user("a").tool("bash", "ok", { seconds: 20 }).reply().idle(120).switchTo(OPUS).turn("b")
  const lanes = ({ lines }: Screen) => lines.slice(2, 5).map((line) => line.slice(7, -14).trimEnd())

  test("put every event on one axis, with a thick rule at a model switch and a mark for idle time", () => {
    expect(lanes(new Screen(plainSnapshot(story.entries)))).toEqual([
      "▆       │      ▆",
      "  ▆   ▆ ┃ ┄2h┄   ▆   █",
      "    ▆   │          ▆",
    ])
  })

  test("are as wide as events were long on the duration scale, and follow the filter", () => {
    const screen = new Screen(plainSnapshot(story.entries))
    expect(lanes(screen.press("lanes_duration"))[2]).toMatch(/^ +▆{10} +│ +▆$/)
    expect(lanes(screen.press("filter"))[2]).not.toContain("▆")
  })

  test("light a folded turn whole, and keep the cursor in their window over a track of the failures", () => {
    const long = session()
      .user("first")
      .fail("bash")
      .reply()
      .times(80, (story, number) => story.turn(`t${number}`))
    const screen = new Screen(plainSnapshot(long.entries))
    expect(screen.lines[5]).toMatch(/^ ◂\d+ +╹─+━+─/)
    expect(screen.press("top").lines[5]).toMatch(/^ ─+ ╹━+─/)
    expect(render(screen.view)[2]?.filter((span) => span.selected)).toHaveLength(7)
  })
})
