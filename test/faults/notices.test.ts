import { expect, test } from "bun:test"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { type OnShow, watchNotices } from "../../src/tui/notices.ts"
import { count, useWorlds, type World } from "../unit/world/index.ts"

const newWorld = useWorlds()

function tuiOn(world: World, shown: OnShow | undefined) {
  const tui = { shown, said: [] as string[] }
  const { look } = watchNotices(
    world.newTui().journals,
    () => tui.shown,
    (text) => tui.said.push(text),
  )
  return Object.assign(tui, { look })
}

test("a fault shows with its cause in the doctor, the status and the log, also after a restart", async () => {
  const world = newWorld({ options: { debug: true } })
  expect(await world.ctree("doctor")).toContain("healthy")
  world.half.fault(world.trunk, new Error("the context call failed"))
  world.half.fault(undefined, { _tag: "StreamClosed" })
  world.restart()
  await world.ctree("help")
  for (const answer of [await world.ctree("doctor"), await world.ctree("status"), await world.run("doctor")]) {
    expect(answer).toMatch(/Fault.*the context call failed\n.*Fault.*StreamClosed/)
    expect(answer).not.toContain("healthy")
  }
  expect(readFileSync(join(dirname(world.journalPath), "debug.log"), "utf8")).toContain("the context call failed")
})

test("a fault is forgotten after a week, and with its session", async () => {
  const world = newWorld()
  const other = world.newSession()
  world.half.fault(other, new Error("one"))
  expect(await world.ctree("doctor")).toContain(`Fault in ${other}`)
  expect(await world.ctree("status")).not.toContain("Fault")
  await world.half.sessionDeleted(other)
  expect(await world.ctree("doctor")).toContain("healthy")
  world.half.fault(world.trunk, new Error("two"))
  const later = Date.now() + 8 * 86_400_000
  Date.now = () => later
  expect(await world.ctree("doctor")).toContain("healthy")
})

test("a notice that no TUI saw comes with the next answer and to the next TUI, once each", async () => {
  const world = newWorld()
  world.half.fault(world.trunk, new Error("unheard"))
  world.restart()
  expect(await world.ctree("tree", world.newSession())).not.toContain("unheard")
  expect(count((await world.ctree("tree")) + (await world.ctree("tree")), "unheard")).toBe(1)
  const tui = tuiOn(world, { session: world.trunk, view: "session" })
  await Promise.all([tui.look(), tui.look()])
  expect(tui.said).toEqual([expect.stringContaining("unheard")])
})

test("a notice goes to the TUIs that show its session, and waits in the others", async () => {
  const world = newWorld()
  const onIt = [0, 1].map(() => tuiOn(world, { session: world.trunk, view: "session" }))
  const others = [tuiOn(world, { session: world.newSession(), view: "session" }), tuiOn(world, undefined)]
  for (const _ of [0, 1]) {
    world.half.fault(world.trunk, new Error("here"))
    await Bun.sleep(5)
  }
  expect([...onIt, ...others].map(({ said }) => said.length)).toEqual([1, 1, 0, 0])
  expect(await world.ctree("tree")).not.toContain("here)")
})

test("a branch's notice shows in its tree, and a subagent's in the session that started it", async () => {
  const world = newWorld()
  world.story.turn("first")
  world.half.fault(await world.branch("side"), new Error("branch"))
  world.half.fault(world.newSession({ parentID: world.trunk }), new Error("subagent"))
  const tui = tuiOn(world, { session: world.trunk, view: "session" })
  await tui.look()
  tui.shown = { session: world.trunk, view: "tree" }
  await tui.look()
  expect(tui.said).toEqual([expect.stringContaining("(subagent)"), expect.stringContaining("(branch)")])
})

test("a fault that cannot be saved is still told", async () => {
  const world = newWorld({ options: { debug: true } })
  mkdirSync(join(world.folder, "data"), { recursive: true })
  writeFileSync(join(world.folder, "data", "opencode"), "a file in the way")
  world.half.fault(world.trunk, new Error("no room"))
  expect(await world.ctree("help")).toContain("no room")
})
