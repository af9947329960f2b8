import { describe, expect, test } from "bun:test"
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { fat, text } from "../story.ts"
import { count, useWorlds, type World } from "../unit/world/index.ts"

const newWorld = useWorlds()
const other = text(3000, "other")

async function twoCrops(options = {}) {
  const world = newWorld({ options })
  world.story.turn("first", fat).turn("second", other).turn("third").user("go on")
  await world.crop(fat)
  await world.crop(other)
  return world
}

const rewrite = (world: World, change: (journal: string) => string | Buffer) =>
  writeFileSync(world.journalPath, change(readFileSync(world.journalPath, "utf8")))

const stubs = async (world: World, id = world.here) => count(JSON.stringify(await world.request(id)), "[cropped")

describe("a journal that was saved again", () => {
  test.each<[string, (journal: string) => string | Buffer]>([
    ["with CRLF", (journal) => journal.replaceAll("\n", "\r\n")],
    ["with a BOM", (journal) => `\ufeff${journal.trim()}`],
    ["with CRLF, a BOM and no last line end", (journal) => `\ufeff${journal.trim().replaceAll("\n", "\r\n")}`],
    ["twice over", (journal) => journal + journal],
  ])("%s reads the same, in a running server and a new one, and takes more lines", async (_name, change) => {
    const world = await twoCrops()
    const before = await world.reads()
    rewrite(world, change)
    expect(await world.reads()).toBe(before)
    await world.ctree("undo")
    expect([await stubs(world), await stubs(world.restart()), world.notices]).toEqual([1, 1, []])
  })
})

describe("a damaged journal", () => {
  test.each<[string, (journal: string) => string]>([
    ["a torn last line", (journal) => journal.slice(0, -40)],
    ["a corrupt line", (journal) => journal.replace('"kind":"stub"', "\0\0\0")],
    ["a line of the wrong shape", (journal) => journal.replace(/"key":"\w+/, '"key":"../x')],
  ])("%s is skipped and reported once, and the rest applies", async (_name, change) => {
    const world = await twoCrops()
    rewrite(world, change)
    expect(await stubs(world)).toBe(1)
    expect(await world.ctree("crop --top --apply")).toContain("Cropped 1 result")
    expect(await stubs(world)).toBe(2)
    expect(world.notices).toEqual([expect.stringMatching(/^Skipped damaged lines in .*: [24]\. /)])
    expect(await world.ctree("doctor")).toContain("Skipped 1 damaged line")
  })

  test("one of a newer format is read as far as it is understood, and never written", async () => {
    const world = await twoCrops()
    appendFileSync(world.journalPath, '\n{"v":2,"type":"something.new"}\n')
    const journal = readFileSync(world.journalPath, "utf8")
    expect(await world.ctree("undo")).toContain("Update opencode-context-tree")
    expect([await stubs(world), await stubs(world, await world.nativeFork())]).toEqual([2, 2])
    expect(readFileSync(world.journalPath, "utf8")).toBe(journal)
  })

  test("strays beside the journals do not trouble a new session", async () => {
    const world = await twoCrops()
    const fresh = world.newSession()
    const folder = dirname(world.journalPath)
    mkdirSync(join(folder, "backup.jsonl"))
    writeFileSync(join(folder, "ses_9 (copy).jsonl"), fresh)
    expect(await world.ctree("status", fresh)).toContain("Hidden: nothing")
  })

  test("a lost one is rebuilt from the sessions: branches, statuses and records", async () => {
    const world = await twoCrops()
    const merged = await world.branch("merged")
    await world.run("merge --no-llm", "Use redis.")
    const dropped = await world.branch("dropped")
    await world.run("merge --discard no")
    rmSync(world.journalPath)
    expect(count(await world.restart().reads(), "Use redis.")).toBe(1)
    expect([await world.status(merged), await world.status(dropped)]).toEqual(["squashed", "discarded"])
    expect(count(await world.reads(), "Use redis.")).toBe(1)
    expect(world.notices[0]).toContain("journal is missing")
  })
})

describe("storage", () => {
  /** Root ignores permissions, but not a file in the folder's place. The journal so far is in the other folder. */
  async function unwritable(options = {}) {
    const world = await twoCrops({ storage: "local" })
    mkdirSync(dirname(dirname(world.journalPath)), { recursive: true })
    writeFileSync(dirname(world.journalPath), "")
    return world.restart(options)
  }

  test("where nothing can be saved, an action says so, and turns and forks keep their crops", async () => {
    const world = await unwritable()
    expect(await world.ctree("undo")).toContain("could not be saved, so nothing was changed")
    expect([await stubs(world), await stubs(world, await world.nativeFork())]).toEqual([2, 2])
    expect(await world.ctree("status", world.newSession())).toContain("Hidden: nothing")
    expect(await world.ctree("doctor")).toContain("not writable")
  })

  test("a prune, nudge or compaction that cannot be saved is reported, and the turn goes on", async () => {
    const world = await unwritable({ maxContextLimit: 5000, strategies: { trim: { when: "never" } } })
    await world.step((story) => story.tool("bash", text(9000)))
    expect(await world.prune("m1", "m8")).toMatch(/^Nothing was pruned\. The archive could not be saved/)
    expect(await world.compact()).toContain("[cropped")
    expect(world.notices[0]).toContain("pruning was skipped")
    expect(world.notices.join()).toContain("will not outlive this compaction")
  })

  test("changing the option loses nothing, and the local folder is private and git-ignored", async () => {
    const world = await twoCrops()
    await world.restart({ storage: "local" }).ctree("undo")
    expect([await stubs(world), await stubs(world.restart({}))]).toEqual([1, 1])
    const local = join(world.folder, "project", ".opencode", "context-tree")
    expect(readFileSync(join(local, ".gitignore"), "utf8")).toBe("*\n")
    expect(statSync(join(local, "ses_1.jsonl")).mode & 0o077).toBe(0)
  })

  test("a deleted session keeps its place, and the journal goes with the last", async () => {
    const world = await twoCrops()
    const fork = await world.nativeFork()
    const remove = (id: string) => world.host.stored.delete(id) && world.half.sessionDeleted(id)
    await remove(world.trunk)
    expect(await stubs(world.restart(), fork)).toBe(2)
    await remove(fork)
    expect(existsSync(world.journalPath)).toBe(false)
  })
})
