import { describe, expect, test } from "bun:test"
import { lineFor } from "../../src/app/journal/tree-cache.ts"
import { Tree } from "../../src/core/journal/tree.ts"
import type { TreeSnapshot } from "../../src/core/screen.ts"
import { tipOf } from "../../src/core/transcript/entry.ts"
import { click, wantedSessions, wheel } from "../../src/view/index.ts"
import { fat, session } from "../story.ts"
import { useWorlds } from "../unit/world/index.ts"
import { plainSnapshot, Screen, snapshotOf } from "./screen.ts"

const newWorld = useWorlds()

const story = () =>
  session()
    .user("fix the parser")
    .tool("read", fat, "src/parser.ts")
    .fail("bash", "2 tests failed", "npm test")
    .reply("found it")
    .turn("add a test")
    .user("ship it")
    .tool("bash", "pushed", "git push")
    .reply("shipped")

const open = () => new Screen(plainSnapshot(story().entries))

/** The outline's own lines, without their figures. */
const rows = ({ lines, view }: Screen) =>
  lines.slice(6, 6 + view.outline.items.length).map((line) =>
    line
      .slice(1)
      .replace(/(?<=\S)( {2,}| ↯).*/, "")
      .trim(),
  )

describe("folds", () => {
  test("only the current turn is open at first, and a folded one carries its count, flags and tokens", () => {
    const screen = open()
    expect(screen.line("fix the parser")).toMatch(/● ▸3 +T1 fix the parser 1✗ 1⚠ .* 12k$/)
    expect(screen.text).not.toContain("npm test")
    expect(screen.text).toContain("git push")
    expect(screen.cursor).toContain("shipped")
  })

  test("open and close by hand, and closing from inside lands on the turn", () => {
    const screen = open().press("top fold_toggle down")
    expect(screen.cursor).toMatch(/read src\/parser.ts.*⚠.*space mark/)
    expect(screen.press("fold_close").cursor).toMatch(/fix the parser.*za open/)
    expect(screen.press("expand").text).toContain("npm test")
    expect(screen.press("collapse").text).toContain("npm test")
    expect(rows(screen.press("fold_all"))).toHaveLength(3)
    expect(rows(screen.press("open_all"))).toHaveLength(10)
  })
})

test("vim's motions go by row, turn and screen", () => {
  const long = session().times(60, (story, number) => story.turn(`question ${number}`))
  const screen = new Screen(plainSnapshot(long.entries), { height: 28 }).press("open_all top")
  expect(screen.press("next_turn next_turn").cursor).toContain("T3 ")
  expect(screen.press("down previous_turn").cursor).toContain("T3 ")
  expect(screen.press("top half_down").view.cursor.index).toBe(10)
  expect(screen.press("page_down").view.cursor.index).toBe(30)
  const { top } = screen.view.cursor
  expect(screen.press("screen_bottom").view.cursor).toMatchObject({ top, index: top + 17 })
  expect(screen.press("screen_top").view.cursor).toMatchObject({ top, index: top + 2 })
  expect(screen.press("bottom down").cursor).toContain("done: question 60")
})

test("each filter keeps its own rows, and the cursor returns to its row afterwards", () => {
  const screen = open().to("git push")
  const seen = ["no-tools", "tools-only", "user-only", "labeled", "all"].map((filter) => {
    expect(screen.press("filter").text).toContain(`filter: ${filter}`)
    return rows(screen).length
  })
  expect(seen).toEqual([4, 4, 3, 0, 6])
  expect(screen.press("filter").cursor).toContain("git push")
})

test("a search looks inside folds, needs every word, and n goes on after it is cleared", () => {
  const screen = open().search("BASH  test")
  expect(rows(screen)).toEqual([expect.stringContaining("npm test")])
  expect(screen.search("(").text).toContain('No row matches "("')
  expect(screen.search("parser.ts").press("back").cursor).toContain("read src/parser.ts")
  screen.search("bash").press("back")
  expect(screen.effect).toBeUndefined()
  expect(screen.press("top next_match").cursor).toContain("npm test")
  expect(screen.press("previous_match").cursor).toContain("git push")
  expect(screen.press("back").effect).toEqual({ kind: "close" })
})

test("n goes round the matches of a search without listing them again", () => {
  const screen = open().search("bash").press("bottom")
  const { outline } = screen.view
  expect(screen.press("next_match").cursor).toContain("npm test")
  expect(screen.press("previous_match").cursor).toContain("git push")
  expect(screen.view.outline).toBe(outline)
})

test("the cursor follows a streaming reply until the user moves", () => {
  const live = story().user("one more")
  const screen = new Screen(plainSnapshot(live.entries))
  expect(screen.text).toContain("not sent yet")
  expect(screen.show(plainSnapshot(live.tool("grep", "hit", "needle").entries)).cursor).toContain("needle")
  screen.press("up")
  expect(screen.show(plainSnapshot(live.streaming("well").entries)).cursor).toContain("one more")
})

test("a click selects, a second click folds, and the wheel scrolls", () => {
  const screen = open()
  screen.view = click(screen.view, 10, 6)
  expect(screen.cursor).toContain("fix the parser")
  screen.view = click(screen.view, 10, 6)
  expect(screen.text).toContain("npm test")
  screen.view = wheel(screen.view, 1, 10, 10)
  expect(screen.cursor).toContain("found it")
})

test("a compaction has a row that no fold hides", () => {
  const screen = new Screen(plainSnapshot(story().compact("All is well.").turn("next").turn("last").entries))
  expect(screen.press("fold_all").text).toContain("≡ compaction · All is well.")
})

test("a subagent nests under its call with its own cost, and is not a place to jump to", async () => {
  const world = newWorld()
  const child = world.newSession({ parentID: world.trunk })
  world.host.get(child).story.user("look around").reply("nothing here", { cost: 0.25 })
  world.story.user("explore").subagent(child).reply("ok")
  const screen = new Screen(await snapshotOf(world, [child])).to("explore the code")
  expect(screen.cursor).toContain("$0.25")
  expect(screen.press("expand down").cursor).toMatch(/┆ ● T1 look around/)
  expect(screen.press("go").effect).toBeUndefined()
})

test("subagents that call each other open only once", () => {
  const calling = (child: string, start: number) => session({ start }).user("go").subagent(child).entries
  const snapshot = plainSnapshot(calling("a", 1000))
  const transcripts = new Map([...snapshot.transcripts, ["a", calling("b", 100_000)], ["b", calling("a", 200_000)]])
  const screen = new Screen({ ...snapshot, transcripts }).press("expand bottom expand bottom expand")
  expect(screen.view.outline.items).toHaveLength(6)
})

describe("branches", () => {
  async function family() {
    const world = newWorld()
    world.story.turn("start")
    const left = await world.branch("left")
    world.story.turn("left work")
    world.here = world.trunk
    const right = await world.branch("right")
    world.story.turn("right work")
    const deep = await world.branch("deep")
    world.story.turn("deep work")
    world.host.get(world.trunk).story.turn("trunk goes on")
    return { world, left, right, deep }
  }

  test("stand at their anchors, with the active path open and the others folded", async () => {
    const { world } = await family()
    expect(rows(new Screen(await snapshotOf(world)).press("filter filter filter"))).toEqual([
      expect.stringMatching(/^⎇ /),
      "● T1 start",
      "├─⎇ ▸ left",
      "├─⎇ ▾ right",
      "│ ● T2 right work",
      "│ ├─⎇ ▾ deep ← here",
      "│ │ ● T3 deep work",
      "● T2 trunk goes on",
    ])
  })

  test("a jump names the session that first held the row, or a branch's tip", async () => {
    const { world, left } = await family()
    const screen = new Screen(await snapshotOf(world))
    const key = world.story.key("start")
    expect(screen.to("T1 start").press("go").effect).toMatchObject({ intent: { session: world.trunk, key } })
    expect(screen.press("next_branch go").effect).toEqual({ kind: "intent", intent: { kind: "jump", session: left } })
    expect(screen.press("expand down").cursor).toContain("left work")
    expect(screen.press("collapse").cursor).toContain("▸ left")
  })

  test("only what a branch added is asked for", async () => {
    const { world, left } = await family()
    const snapshot = await snapshotOf(world)
    const alone = { ...snapshot, transcripts: new Map([[world.here, world.story.entries]]) }
    const screen = new Screen(alone)
    expect(screen.text).toContain("right work")
    expect(wantedSessions(screen.view).get(left)).toBe(world.story.key("done: start"))
  })

  test("a deleted one stays as a row, and its child takes over its messages", async () => {
    const { world, right } = await family()
    const snapshot = await snapshotOf(world)
    const infos = new Map([...snapshot.infos].filter(([id]) => id !== right))
    const screen = new Screen({ ...snapshot, infos }).press("closed_branches")
    expect(screen.line("⎇ right")).toContain("deleted")
    expect(screen.text).toMatch(/\n ├─⎇ ▾ deep.*\n │ ● ▸2 +T2 right work/)
  })

  test("n finds a match in a folded one after the search is cleared", async () => {
    const { world } = await family()
    const screen = new Screen(await snapshotOf(world)).search("left work").press("back collapse bottom")
    expect(screen.text).not.toContain("left work")
    expect(screen.press("next_match").cursor).toContain("left work")
  })

  test("one that OpenCode's undo took back past its anchor leaves its parent's messages listed", async () => {
    const world = newWorld()
    world.story.turn("first").turn("second")
    await world.branch("side")
    world.story.entries = world.story.entries.slice(0, 3)
    world.story.turn("instead")
    expect(new Screen(await snapshotOf(world)).text).toMatch(
      /T1 first.*\n.*⎇ ▾ side.*\n.*T2 instead[\s\S]*\n ● .*T2 second/,
    )
  })

  test("one keeps what OpenCode's undo took from its parent, to be read from either and jumped to", async () => {
    const world = newWorld()
    const trunk = world.story.turn("first").turn("second")
    const side = await world.branch("side")
    trunk.entries = trunk.entries.slice(0, 3)
    const snapshot = await snapshotOf(world)
    expect(new Screen({ ...snapshot, current: world.trunk }).press("bottom expand").text).toMatch(/│ ● .*T2 second/)

    const { effect } = new Screen(snapshot).to("T2 second").press("go")
    if (effect?.kind === "intent") await world.act(effect.intent, "No summary")
    expect(world.ui.prefill).toBe("second")
    expect(world.here).not.toBe(side)
  })

  test("every one is read for the tree's spend, unless the host gives totals", async () => {
    const { world, left } = await family()
    const snapshot = await snapshotOf(world)
    const wanted = (shown: TreeSnapshot) => wantedSessions(new Screen(shown, { height: 6 }).view)
    expect(wanted(snapshot).get(world.trunk)).toBeNull()
    expect(wanted(snapshot).has(left)).toBe(true)
    const infos = new Map([...snapshot.infos].map(([id, info]) => [id, { ...info, cost: 1 }]))
    expect(wanted({ ...snapshot, infos }).has(left)).toBe(false)
  })

  test("200 in a chain, or side by side, all have a row", () => {
    const { entries } = story()
    const ids = ["ses", ...Array.from({ length: 200 }, (_, at) => `ses${at}`)]
    for (const parentOf of [(at: number) => ids[at] ?? "", () => "ses"]) {
      const fork = { tip: tipOf(entries), edits: [], kind: "explicit" as const, forkedAt: 0, without: [] }
      const journal = ids
        .slice(1)
        .map((sessionID, at) => ({ ...fork, sessionID, parentSessionID: parentOf(at) }))
        .map((data) => lineFor({ type: "branch.opened", data }, "tui"))
      const screen = new Screen({
        ...plainSnapshot(entries),
        tree: new Tree("ses", journal),
        current: "ses199",
        infos: new Map(ids.map((id) => [id, { id, title: id, created: 0 }])),
        transcripts: new Map([["ses199", entries]]),
      })
      expect(screen.view.outline.items.filter(({ row }) => row.kind === "branch")).toHaveLength(201)
      expect(screen.cursor).toContain("ses199 ← here")
    }
  })

  test("two of one name are told apart", async () => {
    const { world } = await family()
    world.here = world.trunk
    await world.branch("left")
    expect(new Screen(await snapshotOf(world)).text).toMatch(/left #1[\s\S]*left #2/)
  })

  test("a $1 trunk and three $0.10 branches total $1.30", async () => {
    const world = newWorld()
    world.story.user("start").reply("done", { cost: 1 })
    for (const name of ["a", "b", "c"]) {
      world.here = world.trunk
      await world.branch(name)
      world.story.user("go").reply("done", { cost: 0.1 })
    }
    const screen = new Screen(await snapshotOf(world))
    expect(screen.text).toContain("$0.10 here · $1.30 tree")
    expect(screen.line("⎇ ▸ a")).toContain("1 turn · $0.10")
  })
})
