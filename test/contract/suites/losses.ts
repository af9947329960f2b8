import { beforeAll, expect, test } from "bun:test"
import { appendFileSync, existsSync, rmSync } from "node:fs"
import { type Host, until } from "../../../harness/index.ts"
import { CROP_TOP, croppedSession, fatSession, journalOf, nextStubs } from "../fat-session.ts"
import { countOf } from "../pruning-story.ts"
import { type TuiUser, tuiUser } from "../tui-half.ts"

const CROPPED = [true, false]

export function losses(host: Host): void {
  let user: TuiUser
  beforeAll(async () => {
    user = await tuiUser(host)
  })

  test("a session deleted in the middle keeps its place, and its child its crop and a way to merge", async () => {
    const trunk = await fatSession(host)
    const middle = await user.branch(trunk, "middle")
    await host.command(middle, CROP_TOP)
    const leaf = await user.branch(middle, "leaf")
    await host.remove(middle)
    expect(await nextStubs(host, leaf)).toEqual(CROPPED)
    expect(await host.command(trunk, "/ctree tree")).toMatch(/middle · deleted.*leaf · open/s)
    host.provider.script("The leaf's lesson.")
    expect((await user.run("merge", leaf)).session).toBe(trunk)
    expect((await host.turn(trunk, "go on")).text).toContain("The leaf's lesson.")
  })

  test("the journal outlives the root, even for a fork that was never prompted, and goes with the last session", async () => {
    const root = await croppedSession(host)
    const fork = await host.fork(root)
    await host.remove(root)
    await until(async () => (await Bun.file(journalOf(host, root)).text()).includes("session.forgotten"))
    expect(await nextStubs(host, fork)).toEqual(CROPPED)
    await host.remove(fork)
    await until(() => !existsSync(journalOf(host, root)))
  })

  test("deleting all of a tree's sessions at once deletes its journal", async () => {
    const root = await croppedSession(host)
    const sessions = [root, await user.branch(root, "one"), await user.branch(root, "two"), await host.fork(root)]
    expect(existsSync(journalOf(host, root))).toBe(true)
    await Promise.all(sessions.map((id) => host.remove(id)))
    await until(() => !existsSync(journalOf(host, root)))
  })

  test("a lost journal is rebuilt: branches, their states and records come back, and the user is told", async () => {
    const trunk = await croppedSession(host)
    await user.decide(trunk, "The lesson.", "merged")
    const dropped = await user.branch(trunk, "dropped")
    await host.command(dropped, "/ctree merge --discard no good")
    await user.branch(await user.branch(trunk, "outer"), "inner")
    const notices: string[] = []
    user.journals.onEvent((event) => event.kind === "notice" && notices.push(event.text))

    rmSync(journalOf(host, trunk))
    expect(countOf((await host.turn(trunk, "go on")).text, "The lesson.")).toBe(1)
    await until(() => notices.some((text) => text.includes("journal is missing")))
    const tree = await host.command(trunk, "/ctree tree")
    for (const row of ["merged · squashed", "dropped · discarded", "outer · open", "inner · open"]) {
      expect(tree).toContain(row)
    }
    expect(await host.command(trunk, "/ctree decisions")).toContain("The lesson.")
    expect(countOf((await host.turn(trunk, "go on")).text, "The lesson.")).toBe(1)
  })

  test("a torn line is skipped, and the doctor names it", async () => {
    const id = await croppedSession(host)
    expect(await host.command(id, "/ctree doctor")).toContain(`${journalOf(host, id)} · 1 line · healthy`)
    appendFileSync(journalOf(host, id), '\n{"v":1,"id":"e_torn')
    expect(await nextStubs(host, id)).toEqual(CROPPED)
    await host.command(id, "/ctree undo")
    expect(await nextStubs(host, id)).toEqual([false, false])
    expect(await host.command(id, "/ctree doctor")).toContain("Skipped 1 damaged line")
  })

  test("the doctor sees the host and both halves, and has no warning", async () => {
    const id = await host.createSession()
    await user.journals.about(id)
    const doctor = await host.command(id, "/ctree doctor")
    expect(doctor).toMatch(/OpenCode [12]\.\d+\.\d+ \(V[12]\)\nServer half: \d.*\nTUI half: \d/)
    expect(doctor).not.toContain("⚠")
  })
}
