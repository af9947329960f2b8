import { describe, expect, test } from "bun:test"
import { typeKey } from "../../src/view/index.ts"
import { sessionIn } from "../../src/view/outline/sessions.ts"
import { plainText } from "../../src/view/terminal/line.ts"
import { promptGauge, pruneStatus, sidebarCard, summaryCard } from "../../src/view/terminal/widgets.ts"
import { fat, text } from "../story.ts"
import { useWorlds, type World } from "../unit/world/index.ts"
import { Screen, snapshotOf } from "./screen.ts"

const newWorld = useWorlds()

function working(): World {
  const world = newWorld()
  world.story.user("read it").tool("read", fat, "big.ts").tool("read", text(300), "small.ts").reply("seen")
  world.story.user("test it").tool("bash", text(500), "npm test").reply("green").turn("last")
  return world
}

/** Carries out what the screen has asked for, and shows the result. */
async function carryOut(world: World, screen: Screen, ...answers: boolean[]) {
  if (screen.effect?.kind !== "intent") throw new Error(`Nothing was asked for:\n${screen.text}`)
  await world.act(screen.effect.intent, ...answers)
  screen.show(await snapshotOf(world))
}

describe("crop mode", () => {
  test("marks by rule, totals what that frees and when it pays back, and ends once it is applied", async () => {
    const world = working()
    const screen = new Screen(await snapshotOf(world)).press("crop mark_auto")
    expect(screen.cursor).toMatch(/\[✂\].*big.ts/)
    expect(screen.text).toMatch(/1 marked · ~12k reclaimed · pays back after 1 request/)
    await carryOut(world, screen.press("go"), true)
    expect(screen.view.mode.kind).toBe("browse")
    expect(screen.cursor).toMatch(/big.ts.*✂.*r restore/)
    expect(screen.lines[0]).toMatch(/~3\.\dk\/200k/)
    expect(screen.press("as_sent").cursor).toContain("[cropped: read big.ts")
    expect(screen.press("undo").effect).toEqual({ kind: "command", id: "undo" })
  })

  test("takes a tool's latest result only at the second press, and never the current turn", async () => {
    const screen = new Screen(await snapshotOf(working())).press("crop").to("small.ts")
    expect(screen.press("mark").text).toContain("it is the latest result of its tool")
    expect(screen.press("mark").cursor).toContain("[✂]")
    expect(screen.press("mark").cursor).toContain("[ ]")
    expect(screen.press("mark_unit bottom mark").text).toContain(
      "The current turn cannot be dropped, and it has no old steps.",
    )
  })

  test("ends once a paste is cropped, whose row can then be restored", async () => {
    const world = newWorld()
    world.story
      .user(`Why?\n\n${text(2000)}\n\nThanks.`)
      .reply()
      .turn("last")
    const screen = new Screen(await snapshotOf(world)).press("crop").to("pasted text")
    await carryOut(world, screen.press("mark go go"), true)
    expect(screen.view.mode.kind).toBe("browse")
    await carryOut(world, screen.press("fold_toggle down restore"))
    expect(await world.reads()).toContain("output 9:")
  })

  test("drops a whole turn from any of its rows", async () => {
    const world = working()
    const screen = new Screen(await snapshotOf(world)).press("mark_unit").to("npm test").press("mark go")
    await carryOut(world, screen, true)
    expect(await world.reads()).not.toContain("test it")
  })

  test("drops a turn around its pinned prompt, once", async () => {
    const world = working()
    const screen = new Screen(await snapshotOf(world)).to("test it")
    await carryOut(world, screen.press("pin"))
    await carryOut(world, screen.press("mark go"), true)
    expect(await world.reads()).toContain("test it")
    expect(screen.view.mode.kind).toBe("browse")
    expect(screen.to("test it").press("mark").text).toContain("all that the model reads of it is pinned")
  })

  test("shows its marks whatever the filter, and keeps them from a stray key", async () => {
    const screen = new Screen(await snapshotOf(working())).press("filter mark_auto")
    expect(screen.cursor).toMatch(/\[✂\].*big.ts/)
    expect(screen.press("range").text).toContain("1 marked")
    screen.view = typeKey(screen.press("search search").view, "cancel")
    expect(screen.text).toContain("1 marked")
  })

  test("refuses a pinned result", async () => {
    const world = working()
    const screen = new Screen(await snapshotOf(world)).press("open_all").to("big.ts")
    await carryOut(world, screen.press("pin"))
    expect(screen.cursor).toContain("⊙")
    expect(screen.press("mark").text).toContain("It cannot be cropped: it is pinned.")
  })
})

test("a pruned block is one row that opens to its summary and what it covers, and one key restores it", async () => {
  const world = working()
  await world.prune("m1", "m3", "Both files are fine.\nNothing else matters.")
  const screen = new Screen(await snapshotOf(world)).press("open_all").to("b1 pruned: old work")
  expect(screen.cursor).toMatch(/r restore +−12\.\dk/)
  expect(screen.text).not.toContain("big.ts")
  expect(screen.press("fold_open").text).toMatch(/┊ Nothing else matters\.[\s\S]*big\.ts.*✂/)
  expect(screen.press("inspector").text).toMatch(/Price +~\S+ cached again, paid back after/)
  await carryOut(world, screen.press("undo"))
  expect(await world.reads()).toContain(fat)
})

test("a block that begins in a dropped turn keeps its row", async () => {
  const world = working()
  await world.prune("m2", "m5")
  await world.crop("read it")
  expect(await world.reads()).toContain("The short of it.")
  expect(new Screen(await snapshotOf(world)).text).toContain("b1 pruned")
})

test("n opens the block that holds a match", async () => {
  const world = working()
  await world.prune("m1", "m3")
  const screen = new Screen(await snapshotOf(world)).search("big.ts").press("back collapse bottom")
  expect(screen.text).not.toContain("big.ts")
  expect(screen.press("next_match").cursor).toContain("big.ts")
})

test("a range runs from the first row to the end of a folded last turn", async () => {
  const world = working()
  const screen = new Screen(await snapshotOf(world)).press("top range next_turn go")
  const [from, to] = [world.story.key("read it"), world.story.key("green")]
  expect(screen.effect).toEqual({ kind: "intent", intent: { kind: "summarize", from, to } })
})

test("the decisions view lists a record, and Enter goes to its row", async () => {
  const world = working()
  await world.branch("cache")
  world.story.turn("try redis")
  await world.run("merge --no-llm", "## Outcome\nKeep it in memory.")
  world.story.turn("after").turn("and after")
  const screen = new Screen(await snapshotOf(world)).press("decisions")
  expect(screen.text).toMatch(/Confirmed records\n.*◆ cache .*✓ confirmed[\s\S]*Keep it in memory/)
  expect(screen.press("go").cursor).toContain("Decision: cache")
  expect(screen.press("closed_branches").line("⎇ ▸ cache")).toContain("squashed")
  await world.run("label later")
  expect(screen.show(await snapshotOf(world)).press("undo").effect).toEqual({ kind: "command", id: "undo" })
})

test("a record that a fork at its anchor did not take is not drawn as the fork's", async () => {
  const world = working()
  const { length } = world.story.entries
  await world.branch("cache")
  world.story.turn("try redis")
  await world.run("merge --no-llm", "## Outcome\nKeep it in memory.")
  world.story.turn("after")
  world.here = await world.nativeFork(world.trunk, length)
  expect(await world.reads()).not.toContain("Keep it in memory")
  expect(new Screen(await snapshotOf(world)).text).toMatch(/← here[\s\S]*Decision: cache/)
})

describe("the widgets", () => {
  const drawn = async (world: World, draw: typeof pruneStatus) =>
    draw(sessionIn(await snapshotOf(world)), 80)
      .map(plainText)
      .join("\n")

  test("show pressure while idle, and then the saving net of our own overhead", async () => {
    const world = working()
    expect(await drawn(world, pruneStatus)).toBe("prune idle")
    await world.prune("m1", "m3")
    expect(await drawn(world, pruneStatus)).toMatch(/^prune −7\d% · 11\.9k saved$/)
    expect(await drawn(world, summaryCard)).toMatch(/Pruned: old work\n.*12\.3k → \d+ tokens \(−99%\)/)
    expect(await drawn(world, sidebarCard)).toContain("✂ 1 edit · ~12.3k hidden")
  })

  test("show the same gauge as the header", async () => {
    const world = working()
    await world.branch("side")
    const [, gauge = "missing"] = (await drawn(world, promptGauge)).split("⎇ side · ")
    expect(new Screen(await snapshotOf(world), { width: 160 }).lines[0]).toEndWith(gauge)
    expect(await drawn(world, sidebarCard)).toContain(gauge)
  })
})
