// Work that is begun with the first release, through its own TUI, and continued with this one.
import { describe, expect, test } from "bun:test"
import { execFileSync, spawnSync } from "node:child_process"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { checkoutPlugin } from "../../harness/host/binary.ts"
import { CHECKOUT, filler, HOSTS, type Host, messageText, startHost, tempFolder } from "../../harness/index.ts"
import { VERSION } from "../../src/app/version.ts"
import { calling, countOf, idOf, lastResult, pruneWork, work } from "../contract/pruning-story.ts"
import { Desk } from "./desk.ts"

const RELEASE = "0b1feab"
const isInHistory = spawnSync("git", ["cat-file", "-e", `${RELEASE}:src`], { cwd: CHECKOUT }).status === 0
if (!isInHistory) console.warn(`Upgrading from 0.1.0 is not tested: this copy lacks commit ${RELEASE}.`)

function firstRelease(): string {
  const folder = tempFolder("first-release")
  const input = execFileSync("git", ["archive", RELEASE, "package.json", "src"], { cwd: CHECKOUT, maxBuffer: Infinity })
  execFileSync("tar", ["-x", "-C", folder], { input })
  symlinkSync(join(CHECKOUT, "node_modules"), join(folder, "node_modules"))
  return folder
}

/** A trunk with a crop, a prune, a label, a pin and a record, and an open branch that has the first two. */
async function edited(host: Host) {
  const trunk = await host.createSession("Trunk")
  await work(host, trunk, "fat", 11_000)
  const alpha = idOf(await work(host, trunk, "alpha"), "alpha-out")
  await work(host, trunk, "beta")
  await host.command(trunk, "/ctree crop --top --apply")
  await pruneWork(host, trunk, "alpha")
  const open = await host.fork(trunk)
  await host.command(open, "/ctree branch still-open")

  await using tui = await host.tui({ session: trunk })
  const desk = Object.assign(new Desk(host), { tui })
  await tui.waitFor("ctx ")
  await tui.submit("/branch merged")
  await tui.waitFor("⎇ merged · ctx")
  await desk.say("side work")
  host.provider.script("## Outcome\nLESSON-LEARNT")
  await tui.submit("/merge")
  await desk.answer(/Merge merged into[\s\S]*LESSON-LEARNT/)
  await tui.waitFor("Merged merged")
  await desk.openTree()
  await desk.find("beta-out")
  await tui.press("p")
  await tui.waitFor("Pinned")
  await host.command(trunk, "/ctree label baseline")
  return { trunk, open, alpha }
}

/** Large results that pass the budget, then small ones until the large ones are old. */
async function trimmed(host: Host) {
  const id = await host.createSession("Long")
  const steps = Array.from({ length: 21 }, (_, step) => ({
    calls: [host.tools.result(filler(step < 7 ? 10_000 : 40, `step${step}-out`))],
  }))
  await host.turn(id, "work", steps)
  const [trim] = host.provider.requests.filter(({ text }) => text.includes("step0-out"))
  return { id, first: idOf(trim, "step0-out") }
}

describe.if(isInHistory).each(HOSTS)("upgrading from 0.1.0 on %s", (kind) => {
  test("the model reads the same words, and all that was done can be built on or taken back", async () => {
    await using host = await startHost(kind, { plugin: firstRelease() })
    const { trunk, open, alpha } = await edited(host)
    const long = await trimmed(host)
    // Notes were messages of their own, and now join a neighbour, so only the words are compared.
    async function reads(id: string): Promise<string> {
      const said = (await host.turn(id, "go on")).messages.filter(({ role }) => role !== "system")
      return said.map(messageText).join(" ").replace(/\s+/g, " ")
    }
    const before = [await reads(trunk), await reads(open), await reads(long.id)]
    expect(before.join()).not.toMatch(/fat-out|alpha-out|step0-out/)
    expect(await host.command(trunk, "/ctree doctor")).toContain("0.1.0")

    await host.restart({ plugin: checkoutPlugin(kind), options: { files: { enabled: true } } })
    expect(await host.command(trunk, "/ctree doctor")).toContain(VERSION)
    for (const [place, id] of [trunk, open, long.id].entries()) expect(await reads(id)).toStartWith(before[place])
    expect(await host.command(trunk, "/ctree tree")).toMatch(/still-open · open.*merged · squashed/s)
    expect(await host.command(trunk, "/ctree undo")).toContain("label")
    const recalled = async (session: string, id: string) =>
      lastResult(await host.turn(session, "back", [calling("recall", { id })]))
    expect(await recalled(long.id, long.first)).toContain("step0-out")

    await host.command(open, "/ctree undo b1")
    expect(await reads(open)).toContain("alpha-out")
    await host.command(open, '/ctree merge --record "SECOND-LESSON"')
    await host.compact(trunk)
    const compacted = await reads(trunk)
    expect(["LESSON-LEARNT", "SECOND-LESSON", "beta-out 1 "].map((text) => countOf(compacted, text))).toEqual([1, 1, 1])
    expect(await recalled(trunk, alpha)).toContain("alpha-out")
    expect(host.provider.violations).toEqual([])
  }, 120_000)
})
