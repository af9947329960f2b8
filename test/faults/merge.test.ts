import { expect, test } from "bun:test"
import { runCommand } from "../../src/app/commands/run.ts"
import { catchUp } from "../../src/app/flows/transcript.ts"
import { count, ESC, useWorlds, type World } from "../unit/world/index.ts"

const newWorld = useWorlds()

/** The user is in the second of two branches from one point. */
async function rivals(options = {}) {
  const world = newWorld({ options: { archiveOnMerge: true }, ...options })
  world.story.turn("trunk work")
  const branches = []
  for (const name of ["a", "b"]) {
    world.here = world.trunk
    branches.push(await world.branch(name))
    world.story.turn(`try ${name}`)
  }
  return { world, branches }
}

const records = async (world: World) => count(await world.reads(world.trunk), "◆ Decision")
const copies = (world: World) => world.host.get(world.trunk).story.entries.filter(({ kind }) => kind === "copy").length

/** From its `last`th effect on the host or the journal on, the process can have no other. Returns what revives it. */
function dieAfter(world: World, last: number): () => boolean {
  let effects = 0
  const effect = () => {
    if (++effects > last) throw new Error("killed")
  }
  const { openStore } = world
  world.openStore = (...args) => {
    const store = openStore(...args)
    return { ...store, append: (...line) => [effect(), store.append(...line)] }
  }
  world.host.before = effect
  world.restart()
  return () => {
    world.openStore = openStore
    world.host.before = () => {}
    world.restart()
    return effects > last
  }
}

test("a process killed between any two steps of a tournament leaves it done once and undoable, or not done", async () => {
  const outcomes = new Set<number>()
  for (let last = 0, wasKilled = true; wasKilled; last++) {
    const { world, branches } = await rivals()
    const revive = dieAfter(world, last)
    world.ui.otherwise = ({ kind, text }) => (kind === "choose" && !text.includes("killed") ? "Accept" : ESC)
    await world.run("merge --tournament")
    wasKilled = revive()

    const statuses = () => Promise.all(branches.map((id) => world.status(id)))
    const landed = await records(world)
    outcomes.add(landed)
    expect(await statuses()).toEqual(landed ? ["rejected", "squashed"] : ["open", "open"])
    await catchUp(world.app, world.trunk)
    await catchUp(world.app, world.trunk)
    expect([await records(world), copies(world)]).toEqual([landed, landed])
    if (landed) await world.ctree("undo", world.trunk)
    expect([await records(world), await statuses()]).toEqual([0, ["open", "open"]])
  }
  expect([...outcomes]).toEqual([0, 1])
})

test("a process killed between the fork and its line leaves a fork that is adopted", async () => {
  const { world } = await rivals()
  const parent = world.here
  const revive = dieAfter(world, 1)
  await world.run("branch c")
  revive()
  expect((await world.tree()).childrenOf(parent)).toMatchObject([
    { status: "open", opened: { data: { kind: "native" } } },
  ])
})

test.each([true, false])("two TUIs that merge one branch land one record (server half: %p)", async (hasServerHalf) => {
  const { world } = await rivals({ hasServerHalf })
  const tuis = [world.newTui(), world.newTui()]
  const both = Promise.withResolvers()
  let waiting = 0
  const acceptTogether = async () => {
    if (++waiting === 2) both.resolve(undefined)
    return both.promise.then(() => "Accept")
  }
  for (const { ui } of tuis) ui.answers = [acceptTogether, "Cancel"]
  await Promise.all(tuis.map((tui) => runCommand(tui, "merge", world.here)))
  expect([await records(world), copies(world)]).toEqual([1, 1])
  expect(tuis.filter(({ ui }) => ui.questions[1]?.text.includes("Someone else changed this first"))).toHaveLength(1)
})

test("of two records that race into the file, only the first counts, and its undo does not wake the second", async () => {
  const { world } = await rivals()
  await world.run("merge", "Accept")
  const landed = (await world.tree()).lines.at(-1)
  if (landed) world.openStore("global", "").append({ ...landed, id: "e_rival" }, world.trunk)
  expect([(await world.tree()).stored.at(-1)?.id, await records(world)]).toEqual(["e_rival", 1])
  await world.ctree("undo")
  expect(await records(world)).toBe(0)
})
