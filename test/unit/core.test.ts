import { expect, test } from "bun:test"
import { lineFor } from "../../src/app/journal/tree-cache.ts"
import { spendOf } from "../../src/core/analysis/price.ts"
import { cleanLine, cleanText, excerpt, formatTokens } from "../../src/core/format.ts"
import type { JournalLine } from "../../src/core/journal/line.ts"
import { Tree } from "../../src/core/journal/tree.ts"
import { bindsThinking } from "../../src/core/model.ts"
import { project } from "../../src/core/projection/project.ts"
import { Projection } from "../../src/core/projection/projection.ts"
import { type Entry, entriesAfter, windowOf } from "../../src/core/transcript/entry.ts"
import { keyMaker, orderOf } from "../../src/core/transcript/key.ts"
import { fat, OPUS, SONNET, session } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

test("messages of one millisecond get keys of their own, in order", () => {
  const keyFor = keyMaker()
  const keys = [keyFor(5, "u"), keyFor(5, "u"), keyFor(5, "a"), keyFor(5, "a"), keyFor(6, "u")]
  expect(keys).toEqual(["5u0", "5u1", "5a0", "5a1", "6u0"])
  expect(keys.toReversed().sort((a, b) => orderOf(a) - orderOf(b))).toEqual(keys)
})

test("sizes and excerpts round and cut cleanly", () => {
  expect([999.4, 999.6, 4749, 99_960, 999_500].map(formatTokens)).toEqual(["999", "1k", "4.7k", "100k", "1M"])
  expect(excerpt(" a\n\n b ", 10)).toBe("a b")
  expect(excerpt("😀😀😀", 4)).toBe("😀…")
})

test("outside text loses escapes, controls and bidi overrides, and keeps its lines", () => {
  expect(cleanText("\u001b[31ma\u001b]0;title\u0007\r\nb\u202e\u0000\tc")).toBe("a\nb  c")
  expect(cleanLine(" 你好\r👩‍💻 ")).toBe("你好 👩‍💻")
})

test("only Claude from 5.1 on, and unknown names, bind their thinking", () => {
  const ids = [
    "claude-opus-5-1",
    "claude-sonnet-6",
    "my-gateway",
    "claude-opus-5-20261101",
    "claude-3-7-sonnet",
    "kimi-k2",
  ]
  expect(ids.filter((id) => bindsThinking({ providerID: "p", id }))).toEqual(ids.slice(0, 3))
})

test("a crop and its undo each drop only the thinking that they spoil", async () => {
  const world = newWorld({ model: OPUS })
  const turn = (name: string, output?: string) =>
    world.story.user(name).think(name, { signed: true }).tool("bash", output)
  const kept = async (model = OPUS) =>
    (await world.request(world.here, { model, purpose: "aside" }))
      .map((entry) => (entry.kind === "step" && !entry.reasoningDropped ? entry.reasoning : ""))
      .join("")
  turn("1", fat)
  turn("2")
  await world.crop(fat)
  turn("3")
  expect(await kept()).toBe("13")
  await world.ctree("undo")
  turn("4")
  expect([await kept(), await kept(SONNET)]).toEqual(["124", "1234"])
})

test("a pin spoils thinking only when it brings something back", async () => {
  const world = newWorld({ model: OPUS })
  const togglePin = () => world.act({ kind: "pin", target: world.story.key("first") })
  const dropped = async () => (await world.request()).filter((entry) => entry.kind === "step" && entry.reasoningDropped)
  world.story.turn("first", fat).user("second").think("hm", { signed: true }).tool("bash")
  await togglePin()
  await togglePin()
  expect(await dropped()).toHaveLength(0)
  await world.prune("m1", "m2")
  world.story.think("after the prune", { signed: true }).tool("bash")
  expect(await dropped()).toHaveLength(1)
  await world.ctree("undo")
  expect(await dropped()).toHaveLength(2)
})

test("the size is the provider's own figure until something is added", () => {
  const story = session({ fixed: 5000 }).user("four").reply("four")
  expect(new Projection(windowOf(story.entries), []).size).toEqual({ tokens: 5002, estimated: false })
  story.user("four").reply("", { status: "aborted", usage: undefined })
  expect(new Projection(windowOf(story.entries), []).size).toEqual({ tokens: 5003, estimated: true })
})

test("a branch's spend leaves out the history that it copied", () => {
  const trunk = session().user("a").reply("b", { cost: 1 })
  const branch = trunk.fork().user("c").reply("d", { cost: 0.1 })
  expect(spendOf(entriesAfter(branch.entries, trunk.key("b")))).toBe(0.1)
})

/** How often the fold and the projection look at a message or a line, with three blocks to ten messages. */
function workFor(messages: number): number {
  let looks = 0
  const watched = <Value extends object>(value: Value) =>
    new Proxy(value, { get: (target, field) => (++looks ? Reflect.get(target, field) : undefined) })
  const story = session({ model: OPUS, sent: () => [] })
  const { entries } = story.times(messages / 2, () => story.user("go").think("hm", { signed: true }).tool("bash"))
  const lines: JournalLine[] = []
  for (let block = 1; block <= messages * 0.3; block++) {
    const [from = "", to = "", tip = ""] = [0, block * 3 - 1, block * 3].map((index) => entries[index]?.key)
    const edits = [watched({ kind: "range", cause: "prune", from, to, keep: [], text: "s", block, freed: 1 } as const)]
    const data = { sessionID: "s", tip, edits: [] }
    const prune = lineFor({ type: "prune.applied", data: { ...data, edits, rewritten: 0, topic: "t" } }, "server")
    lines.push(prune)
    if (block % 2 === 0) lines.push(lineFor({ type: "action.undone", data: { ...data, target: prune.id } }, "tui"))
  }
  const { edits } = new Tree("s", lines.map(watched)).journalOf("s")
  const sent = project(entries.map<Entry>(watched), edits, { model: OPUS, answering: true })
  expect(sent.length).toBeLessThan(messages / 5)
  return looks
}

test("work grows linearly with messages and with nested and undone blocks", () => {
  expect(workFor(1000) / workFor(250)).toBeWithin(3.5, 4.5)
})
