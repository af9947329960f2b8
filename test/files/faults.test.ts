import { expect, test } from "bun:test"
import { appendFileSync, existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import * as fc from "fast-check"
import { statOf } from "../../src/store/disk.ts"
import { STAGING } from "../../src/store/files/coverage.ts"
import { filesBelow, TREE, useCheckouts } from "./checkout.ts"

const checkout = useCheckouts()

const numbered = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)))

/** A turn that changed, added and removed files, and turned files into folders and back. */
async function afterBigTurn(count = 150) {
  const c = checkout({
    ".gitignore": "*.key\n",
    ...numbered(count, (n) => [`changed/${n}`, `old ${n}\n`]),
    ...numbered(count, (n) => [n % 2 ? `shape/${n}` : `shape/${n}/in`, `old ${n}\n`]),
  })
  c.write({ "changed/id.key": "secret\n" })
  const old = c.disk()
  const turn = await c.turn(TREE, {
    shape: null,
    ...numbered(count, (n) => [`changed/${n}`, `new ${n}\n`]),
    ...numbered(count, (n) => [n % 2 ? `shape/${n}/in` : `shape/${n}`, `new ${n}\n`]),
  })
  return { c, old, back: c.place(TREE, turn, "start"), forth: c.place(TREE, turn, "end") }
}

function swapper({ root, data }, job, wrapper = []) {
  const command = [process.execPath, join(import.meta.dir, "swapper.ts"), JSON.stringify({ root, data, ...job })]
  return Bun.spawn([...wrapper, ...command], { env: process.env, stdin: "pipe" })
}

/** Waits for a point in the swap, or for its end. */
async function until(child, isThere) {
  while (!isThere() && child.exitCode === null && child.signalCode === null) await Bun.sleep(0)
}

test(
  "a kill at any point of a swap leaves, after recovery, all of the old files or all of the new",
  async () => {
    const { c, old, back } = await afterBigTurn(60)
    const isWriting = () => existsSync(c.at(STAGING))
    const isSwapping = () => existsSync(c.at(`${STAGING}/old-61`))
    const isFinishing = () => statOf(c.at("shape/9"))?.isFile()
    const outcomes = { "not begun": 0, "taken back": 0, "taken back from a mix": 0, done: 0 }
    const point = fc.noBias(
      fc.record({ stage: fc.constantFrom(0, 1, 2, 2, 3), share: fc.integer({ min: 0, max: 100 }) }),
    )
    const points = await fc.sample(point, {
      seed: Number(process.env.SEED ?? 1),
      numRuns: Number(process.env.RUNS ?? 5),
    })
    for (const [round, { stage, share }] of points.entries()) {
      c.write({ "changed/0": `by hand ${round}\n`, notes: `by hand ${round}\n` })
      const before = c.disk()
      const child = swapper(c, { goal: back })
      await until(child, [() => true, isWriting, isSwapping, isFinishing][stage])
      await Bun.sleep(([600, 40, 25, 40][stage] * share) / 100)
      child.kill("SIGKILL")
      await child.exited
      expect(child.signalCode ?? (await child.stdout.text())).toMatch(/^(SIGKILL|done\n)$/)
      const wasMixed = !Bun.deepEquals(filesBelow(c.root, [".git", STAGING]), before)

      c.files = c.open()
      const [newest] = await c.files.kept()
      const wasTakenBack = (await c.files.notices()).some((text) => text.includes("as they were before."))
      const isDone = !existsSync(c.at("notes"))
      expect(c.disk()).toEqual(isDone ? old : before)
      outcomes[isDone ? "done" : wasMixed ? "taken back from a mix" : wasTakenBack ? "taken back" : "not begun"]++
      if (!isDone) expect(wasTakenBack || !wasMixed).toBe(true)
      else await c.undo({ id: newest.swap })
      expect(c.disk()).toEqual(before)
    }
    if (process.env.RUNS) console.log(outcomes)
  },
  2 ** 31 - 1,
)

test("work done on a half-swapped folder survives the recovery", async () => {
  const { c, back } = await afterBigTurn()
  const before = c.texts()
  const child = swapper(c, { goal: back })
  await until(child, () => existsSync(c.at(`${STAGING}/old-1`)))
  child.kill("SIGKILL")
  await child.exited
  c.write({ "changed/0": "since\n" })
  c.files = c.open()
  const [kept] = await c.files.kept()
  expect(c.read("changed/0")).toBe("since\n")
  await c.apply({ kind: "restore", swap: kept.swap })
  expect(c.texts()).toEqual(before)
})

test("a disk with no room for a file, in the project or in the store, gives a refusal and changes nothing", async () => {
  const bulk = () =>
    Buffer.from(crypto.getRandomValues(new Uint8Array(65_000)))
      .toString("hex")
      .repeat(4)
  const c = checkout({ a: "one\n", z: bulk() })
  const goal = c.place(TREE, await c.turn(TREE, { a: "two\n", z: "small\n" }), "start")
  const starved = ["sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh"]
  for (const complaint of ["could not be put in place", "could not be saved"]) {
    const before = c.disk()
    expect(await swapper(c, { goal }, starved).stdout.text()).toContain(complaint)
    expect(c.disk()).toEqual(before)
    c.write({ unsaved: bulk() })
  }
  expect(await c.files.kept()).toEqual([])
  await c.apply(goal)
  expect(c.read("a")).toBe("one\n")
})

test.each([
  ["changes a file", "changed/99"],
  ["makes a file", "shape/98/in"],
])("a program that %s during a swap loses nothing", async (_, path) => {
  const { c, back } = await afterBigTurn()
  if (path.startsWith("shape")) c.write({ "shape/98": null })
  const before = c.texts()
  const swapping = c.apply(back).then(() => "done", String)
  while (!existsSync(c.at(STAGING))) await Bun.sleep(0)
  c.write({ [path]: "meanwhile\n" })
  expect(await swapping).toContain(`another program changed ${path}`)
  expect(c.texts()).toEqual({ ...before, [path]: "meanwhile\n" })
})

test("a program that never stops writing loses no line", async () => {
  const { c, back } = await afterBigTurn(20)
  const child = swapper(c, { goal: back })
  const sent = []
  await until(child, () => {
    sent.push(`line ${sent.length}`)
    appendFileSync(c.at("changed/7"), `${sent.at(-1)}\n`)
  })
  const found = new Set([...Object.values(c.texts()), await c.objects()].flatMap((text) => text.split("\n")))
  expect(sent.filter((line) => !found.has(line))).toEqual([])
  expect(readFileSync(c.at("changed/id.key"), "utf8")).toBe("secret\n")
})

test("two servers take turns, and neither swaps while the other's session works", async () => {
  const { c, old, back, forth } = await afterBigTurn(40)
  const now = c.disk()
  const children = [back, forth, back].map((goal) => swapper(c, { goal }))
  await c.files.clear({ apply: true })
  expect(await Promise.all(children.map((child) => child.stdout.text()))).toEqual(["done\n", "done\n", "done\n"])
  expect([old, now]).toContainEqual(c.disk())

  const busy = swapper(c, { goal: back, turn: "other" })
  await busy.stdout.getReader().read()
  await expect(c.apply(back)).rejects.toThrow("another OpenCode server")
  busy.kill("SIGKILL")
  await busy.exited
  await c.apply(back)
  expect(c.disk()).toEqual(old)
})
