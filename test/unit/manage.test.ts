import { describe, expect, test } from "bun:test"
import { rmSync } from "node:fs"
import { mergedInto } from "../../src/app/files/places.ts"
import { count, ESC, useWorlds, type World } from "./world/index.ts"

const newWorld = useWorlds()

/** Branches from one point, each with a turn. The user is back in the trunk. */
async function grown(...names: string[]) {
  const world = newWorld()
  world.story.turn("trunk work")
  const ids: string[] = []
  for (const name of names) ids.push(await sprout(world, world.trunk, name))
  world.here = world.trunk
  return { world, ids }
}

async function sprout(world: World, parent: string, name: string) {
  world.here = parent
  const id = await world.branch(name)
  world.story.turn(`try ${name}`)
  return id
}

const titleOf = (world: World, id: string) => world.host.get(id).info.title

describe("renaming", () => {
  test("from a row changes the name, its title and its children's, and undo takes it back from here", async () => {
    const { world, ids } = await grown("a")
    const child = await sprout(world, ids[0], "child")
    world.here = world.trunk
    expect(await world.onRow(ids[0], "rename", "  redis  cache ")).toBe("⎇ Renamed a to redis cache.")
    expect([ids[0], child].map((id) => titleOf(world, id))).toEqual([
      "⎇ redis cache · open ← Fix the build",
      "⎇ child · open ← redis cache",
    ])
    await world.run("undo", true)
    expect([world.here, titleOf(world, child)]).toEqual([world.trunk, "⎇ child · open ← a"])
  })

  test("/ctree rename takes words with or without quotes, and refuses no name, a blank and a long one", async () => {
    const { world, ids } = await grown("a")
    expect(await world.ctree("rename two words", ids[0])).toContain("a to two words.")
    expect(await world.ctree('RENAME "Grüße 世界"', ids[0])).toContain("to Grüße 世界.")
    expect(await world.ctree("rename", ids[0])).toContain("Usage: /ctree rename")
    expect(await world.ctree('rename " "', ids[0])).toContain("blank")
    expect(await world.ctree(`rename ${"x".repeat(5000)}`, ids[0])).toContain("the limit is")
    expect(await world.ctree("tree")).toContain("Grüße 世界 · open")
  })

  test("the root takes the name as its title, and undo and redo follow", async () => {
    const { world, ids } = await grown("a")
    await world.ctree("rename Ship it")
    expect(titleOf(world, ids[0])).toBe("⎇ a · open ← Ship it")
    await world.ctree("undo")
    expect(titleOf(world, world.trunk)).toBe("Fix the build")
    await world.ctree("redo")
    expect(titleOf(world, world.trunk)).toBe("Ship it")
  })

  test("a title set in OpenCode is the name, survives a merge, and is back after a rename is undone", async () => {
    const { world, ids } = await grown("a")
    await world.host.update(ids[0], { title: "My own" })
    await world.onRow(ids[0], "merge", "Accept")
    expect(titleOf(world, ids[0])).toBe("My own")
    expect(await world.ctree("tree")).toContain("My own · squashed")
    await world.ctree("rename ours", ids[0])
    expect(titleOf(world, ids[0])).toBe("⎇ ours · squashed ← Fix the build")
    await world.ctree("undo", ids[0])
    expect(titleOf(world, ids[0])).toBe("My own")
  })

  test("a fork made in OpenCode does not keep its parent's status in its title", async () => {
    const { world, ids } = await grown("a")
    await world.onRow(ids[0], "discard", "")
    const fork = await world.nativeFork(ids[0])
    await world.tree()
    expect(titleOf(world, fork)).toBe("⎇ a (fork #1) · open")
  })
})

describe("closing from a row", () => {
  test("the user stays in a sibling through a merge, its undo and its redo", async () => {
    const { world, ids } = await grown("a", "b")
    world.here = ids[1]
    await world.onRow(ids[0], "merge", "Accept")
    expect(count(await world.reads(world.trunk), "◆ Decision: a")).toBe(1)
    expect(await world.run("undo", true)).toContain("Undid the merge of a")
    expect(titleOf(world, ids[0])).toContain("· open")
    await world.run("redo")
    expect([world.here, await world.status(ids[0])]).toEqual([ids[1], "squashed"])
  })

  test("a reopened branch keeps its record, and its next merge covers only what is new", async () => {
    const { world, ids } = await grown("a")
    await world.onRow(ids[0], "merge", "Accept")
    expect(await world.onRow(ids[0], "reopen")).toContain("Its record stays")
    expect(await world.onRow(ids[0], "reopen")).toContain("open already")
    world.host.get(ids[0]).story.turn("second thoughts")
    await world.onRow(ids[0], "merge", "Accept")
    expect(world.host.drafts.at(-1)?.prompt).not.toContain("try a")
    expect(count(await world.reads(), "◆ Decision: a")).toBe(2)
    await world.run("undo", true)
    expect(await world.status(ids[0])).toBe("open")
    await world.run("undo", true)
    expect(await world.status(ids[0])).toBe("squashed")
  })

  test("a running branch is neither archived nor deleted, and is closed only once the user lets it be stopped", async () => {
    const { world, ids } = await grown("a")
    world.host.get(ids[0]).story.user("more").tool("bash", "", { status: "running" })
    const { story } = world.host.get(ids[0])
    story.entries = story.entries.with(-1, { ...story.entries.at(-1), status: "running" })
    for (const command of ["archive", "delete"])
      expect(await world.onRow(ids[0], command)).toContain("A reply is running in a")
    for (const command of ["merge", "discard"]) expect(await world.onRow(ids[0], command, false)).toContain("Cancelled")
    expect(await world.onRow(ids[0], "discard", true, "")).toContain("Discarded a")
    expect(await world.host.isBusy(ids[0])).toBe(false)
  })

  test("archiving keeps the status, and reopening ends it", async () => {
    const { world, ids } = await grown("a")
    await world.onRow(ids[0], "archive")
    expect([world.host.get(ids[0]).archived, await world.status(ids[0])]).toEqual([true, "open"])
    await world.onRow(ids[0], "reopen")
    expect(world.host.get(ids[0]).archived).toBe(false)
    expect(await world.ctree("archive")).toContain("is the trunk")
  })

  test("a tournament closes the rivals that the user marks", async () => {
    const { world, ids } = await grown("a", "b", "c")
    world.story.turn("later")
    const late = await sprout(world, world.trunk, "late")
    world.here = ids[2]
    await world.run("merge --tournament", "[x] a", "[ ] late", "Continue with 2", "Accept")
    expect(await Promise.all([...ids, late].map((id) => world.status(id)))).toEqual([
      "open",
      "rejected",
      "squashed",
      "rejected",
    ])
  })
})

describe("deleting", () => {
  test("needs the name, and says that it is for good", async () => {
    const { world, ids } = await grown("alpha")
    expect(await world.onRow(ids[0], "delete", true, "beta")).toContain("nothing was deleted")
    await world.onRow(ids[0], "delete", true, ESC)
    expect(world.ui.questions.at(-2)?.text).toContain("cannot be undone")
    expect(await world.host.session(ids[0])).toBeDefined()
    expect(await world.onRow(ids[0], "delete", true, " Alpha ")).toBe("Deleted alpha.")
    expect(await world.host.session(ids[0])).toBeUndefined()
    expect(await world.run("delete")).toContain("is the trunk")
  })

  test("takes one session: its record stays, and its child moves up and merges there", async () => {
    const { world, ids } = await grown("a")
    const child = await sprout(world, ids[0], "child")
    world.here = world.trunk
    await world.onRow(ids[0], "merge", "Accept")
    world.here = ids[0]
    await world.run("delete", true, "a")
    expect([world.here, titleOf(world, child)]).toEqual([world.trunk, "⎇ child · open ← Fix the build"])
    await world.onRow(child, "merge", "Accept")
    expect(await world.reads()).toMatch(/Decision: a[\s\S]*Decision: child/)
  })
})

describe("a new trunk", () => {
  test("changes no request, cannot be closed, and undo reverses it", async () => {
    const { world, ids } = await grown("real")
    world.here = ids[0]
    const before = await world.reads()
    expect(await world.ctree("trunk")).toContain("real is now the trunk")
    expect(await world.reads()).toBe(before)
    expect(await world.ctree("status")).toContain("Branch: trunk")
    expect(await world.ctree("trunk")).toContain("the trunk already")
    for (const line of ["merge", "merge --discard"])
      expect(await world.run(line)).toContain("never merged or discarded")
    await world.ctree("undo")
    expect([(await world.tree()).trunk, titleOf(world, ids[0])]).toEqual([world.trunk, "⎇ real · open ← Fix the build"])
  })

  test("is offered first to a branch of the former one, and holds what was merged into it", async () => {
    const { world, ids } = await grown("real", "side")
    await world.onRow(ids[0], "trunk")
    world.here = ids[1]
    await world.run("merge", "real", "Accept")
    expect(world.ui.questions.at(-2)?.choices).toEqual(["real", "Fix the build"])
    expect([world.here, count(await world.reads(), "Decision: side")]).toEqual([ids[0], 1])
    expect(await world.reads(world.trunk)).not.toContain("Decision")
    const tree = await world.tree()
    expect([mergedInto(tree, ids[0]), mergedInto(tree, world.trunk)]).toEqual([[ids[1]], []])
  })

  test("gets a record from a client that cannot ask with --trunk, which is named without it", async () => {
    const { world, ids } = await grown("real", "side", "other")
    await world.onRow(ids[0], "trunk")
    expect(await world.ctree("merge --record Mine.", ids[1])).toMatch(
      /With --trunk.* real[\s\S]*added to Fix the build/,
    )
    expect(await world.ctree("merge --record Mine. --trunk", ids[2])).toContain("added to real")
  })

  test("outlives a lost journal, as do its record and a reopened branch's", async () => {
    const { world, ids } = await grown("real", "side", "again")
    await world.onRow(ids[2], "merge", "Accept")
    await world.onRow(ids[2], "reopen")
    await world.onRow(ids[0], "trunk")
    await world.onRow(ids[1], "merge", "real", "Accept")
    rmSync(world.journalPath)
    const tree = await world.restart().tree()
    expect([tree.trunk, await world.status(ids[1]), await world.status(ids[2])]).toEqual([ids[0], "squashed", "open"])
    expect(count(await world.reads(ids[0]), "Decision: side")).toBe(1)
    expect(count(await world.reads(), "Decision: again")).toBe(1)
  })

  test("has to be open", async () => {
    const { world, ids } = await grown("a")
    await world.onRow(ids[0], "discard", "")
    expect(await world.ctree("trunk", ids[0])).toContain("Reopen it first")
  })
})

describe("the project's trees", () => {
  test("are listed without a transcript, and a session that never went idle has no figures", async () => {
    const { world, ids } = await grown("a", "b")
    await world.onRow(ids[1], "merge", "Accept")
    await world.ctree("label good state")
    const alone = world.newSession({ title: "Alone" })
    await world.half.sessionIdle(world.trunk)
    world.host.transcript = () => Promise.reject(new Error("A transcript was fetched."))
    world.restart()

    const trees = await world.app.journals.projectTrees(undefined)
    expect(trees.find(({ id }) => id === alone)).toMatchObject({ tokens: null, spend: null, openBranches: 0 })
    const tree = trees.find(({ id }) => id === world.trunk)
    expect(tree).toMatchObject({ openBranches: 1, isSpendPartial: true, labels: [{ text: "good state" }] })
    expect(tree?.tokens).toBeGreaterThan(0)
    expect(tree?.sessions.map(({ id, name, status }) => [id, name, status])).toEqual([
      [world.trunk, "Fix the build", "trunk"],
      [ids[0], "a", "open"],
      [ids[1], "b", "squashed"],
    ])
    expect(await world.ctree("trees")).toMatch(/2 trees[\s\S]*Alone · \w+ · \? tokens · \$\?/)
    const json = await world.ctree("trees --json")
    expect(JSON.parse(json).data.trees.find(({ id }) => id === world.trunk).sessions[1]).toMatchObject({
      id: ids[0],
      name: "a",
      tokens: null,
    })
    expect(json).not.toContain("It works")
  })
})

test("an unknown window is called unknown", async () => {
  const world = newWorld({
    model: { providerID: "local", id: "unlisted" },
    options: { strategies: { trim: { when: "never" } }, iterationNudgeThreshold: 3 },
  })
  world.story.user("go").tool("bash", "1").tool("bash", "2").tool("bash", "3").tool("bash", "4")
  const sent = JSON.stringify(await world.request())
  const status = await world.ctree("status")
  expect(sent).toContain("the window is unknown")
  expect(status).toContain("of an unknown window")
  expect(sent + status).not.toMatch(/128k|200k/)
})

test("a pasted dcp.jsonc gets one message that names every key, and the shared keys apply", async () => {
  const options = {
    $schema: "dcp.schema.json",
    enabled: true,
    autoUpdate: true,
    protectedFilePatterns: ["*.env"],
    manualMode: { enabled: true },
    compress: { maxContextLimit: 50_000, nudgeForce: "soft" },
    strategies: { deduplication: { enabled: false }, purgeErrors: { turns: 2 } },
  }
  const world = newWorld({ options })
  const about = await world.app.journals.about(world.trunk)
  expect(about.problems).toHaveLength(1)
  expect(about.problems[0]).toMatch(
    /in force: enabled, protectedFilePatterns, strategies.*manualMode.enabled → pruneMode.*compress.maxContextLimit → maxContextLimit.*no option for autoUpdate, compress.nudgeForce/,
  )
  expect(about.options.strategies.deduplication.enabled).toBe(false)
})
