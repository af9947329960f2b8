import { describe, expect, test } from "bun:test"
import { HOSTS, until, useHost } from "../../harness/index.ts"
import { useDesk } from "./desk.ts"

describe.each(HOSTS)("managing a tree in the TUI of %s", (kind) => {
  const host = useHost(kind)
  const desk = useDesk(host)
  const titled = (id: string, title: string) =>
    until(
      async () => (await host.session(id)).title === title,
      () => `${id} is never titled "${title}".`,
    )
  const ids = { trunk: "", alpha: "", beta: "", child: "" }

  /** Its turn spells the name out, so that a search for the name finds only the branch. */
  async function branchOf(parent: string, name: string) {
    const id = await host.fork(parent)
    await host.command(id, `/ctree branch ${name}`)
    await host.turn(id, `work on ${[...name].join("-")}`, ["tried it"])
    return id
  }

  async function onRow(name: string, key: string) {
    await desk.find(name)
    await desk.tui.waitFor(new RegExp(`▐.*⎇.*${name}`))
    await desk.tui.press("g", key)
  }

  async function fillIn(dialog: string, text: string) {
    await desk.tui.waitFor(dialog)
    await desk.tui.type(text)
    await desk.tui.press("enter")
  }

  test("rename, discard, reopen, archive, merge and delete act on the cursor's branch", async () => {
    const { tui } = desk
    ids.trunk = await desk.begin(["start here", { calls: [host.tools.result("the first line")] }, "started"])
    ids.alpha = await branchOf(ids.trunk, "alpha")
    ids.beta = await branchOf(ids.trunk, "beta")
    ids.child = await branchOf(ids.alpha, "child")
    expect(await desk.openTree()).toContain("→ the first line  ")

    await onRow("alpha", "n")
    await fillIn("Rename alpha", "-2")
    await titled(ids.child, "⎇ child · open ← alpha-2")
    await onRow("beta", "x")
    await fillIn("Discard beta?", "slow")
    await tui.waitFor("1 closed")
    await titled(ids.beta, "⎇ beta · discarded ← Work001")
    await tui.press("z", "b")
    await onRow("beta", "a")
    await tui.waitFor("discarded · archived")
    expect((await host.session(ids.beta)).archived).toBe(true)
    await tui.press("g", "o")
    await tui.waitFor(/beta +open · 1 turn/)
    expect((await host.session(ids.beta)).archived).toBe(false)

    host.provider.script("## Outcome\nKeep the quokka.")
    await onRow("alpha-2", "m")
    await desk.answer("Keep the quokka.")
    await tui.waitFor("Merged alpha-2")
    await onRow("alpha-2", "shift+d")
    await tui.waitFor("cannot be undone")
    await desk.answer("Delete alpha-2?")
    await fillIn("to delete it for good", "alpha-2")
    await tui.waitFor("Deleted alpha-2")
    await titled(ids.child, "⎇ child · open ← Work001")
    expect((await host.sessions()).map(({ id }) => id)).not.toContain(ids.alpha)
    expect((await host.turn(ids.trunk, "and now")).text).toContain("Keep the quokka.")
    expect((await host.turn(ids.child, "go on")).text).toContain("a-l-p-h-a")
  }, 120_000)

  test("a title from OpenCode shows, a new trunk is drawn first, and the view is as it was left", async () => {
    const { tui } = desk
    await host.update(ids.beta, { title: "Real work" })
    expect(await host.command(ids.beta, "/ctree trunk")).toContain("Real work is now the trunk")
    expect(await desk.openTree()).toMatch(/⎇ Real work +trunk[\s\S]*Work001 ← here +former trunk/)
    await tui.press("g", "f", "q")
    await tui.waitForGone("? help")
    expect(await desk.openTree()).toMatch(/filter: no-tools.*zb hides/)
    await tui.press("q")
    await host.command(ids.beta, "/ctree undo")
    expect(await host.command(ids.child, "/ctree rename last one")).toContain("Renamed child to last one")
    expect(await host.command(ids.trunk, "/ctree tree")).toMatch(/Real work · open/)
  }, 60_000)

  test("a tournament asks for its rivals, and the record shows without its marker", async () => {
    const { tui } = desk
    const trunk = await desk.begin(["start here", "started"])
    const [kept, lost] = [await branchOf(trunk, "kept"), await branchOf(trunk, "lost")]
    await host.turn(await desk.branch("won"), "win it", ["done"])
    host.provider.script("## Outcome\nIt wins.", "Too slow.")
    await tui.submit("/merge --tournament")
    await tui.waitFor("Continue with 2 rivals")
    await desk.answer("Continue with 2 rivals", 1)
    await desk.answer("[ ] kept")
    await desk.answer("lost: Too slow.")
    await tui.waitFor("Merged won")
    expect(await tui.waitFor("Rejected alternatives")).not.toContain("[ctree")
    await titled(lost, "⎇ lost · rejected ← Work002")
    await titled(kept, "⎇ kept · open ← Work002")
  }, 90_000)

  test("/trees lists the project, and from the home screen a search for a record goes to its tree", async () => {
    const { tui } = desk
    await host.createSession("Unseen")
    await tui.submit("/trees")
    expect(await tui.waitFor("3 trees")).toMatch(/Work001 +2 open branches +\w.* \d[\d.]*k/)
    await tui.press("q")
    await tui.waitFor("ctx ")
    await tui.submit("/new")
    await tui.waitForGone("ctx ")
    await tui.press("ctrl+q")
    await tui.waitFor("3 trees")
    await tui.type("/quokka")
    await tui.waitFor(/▐.*Decision: alpha-2/)
    await tui.press("enter", "enter")
    await tui.waitFor(/Context tree · Work001[\s\S]*▐.*Decision: alpha-2/)
    expect(await host.command(ids.trunk, "/ctree trees --json")).toMatch(
      new RegExp(`"${ids.child}",\\s+"name": "last one"`),
    )
    const text = await host.command(ids.trunk, "/ctree trees")
    expect(text).toMatch(new RegExp(`Unseen · now · \\? tokens[^]*⎇ last one · open.*${ids.child}`))
  }, 60_000)
})
