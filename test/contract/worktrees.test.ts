import { beforeAll, describe, expect, test } from "bun:test"
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { checkoutPlugin } from "../../harness/host/binary.ts"
import { HOSTS, until, useHost } from "../../harness/index.ts"
import type { App } from "../../src/app/app.ts"
import { runCommand, runIntent } from "../../src/app/commands/run.ts"
import { tuiJournalService } from "../../src/app/journal/remote-service.ts"
import { report } from "../../src/app/reports/compare.ts"
import { isStep } from "../../src/core/index.ts"
import { type Answer, ScriptedUi } from "../unit/world/scripted-ui.ts"
import { connectTuiHalf } from "./tui-half.ts"

const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"
const text = (folder: string, path: string) =>
  existsSync(join(folder, path)) ? readFileSync(join(folder, path), "utf8") : null

describe.each(HOSTS)("worktrees on %s", (kind) => {
  const host = useHost(kind, {
    options: { storage: "local", files: { enabled: true } },
    config: kind === "v1" ? { snapshot: true } : {},
  })
  const ui = new ScriptedUi([])
  let app: App
  beforeAll(async () => {
    host.home.writeFile(".gitignore", ".env\n*.log\n")
    host.home.writeFile(".env", "SECRET=1")
    host.home.commit("Ignore")
    const connection = await connectTuiHalf(host)
    app = { host: connection.host, ui, journals: tuiJournalService(connection, () => undefined as never) }
  })

  async function scripted(answers: Answer[], flow: () => Promise<void>): Promise<string> {
    ui.answers = answers
    await flow()
    const said = ui.said.splice(0).map(({ text }) => text)
    expect([said, ...ui.surprises.splice(0), ...ui.answers]).toEqual([said])
    return said.join("\n")
  }
  const run = (session: string, id: string, args = "", ...answers: Answer[]) =>
    scripted(answers, () => runCommand(app, id, session, args))
  const folderOf = async (session: string) => (await app.host.session(session))?.directory ?? ""
  const main = (path: string) => text(host.home.project, path)
  const write = (path: string, content: string) => ({
    name: "write",
    input: { [kind === "v1" ? "filePath" : "path"]: path, content },
  })

  async function begun(): Promise<string> {
    const id = await host.createSession()
    await host.turn(id, "begin")
    return id
  }

  /** A command that moves its own session must still reach no model. */
  async function unasked(session: string, line: string): Promise<string> {
    const { length } = host.provider.requests
    const answer = await host.command(session, line)
    expect(host.provider.requests).toHaveLength(length)
    return answer
  }

  async function undoByHost(session: string, prompt: string) {
    const messageID = (await host.messages(session)).find(({ text }) => text.includes(prompt))?.id ?? ""
    // V2 fails, for want of the snapshot.
    if (kind === "v1") await host.revert(session, messageID)
    else
      await host.server.http("POST", `/api/session/${session}/revert/stage`, { messageID, files: true }).catch(() => {})
  }

  async function inWorktree(trunk: string, name: string) {
    expect(await run(trunk, "branch", `${name} --worktree`)).toContain("Worktree:")
    return { side: ui.session, folder: await folderOf(ui.session) }
  }

  test("a branch keeps its source's settings, is told where it is, and cannot write to the old path", async () => {
    const trunk = await host.createSession()
    await host.turn(trunk, "begin", [], { agent: "plan", variant: "high" })
    const [field, rules] =
      kind === "v1"
        ? ["permission", [{ permission: "webfetch", pattern: "*", action: "deny" }]]
        : ["permissions", [{ action: "webfetch", resource: "*", effect: "deny" }]]
    await host.server.http("PATCH", `${kind === "v1" ? "" : "/api"}/session/${trunk}`, { [field]: rules })
    const { side, folder } = await inWorktree(trunk, "guarded")
    await app.host.prompt(side, "carry on")
    expect((await host.provider.waitFor(({ sessionID }) => sessionID === side)).text).toContain(
      `You now work in ${folder}`,
    )
    await host.idle(side)
    expect((await host.messages(side)).at(-1)).toMatchObject({ agent: "plan", variant: "high" })
    expect((await host.session(side)).raw).toMatchObject({ [field]: rules })

    const old = join(host.home.project, "stray.txt")
    const steps = [{ calls: [write(old, "x")] }, { calls: [write(join(folder, "stray.txt"), "y")] }, "ok"]
    const request = await host.turn(side, "write", steps, { agent: "build" })
    expect(request.results[0]?.text).toContain(`Use ${join(folder, "stray.txt")} instead`)
    expect([main("stray.txt"), text(folder, "stray.txt"), text(folder, ".env")]).toEqual([null, "y", "SECRET=1"])
    expect(await host.command(side, "/ctree doctor")).toContain(join(host.home.project, ".opencode/context-tree"))
  })

  test("a branch from a running session starts before its unfinished step, and the reply carries on", async () => {
    const trunk = await begun()
    const release = Promise.withResolvers<void>()
    host.provider.script({ text: "half a thought", hang: release.promise })
    await host.send(trunk, "take your time")
    const { id: step } = await until(async () => (await app.host.transcript(trunk)).slice(3).find(isStep))
    expect(await run(trunk, "branch", "aside --worktree")).toContain("before its unfinished step")
    const { text } = await host.turn(ui.session, "meanwhile")
    expect([text.includes("take your time"), text.includes("half a thought")]).toEqual([true, false])
    release.resolve()
    await host.idle(trunk)
    expect((await app.host.transcript(trunk)).at(-1)).toMatchObject({ id: step, status: "done" })
  })

  test("OpenCode's own undo in a fork that was moved changes nothing in the main checkout", async () => {
    const trunk = await begun()
    await host.turn(trunk, "make it", [{ calls: [host.tools.write("made.txt", "made")] }, "done"])
    const fork = await host.fork(trunk)
    expect(await unasked(fork, "/ctree branch moved --worktree")).toContain("Worktree:")
    expect(text(await folderOf(fork), "made.txt")).toBe("made")
    expect(await folderOf(fork)).not.toBe(host.home.project)
    await undoByHost(fork, "make it")
    expect(main("made.txt")).toBe("made")
    if (kind === "v1") await host.unrevert(fork)
  })

  test("nor does it once the branch is merged and its worktree is removed", async () => {
    const { side } = await inWorktree(await begun(), "gone")
    await host.turn(side, "change it", [{ calls: [write("merged.txt", "theirs")] }, "done"])
    expect(await host.command(side, "/ctree merge --record Keep it. --files --apply")).toContain("Changed 1 file")
    expect(await unasked(side, "/ctree worktree remove --apply")).toContain("Removed")
    await undoByHost(side, "change it")
    expect(main("merged.txt")).toBe("theirs")
    if (kind === "v1") await host.unrevert(side)
  })

  test("an archived branch leaves its worktree at its removal, and a deleted one takes it along if asked", async () => {
    const trunk = await begun()
    const { side, folder } = await inWorktree(trunk, "shelved")
    await host.turn(side, "work", [{ calls: [write("shelved.txt", "s")] }, "done"])
    const onRow = (command: string, ...answers: Answer[]) =>
      scripted(answers, () => runIntent(app, trunk, { kind: "manage", command, session: side }))
    expect(await onRow("archive", "Remove")).toContain("Removed")
    expect(await folderOf(side)).toBe(host.home.project)
    await onRow("reopen", true)
    expect(text(folder, "shelved.txt")).toBe("s")
    expect(await onRow("delete", true, "shelved", "Remove")).toContain("Removed")
    expect([existsSync(folder), await host.command(trunk, "/ctree files kept")]).toEqual([
      false,
      expect.stringContaining("shelved"),
    ])
  })

  test.if(kind === "v2")("a background subagent keeps its branch at work until the race is stopped", async () => {
    const trunk = await begun()
    const call = host.tools.subagent("dig deep")
    let isStopping = false
    host.provider.respond(({ lastUserText, results, model }) => {
      if (lastUserText.includes("dig deep")) return { text: "digging", hang: true }
      if (isStopping) return { text: "woken", hang: true }
      const delegates = model === "mock/big" && results.length === 0
      return delegates ? { calls: [{ ...call, input: { ...call.input, background: true } }] } : "done"
    })
    await run(trunk, "race", "--model mock/big --model mock/huge go", "Start")
    await host.provider.waitFor(({ lastUserText }) => lastUserText.includes("dig deep"))
    const [{ session = "" } = {}] = (await report.read(app, trunk)).branches
    await until(async () => !(await app.host.isBusy(session)))
    expect(await host.command(trunk, "/ctree compare")).toMatch(/big\n.*\n +Status: running/)
    expect(await host.command(session, "/ctree worktree remove --apply")).toContain("still working")
    // V2 wakes the branch when its subagent ends, and that request may be out before it can be stopped.
    isStopping = true
    expect(await run(trunk, "race", "--stop")).toContain("Stopped")
    await Bun.sleep(1500)
    const open = host.provider.requests.filter(({ state }) => state === "open")
    expect([await app.host.activities([]), open.length]).toEqual([new Map(), 0])
  })

  test("a removal is refused while the session runs, lists what it cannot save, and can be taken back", async () => {
    const trunk = await begun()
    const { side, folder } = await inWorktree(trunk, "doomed")
    writeFileSync(join(folder, "committed.txt"), "c")
    host.home.git("-C", folder, "add", "committed.txt")
    host.home.git("-C", folder, "commit", "--quiet", "--message", "Loose work")
    writeFileSync(join(folder, "untracked.txt"), "u")
    writeFileSync(join(folder, "debug.log"), "i")
    host.provider.script({ text: "working", hang: true })
    await host.send(side, "work")
    await host.provider.waitFor(({ sessionID }) => sessionID === side)
    expect(await host.command(trunk, "/ctree worktree remove doomed --apply")).toContain("still working")
    const [newest] = await app.journals.projectTrees(trunk)
    expect(newest).toMatchObject({ id: trunk, running: 1, worktrees: [folder] })
    await host.abort(side)

    expect(await host.command(trunk, "/ctree worktree remove doomed")).toMatch(
      /unsaved: debug\.log\n.*1 commit.*\n.*Loose work/,
    )
    expect(existsSync(folder)).toBe(true)
    expect(await unasked(side, "/ctree worktree remove --apply")).toContain("Removed")
    expect(existsSync(folder)).toBe(false)
    const calls = [host.tools.write("homeless.txt", "x"), host.tools.shell("touch homeless.txt")]
    const { results } = await host.turn(side, "write", [{ calls }, "ok"])
    expect([results.filter(({ text }) => text.includes("is closed")).length, main("homeless.txt")]).toEqual([2, null])
    expect(await unasked(side, "/ctree worktree open")).toContain("in its worktree again")
    expect([text(folder, "untracked.txt"), text(folder, "committed.txt")]).toEqual(["u", "c"])

    await host.turn(side, "more", [{ calls: [host.tools.shell("printf m > more.txt")] }, "ok"])
    await host.command(side, "/ctree files")
    rmSync(folder, { recursive: true })
    expect(await host.command(trunk, "/ctree doctor")).toContain("doomed was deleted by hand")
    ui.otherwise = ({ kind, choices }) => kind === "confirm" || choices[0]
    await scripted([], () => runIntent(app, trunk, { kind: "jump", session: side }))
    ui.otherwise = undefined
    await host.turn(side, "again", [{ calls: [host.tools.shell("cp more.txt again.txt")] }, "ok"])
    expect([ui.session, text(folder, "again.txt")]).toEqual([side, "m"])
  })

  test("three branches edit one file at once, one fails, and the winner merges beside the user's own edit", async () => {
    host.home.writeFile("race.txt", LINES)
    const trunk = await begun()
    const allAsked = Promise.withResolvers<void>()
    const asked = new Set<string>()
    host.provider.respond(async ({ model, results, tools }) => {
      if (tools.length === 0) return "## Outcome\nIt is the best."
      if (results.length > 0)
        return model === "mock/huge" ? { error: { status: 400, message: "No luck" } } : `${model} did it`
      if (asked.add(model).size === 3) allAsked.resolve()
      // No branch gets its first reply until all three are waiting for one.
      await allAsked.promise
      host.home.writeFile("race.txt", LINES.replace("seven", "mine"))
      return { calls: [write("race.txt", LINES.replace("one", model))] }
    })
    const models = "--model mock/big --model mock/small --model mock/huge"
    expect(await run(trunk, "race", `${models} change it`, "Start")).toBe(
      "⎇ Racing big, huge, small. /compare follows them.",
    )
    await allAsked.promise
    const read = async () => (await report.read(app, trunk)).branches
    await until(async () => (await read()).every(({ isActive }) => !isActive))
    const branches = await read()
    expect(branches.map(({ state, files }) => [state, files?.length])).toEqual([
      ["done", 1],
      ["done", 1],
      ["failed", 1],
    ])
    expect(await host.command(trunk, "/ctree compare")).toMatch(/⎇ small[\s\S]*race\.txt \+1 −1[\s\S]*No luck/)

    const winner = branches[1]?.session ?? ""
    expect(await run(winner, "merge", "--tournament", "Continue", "Accept", "Remove")).toContain("Removed the worktree")
    expect(main("race.txt")).toBe(LINES.replace("one", "mock/small").replace("seven", "mine"))
    expect(branches.map(({ worktree }) => existsSync(worktree?.path ?? ""))).toEqual([false, false, false])
    await run(trunk, "undo", "", "Yes", true)
    expect(main("race.txt")).toBe(LINES.replace("seven", "mine"))
    expect(text(await folderOf(winner), "race.txt")).toBe(LINES.replace("one", "mock/small"))
  })

  test("a branch stops at its limit, waiting ones say so, and undo stops the race", async () => {
    const trunk = await begun()
    const usage = { input: 100_000, output: 1 }
    const question = { question: "Which?", header: "Which", options: [{ label: "This", description: "this" }] }
    host.provider.respond(({ model }) =>
      model === "mock/huge"
        ? { calls: [host.tools.shell("true")], usage }
        : { calls: [{ name: "question", input: { questions: [question] } }] },
    )
    await run(trunk, "race", "--model mock/huge --model mock/small --limit 0.5 go", "Start")
    const states = async () => (await report.read(app, trunk)).branches.map(({ state }) => state).join()
    await until(async () => (await states()) === "stopped,needs an answer")
    expect(host.provider.requests.filter(({ model }) => model === "mock/huge")).toHaveLength(2)
    await run(trunk, "undo", "", true, "Keep")
    expect(await states()).toBe("stopped,stopped")
    expect(await host.command(trunk, "/ctree compare")).toContain("abandoned · at its limit")
  })

  test("a race that a kill cut short keeps its work, and its winner can still be merged", async () => {
    const trunk = await begun()
    let waiting = 0
    host.provider.respond(({ model, results }) => {
      if (results.length === 0) return { calls: [write("killed.txt", model)] }
      return ++waiting <= 2 ? { text: "nearly", hang: true } : "done"
    })
    await run(trunk, "race", "--model mock/big --model mock/huge go", "Start")
    await until(() => waiting === 2)
    const winner = (await report.read(app, trunk)).branches[1]?.session ?? ""
    await host.restart()
    await host.idle(winner)
    expect(await host.command(trunk, "/ctree doctor")).not.toContain("⚠ Worktree")
    expect(await host.command(winner, "/ctree merge --record Huge wins. --tournament --files --apply")).toContain(
      "Merged",
    )
    expect(main("killed.txt")).toBe("mock/huge")
  })
})

describe.each(HOSTS)("a project on %s whose config git ignores", (kind) => {
  const host = useHost(kind, { plugin: false })
  const options = { files: { enabled: true } }

  test("has the plugin in its worktrees too", async () => {
    const spec = checkoutPlugin(kind)
    const config = kind === "v1" ? { plugin: [[spec, options]] } : { plugins: [{ package: spec, options }] }
    host.home.writeFile(".git/info/exclude", "opencode.json\n")
    host.home.writeFile("opencode.json", JSON.stringify(config))
    await host.restart()
    const trunk = await host.createSession()
    await host.turn(trunk, "begin")
    const fork = await host.fork(trunk)
    expect(await host.command(fork, "/ctree branch side --worktree")).toContain("copied 1 ignored item: opencode.json")
    const calls = [host.tools.write(join(host.home.project, "stray.txt"), "x")]
    expect((await host.turn(fork, "write", [{ calls }, "ok"])).results[0]?.text).toContain("another checkout")

    const stray = async () => (await host.turn(fork, "write", [{ calls }, "ok"])).results.at(-1)?.text
    expect(await host.command(trunk, "/ctree worktree remove side --apply")).toContain("Removed")
    expect(await stray()).toContain("is closed")
    expect(await host.command(fork, "/ctree worktree open")).toContain("in its worktree again")
    expect(await stray()).toContain("another checkout")
  })
})

describe.each(HOSTS.filter((kind) => kind === "v2"))("a checkout on %s whose .git is a file", (kind) => {
  const host = useHost(kind, { options: { files: { enabled: true } } })

  test("is not changed by OpenCode's own undo in a branch whose worktree was removed", async () => {
    host.home.git("init", "--quiet", "--separate-git-dir", join(host.home.root, "git"))
    await host.restart()
    const trunk = await host.createSession()
    await host.turn(trunk, "make it", [{ calls: [host.tools.write("made.txt", "made")] }, "done"])
    const fork = await host.fork(trunk)
    await host.command(fork, "/ctree branch side --worktree")
    expect(await host.command(trunk, "/ctree worktree remove side --apply")).toContain("Removed")
    const messageID = (await host.messages(fork))[0]?.id
    await host.server.http("POST", `/api/session/${fork}/revert/stage`, { messageID, files: true }).catch(() => {})
    expect(text(host.home.project, "made.txt")).toBe("made")
    expect(await host.command(trunk, "/ctree trees")).toContain("⎇ side")
  })
})
