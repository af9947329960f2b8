import { expect, test } from "bun:test"
import { useWorlds } from "../unit/world/index.ts"

const newWorld = useWorlds()

async function onBranch() {
  const world = newWorld()
  world.story.turn("trunk work")
  const branch = await world.branch("redis")
  world.story.turn("try redis")
  return { world, branch, toTrunk: { kind: "jump", session: world.trunk } as const }
}

const FAILURES: [string, () => string | Promise<string>][] = [
  ["529 overloaded", () => Promise.reject(new Error("529 overloaded"))],
  ["cut off", () => Promise.reject(new Error("the reply was cut off at the length limit"))],
  ["wrote nothing", () => " \n"],
]

test.each(FAILURES)("a failed draft (%s) lands no record, and the branch stays open", async (reason, drafter) => {
  const { world, branch } = await onBranch()
  world.host.drafter = drafter
  expect(await world.run("merge")).toMatch(new RegExp(`${reason}.*stays open.*--no-llm`))
  expect(await world.status(branch)).toBe("open")
})

test.each(FAILURES)("a failed summary (%s) still moves, with a notice", async (reason, drafter) => {
  const { world, toTrunk } = await onBranch()
  world.host.drafter = drafter
  expect(await world.act(toTrunk, "Summarize what")).toMatch(new RegExp(`${reason}.*moved without a summary`))
  expect([world.here, (await world.reads()).includes("◇")]).toEqual([world.trunk, false])
})

test("Esc ends a draft that hangs: nothing moves or lands, and the next command runs", async () => {
  const { world, branch, toTrunk } = await onBranch()
  world.host.drafter = ({ onText }) => {
    onText("## Goal\nhalf")
    setImmediate(() => world.ui.pressEsc())
    return new Promise(() => {})
  }
  expect(await world.act(toTrunk, "Summarize what")).toBe("Cancelled. Nothing was changed.")
  expect(await world.run("merge")).toBe("Cancelled. Nothing was changed.")
  expect(world.ui.stages).toContain("Goal · 12 chars")
  expect(world.host.drafts.map(({ signal }) => signal.aborted)).toEqual([true, true])
  expect([world.here, (await world.tree()).lines.length]).toEqual([branch, 1])
})

test("a failed redraft keeps the draft before it", async () => {
  const { world } = await onBranch()
  world.host.drafter = () => (world.host.drafts.length === 1 ? "The first." : Promise.reject(new Error("500")))
  await world.run("merge", "Redraft", "Accept")
  expect(await world.reads()).toEndWith("The first.")
})
