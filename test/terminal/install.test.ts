import { afterAll, describe, expect, test } from "bun:test"
import { cpSync, existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { checkoutPlugin } from "../../harness/host/binary.ts"
import { writeJson } from "../../harness/host/home.ts"
import { CHECKOUT, filler, HOSTS, type Host, startHost, type Terminal, tempFolder } from "../../harness/index.ts"
import { serveDependencies } from "./registry.ts"

const README = readFileSync(join(CHECKOUT, "README.md"), "utf8")

function run(cwd: string, ...command: string[]): string {
  const { success, stdout, stderr } = Bun.spawnSync(command, { cwd })
  if (!success) throw new Error(`${command.join(" ")} failed: ${stderr}`)
  return stdout.toString().trim()
}

function gitUrl(): string {
  const folder = tempFolder("repository")
  for (const path of ["package.json", "src"]) cpSync(join(CHECKOUT, path), join(folder, path), { recursive: true })
  run(folder, "git", "init", "--quiet")
  run(folder, "git", "add", "--all")
  run(
    folder,
    "git",
    "-c",
    "user.name=Harness",
    "-c",
    "user.email=harness@example.invalid",
    "commit",
    "--quiet",
    "--message=Release",
  )
  return `git+${pathToFileURL(folder)}`
}

function tarball(): string {
  const folder = tempFolder("tarball")
  return `opencode-context-tree@file:${join(folder, run(CHECKOUT, "npm", "pack", "--silent", "--pack-destination", folder))}`
}

async function sessionOn(host: Host): Promise<string> {
  const id = await host.createSession()
  const calls = [host.tools.result(filler(2000, "FAT")), host.tools.result("short")]
  await host.turn(id, "read them", [{ calls }, "seen"])
  return id
}

async function cropIn(tui: Terminal): Promise<void> {
  await tui.waitFor("ctx ")
  await tui.submit("/tree")
  await tui.waitFor(/Context tree[\s\S]*T1 read them/)
  await tui.press("k", "k", "space", "enter")
}

const registry = serveDependencies()
afterAll(() => registry.stop(true))

describe.each(HOSTS)("installed on %s", (kind) => {
  const env = { npm_config_offline: "false", npm_config_registry: registry.url.href }

  test("from a git URL, both halves work, with a TUI that cannot see the server's journals, and options reach it", async () => {
    const options = { keybinds: { open: "ctrl+y", back: "x" }, tui: { enabled: false }, maxContextLimt: 5 }
    await using host = await startHost(kind, { plugin: gitUrl(), env, options })
    const session = await sessionOn(host)
    const elsewhere = tempFolder("client")
    const tui = await host.tui({ session, env: { XDG_DATA_HOME: elsewhere } })
    await tui.waitFor("maxContextLimit")
    await cropIn(tui)
    await tui.waitFor("Crop 1 result?")
    await tui.press("y")
    await tui.waitFor("Cropped 1 result")
    await tui.waitForGone("Crop results")
    expect((await host.turn(session, "go on")).text).not.toContain("FAT 9")
    expect(existsSync(join(elsewhere, "opencode/context-tree"))).toBe(false)
    await tui.press("x")
    expect(await tui.waitFor("ctrl+p commands")).not.toContain("prune ")
    await tui.press("ctrl+y")
    await tui.waitFor("x back")
  })

  test("the README's line, run in a clone, installs both halves", async () => {
    await using host = await startHost(kind, { plugin: false, env })
    const session = await sessionOn(host)
    await host.kill()
    const [line] = new RegExp(`^opencode .* # ${kind.toUpperCase()}$`, "m").exec(README)
    const cwd = fileURLToPath(gitUrl().replace("git+", ""))
    const shell = Bun.spawn(["sh", "-c", `opencode() { "${host.server.binary}" "$@"; }\n${line}`], {
      cwd,
      env: { ...host.server.env, PWD: cwd },
      stdio: ["ignore", "ignore", "inherit"],
    })
    expect(await shell.exited).toBe(0)
    const tui = await host.tui({ session, standalone: true })
    await cropIn(tui)
    await tui.waitFor("Crop 1 result?")
  })

  test("from a tarball, both halves work in a TUI that runs its own server", async () => {
    await using host = await startHost(kind, { plugin: tarball(), env })
    const session = await sessionOn(host)
    await host.kill()
    const tui = await host.tui({ session, standalone: true })
    await cropIn(tui)
    await tui.waitFor("Crop 1 result?")
    await tui.press("y")
    await tui.waitFor("Cropped 1 result")
    await tui.waitForGone("Crop results")
    await tui.press("q")
    await tui.submit("go on")
    expect((await host.provider.waitFor(({ lastUserText }) => lastUserText.includes("go on"))).text).toContain(
      "[cropped",
    )
  })

  test("without the server half, branching works and a crop says what is missing", async () => {
    await using host = await startHost(kind, { plugin: false })
    if (kind === "v1") writeJson(join(host.home.config, "tui.json"), { plugin: [checkoutPlugin(kind)] })
    else writeJson(join(host.home.config, "cli.json"), { plugins: [{ package: checkoutPlugin(kind) }] })
    const tui = await host.tui({ session: await sessionOn(host) })
    await tui.waitFor("The server half is missing")
    await tui.submit("/branch alone")
    await tui.waitFor("⎇ alone · ctx")
    await tui.press("ctrl+q")
    await tui.waitFor("alone ← here")
    await tui.press("k", "k", "k", "space", "enter")
    await tui.waitFor("This needs the server half")
  })
})
