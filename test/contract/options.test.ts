import { afterEach, describe, expect, test } from "bun:test"
import { existsSync, mkdirSync } from "node:fs"
import { join } from "node:path"
import { HOSTS, tempFolder, useHost } from "../../harness/index.ts"
import { FIXED_OVERHEAD, TAG_OVERHEAD } from "../../src/core/analysis/savings.ts"
import { DCP_OPTIONS } from "../fixtures/dcp-options.ts"
import { croppedSession, journalOf, nextStubs } from "./fat-session.ts"
import { pruneWork, toolNames, workedOn } from "./pruning-story.ts"
import { hardCrops } from "./suites/hard-crop.ts"
import { trimming } from "./suites/trim.ts"

describe.each(HOSTS)("with chosen options, outside a repository, on %s", (kind) => {
  const home = tempFolder(kind)
  // The harness makes a repository only of a project folder that is not there yet.
  mkdirSync(join(home, "project"))
  const options = { storage: "local", hardCrop: true, protectedFilePatterns: ["secrets/**"], nudgeFrequncy: 3 }
  const pasted = { compress: { maxContextLimit: 1000, nudgeForce: "soft" } }
  const models = { unsized: { limit: { context: 0, output: 0 } } }
  const config = { [kind === "v1" ? "provider" : "providers"]: { mock: { models } } }
  const host = useHost(kind, { home, options: { ...options, ...pasted }, config })
  afterEach(() => expect(host.provider.violations).toEqual([]))

  describe("trimming", () => trimming(host))
  describe("hard crops", () => hardCrops(host))

  test("local storage is in the folder where OpenCode runs", async () => {
    const id = await croppedSession(host)
    expect([existsSync(journalOf(host, id, "local")), existsSync(journalOf(host, id))]).toEqual([true, false])
  })

  test("the doctor names a misspelt option, and shows that the rest apply", async () => {
    const doctor = await host.command(await host.createSession(), "/ctree doctor")
    expect(doctor).toContain('Did you mean "nudgeFrequency"?')
    expect(doctor).toContain('storage: "local"')
    expect(doctor).toMatch(
      /dcp\.jsonc.*compress\.maxContextLimit → maxContextLimit.*no option for compress\.nudgeForce/,
    )
  })

  test("the status calls an unknown window unknown", async () => {
    const id = await host.createSession()
    await host.turn(id, "hello", [], { model: "mock/unsized" })
    expect(await host.command(id, "/ctree status")).toContain("of an unknown window")
  })
})

describe.each(HOSTS)("with DCP's options on %s", (kind) => {
  const host = useHost(kind, { options: DCP_OPTIONS })

  test("they are taken as they are, and the model can prune", async () => {
    const id = await workedOn(host, "alpha")
    expect(await host.command(id, "/ctree doctor")).not.toContain("⚠")
    expect((await pruneWork(host, id, "alpha")).text).not.toContain("alpha-out")
  })

  test("pruning adds no more than it accounts for, and switched off it adds nothing and keeps crops", async () => {
    const first = async () => host.turn(await host.createSession(), "hello")
    const on = await first()
    const cropped = await croppedSession(host)
    await host.restart({ options: { ...DCP_OPTIONS, enabled: false, maxContextLimit: 1000 } })
    const off = await first()
    expect(on.tokens - off.tokens).toBeWithin(100, Math.min(FIXED_OVERHEAD, 600) + 1)
    // Brackets and digits take about two characters to a token.
    expect((on.text.length - off.text.length) / 2).toBeWithin(1, Math.min(TAG_OVERHEAD, 5) + 1)

    const request = await host.turn(await workedOn(host, "alpha", "beta", "gamma"), "over budget")
    expect(toolNames(request)).toEqual(toolNames(on).filter((name) => name !== "prune" && name !== "recall"))
    expect(request.system + request.text).not.toMatch(/\[m\d+\]|Context reminder|\[trimmed/)
    expect(await host.command(cropped, "/prune")).toContain("Pruning is off")
    expect(await nextStubs(host, cropped)).toEqual([true, false])
  })
})
