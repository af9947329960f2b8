import { beforeAll, expect, test } from "bun:test"
import { existsSync, rmSync } from "node:fs"
import { type Host, startsWith, until } from "../../../harness/index.ts"
import { croppedSession, journalOf, nextStubs } from "../fat-session.ts"
import { calling, countOf, croppedAndPruned, idOf, requestsOf } from "../pruning-story.ts"
import { tuiUser } from "../tui-half.ts"

/** One kill serves every test, so all that they need is made before it. */
async function liveThroughAKill(host: Host) {
  const user = await tuiUser(host)
  const edited = await croppedAndPruned(host)
  const unprompted = await host.fork(await host.fork(edited.id))
  const compacted = await host.fork(edited.id)
  await host.compact(compacted)
  const cropped = await croppedSession(host)

  const lost = await croppedSession(host)
  await user.decide(lost, "The lesson.", "merged")
  const doomed = await croppedSession(host)
  const doomedBranch = await user.branch(doomed, "doomed")

  const waiting = await croppedSession(host)
  // No first byte: V1 does not store streamed text, and would itself send the killed step as an empty message.
  host.provider.script(() => new Promise(() => {}))
  await host.send(waiting, "never finished")
  await host.provider.waitFor(({ lastUserText }) => lastUserText.includes("never finished"))

  await host.kill()
  rmSync(journalOf(host, lost))
  await host.restart()
  await host.idle(waiting)
  return { edited, unprompted, compacted, cropped, lost, doomed, doomedBranch, waiting }
}

export function restart(host: Host): void {
  let made: Awaited<ReturnType<typeof liveThroughAKill>>
  beforeAll(async () => {
    made = await liveThroughAKill(host)
  }, 180_000)

  test("the request is the same, and an id seen before names the same message", async () => {
    const { id, request } = made.edited
    const range = { start: idOf(request, "ask beta"), end: idOf(request, "beta-out"), summary: "Short." }
    const after = await host.turn(id, "more", [calling("prune", { topic: "work", ranges: [range] })])
    expect(requestsOf(host, id).map((later) => startsWith(later, request))).toEqual([true, false])
    expect(after.text).not.toMatch(/fat-out|alpha-out|beta-out/)
  })

  test("a fork of a fork that was never prompted keeps the edits", async () => {
    expect(startsWith(await host.turn(made.unprompted, "more"), made.edited.request)).toBe(true)
  })

  test("a compaction's kept tail stays edited", async () => {
    expect((await host.turn(made.compacted, "more")).text).not.toMatch(/fat-out|alpha-out/)
  })

  test("a crop can still be undone", async () => {
    expect(await nextStubs(host, made.cropped)).toEqual([true, false])
    await host.command(made.cropped, "/ctree undo")
    expect(await nextStubs(host, made.cropped)).toEqual([false, false])
  })

  test("a session that was waiting for its model goes on, cropped", async () => {
    expect(await host.command(made.waiting, "/ctree status")).toContain("1 cropped result")
    expect(await nextStubs(host, made.waiting)).toEqual([true, false])
  })

  test("a record whose journal was lost meanwhile is sent once, also after a compaction", async () => {
    expect(countOf((await host.turn(made.lost, "more")).text, "The lesson.")).toBe(1)
    await host.compact(made.lost)
    expect(countOf((await host.turn(made.lost, "more")).text, "The lesson.")).toBe(1)
    expect(await host.command(made.lost, "/ctree tree")).toContain("merged · squashed")
  })

  test("the journal goes with the last session, although the server has seen none of them", async () => {
    for (const id of [made.doomed, made.doomedBranch]) await host.remove(id)
    await until(() => !existsSync(journalOf(host, made.doomed)))
  })
}
