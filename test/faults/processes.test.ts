import { expect, test } from "bun:test"
import { join } from "node:path"
import * as fc from "fast-check"
import { kill, own } from "../../harness/cleanup.ts"
import { useWorlds, type World } from "../unit/world/index.ts"
import { fatTurns } from "./fat-turns.ts"

const newWorld = useWorlds()

function worker(job: "act" | "append", { folder }: World, wrapper: string[] = []) {
  const command = [...wrapper, process.execPath, join(import.meta.dir, "worker.ts"), job, folder]
  return own(Bun.spawn(command, { stdin: "pipe", stdout: "pipe", stderr: "inherit", detached: true }))
}

function sameSession() {
  const world = newWorld()
  world.story.entries = fatTurns().entries
  return world
}

test("kill -9 at random points in 200 actions loses no confirmed one, and the next process carries on", async () => {
  const world = sameSession()
  const confirmed: string[] = []
  for (const actions of await fc.sample(fc.integer({ min: 20, max: 40 }), { seed: 1, numRuns: 10 })) {
    const child = worker("act", world)
    let printed = ""
    for await (const chunk of child.stdout) {
      printed += Buffer.from(chunk)
      if (printed.split("\n").length > actions) await kill(child)
    }
    confirmed.push(...printed.split("\n").slice(0, -1))
    const tree = await world.restart().tree()
    expect([child.signalCode, confirmed.filter((id) => !tree.has(id))]).toEqual(["SIGKILL", []])
  }
  expect(new Set(confirmed).size).toBeGreaterThanOrEqual(200)
  expect(await world.reads()).toContain("[cropped")
  expect(await world.ctree("undo")).toStartWith("↶ Undid")
})

test("four processes append 1,000 lines each while a fifth reads, and none is lost, torn or out of turn", async () => {
  const world = newWorld()
  const store = world.openStore("global", "")
  const children = Array.from({ length: 4 }, () => worker("append", world))
  await Promise.all(children.map((child) => child.stdout.getReader().read()))
  for (const child of children) child.stdin.end()
  for (; children.some((child) => child.exitCode === null && !child.signalCode); await Bun.sleep(1)) store.read("ses_1")

  expect(store.health("ses_1")).toMatchObject({ lines: 4000, damaged: [] })
  const labels = store.read("ses_1").map((line) => (line.type === "label.set" && line.data.label?.split(" ")) || [])
  for (const { pid } of children)
    expect(labels.filter(([by]) => by === `${pid}`).map(([, number]) => Number(number))).toEqual([
      ...Array(1000).keys(),
    ])
})

test.skipIf(process.platform === "win32")(
  "storage that fills up mid-line refuses that action and keeps the rest",
  async () => {
    const world = sameSession()
    // A limit on file size holds for root too.
    const child = worker("act", world, ["sh", "-c", `trap '' XFSZ; ulimit -f 8; exec "$@"`, "sh"])
    const printed = (await new Response(child.stdout).text()).trim().split("\n")
    expect(printed.pop()).toContain("could not be saved, so nothing was changed")
    expect((await world.tree()).lines.map(({ id }) => id)).toEqual(printed)
    expect(await world.ctree("label with room again")).toStartWith("Labelled")
    expect((await world.tree()).lines).toHaveLength(printed.length + 1)
  },
)
