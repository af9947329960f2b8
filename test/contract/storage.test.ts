import { describe, expect, test } from "bun:test"
import { existsSync, rmSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { $ } from "bun"
import { HOSTS, startsWith, until, useHost } from "../../harness/index.ts"
import { CROP_TOP, croppedSession, journalOf, nextStubs } from "./fat-session.ts"
import { calling, croppedAndPruned, idOf, lastResult, work } from "./pruning-story.ts"

describe.each(HOSTS)("storage on %s", (kind) => {
  const host = useHost(kind, { options: { storage: "local" } })

  test("local journals are ignored by git, and a change to global loses nothing", async () => {
    const id = await croppedSession(host)
    expect(existsSync(journalOf(host, id, "local"))).toBe(true)
    await host.command(id, "/ctree label milestone")
    const fork = await host.fork(id)

    await host.restart({ options: { storage: "global" } })
    for (const session of [fork, id]) expect(await nextStubs(host, session)).toEqual([true, false])
    expect(await $`git status --porcelain --untracked-files=all -- .opencode`.cwd(host.home.project).text()).toBe("")
    expect(await host.command(id, "/ctree undo")).toContain("milestone")
    await host.command(id, "/ctree undo")
    expect(await nextStubs(host, id)).toEqual([false, false])

    for (const session of [fork, id]) await host.remove(session)
    await until(() => !existsSync(journalOf(host, id, "local")) && !existsSync(journalOf(host, id)))
  })

  test("when nothing can be saved, edits still apply, each failure is reported and every turn goes on", async () => {
    const { id, request } = await croppedAndPruned(host)
    // Permissions do not stop root. A file in the chosen folder's place stops any write, and the other is still read.
    const folder = dirname(journalOf(host, id, "local"))
    rmSync(folder, { recursive: true })
    writeFileSync(folder, "")
    await host.restart({ options: { storage: "local", maxContextLimit: 30_000, debug: true } })

    const range = { start: idOf(request, "ask beta"), end: idOf(request, "beta-out"), summary: "Short." }
    const after = await host.turn(id, "more", [calling("prune", { topic: "work", ranges: [range] }), "carried on"])
    expect(lastResult(after)).toContain("could not be saved")
    expect(startsWith(after, request)).toBe(true)
    expect((await host.messages(id)).at(-1)?.text).toBe("carried on")
    expect(startsWith(await work(host, await host.fork(id), "over budget", 10_000), request)).toBe(true)
    await work(host, id, "gamma", 100)
    expect(await host.command(id, CROP_TOP)).toContain("could not be saved")
    expect(await host.command(id, "/ctree doctor")).toContain("not writable")
    await host.compact(id)
    expect((await host.turn(id, "compacted")).text).not.toMatch(/fat-out|alpha-out/)
    expect(host.provider.violations).toEqual([])
  })
})
