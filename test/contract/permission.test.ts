import { describe, expect, test } from "bun:test"
import { HOSTS, until, useHost } from "../../harness/index.ts"
import { calling, croppedByHand, lastResult, pruneWork, pruning, toolNames, workedOn } from "./pruning-story.ts"

describe.each(HOSTS)("permissions on %s", (kind) => {
  const host = useHost(kind, { permissions: { prune: "ask", recall_cropped: "allow" } })

  async function answered(decision: "once" | "reject") {
    const id = await workedOn(host, "alpha")
    host.provider.script(pruning("ask alpha", "alpha-out"))
    await host.send(id, "tidy up")
    const asked = await until(async () => (await host.permissions(id))[0])
    expect(asked.permission).toBe("prune")
    await host.replyPermission(asked, decision)
    await host.idle(id)
    return host.turn(id, "next")
  }

  async function recallOfACrop() {
    const { id, fat } = await croppedByHand(host)
    return lastResult(await host.turn(id, "bring it back", [calling("recall", { id: fat })]))
  }

  test("with ask, a prune that the user allows is made", async () => {
    expect((await answered("once")).text).not.toContain("alpha-out")
  })

  test("with ask, a prune that the user refuses changes nothing", async () => {
    expect((await answered("reject")).text).toContain("alpha-out")
  })

  test("a rule that allows recall_cropped is not asked about", async () => {
    expect(await recallOfACrop()).toContain("fat-out")
  })

  test("with deny, the model has no prune tool and is not nudged to use one", async () => {
    await host.restart({ permissions: { prune: "deny", recall_cropped: "deny" }, options: { maxContextLimit: 14_000 } })
    const request = await host.turn(await workedOn(host, "alpha", "beta", "gamma", "delta"), "over budget")
    expect(toolNames(request)).not.toContain("prune")
    expect(request.text).not.toContain("Context reminder")
  })

  test("a rule that denies recall_cropped keeps the crop", async () => {
    expect(await recallOfACrop()).not.toContain("fat-out")
  })

  test("with allow, a prune needs no answer", async () => {
    await host.restart({ permissions: { "*": "ask", read: "allow", prune: "allow" }, options: {} })
    expect((await pruneWork(host, await workedOn(host, "alpha"), "alpha")).text).not.toContain("alpha-out")
  })
})
