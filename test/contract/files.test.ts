import { beforeAll, describe, expect, test } from "bun:test"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { HOSTS, startsWith, useHost, WITH_FILES } from "../../harness/index.ts"
import { type TuiUser, tuiUser } from "./tui-half.ts"

const NOTE = "not as this branch of the conversation left them"

describe.each(HOSTS)("files on %s", (kind) => {
  const host = useHost(kind, WITH_FILES)
  let user: TuiUser
  beforeAll(async () => {
    user = await tuiUser(host)
  })

  const at = (path: string) => join(host.home.project, path)
  const disk = (...paths: string[]) =>
    paths.map((path) => (existsSync(at(path)) ? readFileSync(at(path), "utf8") : null))
  const shell = (session: string, command: string) =>
    host.turn(session, `run ${command}`, [{ calls: [host.tools.shell(command)] }, "done"])
  const promptKey = async (session: string, words: string) =>
    `${(await host.messages(session)).find(({ role, text }) => role === "user" && text.includes(words))?.created}u0`

  async function begun(): Promise<string> {
    const id = await host.createSession()
    await host.turn(id, "begin")
    return id
  }

  test("the first of two branches wins a tournament, and the disk holds its files and none of the loser's", async () => {
    const trunk = await begun()
    const first = await user.branch(trunk, "first")
    await shell(first, "printf one > cache.ts")
    await user.jump(first, { session: trunk })
    const second = await user.branch(trunk, "second")
    await shell(second, "printf two > cache.ts; printf x > loser.ts")
    // It waits for the turn's files to be saved. What is written before that counts as the turn's.
    await host.command(second, "/ctree files")
    host.home.writeFile("mine.txt", "mine")

    host.provider.script("## Outcome\nThe first.", "Too slow.")
    expect((await user.run("merge", first, "--tournament")).said).toContain("Changed 2 files")
    expect(disk("cache.ts", "loser.ts", "mine.txt")).toEqual(["one", null, "mine"])
    expect((await host.messages(trunk)).at(-1)?.text).toContain("## Files changed\ncache.ts")

    await user.run("undo", trunk)
    expect(disk("cache.ts", "loser.ts", "mine.txt")).toEqual(["two", "x", "mine"])
    await user.run("redo", first)
    expect(disk("cache.ts", "loser.ts")).toEqual(["one", null])

    const fork = await host.fork(trunk)
    await host.command(fork, "/ctree undo --apply")
    expect(disk("cache.ts", "loser.ts")).toEqual(["one", null])
  })

  test("the model is told of changed files once, and not if they were reset by hand", async () => {
    host.home.writeFile("reset.txt", "old")
    const id = await begun()
    await shell(id, "printf new > reset.txt")
    const key = await promptKey(id, "reset.txt")
    const told = await user.jump(id, { session: id, key })
    const request = await host.turn(told.session, "again")
    expect(request.text).toMatch(new RegExp(`${NOTE}.*reset.txt`))
    const next = await host.turn(told.session, "more")
    expect([startsWith(next, request), next.text.split(NOTE).length]).toEqual([true, 2])

    const late = await user.jump(id, { session: id, key })
    host.home.writeFile("reset.txt", "old")
    const early = await user.jump(id, { session: id, key })
    expect(early.said).not.toContain("reset.txt")
    for (const { session } of [late, early]) expect((await host.turn(session, "again")).text).not.toContain(NOTE)
  })

  test("a move through OpenCode's own list is noted too, and does not change whose files are whose", async () => {
    host.home.writeFile("list.txt", "trunk")
    const trunk = await begun()
    const first = await user.branch(trunk, "first")
    expect((await shell(first, "printf first > list.txt")).text).not.toContain(NOTE)
    const second = await user.branch(trunk, "second")
    expect((await host.turn(second, "look")).text).toMatch(new RegExp(`${NOTE}.*list.txt`))
    const { said } = await user.run("merge", second, "--discard", "bring")
    expect([said, ...disk("list.txt")]).toEqual([expect.stringContaining("Changed 1 file"), "trunk"])
    expect((await host.turn(trunk, "go on")).text).not.toContain(NOTE)
  })

  test("going back five turns gives that turn's bytes, and one undo brings back the rest", async () => {
    const id = await begun()
    await shell(id, "printf 'a\\r\\n' > five.txt")
    for (const turn of [1, 2, 3, 4, 5]) {
      await shell(id, `printf ${turn} >> five.txt; printf x > made${turn}.txt`)
      if (turn === 3) host.home.writeFile("hand.txt", "by hand")
    }
    const { session } = await user.jump(id, { session: id, key: await promptKey(id, "made1") }, "bring")
    expect(disk("five.txt", "made1.txt", "made5.txt", "hand.txt")).toEqual(["a\r\n", null, null, null])

    host.home.writeFile("later.txt", "later")
    expect(await host.command(session, "/ctree undo")).toMatch(/five\.txt[\s\S]*--apply/)
    expect(disk("five.txt")).toEqual(["a\r\n"])
    await host.command(session, "/ctree undo --apply")
    expect(disk("five.txt", "made5.txt", "hand.txt", "later.txt")).toEqual(["a\r\n12345", "x", "by hand", "later"])
    expect((await user.journals.tree(id)).branches.get(session)?.status).toBe("abandoned")
  })

  test("an ignored file is untouched by an older state and an older .gitignore, and on the way back", async () => {
    host.home.writeFile("local.cfg", "saved")
    const id = await begun()
    await shell(id, "printf 'local.cfg\\n.env\\n' > .gitignore; printf mine > local.cfg; printf key > .env")
    const { session } = await user.jump(id, { session: id, key: await promptKey(id, ".gitignore") }, "bring")
    expect(disk(".gitignore", "local.cfg", ".env")).toEqual([null, "mine", "key"])
    await host.turn(session, "look around")
    await user.jump(session, { session: id }, "bring")
    expect(disk(".gitignore", "local.cfg", ".env")).toEqual(["local.cfg\n.env\n", "mine", "key"])
  })

  test("/ctree files previews, applies, and restores what it replaced until that is cleared", async () => {
    const id = await begun()
    await shell(id, "printf turn > cli.txt")
    expect(await host.command(id, "/ctree files")).toContain("The disk holds")
    host.home.writeFile("cli.txt", "hand")
    expect(await host.command(id, "/ctree files")).toMatch(/Replaces your own changes to cli\.txt[\s\S]*--apply/)
    expect(disk("cli.txt")).toEqual(["hand"])
    expect(await host.command(id, "/ctree files --apply")).toContain("Replaces your own changes to cli.txt")
    expect(disk("cli.txt")).toEqual(["turn"])

    const [, swap] = /^(\S+) · .*cli\.txt/m.exec(await host.command(id, "/ctree files kept")) ?? []
    await host.command(id, `/ctree files restore ${swap} --apply`)
    expect(disk("cli.txt")).toEqual(["hand"])
    expect(await host.command(id, "/ctree files erase cli.txt --apply")).toContain("Erased cli.txt")
    await host.command(id, "/ctree files clear --apply")
    expect(await host.command(id, "/ctree doctor")).toMatch(/Saved files take .* 0 swaps kept/)
  })

  test("a compaction does not change which files are the session's", async () => {
    const id = await begun()
    await shell(id, "printf kept > compacted.txt")
    await host.compact(id)
    expect(await host.command(id, "/ctree files --apply")).toContain("The disk holds")
    expect(disk("compacted.txt")).toEqual(["kept"])
  })

  test("a merge with a conflict writes markers only when the user asks for them", async () => {
    host.home.writeFile("both.txt", "base\n")
    const trunk = await begun()
    const side = await user.branch(trunk, "side")
    await shell(side, "echo side > both.txt")
    await user.jump(side, { session: trunk }, "bring")
    await shell(trunk, "echo trunk > both.txt")
    host.provider.script("## Outcome\nDone.")
    expect((await user.run("merge", side)).said).toMatch(/Conflict in both\.txt[\s\S]*Stopped at the conflicts/)
    expect(disk("both.txt")).toEqual(["trunk\n"])
    host.provider.script("## Outcome\nDone.")
    await user.run("merge", side, "", "bring")
    expect(disk("both.txt")[0]).toMatch(/<<<<<<<.*\ntrunk\n[\s\S]*side\n>>>>>>>/)
  })

  test("turns from before files were saved go back through OpenCode's snapshots, around a change by hand", async () => {
    await host.restart({ options: { files: { enabled: false } } })
    host.home.writeFile("early.txt", "none")
    const id = await begun()
    await shell(id, "printf early > early.txt")
    host.home.writeFile("between.txt", "by hand")
    await host.restart(WITH_FILES)
    user = await tuiUser(host)
    await shell(id, "printf late > late.txt")
    const to = { session: id, key: await promptKey(id, "early.txt") }

    const left = await user.jump(id, to)
    expect((await host.turn(left.session, "again")).text).toMatch(new RegExp(`${NOTE}.*early.txt, late.txt`))
    const { session } = await user.jump(id, to, "bring")
    expect(disk("early.txt", "late.txt", "between.txt")).toEqual(["none", null, "by hand"])
    await user.run("undo", session)
    expect(disk("early.txt", "late.txt")).toEqual(["early", "late"])
  }, 120_000)
})
