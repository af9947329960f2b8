import { afterEach, beforeAll, describe, expect, test } from "bun:test"
import { rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { filler, HOSTS, ONE_PIXEL_PNG, type ProviderRequest, until, useHost } from "../../harness/index.ts"
import {
  compactAll,
  expectWhole,
  longWork,
  RULE,
  readUnderRule,
  recallWhole,
  resultWith,
  search,
  sent,
  stepsOf,
  todoList,
  workUntilTrimmed,
} from "./hiding-story.ts"
import { countOf, croppedByHand, pruneWork, work, workedOn } from "./pruning-story.ts"
import { type TuiUser, tuiUser } from "./tui-half.ts"

const numbered = (count: number, name: string) => Array.from({ length: count }, (_, index) => `${name}${index}-out`)

describe.each(HOSTS)("compaction on %s", (kind) => {
  const host = useHost(kind, {
    permissions: { edit: "ask" },
    extraPlugins: [join(import.meta.dir, "plugins/clock-plugin")],
  })
  let user: TuiUser
  beforeAll(async () => {
    user = await tuiUser(host)
  })
  afterEach(() => expect(host.provider.violations).toEqual([]))

  const compactions = () => host.provider.requests.filter((request) => request.kind === "compaction")

  describe("what is put back", () => {
    const MARKERS = ["THE-RECORD", "PINNED-WORDS", "PINNED-RESULT", RULE, "THE-REASON"]
    if (kind === "v1") MARKERS.push("OPEN-ITEM")
    const ONCE_EACH = Object.fromEntries(MARKERS.map((marker) => [marker, 1]))
    const counts = ({ text }: ProviderRequest) =>
      Object.fromEntries(MARKERS.map((marker) => [marker, countOf(text, marker)]))

    let original: string
    beforeAll(async () => {
      const id = await workedOn(host, "alpha")
      await user.decide(id, "THE-RECORD")
      await host.turn(id, "PINNED-WORDS", stepsOf(host.tools.shellResult("PINNED-RESULT"), readUnderRule(host)))
      for (const marker of ["PINNED-WORDS", "PINNED-RESULT"]) await user.pin(id, marker)
      host.provider.script(...stepsOf(host.tools.write("schema.sql", "drop table users;")))
      await host.send(id, "fix the schema")
      await host.replyPermission(await until(async () => (await host.permissions(id))[0]), "reject", "THE-REASON")
      await host.idle(id)
      if (kind === "v1") await host.turn(id, "plan it", stepsOf(todoList("STALE-ITEM"), todoList("OPEN-ITEM")))
      original = id
    }, 60_000)

    test("records, pins, instructions and the newest todo list are sent once, after each compaction and in a fork", async () => {
      const id = await host.fork(original)
      for (const _ of [1, 2]) {
        await compactAll(host, id)
        const request = await host.turn(id, "go on")
        expect(sent(request, "alpha-out", "STALE-ITEM")).toEqual([])
        expect(counts(request)).toEqual(ONCE_EACH)
      }
      expect(counts(await host.turn(await host.fork(id), "go on"))).toEqual(ONCE_EACH)
    })

    test("what the host's kept tail still holds is not sent twice", async () => {
      const id = await host.createSession()
      for (const text of ["hello", filler(17_000, "long")]) await host.turn(id, text)
      await host.turn(id, "PINNED-WORDS", stepsOf(host.tools.shellResult("PINNED-RESULT"), readUnderRule(host)))
      for (const marker of ["PINNED-WORDS", "PINNED-RESULT"]) await user.pin(id, marker)
      await host.compact(id)
      expect(counts(await host.turn(id, "go on"))).toMatchObject({ "PINNED-WORDS": 1, "PINNED-RESULT": 1, [RULE]: 1 })
    })

    test("a folder's AGENTS.md is still sent when the model reads there again", async () => {
      const id = await host.fork(original)
      await compactAll(host, id)
      const request = await host.turn(id, "look again", stepsOf(host.tools.result("more", "pkg/other.txt")))
      // The host attaches it again. Taking ours away then would break the cache.
      expect(countOf(request.text, RULE)).toBe(2)
    })

    test.each([
      ["the session's first", () => host.createSession()],
      ["a later one", () => workedOn(host, "alpha")],
    ])("the current request is sent once after compactions in the middle of its turn: %s", async (_, session) => {
      const fillUp = () => [
        ...stepsOf(...numbered(3, "big").map((marker) => host.tools.result(filler(10_000, marker)))),
        { calls: [host.tools.result("small")], usage: { input: 195_000 } },
      ]
      await host.turn(await session(), "THE-TASK: rename the helper", [...fillUp(), ...fillUp()])
      expect(compactions()).toHaveLength(2)
      const chats = host.provider.requests.filter((request) => request.kind === "chat").slice(-8)
      expect(chats.map(({ text }) => countOf(text, "THE-TASK"))).toEqual(Array(8).fill(1))
    })

    test("pins too large for the window cause no further compaction, and those left out are named and recall", async () => {
      const id = await host.createSession()
      const pins = []
      for (const name of ["alpha", "beta", "gamma", "delta"]) {
        pins.push(resultWith(await work(host, id, name, 9000), `${name}-out`))
        await user.pin(id, `${name}-out`)
      }
      await host.turn(id, "say a lot", [filler(17_000, "long")])
      await host.turn(id, "thanks")
      await host.compact(id)
      await host.turn(id, "go on", [], { model: "mock/small" })
      const before = compactions().length
      const request = await host.turn(id, "and on", stepsOf(host.tools.result("small")))
      expect(compactions()).toHaveLength(before)
      const leftOut = pins.filter(({ text }) => !request.text.includes(text))
      expect(leftOut).not.toBeEmpty()
      expect(request.text.match(/\bm\d+\b/g)).toEqual(expect.arrayContaining(leftOut.map((pin) => pin.id)))
      await host.turn(id, "back to the large model", [], { model: "mock/big" })
      for (const pin of leftOut.slice(0, 1)) expectWhole(await recallWhole(host, id, pin.id), pin.text)
    })
  })

  describe("after trimming", () => {
    test("the summariser gets the trimmed results back, and not what the user cropped", async () => {
      const { id } = await croppedByHand(host)
      await host.turn(id, "run the job", stepsOf(host.tools.shellResult(filler(300, "job-out"))))
      expect(sent(await workUntilTrimmed(host, id), "job-out")).toEqual([])
      await compactAll(host, id)
      const trimmed = ["job-out", ...numbered(8, "big")]
      expect(sent(host.provider.last("compaction"), "fat-out", ...trimmed)).toEqual(trimmed)
    })

    test("the summariser gets only as many back as fit its window", async () => {
      const id = await host.createSession()
      for (const _ of [1, 2, 3]) await host.turn(id, "work on", longWork(host))
      await compactAll(host, id)
      expect(compactions()).toHaveLength(1)
      const request = host.provider.last("compaction")
      expect(request.tokens).toBeLessThan(192_000)
      expect(sent(request, ...numbered(8, "big"))).not.toBeEmpty()
    })

    test.if(kind === "v2")("the kept tail gets the trimmed results back", async () => {
      const id = await host.createSession()
      for (const text of ["hello", filler(17_000, "long")]) await host.turn(id, text)
      const markers = numbered(4, "job")
      await host.turn(id, "run them", stepsOf(...markers.map((marker) => host.tools.shellResult(filler(280, marker)))))
      expect(sent(await workUntilTrimmed(host, id), ...markers)).toEqual([])
      await host.compact(id)
      expect(sent(await host.turn(id, "go on"), "run them", ...markers)).toEqual(["run them", ...markers])
    })
  })

  /** A session with a cropped result, "fat-out", and a pruned one, "beta-out". */
  async function edited() {
    const { id } = await croppedByHand(host)
    const pruned = resultWith(await work(host, id, "beta"), "beta-out")
    await pruneWork(host, id, "beta")
    host.provider.reset()
    return { id, pruned }
  }
  const leaks = () => host.provider.requests.flatMap((request) => sent(request, "fat-out", "beta-out"))

  test("a file that is cropped in mid-turn stays out when a refused request makes the host compact", async () => {
    const id = await workedOn(host, "alpha")
    const files = ["PRIVATE", "WANTED"].map((word) => host.home.writeFile(`${word.length}.txt`, filler(300, word)))
    const cropFirstFile = async () => {
      const [file] = [...(await user.load(id)).croppable.values()].filter(({ part }) => part)
      await user.press(id, { kind: "crop", marks: [file.key] })
      return { calls: [host.tools.result("small")] }
    }
    const tooLong = { error: { status: 400, message: "prompt is too long: 250000 tokens > 200000 maximum" } }
    const request = await host.turn(id, "THE-TASK", [cropFirstFile, tooLong], { files })
    expect(compactions()).toHaveLength(1)
    expect(sent(request, "THE-TASK", "PRIVATE", "WANTED")).toEqual(["THE-TASK", "WANTED"])
    expect(await search(host, id, "PRIVATE lorem")).toStartWith("Nothing matches")
  })

  describe.if(kind === "v2")("that the provider makes", () => {
    async function compactedNatively() {
      const made = await edited()
      await user.decide(made.id, "THE-RECORD")
      await host.turn(made.id, "look at pkg", stepsOf(readUnderRule(host)), { model: "mock-openai/gpt-5.4-native" })
      await host.compact(made.id)
      expect(host.provider.last("compaction").raw).toContain("compaction_trigger")
      return made
    }

    test.each([
      ["on the same model", undefined],
      ["on another model, which gets the whole history again", "mock-openai/gpt-5.4"],
      ["on another provider", "mock/big"],
    ])("keeps the edits, the records, the rules and the ids %s", async (_, model) => {
      const { id, pruned } = await compactedNatively()
      await work(host, id, "later", 100)
      const { text } = await host.turn(id, "go on", [], { model })
      await host.turn(await host.fork(id), "in a fork")
      expect(leaks()).toEqual([])
      expect([countOf(text, "THE-RECORD"), countOf(text, RULE)]).toEqual([1, 1])
      expectWhole(await recallWhole(host, id, pruned.id), pruned.text)
    })

    test("keeps out a paste beside an image, a file, a command's output and dropped steps", async () => {
      const id = await host.createSession()
      const { home, tools } = host
      const files = [
        home.writeFile("shot.png", Buffer.from(ONE_PIXEL_PNG, "base64")),
        home.writeFile("attached.txt", filler(300, "ATTACHED")),
      ]
      const steps = stepsOf(tools.result(filler(300, "DROPPED")), readUnderRule(host))
      const model = "mock-openai/gpt-5.4-native"
      await host.turn(id, `Why?\n\n${filler(800, "PASTED")}\n\nOWN-WORDS`, steps, { model, files })
      await host.shell(id, `cat ${home.writeFile("log.txt", filler(300, "PRINTED"))}`)
      await host.turn(id, "go on")
      const { croppable, window } = await user.load(id)
      const parts = [...croppable.values()].filter(({ part }) => part)
      await user.press(id, { kind: "crop", marks: [...parts, ...window.slice(1, 3)].map(({ key }) => key) })
      host.provider.reset()
      await host.compact(id)
      for (const next of [model, "mock/big"]) {
        const request = await host.turn(id, "and now?", [], { model: next })
        expect(sent(request, "OWN-WORDS", RULE)).toEqual(["OWN-WORDS", RULE])
      }
      const hidden = new RegExp(`PASTED|ATTACHED|PRINTED|DROPPED|${ONE_PIXEL_PNG.slice(0, 30)}`, "g")
      expect(host.provider.requests.flatMap(({ raw }) => raw.match(hidden)?.[0] ?? [])).toEqual([])
    })
  })

  describe("when the clock is set back", () => {
    const flag = () => join(host.home.root, "clock-is-back")
    afterEach(() => rmSync(flag(), { force: true }))

    /** Gives the session and a fork, both made with the clock back. */
    async function setBack() {
      const made = await edited()
      writeFileSync(flag(), "")
      await host.prompt(made.id, "ten minutes earlier")
      const times = (await host.messages(made.id)).map(({ created }) => created)
      expect(Math.min(...times)).toBeLessThan(Date.now() - 500_000)
      const fork = await host.fork(made.id)
      // V1 sorts messages by time, and answers no prompt until its clock has caught up.
      if (kind === "v1") rmSync(flag())
      return { ...made, fork }
    }

    test("a crop and a prune hold, also in a fork", async () => {
      const { id, fork } = await setBack()
      for (const session of [id, fork]) await host.turn(session, "go on")
      expect(leaks()).toEqual([])
    })

    test("they hold through a compaction, and on V2 an id keeps its meaning", async () => {
      const { id, pruned } = await setBack()
      await host.compact(id)
      await host.turn(id, "go on")
      expect(leaks()).toEqual([])
      // V1 sorts by time, so the later prompt has moved in front, and every id has moved on by one.
      if (host.kind === "v2") expectWhole(await recallWhole(host, id, pruned.id), pruned.text)
    })
  })
})
