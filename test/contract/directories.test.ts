import { describe, expect, test } from "bun:test"
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { checkoutPlugin } from "../../harness/host/binary.ts"
import { filler, HOSTS, tempFolder, until, useHost } from "../../harness/index.ts"
import { CROP_TOP, journalOf, nextStubs } from "./fat-session.ts"
import { connectTuiHalf, tuiUser } from "./tui-half.ts"

describe.each(HOSTS)("with sessions in several directories on %s", (kind) => {
  const managed = tempFolder("managed")
  const host = useHost(kind, {
    env: { OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX: "50000", OPENCODE_TEST_MANAGED_CONFIG_DIR: managed },
  })

  /** Another project, with this text as its config. */
  function project(name: string, config: string): string {
    const directory = join(host.home.root, name)
    mkdirSync(directory)
    writeFileSync(join(directory, "opencode.json"), config)
    host.home.git("-C", directory, "init", "--quiet")
    host.home.git("-C", directory, "commit", "--quiet", "--allow-empty", "--message", name)
    return directory
  }

  test("a journal outlives its parent session for a fork that was never opened, and goes with its last user in any project", async () => {
    const bystander = project("bystander", "{}")
    await host.turn(await host.createSession("Starts the other server half", bystander), "hello")
    const foreign = await host.createSession("Foreign", bystander)
    const id = await host.createSession()
    for (const text of [filler(3000, "FAT"), "small"])
      await host.turn(id, "read", [{ calls: [host.tools.result(text)] }, "ok"])
    await host.command(id, CROP_TOP)
    const fork = await host.fork(id)
    const { host: port } = await connectTuiHalf(host)
    await port.update(foreign, { archived: true })
    expect((await port.allSessions()).map((session) => session.id)).toContainValues([foreign, id, fork])

    await host.remove(id)
    await until(async () => (await Bun.file(journalOf(host, id)).text()).includes("session.forgotten"))
    expect(await nextStubs(host, fork)).toEqual([true, false])

    // As a fork that was moved to another project would be.
    await port.update(foreign, { stamp: { treeId: id, sessionID: id } })
    await host.remove(fork)
    await until(async () => (await Bun.file(journalOf(host, id)).text()).includes(foreign))
    await host.remove(foreign)
    await until(() => !existsSync(journalOf(host, id)))
  })

  test("the TUI uses the options, the journal folder and the export folder of the session's directory", async () => {
    const options = { storage: "local" }
    const spec = checkoutPlugin(kind)
    const config = kind === "v1" ? { plugin: [[spec, options]] } : { plugins: [{ package: spec, options }] }
    const directory = project("other", JSON.stringify(config))
    const user = await tuiUser(host)
    expect((await user.run("doctor", await host.createSession())).said).toContain('storage: "global"')
    const id = await host.createSession("Other", directory)
    await host.turn(id, "hello")
    expect((await user.run("doctor", id)).said).toContain('storage: "local"')
    await user.decide(id, "Use the other one.")
    await user.run("decisions", id, "--export")
    const made = ["ctree-decisions.md", `.opencode/context-tree/${id}.jsonl`].map((name) => join(directory, name))
    expect([...made, journalOf(host, id)].map(existsSync)).toEqual([true, true, false])
  })

  /** Both halves' doctors give `point`, and the host compacts just past it and not just before. */
  async function compactsAt(directory: string, point: number, source: string) {
    const id = await host.createSession("Filling", directory)
    const compactions = async (tokens: number) => {
      const usage = { input: tokens, output: 1, reasoning: 0, cacheRead: 0, cacheWrite: 0 }
      await host.turn(id, "fill", [{ text: "ok", usage }])
      await host.turn(id, "next")
      return host.provider.requests.filter((request) => request.kind === "compaction").length
    }
    expect(await compactions(point - 300)).toBe(0)
    for (const doctor of [
      await host.command(id, "/ctree doctor"),
      (await (await tuiUser(host)).run("doctor", id)).said,
    ])
      expect(doctor).toMatch(new RegExp(`Compaction: at ${point / 1000}k tokens on mock/big, from .*${source}`))
    expect(await compactions(point)).toBe(1)
  }

  test("the point of compaction is the host's own, with compaction.reserved in a file with a BOM", async () => {
    const models = { big: { limit: { context: 200_000, output: 64_000 } } }
    const provider = kind === "v1" ? `"provider":${JSON.stringify({ mock: { models } })}` : ""
    const directory = project("reserved", `\ufeff// mine\n{"compaction":{"reserved":60000,},${provider}}`)
    if (kind === "v1") await compactsAt(directory, 150_000, "OUTPUT_TOKEN_MAX.*only for a model with an input limit")
    else await compactsAt(directory, 140_000, "reserved/opencode.json")
  })

  // V2 has no way to move its managed folder.
  if (kind === "v2") return
  test("managed config outranks the project's", async () => {
    const limit = { context: 200_000, input: 150_000, output: 8000 }
    const config = { compaction: { reserved: 1000 }, provider: { mock: { models: { big: { limit } } } } }
    writeFileSync(join(managed, "opencode.json"), '{"compaction":{"reserved":30000}}')
    await compactsAt(project("managed", JSON.stringify(config)), 120_000, "compaction.reserved of 30k")
  })
})
