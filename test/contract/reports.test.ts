import { describe, expect, test } from "bun:test"
import { readFileSync, rmSync } from "node:fs"
import { dirname, join } from "node:path"
import { hasBrowser, openBrowser, openWebApp } from "../../harness/browser.ts"
import { CHECKOUT, HOSTS, until, useHost, WITH_FILES } from "../../harness/index.ts"
import { CROP_TOP, fatSession } from "./fat-session.ts"
import { tuiUser } from "./tui-half.ts"

const DOCS = readFileSync(join(CHECKOUT, "docs/reports.md"), "utf8")

describe.each(HOSTS)("reports on %s", (kind) => {
  const titles = kind === "v1" && { agent: { title: { disable: false } } }
  const host = useHost(kind, { ...WITH_FILES, config: { ...WITH_FILES.config, ...titles } })
  const everythingSent = () => JSON.stringify(host.provider.requests.map(({ body }) => body))

  test("the shell line in the docs prints one JSON value, with no model request", async () => {
    const id = await fatSession(host)
    host.provider.reset()
    const [, line] = new RegExp(`# ${kind.toUpperCase()}\n(.*)`).exec(DOCS)
    const { binary, url, env } = host.server
    const opencode = `opencode() { "${binary}" "$@" ${kind === "v1" ? "--attach" : "--server"} ${url}; }`
    const shell = Bun.spawn(["sh", "-c", `${opencode}\n${line}`], {
      cwd: host.home.project,
      env: { ...env, SESSION: id, PWD: host.home.project },
      stdin: "ignore",
    })
    expect(await new Response(shell.stdout).json()).toMatchObject({ report: "status", version: 1, session: id })
    expect(host.provider.requests).toEqual([])
  })

  test("the page has every branch, and nothing that one of them cropped", async () => {
    const id = await host.createSession()
    await host.turn(id, "count", [{ calls: [host.tools.shell("seq 7000 8500")] }, "done"])
    await host.turn(id, "again", [{ calls: [host.tools.shell("echo small")] }, "done"])
    const fork = await host.fork(id)
    await host.turn(fork, "only in the fork")
    expect(await host.command(fork, CROP_TOP)).toContain("Cropped 1 result")
    const page = async (args: string) =>
      readFileSync(/ to (.*)/.exec(await host.command(id, `/ctree export ${args}`))[1], "utf8")
    expect(await page("")).toContain("only in the fork")
    expect(await page("")).not.toContain("\n8123\n")
    expect(await page("--include-cropped")).toContain("\n8123\n")
    expect(await host.command(id, "/ctree export tree.html")).toContain("Git does not ignore")
  })

  test("the page has a turn's diff, an untracked file's name only, and is written from the TUI too", async () => {
    host.home.writeFile("tracked.txt", "before\n")
    Bun.spawnSync(["git", "add", "tracked.txt"], { cwd: host.home.project })
    const id = await host.createSession()
    await host.turn(id, "begin")
    await host.turn(id, "change", [
      { calls: [host.tools.shell("seq 41 42 > tracked.txt; seq 9001 9002 > new.txt")] },
      "done",
    ])
    expect(JSON.parse(await host.command(id, "/ctree files --json")).data.plan.files).toEqual([])
    expect(JSON.parse(await host.command(id, "/ctree files kept --json")).data).toEqual({ kept: [] })
    const path = / to (.*)/.exec(await host.command(id, "/ctree export"))[1]
    const check = () => {
      const page = readFileSync(path, "utf8")
      expect(page.split("<del>-before\n</del><ins>+41\n</ins>")).toHaveLength(3)
      expect(page).toContain("new.txt +2 −0 (new)")
      expect(page).not.toContain("+9001")
      return page
    }
    check()
    rmSync(path)
    await host.compact(id)
    await (await tuiUser(host)).run("export_page", id)
    expect(check()).not.toContain("Missing from")
  })

  // On the second, V2 leaves the compaction to the provider.
  const models = kind === "v2" ? ["mock/big", "mock-openai/gpt-5.4-native"] : ["mock/big"]

  test.each(models)("no answer reaches a title, a turn or a compaction on %s", async (model) => {
    const { id, data } = await host.server.http("POST", kind === "v1" ? "/session" : "/api/session", {
      ...(kind === "v2" && { location: { directory: host.home.project } }),
    })
    const session = id ?? data.id
    await host.command(session, "/ctree status")
    await host.turn(session, "name me after this", [], { model })
    const title = await host.provider.waitFor((request) => request.kind === "title")
    expect(title.text).toContain("name me after this")
    await host.command(session, "/ctree spend")
    await host.turn(session, "second")
    await host.command(session, "/ctree consumers")
    await host.compact(session)
    await host.turn(session, "third")
    expect(host.provider.requests.filter((request) => request.kind === "chat")).toHaveLength(3)
    expect(everythingSent()).not.toMatch(/\[ctree\]|Budget:|Spend:|Next request:/)
  })

  test.if(kind === "v2")("a move delivers an answer, and neither a reply nor a title comes of it", async () => {
    const { data } = await host.server.http("POST", "/api/session", { location: { directory: host.home.project } })
    await host.command(data.id, "/ctree status")
    const directory = dirname(host.home.writeFile("elsewhere/a.txt", "a"))
    await host.server.http("POST", `/api/session/${data.id}/move`, { directory })
    await until(async () => (await host.session(data.id)).raw.location.directory === directory)
    await host.idle(data.id)
    expect(host.provider.requests).toEqual([])
    await host.turn(data.id, "hello")
    await host.provider.waitFor((request) => request.kind === "title")
    expect(everythingSent()).not.toContain("[ctree]")
  })

  test.skipIf(!hasBrowser())("the web app shows every line of an answer", async () => {
    const id = await fatSession(host)
    const answer = await host.command(id, "/ctree status")
    await using browser = await openBrowser()
    const page = await openWebApp(browser, host, id)
    const shown = page.getByText("Pruning: ").filter({ visible: true }).first()
    expect(await shown.innerText({ timeout: 40_000 })).toContain(answer)
    expect((await shown.boundingBox()).height).toBeGreaterThan(answer.split("\n").length * 12)
  })
})
