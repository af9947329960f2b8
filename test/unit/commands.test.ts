import { describe, expect, test } from "bun:test"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { flagsThenText, parseFlags, words } from "../../src/app/commands/arguments.ts"
import { fat } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

/** A crop, a merged branch, a jump's summary and a label. The user is in the trunk. */
async function lived(options = {}) {
  const world = newWorld({ options })
  world.story.turn("fix it", fat).turn("test it")
  await world.crop(fat)
  await world.branch("redis")
  world.story.turn("try redis")
  await world.run("merge --no-llm", "## Outcome\nUse redis.\n```sh\n# a comment\n```")
  await world.branch("dead-end")
  world.story.turn("try files")
  await world.act({ kind: "jump", session: world.trunk }, "Summarize what")
  await world.ctree("label green")
  return world
}

describe("arguments", () => {
  const flags = { top: { type: "boolean" }, keep: { type: "string" } } as const

  test("any letter case, spaces, typographic quotes and dashes are read as meant", () => {
    const { values, positionals } = parseFlags("\u00a0 —TOP\t--Keep=“My Docs/*”  ‘a b’ ", flags)
    expect([{ ...values }, positionals]).toEqual([{ top: true, keep: "My Docs/*" }, ["a b"]])
  })

  test("a Windows path keeps its backslashes", () => {
    expect(words('"C:\\My Docs\\a.md" D:\\new\\b.md')).toEqual(["C:\\My Docs\\a.md", "D:\\new\\b.md"])
  })

  test("after the flags, quotes and dashes are text", () => {
    expect(flagsThenText(' --top it\'s "slow" -- use --keep', flags).text).toBe('it\'s "slow" -- use --keep')
  })
})

describe("/ctree", () => {
  test("an unknown word gets the nearest one and the usage line", async () => {
    expect(await newWorld().ctree("stauts")).toMatch(/Did you mean status\? Usage: \/ctree tree \| status/)
    expect(await newWorld().ctree("mrege")).toContain("Did you mean merge?")
  })

  test("every command that help lists answers in an empty session", async () => {
    const world = newWorld()
    const listed = [...(await world.ctree("HELP")).matchAll(/^\/ctree (?!cannot)(\w+)/gm)].map((match) => match[1])
    expect(listed).toHaveLength(23)
    for (const word of listed) expect(await world.ctree(word)).not.toMatch(/Unknown|That failed|undefined|NaN/)
  })

  test("the quotes that `opencode run` adds are taken off", async () => {
    const world = await lived()
    expect(await world.ctree('"label \\"all green\\""')).toBe('Labelled "all green".')
  })

  test("an over-long command is refused with the limit", async () => {
    expect(await newWorld().ctree(`label ${"x".repeat(20_001)}`)).toContain("the limit is 20000")
  })

  test("an answer is never sent to the model", async () => {
    const world = await lived()
    const before = await world.reads()
    world.story.copy(await world.ctree("status"))
    expect(await world.reads()).toBe(before)
  })
})

describe("reports", () => {
  test("the tree shows turns, crops, labels, branches and records in order", async () => {
    const world = await lived()
    expect((await world.ctree("tree")).split("\n")).toEqual([
      "Fix the build  ← here",
      "● fix it · ~12k · ✂ 1 result",
      expect.stringMatching(/^● test it · ~\d+ · \[green\]$/),
      "├⎇ redis · squashed · ses_2",
      "╰⎇ dead-end · open · ses_3",
      "◆ Decision: redis",
      expect.stringMatching(/^◇ Summary of another branch/),
    ])
  })

  test("status drops at once after a crop, and marks the figure as an estimate", async () => {
    const world = newWorld()
    world.story.turn("fix it", fat).turn("test it")
    expect(await world.ctree("")).toContain("Context: 15k of 200k (8%)")
    await world.crop(fat)
    expect(await world.ctree("status")).toMatch(/Context: ~3k of 200k.*Hidden: ~12k tokens in 1 cropped result/s)
  })

  test("the report counts each token once, and only for the requests that went without it", async () => {
    const world = newWorld()
    world.story.turn("fix it", fat).turn("test it")
    await world.crop(fat)
    await world.crop("fix it")
    world.story.user("two more requests")
    await world.step((story) => story.tool("bash"))
    await world.step((story) => story.reply())
    await world.ctree("undo")
    await world.ctree("undo")
    world.story.turn("these send it all")
    const report = await world.ctree("report")
    expect(report).toContain("Not sent, over all requests: ~24k tokens")
    expect(report).toContain("the crop of 1 result (~12k tokens) · undone")
  })

  test("the doctor names both halves, wrong options and a rival plugin", async () => {
    const world = await lived({ debgu: true })
    world.host.pluginNames.push("@someone/opencode-dcp", "opencode-notify")
    const report = await world.ctree("doctor")
    expect(report).toMatch(/Server half: \d.*TUI half: \d.*ses_1\.jsonl · 6 lines · healthy.*storage: "global"/s)
    expect(report.match(/^⚠ \S+ \S+/gm)).toEqual(["⚠ Unknown option", "⚠ @someone/opencode-dcp may"])
  })

  test("the debug log holds no conversation text, and the journal no tool output", async () => {
    const world = await lived({ debug: true })
    await world.request()
    const log = readFileSync(join(world.journalPath, "..", "debug.log"), "utf8")
    expect(JSON.parse(log)).toMatchObject({ event: "request", edits: 3 })
    expect(log).not.toMatch(/redis|fix it/)
    expect(readFileSync(world.journalPath, "utf8")).not.toContain("quick brown")
  })
})

describe("decisions", () => {
  test("records are listed apart from unreviewed summaries, and not after undo", async () => {
    const world = await lived()
    expect(await world.ctree("decisions")).toMatch(/Confirmed records:\n\n◆.*Unreviewed summaries:\n\n◇/s)
    for (let undone = 0; undone < 4; undone++) await world.ctree("undo")
    expect(await world.ctree("decisions")).toStartWith("No decisions")
  })

  test("an export nests the headings and leaves code alone", async () => {
    const world = await lived()
    await world.run('decisions --EXPORT="my docs/log.md"')
    expect(readFileSync(join(world.folder, "project", "my docs", "log.md"), "utf8")).toContain(
      "## Confirmed records\n\n### ◆ Decision: redis\n\n#### Outcome\nUse redis.\n```sh\n# a comment\n```",
    )
  })

  test("an export replaces only an untouched export, even one saved again on Windows", async () => {
    const world = await lived()
    const path = join(world.folder, "project", "ctree-decisions.md")
    mkdirSync(join(path, ".."))
    await world.run("export")
    const ours = readFileSync(path, "utf8")
    writeFileSync(path, `\ufeff${ours.replaceAll("\n", "\r\n")}`)
    expect(await world.run("export")).toStartWith("Exported 1 confirmed record and 1 unreviewed summary")
    for (const theirs of ["# My notes", `${ours}and my notes`]) {
      writeFileSync(path, theirs)
      expect(await world.run("export")).toContain("Give another file name")
      expect(readFileSync(path, "utf8")).toBe(theirs)
    }
  })
})
