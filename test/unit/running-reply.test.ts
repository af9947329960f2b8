import { expect, test } from "bun:test"
import { ESC, useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

async function busyBranch(options?: object) {
  const world = newWorld({ options })
  world.story.turn("first").turn("second")
  const side = await world.branch("side")
  world.story.user("work").streaming("half a rep")
  const asked: string[] = []
  const { choose, confirm } = world.ui
  world.ui.choose = (title, choices, text) => {
    asked.push([text, ...choices.map(({ detail }) => detail)].join("\n"))
    return choose.call(world.ui, title, choices, text) as never
  }
  world.ui.confirm = (title, text) => {
    asked.push(text)
    return confirm.call(world.ui, title, text)
  }
  return { world, side, asked }
}

test.each([
  [{}, "No summary"],
  [{ jumpSummary: "never" }, true],
])("with %j, a switch without a summary lets the reply carry on", async (options, answer) => {
  const { world, side, asked } = await busyBranch(options)
  await world.act({ kind: "jump", session: world.trunk }, answer)
  expect([world.here, await world.host.isBusy(side)]).toEqual([world.trunk, true])
  expect(asked[0]).toContain("carries on")
})

test("so does a fork", async () => {
  const { world, side, asked } = await busyBranch()
  await world.act({ kind: "jump", session: side, key: world.story.key("second") }, "No summary")
  expect(asked[0]).toContain("carries on")
  expect([world.here === side, await world.host.isBusy(side)]).toEqual([false, true])
})

test("Esc during a summary owns up to the reply that it stopped", async () => {
  const { world, asked } = await busyBranch()
  world.ui.during = (_stage, task, options) =>
    task({ signal: options?.cancellable ? AbortSignal.abort() : new AbortController().signal, detail() {} })
  const said = await world.act({ kind: "jump", session: world.trunk }, "Summarize what")
  expect(asked[0]).toContain("stops the reply")
  expect(said).toBe("Cancelled. The running reply was stopped. Nothing else was changed.")
})

test("so does a merge that is called off", async () => {
  const { world } = await busyBranch()
  expect(await world.run("merge", true, ESC)).toContain("The running reply was stopped.")
})

test.each(["merge", "merge --discard no"])("/%s says first that it stops the reply", async (line) => {
  const { world, side, asked } = await busyBranch()
  expect(await world.run(line, false)).toBe("Cancelled. Nothing was changed.")
  expect([asked[0], await world.host.isBusy(side)]).toEqual([expect.stringContaining("stops the reply"), true])
})
