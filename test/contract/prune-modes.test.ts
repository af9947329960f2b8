import { describe, expect, test } from "bun:test"
import { HOSTS, useHost } from "../../harness/index.ts"
import { lastResult, pruning, workedOn } from "./pruning-story.ts"

describe.each(HOSTS)("manual pruning on %s", (kind) => {
  const host = useHost(kind, { options: { pruneMode: "manual", maxContextLimit: 10_000 } })

  test("an unasked call changes nothing, and the model is never nudged", async () => {
    const id = await workedOn(host, "alpha", "beta", "gamma")
    const request = await host.turn(id, "go on", [pruning("ask alpha", "alpha-out")])
    expect(lastResult(request)).toContain("/prune")
    expect(request.text).toContain("alpha-out")
    expect(request.text).not.toContain("Context reminder")
  })

  test.each(["/prune", "/dcp-prune"])("%s allows one pass, and passes on its focus", async (command) => {
    const id = await workedOn(host, "alpha", "beta")
    host.provider.script(pruning("ask alpha", "alpha-out"), pruning("ask beta", "beta-out"), "finished")
    await host.command(id, `${command} the parser work`)
    await host.idle(id)
    const request = host.provider.last()
    expect(request.text).toContain("the parser work")
    expect(request.text).not.toContain("alpha-out")
    expect(request.text).toContain("beta-out")
  })
})
