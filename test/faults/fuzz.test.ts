import { expect, test } from "bun:test"
import { appendFileSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as fc from "fast-check"
import { parseOptions } from "../../src/app/options.ts"
import { describeAction } from "../../src/core/journal/describe.ts"
import { Tree } from "../../src/core/journal/tree.ts"
import { project } from "../../src/core/projection/project.ts"
import { JournalFile } from "../../src/store/journal-file.ts"
import { runs } from "../property/moves.ts"
import { fat, OPUS, session, text } from "../story.ts"
import { useWorlds } from "../unit/world/index.ts"

const newWorld = useWorlds()
const journal = readFileSync(join(import.meta.dir, "..", "fixtures", "journal-format-1.jsonl"))

function expectToFold(path: string) {
  const tree = new Tree("ses_1", new JournalFile(path).read().lines)
  const { entries } = session().turn("any")
  for (const id of ["ses_1", ...tree.branches.keys()]) {
    project(entries, tree.journalOf(id).edits, { model: OPUS, answering: true })
    expect(new Set(tree.pathTo(id)).size).toBe(tree.pathTo(id).length)
  }
  for (const line of tree.lines) expect(describeAction(line, tree)).toBeString()
}

test("a journal with any bytes changed folds, and reads the same in pieces as in one go", async () => {
  const path = join(newWorld().folder, "fuzzed.jsonl")
  const offset = fc.nat(journal.length - 1)
  const changes = fc.array(fc.tuple(offset, fc.oneof(fc.nat(255), fc.constantFrom(10, 13, 34, 48, 50, 125))))
  await fc.assert(
    fc.property(changes, fc.array(offset), (changed, cuts) => {
      const bytes = Buffer.from(journal)
      for (const [at, byte] of changed) bytes[at] = byte
      writeFileSync(path, "")
      const growing = new JournalFile(path)
      cuts.sort((a, b) => a - b).push(bytes.length)
      for (const [piece, end] of cuts.entries()) {
        appendFileSync(path, bytes.subarray(cuts[piece - 1] ?? 0, end))
        growing.read()
      }
      expect(growing.read()).toEqual(new JournalFile(path).read())
      expectToFold(path)
    }),
    runs(200),
  )
})

test("whole lines in any order, repeated or naming the wrong session, fold without a loop", async () => {
  const path = join(newWorld().folder, "shuffled.jsonl")
  const row = fc.tuple(fc.constantFrom(...journal.toString().split("\n").filter(Boolean)), fc.nat(3))
  await fc.assert(
    fc.property(fc.array(row, { maxLength: 60, size: "max" }), (rows) => {
      const shifted = rows.map(([line, by]) => line.replace(/ses_(\d)/g, (_, id) => `ses_${((id * (by + 1)) % 5) + 1}`))
      writeFileSync(path, shifted.join("\n"))
      expectToFold(path)
    }),
    runs(200),
  )
})

const anyText = fc.string({ unit: "binary", maxLength: 8 })

test("any /ctree line gets a clean answer, and a refused one changes nothing", async () => {
  const word = fc.constantFrom(..."tree status branch merge crop undo redo label decisions report doctor".split(" "))
  const flags =
    "--top --auto --apply --keep --keep= --min-tokens --older-than= --discard --yes --__proto__ -- - -x —top"
  const piece = fc.oneof(fc.constantFrom(...`${flags} " ' “ ” \\ [ ( { * ! b1 10k 1e9`.split(" "), " ", "\n"), anyText)
  const world = newWorld()
  world.story.turn("first", fat).turn("second")
  await fc.assert(
    fc.property(word, fc.array(fc.tuple(piece, fc.constantFrom(" ", " ", ""))), async (command, pieces) => {
      const before = (await world.tree()).lines.length
      const answer = await world.ctree(`${command} ${pieces.flat().join("")}`)
      expect(answer).not.toMatch(/That failed|^$|(?!\n)\p{Cc}/u)
      if (answer.includes("Usage:")) expect((await world.tree()).lines).toHaveLength(before)
    }),
    runs(1000),
  )
})

test("any prune input is carried out, or refused in words that the model can use", async () => {
  const id = fc.oneof(fc.constantFrom("m1", "m2", "M04", "m6", "b1", "b2", "m0"), fc.integer(), anyText, fc.jsonValue())
  const summary = fc.oneof(fc.constantFrom("short", "(b1)", "$& (b2)(b1)"), anyText, fc.jsonValue())
  const range = fc.oneof(
    fc.record({ start: fc.constantFrom("m1", "m3", "b1"), end: fc.constantFrom("m2", "m6"), summary }),
    fc.record({ start: id, end: id, summary }, { requiredKeys: [] }),
  )
  const ranges = fc.oneof(range, fc.array(range, { maxLength: 3 }), fc.array(range).map(JSON.stringify), fc.jsonValue())
  const input = fc.oneof(fc.record({ topic: fc.jsonValue(), ranges }, { requiredKeys: [] }), range, fc.jsonValue())
  await fc.assert(
    fc.property(fc.array(input, { minLength: 5 }), async (inputs) => {
      const world = newWorld()
      world.story.times(3, (story) => story.turn("work", text(500))).user("go on")
      for (const asked of inputs)
        expect(await world.call("prune", asked)).toMatch(/^(Pruned into|Nothing was pruned\. \S)/)
      await world.request()
      expect(world.notices).toEqual([])
    }),
    runs(100),
  )
})

test("any options give a full set", async () => {
  const names = [...Object.keys(parseOptions({}).options), "trim", "keep", "when", "__proto__", "constructor"]
  const given = fc.anything({ key: fc.constantFrom(...names), values: [fc.jsonValue({ maxDepth: 1 })] })
  await fc.assert(
    fc.property(given, (raw) => void expect(parseOptions(raw).options.strategies.trim.keepSteps).toBeGreaterThan(0)),
    runs(500),
  )
})
