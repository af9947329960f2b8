import { afterEach, beforeEach, describe, expect, test } from "bun:test"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { checkoutPlugin } from "../../harness/host/binary.ts"
import { HOSTS, useHost } from "../../harness/index.ts"
import { CROP_TOP } from "./fat-session.ts"
import { expectWhole, recallWhole, resultWith, sent } from "./hiding-story.ts"
import { calling, countOf, pruning, toolNames, work } from "./pruning-story.ts"

const SIDES = ["early", "late"] as const
const pluginOn = (side: string) => join(import.meta.dir, `plugins/${side}-plugin`)

/** Each habit of `plugins/neighbour.js`, with a text and how often a request holds it while the habit works. */
const HABITS: [habit: string, text: string, times: number][] = [
  ["adds a first message with a fixed id and an old time", "NEIGHBOUR-MEMO", 1],
  ["adds a first message with a fresh id and no time", "NEIGHBOUR-MEMO", 1],
  ["adds a message in the middle with a fixed id and no time", "NEIGHBOUR-MEMO", 1],
  ["adds a last message with a fresh id and the present time", "NEIGHBOUR-MEMO", 1],
  ["removes the first turn", "my password", 0],
  ["rewrites prompts in copies of their messages", "my password is REDACTED", 1],
]

describe.each(HOSTS)("beside other plugins on %s", (kind) => {
  const host = useHost(kind, {
    plugin: false,
    extraPlugins: [pluginOn("early"), checkoutPlugin(kind), pluginOn("late")],
  })
  const setHabit = (side: string, habit: string) => writeFileSync(join(host.home.root, `${side}.habit`), habit)
  beforeEach(() => {
    for (const side of SIDES) setHabit(side, "does nothing")
  })
  afterEach(() => expect(host.provider.violations).toEqual([]))

  describe.each([...SIDES])("one that is loaded %s", (side) => {
    test.each(HABITS)("and %s: crop, prune and recall hit what was named", async (habit, text, times) => {
      const id = await host.createSession()
      await host.turn(id, "my password is hunter2")
      await work(host, id, "fat", 6000)
      const finished = resultWith(await work(host, id, "finished", 1000), "finished-out")
      setHabit(side, habit)
      const seen = await work(host, id, "needed", 1000)
      expect(resultWith(seen, "finished-out").id).toBe(finished.id)

      await host.command(id, CROP_TOP)
      const request = await host.turn(id, "THE-TASK", [pruning("finished-out", "finished-out")])
      expect(sent(request, "fat-out", "finished-out", "needed-out", "THE-TASK")).toEqual(["needed-out", "THE-TASK"])
      expect(countOf(request.text, text)).toBe(times)
      for (const result of [finished, resultWith(seen, "needed-out")])
        expectWhole(await recallWhole(host, id, result.id), result.text)
    })

    test("keeps its message through a prune of all around it", async () => {
      setHabit(side, "adds a message in the middle with a fixed id and no time")
      const id = await host.createSession()
      await work(host, id, "alpha")
      const steps = [{ calls: [host.tools.result("beta-out")] }, pruning("ask alpha", "beta-out")]
      const request = await host.turn(id, "THE-TASK", steps)
      expect(sent(request, "alpha-out", "NEIGHBOUR-MEMO", "THE-TASK")).toEqual(["NEIGHBOUR-MEMO", "THE-TASK"])
    })

    test("has its tool beside ours, and its result has an id that recalls", async () => {
      const id = await host.createSession()
      const request = await host.turn(id, "look it up", [calling(`${side}_lookup`, {})])
      expect(toolNames(request)).toEqual(expect.arrayContaining([`${side}_lookup`, "prune", "recall"]))
      const result = resultWith(request, `${side}-answer`)
      expectWhole(await recallWhole(host, id, result.id), result.text)
    })
  })
})
