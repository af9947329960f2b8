import { expect, test } from "bun:test"
import { join } from "node:path"
import { entriesOf } from "../../src/app/archive.ts"
import { compactionsBefore } from "../../src/core/projection/carry-over.ts"
import { firstTag } from "../../src/core/projection/tags.ts"
import { entryText } from "../../src/core/transcript/text.ts"
import { archiveFiles } from "../../src/store/archive-files.ts"
import { JournalFile } from "../../src/store/journal-file.ts"
import { session, text } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()
const archived = (world) => world.openStore("global", "").archive.list(world.trunk).length

async function prunedTurn(world, word: string) {
  const first = Number(/.*\[m(\d+)\]/s.exec(await world.reads())?.[1] ?? 0) + 1
  world.story.turn(`ask ${word}`, text(2000, word)).user("tidy up")
  await world.prune(`m${first}`, `m${first + 1}`)
  await world.step((story) => story.reply())
  return `m${first + 1}`
}

async function remove(world, id: string) {
  world.host.stored.delete(id)
  await world.half.sessionDeleted(id)
}

test("one id means another result on each of two branches, through two compactions", async () => {
  const world = newWorld()
  world.story.turn("start")
  const ids = []
  for (const word of ["left", "right"]) {
    world.here = world.trunk
    await world.branch(word)
    ids.push(await prunedTurn(world, word))
    await world.compact()
    world.story.turn("more")
    await world.compact()
    expect(await world.restart().call("recall", { id: ids.at(-1) })).toBe(text(2000, word))
  }
  expect(ids[0]).toBe(ids[1])
})

test("an item goes with the last session that holds its message, and not before", async () => {
  const world = newWorld()
  await prunedTurn(world, "shared")
  const shared = archived(world)
  const branch = await world.branch("side")
  await prunedTurn(world, "own")
  const journals = await world.nativeFork(world.trunk)
  await remove(world, branch)
  expect([shared > 0, archived(world)]).toEqual([true, shared])
  await remove(world, world.trunk)
  expect(archived(world)).toBe(shared)
  await remove(world, journals)
  expect(archived(world)).toBe(0)
})

test("a sweep leaves the archive of another OpenCode database alone", async () => {
  const world = newWorld()
  const { archive } = world.openStore("global", "")
  archive.save("ses_far", "another database", "ses_far", [
    { v: 1, kind: "reply", key: "1a0", text: "hi", reasoning: "" },
  ])
  await world.half.sweepArchive()
  expect(archive.list("ses_far")).toHaveLength(1)
})

test("what was hidden with no archive is archived before the compaction", async () => {
  const world = newWorld()
  const id = await prunedTurn(world, "old")
  world.openStore("global", "").archive.remove(world.trunk)
  await world.compact()
  expect(await world.call("recall", { id })).toBe(text(2000, "old"))
})

test("V1 gives its messages back, so nothing is copied", async () => {
  const world = newWorld({ generation: "v1" })
  await prunedTurn(world, "old")
  await world.compact()
  expect(archived(world)).toBe(0)
})

// Users have files like these. If this test fails, change the code and not the files.
test("a stored archive and its journal line open whole", () => {
  const fixtures = join(import.meta.dir, "..", "fixtures")
  const { lines } = new JournalFile(join(fixtures, "journal-compaction.jsonl")).read()
  const window = session({ start: 1788253300000 }).compact().entries
  const [line] = compactionsBefore(window, lines)
  expect(firstTag(window, lines)).toBe(3)
  expect(entriesOf(archiveFiles(fixtures).read("ses_1", line.data.archived)).map((entry) => entryText(entry))).toEqual([
    "User [m1]: follow the spec\n[Attached: spec.txt]\nUse tabs. [image]",
    'Assistant: Running it.\nCall: bash {"command":"npm test"}\nError [m2]: 1 failed',
  ])
})
