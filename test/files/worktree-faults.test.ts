import { expect, test } from "bun:test"
import { join } from "node:path"
import * as fc from "fast-check"
import { kill, own } from "../../harness/cleanup.ts"
import { filesBelow, useCheckouts } from "./checkout.ts"
import { ProjectWorld, textOf } from "./project-world.ts"

const checkout = useCheckouts()

async function begun(files = {}) {
  const w = new ProjectWorld(checkout({ "a.txt": "base", ".gitignore": ".env\n", ...files }))
  w.c.write({ "mine.txt": "uncommitted", ".env": "SECRET" })
  await w.turn(w.trunk, "first")
  return w
}

const CHANGES = ["commit", "create", "assign", "remove", "apply", "adopt"]

/** Ends a flow for good just before its nth change, so that no clean-up of its own runs. Says whether it got that far. */
async function killedAt(w, step, flow) {
  const killed = Promise.withResolvers()
  let count = 0
  function pass() {
    if (++count < step) return undefined
    killed.resolve(true)
    return new Promise(() => {})
  }
  w.host.before = pass
  w.beforeCall = ({ ask, method = ask }) => CHANGES.includes(method) && pass()
  const wasKilled = await Promise.race([killed.promise, flow().then(() => false)])
  w.host.before = w.beforeCall = () => {}
  w.restart()
  return wasKilled
}

/** Runs the first command that the doctor gives for each trouble, after which it must name none. */
async function cure(w) {
  const warnings = async () => (await w.ctree(w.trunk, "doctor")).match(/^⚠ Worktree .*/gm) ?? []
  const found = await warnings()
  for (const warning of found) await w.ctree(w.trunk, `${/\/ctree (worktree \w+ \w+)/.exec(warning)[1]} --apply`)
  expect(await warnings()).toEqual([])
  return found.map((warning) => /has no session|has not finished moving|half made/.exec(warning)?.[0])
}

test("a kill at any step of starting a race leaves only what the doctor cures", async () => {
  const troubles = new Set()
  const w = await begun()
  const disk = w.c.disk()
  const race = () => w.run(w.trunk, "race --model opus --model mini go", "Start")
  for (let step = 1; await killedAt(w, step, race); step++) {
    for (const trouble of await cure(w)) troubles.add(trouble)
    const tree = await w.app.journals.wholeTree(w.trunk)
    const whole = (await w.worktrees()).filter(({ state }) => state !== "removed")
    for (const { id, session, path } of whole)
      expect([tree.worktreeOf(session), w.folderOf(session), filesBelow(path)]).toEqual([id, path, disk])
    expect(w.c.git("worktree", "list").trim().split("\n")).toHaveLength(whole.length + 1)
    expect(w.c.disk()).toEqual(disk)
  }
  expect(troubles).toEqual(new Set(["has no session", "has not finished moving"]))
})

test("a kill at any step of a merge and its removal loses nothing", async () => {
  let unrecorded = 0
  for (let step = 1, wasKilled = true; wasKilled; step++) {
    const w = await begun()
    const side = await w.inWorktree("side")
    const folder = w.folderOf(side)
    await w.turn(side, "work", { "a.txt": "theirs" })
    const merge = () => w.run(side, "merge --record Done. --files --apply", "Remove")
    wasKilled = await killedAt(w, step, merge)
    if ((await w.status(side)) === "open") {
      const isNamed = (await w.ctree(w.trunk, "doctor")).includes("Merge that branch again")
      expect(w.c.read("a.txt")).toBe(isNamed ? "theirs" : "base")
      if (isNamed) unrecorded++
      await merge()
    }
    await cure(w)
    await w.ctree(w.trunk, "worktree open side")
    expect([w.c.read("a.txt"), w.c.read("mine.txt"), textOf(folder, "a.txt")]).toEqual([
      "theirs",
      "uncommitted",
      "theirs",
    ])
  }
  expect(unrecorded).toBe(1)
})

test("kill -9 while a worktree is removed or made again loses none of its files", async () => {
  const w = await begun(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`dir${n % 20}/${n}`, `${n}`])))
  const side = await w.inWorktree("side")
  const [{ id, path }] = await w.worktrees()
  const shares = await fc.sample(fc.noBias(fc.integer({ min: 0, max: 100 })), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 4),
  })
  for (const [round, share] of shares.entries()) {
    w.write(side, { "work.txt": `round ${round}` })
    const files = filesBelow(path)
    const command = [process.execPath, join(import.meta.dir, "worktree-worker.ts"), w.c.root, id]
    const started = performance.now()
    const child = own(Bun.spawn(command, { env: process.env, detached: true }))
    await child.stdout.getReader().read()
    await Bun.sleep(((performance.now() - started) * share) / 100)
    await kill(child)
    expect(child.signalCode).toBe("SIGKILL")

    w.restart()
    // A file that was half written is listed, as one that somebody had edited there would be.
    if ((await w.ctree(w.trunk, "worktree open side")).includes("never saved")) {
      await w.ctree(w.trunk, "worktree remove side --apply")
      await w.ctree(w.trunk, "worktree open side")
    }
    expect([await cure(w), filesBelow(path)]).toEqual([[], files])
  }
})
