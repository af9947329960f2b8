import { expect, test } from "bun:test"
import { fat } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

const FILES = { status: "status", tree: "tree", decisions: "decisions", report: "compression", doctor: "doctor" }

test.each(Object.entries(FILES))("/ctree %s can be printed from its JSON alone", async (word, file) => {
  const world = newWorld()
  world.story.user("go").tool("read", fat, "a.ts").reply().turn("more")
  await world.crop("a.ts")
  const trunk = world.here
  await world.branch("side")
  world.story.turn("side work")
  await world.run("merge", "Accept")

  const { report } = await import(`../../src/app/reports/${file}.ts`)
  const data = await report.read(world.app, trunk)
  const stored = JSON.parse(JSON.stringify(data))
  expect(stored).toEqual(data)
  const { title, rows } = report.toText(stored)
  expect(await world.ctree(word, trunk)).toStartWith(`${title}\n${rows.find(Boolean)}`)
})
