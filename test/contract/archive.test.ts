import { afterEach, describe, expect, test } from "bun:test"
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { HOSTS, until, useHost } from "../../harness/index.ts"
import { CROP_TOP, journalOf } from "./fat-session.ts"
import { compactAll, expectWhole, longWork, recallWhole, resultWith, sent, workUntilTrimmed } from "./hiding-story.ts"
import { pruneWork, work, workedOn } from "./pruning-story.ts"

describe.if(HOSTS.includes("v2"))("the archive on v2", () => {
  const host = useHost("v2", { permissions: { recall_cropped: "allow" } })
  afterEach(() => expect(host.provider.violations).toEqual([]))

  const folder = () => join(host.home.data, "context-tree/archive")
  const contents = () =>
    existsSync(folder()) ? readdirSync(folder(), { recursive: true }).map((name) => join(folder(), `${name}`)) : []

  function holds(marker: string): boolean {
    try {
      return contents().some((path) => statSync(path).isFile() && readFileSync(path, "utf8").includes(marker))
    } catch (error) {
      // The host removed a file between the listing and the read.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return holds(marker)
      throw error
    }
  }
  const gone = (marker: string) => until(() => !holds(marker), `The archive still holds ${marker}.`, 20_000)

  /** A session in which the model pruned the result "NAME-out". */
  async function pruned(name: string) {
    const id = await host.createSession()
    const result = resultWith(await work(host, id, name), `${name}-out`)
    await pruneWork(host, id, name)
    return { id, result }
  }

  async function archived(name: string) {
    const made = await pruned(name)
    await compactAll(host, made.id)
    expect(holds(`${name}-out`)).toBe(true)
    return made
  }

  test("it holds what is hidden and no more, only its owner can read it, and the doctor gives its size", async () => {
    const id = await workedOn(host, "hidden", "shown")
    await pruneWork(host, id, "hidden")
    expect([holds("hidden-out"), holds("shown-out")]).toEqual([true, false])
    expect([folder(), ...contents()].filter((path) => statSync(path).mode & 0o077)).toEqual([])
    expect(readFileSync(journalOf(host, id), "utf8")).not.toContain("hidden-out")
    expect(await host.command(id, "/ctree doctor")).toMatch(/archive.*\d ?(bytes|[kM]i?B)/i)
  })

  test("an item outlives its session while a fork that was never prompted holds its message", async () => {
    const { id, result } = await archived("shared")
    const fork = await host.fork(id)
    await host.remove(id)
    await until(() => readFileSync(journalOf(host, id), "utf8").includes("session.forgotten"))
    expectWhole(await recallWhole(host, fork, result.id), result.text)
    await host.remove(fork)
    await gone("shared-out")
  })

  test("an item goes with the only fork that held its message, while the tree lives on", async () => {
    const { id } = await archived("trunk")
    const fork = await host.fork(id)
    await work(host, fork, "side")
    await pruneWork(host, fork, "side")
    expect(holds("side-out")).toBe(true)
    await host.remove(fork)
    await gone("side-out")
    expect(holds("trunk-out")).toBe(true)
  })

  test("--purge erases our copy for good, and says that OpenCode keeps its own", async () => {
    const id = await host.createSession()
    const secret = resultWith(await work(host, id, "secret", 11_000), "secret-out")
    await work(host, id, "alpha", 100)
    await pruneWork(host, id, "secret")
    expect(holds("secret-out")).toBe(true)
    await host.command(id, "/ctree undo b1")

    expect(await host.command(id, `${CROP_TOP} --purge --yes`)).toMatch(/OpenCode[^.]* keeps/)
    expect(holds("secret-out")).toBe(false)
    expect(sent(await host.turn(id, "go on"), "secret-out")).toEqual([])
    await compactAll(host, id)
    expect(await recallWhole(host, id, secret.id)).not.toContain("secret-out")
    expect(holds("secret-out")).toBe(false)
  })

  test("an item goes when its session was deleted while the plugin was not loaded", async () => {
    const [doomed, alive] = [await archived("doomed"), await archived("alive")]
    await host.restart({ plugin: false })
    await host.remove(doomed.id)
    await host.restart({ plugin: undefined })
    await gone("doomed-out")
    expectWhole(await recallWhole(host, alive.id, alive.result.id), alive.result.text)
  })

  test("what a release without an archive hid is archived before the next compaction", async () => {
    const { id, result } = await pruned("early")
    await host.kill()
    rmSync(folder(), { recursive: true, force: true })
    await host.restart({ plugin: undefined })
    await host.compact(id)
    await compactAll(host, id)
    expectWhole(await recallWhole(host, id, result.id), result.text)
  })

  test("nothing is trimmed while it cannot be written, and trimming starts again once it can", async () => {
    rmSync(folder(), { recursive: true, force: true })
    mkdirSync(dirname(folder()), { recursive: true })
    writeFileSync(folder(), "in the way")
    const request = await host.turn(await host.createSession(), "work on", longWork(host))
    expect(sent(request, "big0-out", "big7-out")).toEqual(["big0-out", "big7-out"])
    expect(readFileSync(folder(), "utf8")).toBe("in the way")
    rmSync(folder())
    await workUntilTrimmed(host, await host.createSession())
  })
})
