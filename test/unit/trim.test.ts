import { describe, expect, test } from "bun:test"
import { planTrim } from "../../src/core/index.ts"
import { cutEdits, proposeCuts } from "../../src/core/policy/trim-cuts.ts"
import { fat, OPUS, SONNET, type Story, session, text } from "../story.ts"
import { after, sessionOf } from "./story-session.ts"

const small = (story: Story) => story.tool("bash", "ok", "true")
const edit = (story: Story, filePath: string, tokens = 300) =>
  story.tool("edit", "Edited.", { input: { filePath, oldString: "old", newString: text(tokens, filePath) } })
const lines = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, at) => `${first + at}: a line of the file`).join("\n")

describe("what the rules would hide", () => {
  function proposed(story: Story, options = {}, canRecall = true) {
    const here = sessionOf(story, options)
    return cutEdits(here, proposeCuts(here, { keepSteps: 2, canRecall }))
  }
  const hides = (story: Story, said: string, options = {}) => {
    const key = story.key(said)
    const step = key.split(".")[0]
    return proposed(story, options).some((made) => made.key === key || (made.from <= step && step <= made.to))
  }

  test("an old step keeps its words and loses its calls, which are listed with their ids", () => {
    const story = session().user("go").tool("read", fat, "/project/a.ts")
    story.entries = story.entries.with(-1, { ...story.entries.at(-1), text: "I suspect the parser." })
    story.tool("read", fat, "/project/b.ts").fail("bash", text(300), "cd /project && make").times(2, small)
    expect(proposed(story).map((made) => made.text)).toEqual([
      "[b1] Your calls, trimmed:\nYou: I suspect the parser.\nm2-m3 read a.ts, b.ts\nm4 bash make (failed)",
    ])
  })

  test("a step with a protected result stays, and no block spans a prompt or an answer", () => {
    const story = session().user("go")
    story.parallel({ tool: "read", output: fat, on: "a.ts" }, { tool: "read", output: fat, on: "secrets/key" })
    story.tool("bash", fat).reply().user("more").tool("bash", fat).times(2, small)
    const [, , second, , , third] = story.entries.map((entry) => entry.key)
    expect(proposed(story, { protectedFilePatterns: ["secrets/**"] })).toMatchObject([
      { kind: "stub", key: story.key("a.ts") },
      { kind: "range", block: 1, from: second, to: second },
      { kind: "range", block: 2, from: third, to: third },
    ])
  })

  test("old edits go whole once newer work has filled the working set, unless their tool is protected", () => {
    const story = session().user("go")
    story.times(12, (told, number) => edit(told, `/project/file${number}.ts`, 1000)).times(2, small)
    expect([1, 12].map((number) => hides(story, `/project/file${number}.ts`))).toEqual([true, false])
    expect(proposed(story, { protectedTools: ["edit"] })).toEqual([])
    expect(proposed(story, {}, false)).toEqual([])
  })

  test("an old read stays while its file is being edited, also one that a command printed", () => {
    const story = session().user("go").tool("read", text(3000, "a"), "/project/a.ts")
    story.tool("bash", text(3000, "b"), "sed -n 1,300p src/b.ts").tool("read", text(3000, "c"), "/project/c.ts")
    edit(edit(story.times(20, small), "a.ts"), "/project/src/b.ts")
    expect(["a", "b", "c"].map((word) => hides(story, text(3000, word)))).toEqual([false, false, true])
  })

  test("a model that has read much and edited nothing keeps more of it", () => {
    const reading = () =>
      session()
        .user("go")
        .times(16, (told, n) => told.tool("read", text(1500, `f${n}`), `f${n}.ts`))
    const editing = reading().times(6, (told) => edit(told, "other.ts", 10))
    expect([reading(), editing].map((story) => hides(story.times(2, small), "f2.ts"))).toEqual([false, true])
  })

  test("a read that a later one covers goes although there is room, as deduplication's options allow", () => {
    const read = (story: Story, first: number, last: number) =>
      story.tool("read", lines(first, last), { input: { filePath: "/project/a.ts", offset: first } })
    const story = read(read(read(session().user("go"), 20, 80), 150, 250), 1, 200).times(2, small)
    const covered = (deduplication) => hides(story, lines(20, 80), { strategies: { deduplication } })
    expect([{}, { enabled: false }, { protectedTools: ["read"] }].map(covered)).toEqual([true, false, false])
    expect(hides(story, lines(150, 250))).toBe(false)
  })

  test("an old error beside a kept result is shortened, and keeps its start", () => {
    const story = session().user("go")
    story.parallel({ tool: "bash", output: fat, status: "error" }, { tool: "skill", output: "Be brief." })
    story.times(4, (told) => told.reply().user("next"))
    expect(proposed(story)).toMatchObject([{ cause: "error", head: 160 }])
    expect(proposed(story, { strategies: { purgeErrors: { enabled: false } } })).toMatchObject([{ cause: "trim" }])
    expect(proposed(story, { strategies: { purgeErrors: { protectedTools: ["bash"] } } })).toEqual([])
  })
})

describe("when a batch is made", () => {
  const trims = (story: Story, { minutes = 0, canWait = true, options = {} } = {}) =>
    planTrim(sessionOf(story, options), { canRecall: true, canWait, now: after(story, minutes) }) !== undefined
  const begun = (model = OPUS) => session({ model }).user("go")

  test("once ten steps have followed", () => {
    const story = begun().tool("bash", text(70_000)).times(9, small)
    expect([trims(story), trims(small(story))]).toEqual([false, true])
  })

  test("where the whole conversation is cached again, it takes every old step", () => {
    const story = begun()
      .times(7, (told) => told.tool("bash", text(10_000)))
      .times(14, small)
    const { edits } = planTrim(sessionOf(story), { canRecall: true, canWait: true, now: after(story) })
    expect(edits).toMatchObject([{ from: story.entries[1]?.key }])
  })

  test("not while the rewrite costs more than it frees, unless the cache is gone anyway", () => {
    const story = begun().user(text(60_000)).tool("bash", fat).times(10, small)
    expect([trims(story), trims(story, { minutes: 6 })]).toEqual([false, true])
    expect(trims(story.switchTo({ ...OPUS, id: "claude-opus-5-5" }))).toBe(true)
  })

  test("not just before a large result comes of age", () => {
    const story = begun().tool("bash", text(60_000)).times(150, small).tool("bash", fat).times(9, small)
    expect([trims(story), trims(story, { canWait: false }), trims(small(story))]).toEqual([false, true, true])
  })

  test("not if the session would be 3% dearer were it to end there, unless the user always wants it", () => {
    const worked = (steps: number) => begun().user(text(25_000)).tool("bash", text(50_000)).times(steps, small)
    expect([trims(worked(25)), trims(worked(150))]).toEqual([false, true])
    expect(trims(worked(25), { options: { strategies: { trim: { when: "always" } } } })).toBe(true)
  })

  test("not where so little can go that OpenCode's compaction is cheaper", () => {
    const crowded = (model) => begun(model).user(text(110_000)).tool("bash", text(30_000)).times(10, small)
    expect([SONNET, OPUS].map((model) => trims(crowded(model), { minutes: 6 }))).toEqual([false, true])
  })
})
