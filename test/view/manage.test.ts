import { describe, expect, test } from "bun:test"
import stringWidth from "string-width"
import { commandTable } from "../../src/app/commands/table.ts"
import { TreesPage } from "../../src/tui/trees-page.ts"
import { press, remembered, withRemembered } from "../../src/view/index.ts"
import { keyLabel } from "../../src/view/terminal/key-hints.ts"
import { plainText } from "../../src/view/terminal/line.ts"
import { renderList } from "../../src/view/trees/lines.ts"
import { rowsOf, withQuery, withTrees } from "../../src/view/trees/list.ts"
import { session } from "../story.ts"
import { useWorlds } from "../unit/world/index.ts"
import { plainSnapshot, Screen, snapshotOf } from "./screen.ts"

const newWorld = useWorlds()
const fat = (word: string) => `${word} and more words\n`.repeat(900)

/** A trunk with two cropped results, and an open, a merged and an archived branch. The user is in the trunk. */
async function busyWorld() {
  const world = newWorld()
  world.story.user("read them").tool("read", fat("one"), "one.ts").tool("read", fat("two"), "two.ts").reply("seen")
  const ids: Record<string, string> = {}
  for (const name of ["live", "done", "shelved"]) {
    ids[name] = await world.branch(name)
    world.story.turn(`try ${name}`)
    world.here = world.trunk
  }
  await world.onRow(ids.done, "merge", "Accept")
  await world.onRow(ids.shelved, "archive")
  world.story.user("trunk goes on").tool("bash", fat("three")).tool("bash", fat("four")).reply("went on").turn("last")
  await world.crop(fat("one"), fat("two"))
  return { world, ids }
}

describe("branches", () => {
  test("closed and archived ones fold away with a count, and a key or a search shows them", async () => {
    const screen = new Screen(await snapshotOf((await busyWorld()).world))
    expect(screen.text).toContain("3 branches · 2 closed (zb shows)")
    expect(screen.text).not.toMatch(/⎇ ▸ (done|shelved)/)
    expect(screen.press("closed_branches").text).toMatch(/done +squashed[\s\S]*shelved +open · archived/)
    expect(screen.press("closed_branches").search("try shelved").text).toContain("⎇ ▾ shelved")
  })

  test("a key acts on the branch whose row or turn has the cursor", async () => {
    const { world, ids } = await busyWorld()
    const screen = new Screen(await snapshotOf(world)).to("live")
    const intent = { kind: "manage", command: "delete", session: ids.live }
    expect(screen.press("delete").effect).toEqual({ kind: "intent", intent })
    expect(screen.press("expand down delete").effect).toEqual({ kind: "intent", intent })
    expect(screen.press("bottom rename").effect).toEqual({ kind: "command", id: "rename" })
  })

  test("a new trunk is the main line, and the former one's later turns are a branch", async () => {
    const { world, ids } = await busyWorld()
    await world.onRow(ids.live, "trunk")
    world.here = ids.live
    const screen = new Screen(await snapshotOf(world))
    expect(screen.text).toMatch(/⎇ live ← here +trunk[\s\S]*read them[\s\S]*─⎇ ▸ Fix the build +former trunk/)
    expect(screen.line("try live")).toMatch(/^.● /)
    expect(screen.text).not.toContain("trunk goes on")
  })

  test("a named branch's anchor shows under labeled", async () => {
    const screen = new Screen(await snapshotOf((await busyWorld()).world)).press("filter filter filter filter")
    expect(screen.text).toMatch(/filter: labeled[\s\S]*○ seen[\s\S]*live/)
    expect(screen.text).not.toContain("went on")
  })

  test("the filter, the lanes and what is expanded come back, and a damaged memory is ignored", async () => {
    const snapshot = await snapshotOf((await busyWorld()).world)
    const before = new Screen(snapshot).press("filter lanes_off closed_branches").to("live").press("expand bottom")
    const after = new Screen(snapshot)
    expect(withRemembered(after.view, { filter: 7 })).toBe(after.view)
    after.view = withRemembered(after.view, JSON.parse(JSON.stringify(remembered(before.view))))
    expect(after.press("bottom").text).toBe(before.text)
  })
})

describe("hints", () => {
  const commands = commandTable({})
  const commandAt = (label: string) => commands.find(({ keys }) => keys?.[0] && keyLabel(keys[0]) === label)?.id

  /** The keys that the footer and the cursor's row name. */
  function hinted(screen: Screen): string[] {
    const footer = screen.lines.at(-1)?.trim().split(/ {2,}/) ?? []
    const onRow = / {3}(\S+ (?:expand|switch|restore|fold|open|mark)) /.exec(screen.cursor)?.[1]
    return [...footer, ...(onRow ? [onRow] : [])]
  }

  /** The hints that are refused or do nothing, with the cursor on each of `count` rows in turn. */
  function wrongHints(screen: Screen, count: number): string[] {
    const wrong = new Set<string>()
    for (let row = 0; row < count; row++) {
      for (const hint of hinted(screen)) {
        const id = commandAt(hint.split(" ")[0]) ?? "unbound"
        // These move or scroll, which does nothing at an end.
        if (["down", "up", "scroll_down"].includes(id)) continue
        const { view, effect } = press(screen.view, id)
        const after = Object.assign(Object.create(screen), { view })
        // Crop mode answers a mark with a caution.
        const isRefused = view.notice !== undefined && view.mode.kind !== "crop"
        const isDead = !effect && after.text === screen.text
        if (isRefused || isDead || id === "unbound") wrong.add(`${hint} on ${screen.cursor.slice(0, 30)}`)
      }
      screen.press("down")
    }
    return [...wrong]
  }

  test.each(["top", "crop", "inspector", "inspector_full", "filter", "filter_previous", "top down range"])(
    "after %s, on every row, no key that is named is refused or does nothing",
    async (keys) => {
      const screen = new Screen(await snapshotOf((await busyWorld()).world), { width: 200, height: 60 })
      screen.to("live").press(`expand closed_branches open_all ${keys} top`)
      expect(wrongHints(screen, screen.view.outline.items.length)).toEqual([])
    },
  )

  test.each(["top", "go", "mark_unit", "mark_unit mark_unit"])("nor among the consumers after %s", async (keys) => {
    const screen = new Screen(await snapshotOf((await busyWorld()).world), { width: 200, height: 60 })
    screen.press(`consumers ${keys}`)
    expect([screen.view.pane.kind, ...wrongHints(screen, 20)]).toEqual(["consumers"])
  })

  test("nor while choosing the lines of a paste", () => {
    const { entries } = session()
      .turn(`Why?\n${fat("log")}Thanks`)
      .turn("next")
      .turn("last")
    const screen = new Screen(plainSnapshot(entries), { width: 200 }).press("consumers mark_unit top mark mark")
    expect([screen.view.pane.kind, ...wrongHints(screen, 3)]).toEqual(["stretch"])
  })

  test.each(["", "live", "no such thing"])("nor in the list of trees, searched for %j", async (text) => {
    const { world } = await busyWorld()
    let calls = 0
    const options = { journals: world.app.journals, session: world.trunk, commands }
    for (let place = 0; ; place++) {
      const page = new TreesPage({ ...options, onGo: () => calls++, onLeave: () => calls++ })
      await new Promise<void>((resolve) => page.start(resolve))
      for (const key of [{ text }, "accept" as const]) page.type(key)
      const shown = () => page.lines().map(plainText)
      const hint = shown().at(-1).trim().split(/ {2,}/)[place]
      if (!hint) return expect(place).toBeGreaterThan(1)
      const before = [hint, calls, shown()]
      page.press(commandAt(hint.split(" ")[0]))
      expect([hint, calls, shown()]).not.toEqual(before)
    }
  })

  test("r restores one row of the last crop, where u undoes all of it", async () => {
    const screen = new Screen(await snapshotOf((await busyWorld()).world)).press("open_all").to("one.ts")
    expect([screen.cursor, screen.lines.at(-1)]).toEqual([
      expect.stringContaining("r restore"),
      expect.stringContaining("u undo"),
    ])
    expect(screen.press("restore").effect).toMatchObject({ intent: { kind: "restore", edits: [expect.any(String)] } })
    expect(screen.press("undo").effect).toEqual({ kind: "command", id: "undo" })
  })

  test("starting a range opens no turn", async () => {
    const screen = new Screen(await snapshotOf((await busyWorld()).world))
    const { length } = screen.view.outline.items
    expect(screen.press("range").view).toMatchObject({ mode: { kind: "range" }, outline: { items: { length } } })
  })
})

test.each([
  [
    "<path>/project/a.ts</path>\n<type>file</type>\n<content>\n1: let a\n\n(End of file - total 1 lines)\n</content>",
    "let a",
  ],
  ["<path>/project/src</path>\n<type>directory</type>\n<entries>\na.ts\n\n(1 entries)\n</entries>", "a.ts"],
  ["Read file /project/a.ts, lines 1-1\n1: let a", "let a"],
  ["task_id: ses_1 (for resuming)\n\n<task_result>\nAll clear.\n</task_result>", "All clear."],
])("the preview of %j is %j", (output, preview) => {
  const screen = new Screen(plainSnapshot(session().user("go").tool("read", output, "x").reply().entries))
  expect(/→ (.*?) {2}/.exec(screen.line("⚙"))?.[1]).toBe(preview)
})

test("a record's marker is on no row", async () => {
  const screen = new Screen(await snapshotOf((await busyWorld()).world), { width: 400 })
  expect(screen.press("filter_previous open_all").text).toContain("Decision: done")
  expect(screen.text).not.toContain("[ctree e_")
})

describe("the list of trees", () => {
  async function listed(width = 100) {
    const { world, ids } = await busyWorld()
    await world.ctree("label good state", ids.live)
    world.newSession({ title: `日本語 \x1b[31m${"long ".repeat(40)}` })
    const trees = await world.app.journals.projectTrees(world.trunk)
    const empty = { trees: undefined, current: world.trunk, commands: commandTable({}), query: "", isTyping: false }
    return { world, ids, list: withTrees({ ...empty, width, height: 20, index: 0, top: 0 }, trees) }
  }

  test.each([30, 60, 100, 160])("fits %d columns", async (width) => {
    const lines = renderList((await listed(width)).list, Date.now()).map(plainText)
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(width)
    expect(lines.join("\n")).not.toContain("\x1b")
    if (width >= 60) expect(lines.join("\n")).toMatch(/Fix the build.* \? +\?\n +⎇ live/)
  })

  test("a search finds closed branches, labels and records, with the cursor on the first", async () => {
    const { world, ids, list } = await listed()
    const found = (query: string) => {
      const searched = withQuery(list, query)
      const row = rowsOf(searched)[searched.index]
      return row && [row.kind, row.session]
    }
    expect(["SHELVED", "state good", "it works", "(("].map(found)).toEqual([
      ["branch", ids.shelved],
      ["label", ids.live],
      ["record", world.trunk],
      undefined,
    ])
  })
})
