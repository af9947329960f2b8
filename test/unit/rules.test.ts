import { describe, expect, test } from "bun:test"
import { budgetFor } from "../../src/core/analysis/size.ts"
import type { Entry } from "../../src/core/transcript/entry.ts"
import { MINI, OPUS, SONNET, text } from "../story.ts"
import { count, useWorlds, type World, wire } from "./world/index.ts"

const newWorld = useWorlds()
const noTrim = { maxContextLimit: "10k", strategies: { trim: { when: "never" } } }

/** One long turn. Gives each request. */
async function loop(world: World, steps: number, tokens = 1000) {
  const requests: (readonly Entry[])[] = []
  for (let step = 0; step < steps; step++)
    requests.push(await world.step((story) => story.tool("bash", text(tokens, `step${step}`))))
  return requests
}

function working(options: object, more = {}) {
  const world = newWorld({ options, ...more })
  world.story.user("work")
  return world
}

const nudgesIn = (request: readonly Entry[]) => count(wire(request).join(), "[Context reminder")
const breaks = (requests: (readonly Entry[])[]) =>
  requests.filter(
    (request, at) =>
      !wire(request)
        .join()
        .startsWith(wire(requests[at - 1] ?? []).join()),
  ).length

describe("nudges", () => {
  test("they back off, stop after three and stay put, and the user is told once", async () => {
    const world = working(noTrim)
    const requests = await loop(world, 60)
    const firstWith = (nudges: number) => requests.findIndex((request) => nudgesIn(request) === nudges)
    expect([1, 2, 3, 4].map(firstWith)).toEqual([7, 12, 22, -1])
    expect(breaks(requests)).toBe(0)
    expect(wire(requests[7] ?? []).at(-1)).toMatch(/^user: .*5% of the 200k window, against a budget of 10k/)
    expect(world.notices).toEqual([expect.stringContaining("ignored 3 nudges")])
  })

  test("a request that is retried gets no second nudge", async () => {
    const world = working(noTrim)
    await loop(world, 7)
    expect([nudgesIn(await world.request()), nudgesIn(await world.request())]).toEqual([1, 1])
  })

  test("a prune is acknowledged once, with a fresh figure", async () => {
    const world = working(noTrim)
    await loop(world, 8)
    await world.prune("m2", "m9")
    const [first = [], , third = []] = await loop(world, 3, 10)
    expect(wire(first).at(-1)).toMatch(/the prune is applied\. ~3\.\dk tokens.*No further pruning/)
    expect([count(wire(third).join(), "prune is applied"), nudgesIn(third)]).toEqual([1, 0])
  })

  test("none comes when the prompt and protected content alone exceed the budget, and status says why", async () => {
    const world = working({ ...noTrim, protectedTools: ["bash"] }, { fixed: 8000 })
    expect((await loop(world, 10)).map(nudgesIn)).toEqual(Array(10).fill(0))
    expect(await world.ctree("status")).toContain("protected content alone exceed the budget")
  })

  test("none comes in manual mode, without the tool, or in an aside", async () => {
    const manual = working({ ...noTrim, pruneMode: "manual" })
    expect(nudgesIn((await loop(manual, 10))[9] ?? [])).toBe(0)
    const world = working(noTrim)
    world.story.tool("bash", text(20_000))
    expect(nudgesIn(await world.request(world.here, { offered: { prune: false, recall: true } }))).toBe(0)
    expect(nudgesIn(await world.request(world.here, { purpose: "aside" }))).toBe(0)
    expect(nudgesIn(await world.request())).toBe(1)
  })

  test("none comes while a prune would cost more than it saves", async () => {
    const world = working({ ...noTrim, maxContextLimit: "44k", protectedTools: ["webfetch"] })
    world.story.tool("bash", text(2500)).tool("webfetch", text(40_000))
    expect((await loop(world, 3, 10)).map(nudgesIn)).toEqual([0, 0, 0])
    expect(await world.ctree("status")).toContain("a prune would cost more than it saves")
  })

  test("one that no longer applies goes when the cache breaks anyway", async () => {
    const world = working(noTrim)
    world.story.tool("bash", text(20_000, "big"))
    await loop(world, 2, 10)
    world.story.reply().user("next")
    expect(nudgesIn(await world.request())).toBe(1)
    await world.crop(text(20_000, "big"))
    expect(nudgesIn(await world.request())).toBe(0)
  })

  test("a long loop is nudged under the budget only with the iteration option", async () => {
    const requests = await loop(working({ iterationNudgeThreshold: 4 }), 6, 10)
    expect(requests.map(nudgesIn)).toEqual([0, 0, 0, 0, 1, 1])
  })
})

describe("trimming", () => {
  const trimmed = (request: readonly Entry[] = []) => count(wire(request).join(), "calls, trimmed")
  const results = (request: readonly Entry[] = []) => count(wire(request).join(), " 1: the quick")

  test("under the budget a session is left alone", async () => {
    const world = working({})
    expect(breaks(await loop(world, 50))).toBe(0)
    expect((await world.tree()).lines).toEqual([])
  })

  test("over it, old outputs go in a few batches, and the newest steps and pins stay", async () => {
    const world = working({ maxContextLimit: "20k", pruneMode: "manual", strategies: { trim: { keepSteps: 3 } } })
    await loop(world, 1, 2000)
    await world.act({ kind: "pin", target: world.story.calls[0]?.key ?? "" })
    const requests = await loop(world, 40, 2000)
    expect(breaks(requests)).toBeWithin(1, 15)
    expect(results(requests.at(-1))).toBeLessThan(15)
    for (const request of requests.slice(3)) expect(results([request[1], ...request.slice(-3)])).toBe(4)
  })

  test("the id of a trimmed edit recalls what it wrote, and a query finds it", async () => {
    const world = working({ maxContextLimit: "10k", strategies: { trim: { keepSteps: 1 } } })
    const input = { filePath: "/project/a.ts", oldString: "before", newString: text(3000, "written") }
    await world.step((story) => story.tool("edit", "Edited.", { input }))
    expect(wire((await loop(world, 8, 5000)).at(-1) ?? []).join()).toContain("m2 edit a.ts")
    expect(await world.call("recall", { id: "m2" })).toContain(`newString: ${input.newString}\nResult: Edited.`)
    expect(await world.call("recall", { query: "written 7:" })).toStartWith("m2 (edit)")
  })

  test("a model that needs many files at once gets them after a few repeated reads", async () => {
    const world = working({ maxContextLimit: "20k" }, { model: OPUS })
    const files = Array.from({ length: 60 }, (_, at) => text(2400, `module${at}`))
    let steps = 0
    for (; steps < 100; steps++) {
      const sent = wire(await world.request()).join()
      const at = files.findIndex((file) => !sent.includes(file))
      if (at < 0) break
      await world.step((story) => story.tool("read", files[at], `/project/module${at}.ts`))
    }
    expect((await world.tree()).lines.map(({ type }) => type)).toContain("edit.restored")
    expect(steps).toBeWithin(61, 66)
  })

  test("plain reads that pass the budget bring no nudge, since the rules are enough", async () => {
    const world = working({})
    const requests = await loop(world, 100, 1200)
    expect([requests.some(nudgesIn), requests.some(trimmed)]).toEqual([false, true])
  })

  test("a trim that the user took back is not made again", async () => {
    const world = working({ strategies: { trim: { when: "always", keepSteps: 1 } } })
    await loop(world, 1, 30_000)
    expect(trimmed((await loop(world, 3, 10)).at(-1))).toBe(1)
    await world.ctree("undo")
    expect(trimmed((await loop(world, 3, 10)).at(-1))).toBe(0)
  })

  test("with bound thinking, it waits for the next user turn", async () => {
    const world = working({ strategies: { trim: { when: "always", keepSteps: 1 } } }, { model: OPUS })
    world.story.tool("bash", text(30_000)).think("hm", { signed: true }).tool("bash").tool("bash")
    expect(trimmed(await world.request())).toBe(0)
    world.story.reply().user("next")
    expect(trimmed(await world.request())).toBe(1)
  })
})

describe("the budget", () => {
  test.each([MINI, SONNET, OPUS])("by default it comes before $id compacts, and never at trivial usage", (model) => {
    for (const limit of [{ tokens: 70_000 }, { percent: 99 }])
      expect(budgetFor(limit, model).tokens).toBeWithin(12_000, model.compactsAt ?? 0)
  })

  test("status shows the limit and its source", async () => {
    const status = (options: object, model = SONNET) => {
      const world = working(options, { model })
      world.story.reply()
      return world.ctree("status")
    }
    expect(await status({})).toContain("Budget: 70k, from maxContextLimit (70k)")
    expect(await status({ maxContextLimit: "50%" }, OPUS)).toContain("Budget: 500k, from maxContextLimit (50% of")
    expect(await status({}, MINI)).toContain(
      "12.8k, lowered from maxContextLimit (70k) because OpenCode compacts at 16k",
    )
  })
})

test("with enabled false, or in a subagent, there is no id, nudge or trim", async () => {
  const off = working({ ...noTrim, enabled: false })
  const parent = working(noTrim)
  parent.here = parent.newSession({ parentID: parent.trunk })
  parent.story.user("explore")
  for (const world of [off, parent]) {
    await loop(world, 12)
    expect(await world.request()).toEqual(world.story.entries)
  }
  expect(off.half.tools).toEqual([])
})
