import { describe, expect, test } from "bun:test"
import { RECORD_TEMPLATE } from "../../src/app/flows/prompts.ts"
import { MINI, text } from "../story.ts"
import { count, ESC, useWorlds, wire } from "./world/index.ts"

const newWorld = useWorlds()

async function onBranch(options = {}) {
  const world = newWorld(options)
  world.story.turn("trunk work")
  const branch = await world.branch("redis")
  world.story.user("try redis").tool("edit", "ok", "/project/src/cache.ts").reply("it is faster")
  return { world, branch }
}

describe("squash", () => {
  test("the accepted record reaches the trunk's model once, and the branch's turns never", async () => {
    const { world, branch } = await onBranch()
    expect(await world.run("merge", "Accept")).toStartWith("◆ Merged redis")
    expect([world.here, await world.status(branch)]).toEqual([world.trunk, "squashed"])
    const read = await world.reads()
    expect(count(read, "◆ Decision: redis")).toBe(1)
    expect(read).toContain("## Files changed\nsrc/cache.ts")
    expect(read).not.toContain("try redis")
    expect(world.story.entries.at(-1)?.kind).toBe("copy")
    expect(world.host.drafts[0]?.prompt).not.toContain("trunk work")
  })

  test("the record goes with a fork, and outlives any number of compactions word for word", async () => {
    const { world } = await onBranch()
    await world.run("merge", "Accept")
    const record = (await world.request()).at(-1)
    for (const keepTurns of [1, 0, 1]) {
      world.story.turn("more")
      await world.compact({ keepTurns })
      for (const id of [world.here, await world.nativeFork()])
        expect(wire(await world.request(id)).filter((said) => said.includes("◆"))).toEqual(wire([record]))
    }
  })

  test("a fork from before the record does not get it", async () => {
    const { world } = await onBranch()
    await world.run("merge", "Accept")
    world.story.turn("later")
    expect(await world.reads(await world.nativeFork(world.trunk, 3))).not.toContain("◆")
    expect(await world.reads(await world.nativeFork(world.trunk, 4))).toContain("◆")
  })

  test("a record whose place OpenCode's own undo took back stays, and goes with a branch", async () => {
    const { world } = await onBranch()
    world.host.get(world.trunk).story.turn("regretted")
    await world.run("merge", "Accept")
    world.story.entries = world.story.entries.slice(0, 3)
    for (const id of [world.trunk, await world.nativeFork(), await world.branch("next")])
      expect(count(await world.reads(id), "◆")).toBe(1)
  })

  test("undo hides the record and reopens the branch, and redo from there closes it again", async () => {
    const { world, branch } = await onBranch({ options: { archiveOnMerge: true } })
    const state = async () => [world.here, await world.status(branch), world.host.get(branch).archived]
    await world.run("merge", "Accept")
    expect(await state()).toEqual([world.trunk, "squashed", true])
    await world.run("undo", true)
    expect(await state()).toEqual([branch, "open", false])
    expect(await world.reads(world.trunk)).not.toContain("◆")
    await world.run("redo")
    expect(await state()).toEqual([world.trunk, "squashed", true])
    expect(count(await world.reads(), "◆")).toBe(1)
  })

  test("a hidden record that was the last message leaves a request that ends with the user", async () => {
    const { world } = await onBranch()
    await world.run("merge", "Accept")
    await world.ctree("undo")
    expect((await world.request(world.trunk)).at(-1)).toMatchObject({ kind: "note", text: "[No new message.]" })
  })

  test("the branch's model drafts, with the user's focus, and the trunk keeps its own", async () => {
    const { world, branch } = await onBranch()
    await world.host.setModel(branch, MINI)
    await world.run("merge why it's faster", "Accept")
    expect(world.host.drafts[0]).toMatchObject({ model: { id: MINI.id } })
    expect(world.host.drafts[0]?.prompt).toEndWith("why it's faster")
    expect(world.story.model).not.toBe(MINI)
  })

  test("a branch larger than the drafter's window is fitted, newest first", async () => {
    const { world, branch } = await onBranch()
    await world.host.setModel(branch, MINI)
    world.story.times(100, (story, number) => story.turn(`step ${number}.`, text(600)))
    await world.run("merge", "Cancel")
    const prompt = world.host.drafts[0]?.prompt ?? ""
    expect(prompt.length / 4).toBeLessThan(MINI.window - MINI.maxOutput)
    expect(prompt).toMatch(/earlier messages did not fit.*step 100\./s)
    expect(prompt).not.toContain("step 1.")
  })

  test("a busy trunk gets the record at once, and its copy when the tree is next opened", async () => {
    const { world } = await onBranch()
    world.host.get(world.trunk).story.user("go on").streaming("", { tool: "bash" })
    await world.run("merge", "Accept")
    expect(world.host.log).not.toContain("post")
    expect(await world.reads()).toContain("◆")
    await world.host.stop(world.trunk)
    await world.run("open")
    await Bun.sleep(0)
    expect(world.story.entries.at(-1)?.kind).toBe("copy")
  })

  test("the trunk, and a branch with no turns, have nothing to merge", async () => {
    const world = newWorld()
    world.story.turn("trunk work")
    expect(await world.run("merge")).toBe("No open branch here. Start one with /branch.")
    await world.branch("empty")
    expect(await world.run("merge")).toContain("no turns of its own")
  })
})

describe("review", () => {
  test.each([["Cancel"], [ESC], ["Edit", " \n"], ["Edit", ESC, ESC]])("nothing lands after %j", async (...answers) => {
    const { world, branch } = await onBranch()
    await world.run("merge", ...answers.map((answer) => answer as string))
    expect([world.here, await world.status(branch)]).toEqual([branch, "open"])
  })

  test("saving in the editor confirms, and a redraft replaces the text", async () => {
    const { world } = await onBranch()
    world.host.drafter = () => `draft ${world.host.drafts.length}`
    await world.run("merge", "Redraft", "Edit", ({ text }) => `${text}\nand my words`)
    expect(await world.reads()).toMatch(/draft 2.*and my words$/s)
  })

  test("--no-llm asks no model, and a template with blanks does not land", async () => {
    const { world, branch } = await onBranch()
    await world.run("merge --no-llm", ({ text }) => text, "Accept", "Cancel")
    expect(world.ui.questions[0]?.text).toContain(RECORD_TEMPLATE)
    expect(world.ui.questions[2]?.text).toContain("still has a blank")
    expect(await world.status(branch)).toBe("open")
    await world.run("merge --no-llm", "Use redis.")
    expect(await world.reads()).toEndWith("◆ Decision: redis\n\nUse redis.")
    expect(world.host.drafts).toEqual([])
  })

  test("edited text that cannot land is shown again, and kept if the user gives up", async () => {
    const { world } = await onBranch()
    const long = "x".repeat(200_001)
    expect(await world.run("merge", "Edit", long, "Cancel")).toContain("Your text is kept in /tmp/draft-1.md")
    expect(world.ui.questions.at(-1)?.text).toContain("the limit is 200000")
    expect(world.ui.rescued[0]).toBe(long)
  })

  test("edited text is kept when the dialog itself fails, and shown when it cannot be kept", async () => {
    const { world } = await onBranch()
    const broken = () => Promise.reject(new Error("the TUI closed"))
    await world.run("merge", "Edit", "mine <fill in: later>", broken)
    expect(world.ui.rescued).toEqual(["mine <fill in: later>"])
    world.ui.rescue = () => {
      throw new Error("ENOSPC")
    }
    expect(await world.run("merge", "Edit", "mine <fill in: later>", "Cancel")).toContain("mine <fill in: later>")
  })

  test("--pick offers the four modes, and a given mode overrides it", async () => {
    const { world, branch } = await onBranch()
    await world.run("merge --pick", "Squash without", ESC)
    expect(world.ui.questions[0]?.choices).toHaveLength(4)
    await world.run("merge --pick --discard slow", "Say nothing")
    expect(await world.status(branch)).toBe("discarded")
  })
})

describe("follow-ups and nesting", () => {
  test("a follow-up covers only the later turns", async () => {
    const { world, branch } = await onBranch()
    await world.run("merge", "Accept")
    world.here = branch
    expect(await world.run("merge")).toContain("already squashed")
    world.story.turn("add a TTL")
    await world.run("merge", "Accept")
    expect(world.host.drafts[1]?.prompt).toStartWith("<transcript>\nUser: add a TTL")
    expect(count(await world.reads(), "◆ Decision")).toBe(2)
    expect(count(await world.reads(), "src/cache.ts")).toBe(1)
  })

  test("a nested branch merges into its parent, whose drafter then reads the record", async () => {
    const { world, branch } = await onBranch()
    await world.branch("inner")
    world.story.turn("deeper")
    await world.run("merge", "Accept")
    expect(world.here).toBe(branch)
    expect(await world.reads(world.trunk)).not.toContain("◆")
    await world.run("merge", "Accept")
    expect(world.host.drafts[1]?.prompt).toContain("◆ Decision: inner")
  })

  test("open children stay open and are named, and their records can follow to the trunk", async () => {
    const { world, branch } = await onBranch()
    const inner = await world.branch("inner")
    world.story.turn("deeper")
    world.here = branch
    expect(await world.run("merge", "Accept")).toContain("stay open: inner")
    world.here = inner
    await world.run("merge", "Accept")
    await world.run("merge", "Accept")
    expect(world.host.drafts[2]?.prompt).toStartWith("<transcript>\n◆ Decision: inner")
    world.here = branch
    expect(await world.run("merge")).toContain("already squashed")
    world.story.turn("last")
    await world.run("merge", "Accept")
    expect(world.host.drafts[3]?.prompt).not.toContain("◆")
  })

  test("with its parent deleted, a branch merges into the nearest ancestor, and covers that parent's turns", async () => {
    const { world, branch } = await onBranch()
    world.story.user("on the parent").tool("write", "ok", "/project/parent.ts").reply()
    await world.branch("inner")
    world.story.turn("deeper")
    world.host.stored.delete(branch)
    await world.half.sessionDeleted(branch)
    await world.run("merge", "Accept")
    expect(await world.reads(world.trunk)).toMatch(/◆ Decision: inner[\s\S]*Files changed\n.*parent\.ts/)
  })
})
