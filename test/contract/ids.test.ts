import { afterEach, beforeAll, describe, expect, test } from "bun:test"
import { filler, HOSTS, type Host, ONE_PIXEL_PNG, startHost, until, useHost } from "../../harness/index.ts"
import { CROP_TOP, messageWith } from "./fat-session.ts"
import {
  compactAll,
  expectWhole,
  longWork,
  recallWhole,
  resultWith,
  search,
  sent,
  stepsOf,
  workUntilTrimmed,
} from "./hiding-story.ts"
import { calling, idOf, pruneWork, pruning, work, workedOn } from "./pruning-story.ts"

/** Three and four bytes a character, so that a limit in bytes comes long before one in characters. */
const wideText = (lines: number) =>
  Array.from({ length: lines }, (_, index) => `wide ${index} ${"文脈の木🌳".repeat(6)}`).join("\n")

/** A session with a pruned, a trimmed and a cropped result, and each of them as the model first got it. */
async function hiddenInEveryWay(host: Host) {
  const id = await host.createSession()
  const cropped = resultWith(await work(host, id, "fat", 11_000), "fat-out")
  const pruned = resultWith(await work(host, id, "alpha"), "alpha-out")
  await host.command(id, CROP_TOP)
  await pruneWork(host, id, "alpha")
  const job = stepsOf(host.tools.shellResult(filler(2000, "job-out")))
  const trimmed = resultWith(await host.turn(id, "run the job", job), "job-out")
  expect(sent(await workUntilTrimmed(host, id), "fat-out", "alpha-out", "job-out")).toEqual([])
  return { id, cropped, pruned, trimmed }
}

describe.each(HOSTS)("ids on %s", (kind) => {
  const host = useHost(kind)
  afterEach(() => expect(host.provider.violations).toEqual([]))

  /** Has the model prune a prompt, and gives the prompt's id. */
  async function prunedPrompt(text: string, files?: string[]) {
    const session = await workedOn(host, "alpha")
    const id = idOf(await host.turn(session, `THE-PROMPT ${text}`, [], { files }), "THE-PROMPT")
    await work(host, session, "omega")
    const request = await host.turn(session, "tidy up", [pruning("ask alpha", "omega-out")])
    expect(sent(request, "THE-PROMPT", "omega-out")).toEqual([])
    return { session, id }
  }

  describe("an attachment of a pruned message", () => {
    // Too large for the share of the budget within which attachments stay.
    const SPEC = filler(11_000, "spec-line")
    const withAttachments = () =>
      prunedPrompt("follow this", [
        host.home.writeFile("spec.txt", SPEC),
        host.home.writeFile("shot.png", Buffer.from(ONE_PIXEL_PNG, "base64")),
      ])
    const missingLines = (text: string) => SPEC.split("\n").filter((line) => !text.includes(line.trim())).length
    const imagesSent = () => host.provider.last().raw.split(ONE_PIXEL_PNG).length - 1

    test("a file comes back by the message's id and by the block's, as it was when it was attached", async () => {
      const { session, id } = await withAttachments()
      host.home.writeFile("spec.txt", "changed since")
      for (const name of [id, "b1"]) expect(missingLines(await recallWhole(host, session, name))).toBe(0)
    })

    test("a file's text is found by a query", async () => {
      const { session, id } = await withAttachments()
      expect(await search(host, session, "SPEC-LINE 17")).toMatch(new RegExp(`\\b${id}\\b`))
    })

    test("an image comes back", async () => {
      const { session, id } = await withAttachments()
      expect(imagesSent()).toBe(0)
      await recallWhole(host, session, id)
      expect(imagesSent()).toBe(1)
    })

    test("a file and an image come back after a compaction", async () => {
      const { session, id } = await withAttachments()
      await compactAll(host, session)
      expect(missingLines(await recallWhole(host, session, id))).toBe(0)
      expect(imagesSent()).toBe(1)
    })

    test("an image in a result comes back", async () => {
      const session = await workedOn(host, "alpha")
      const { id } = resultWith(await host.turn(session, "look", stepsOf(host.tools.image())), "Image")
      await work(host, session, "omega")
      await host.turn(session, "tidy up", [pruning("ask alpha", "omega-out")])
      expect(imagesSent()).toBe(0)
      await recallWhole(host, session, id)
      expect(imagesSent()).toBe(1)
    })
  })

  describe("pages that the host does not cut", () => {
    test("the longest result that the host allows comes back whole, in multi-byte text", async () => {
      const session = await host.createSession()
      const read = await host.turn(session, "ask wide", stepsOf(host.tools.result(wideText(1000))))
      const { id, text } = resultWith(read, "wide 0")
      expect(sent(await host.turn(session, "tidy up", [pruning("ask wide", "wide 0")]), "wide 0")).toEqual([])
      expectWhole(await recallWhole(host, session, id), text)
    })

    test.each([
      ["multi-byte text", wideText(1200)],
      ["one line of emoji", "🌳".repeat(30_000)],
      ["thousands of short lines", Array.from({ length: 5000 }, (_, index) => index).join("\n")],
    ])("a long prompt comes back whole: %s", async (_, text) => {
      const { session, id } = await prunedPrompt(text)
      expectWhole(await recallWhole(host, session, id), text)
    })
  })

  test("two compactions with nothing between them leave a fork from before with the same ids", async () => {
    const id = await workedOn(host, "zero")
    await host.compact(id)
    const alpha = resultWith(await work(host, id, "alpha", 100), "alpha-out")
    await host.turn(id, "ask beta", [...stepsOf(host.tools.result("one"), host.tools.result("two")), filler(20_000)])
    for (const _ of [1, 2]) {
      await host.command(id, "/ctree status")
      await host.compact(id)
    }
    const fork = await host.fork(id, await messageWith(host, id, "ask beta"))
    expect(resultWith(await host.turn(fork, "go on"), "alpha-out").id).toBe(alpha.id)
    expectWhole(await recallWhole(host, fork, alpha.id), alpha.text)
  })

  describe("what was hidden before a compaction", () => {
    let made: Awaited<ReturnType<typeof hiddenInEveryWay>>
    let earlyFork: string
    beforeAll(async () => {
      made = await hiddenInEveryWay(host)
      earlyFork = await host.fork(made.id)
      for (const id of [made.id, earlyFork]) await compactAll(host, id)
    }, 90_000)

    async function expectRecalled(session: string) {
      for (const { id, text } of [made.pruned, made.trimmed]) expectWhole(await recallWhole(host, session, id), text)
      expectWhole(await recallWhole(host, session, "b1"), made.pruned.text)
    }

    test("is found by a query, unless the user cropped it", async () => {
      expect(await search(host, made.id, "job-out")).toMatch(new RegExp(`\\b${made.trimmed.id}\\b`))
      expect(await search(host, made.id, "fat-out")).not.toMatch(new RegExp(`lorem|\\b${made.cropped.id}\\b`))
    })

    test("comes back in a fork made before it", () => expectRecalled(earlyFork))

    test("comes back in a fork made after it", async () => expectRecalled(await host.fork(made.id)))

    test("comes back in the session", () => expectRecalled(made.id))

    test.each(["reject", "once"] as const)("needs recall_cropped if the user cropped it: %s", async (decision) => {
      const id = await host.fork(made.id)
      host.provider.script(calling("recall", { id: made.cropped.id }))
      await host.send(id, "bring it back")
      const asked = await until(async () => (await host.permissions(id))[0], "The user was not asked.", 8000)
      expect(asked.permission).toBe("recall_cropped")
      await host.replyPermission(asked, decision)
      await host.idle(id)
      expect((await host.turn(id, "go on")).text.includes("fat-out 0 ")).toBe(decision === "once")
    })

    test("comes back after a second compaction and a restart, also in a fork that was never prompted", async () => {
      await compactAll(host, made.id)
      const fork = await host.fork(made.id)
      await host.restart()
      for (const id of [fork, made.id]) await expectRecalled(id)
    })
  })

  test("a trimmed session that is imported without its journal has a true gauge, and its first request fits", async () => {
    const id = await host.createSession()
    for (const _ of [1, 2, 3]) await host.turn(id, "work on", longWork(host))
    expect(host.provider.requests.filter(({ kind }) => kind === "compaction")).toHaveLength(0)

    await using elsewhere = await startHost(kind)
    await elsewhere.importSession(await host.exportSession(id))
    const status = await elsewhere.command(id, "/ctree status")
    const gauge = 1000 * Number(/Context: ~?([\d.]+)k/.exec(status)?.[1])
    const { tokens } = await elsewhere.turn(id, "go on")
    expect(Math.max(...elsewhere.provider.requests.map((request) => request.tokens))).toBeLessThan(192_000)
    expect(gauge).toBeGreaterThan(0.75 * tokens)
  })
})
