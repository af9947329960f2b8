import { afterAll, afterEach, beforeAll, expect } from "bun:test"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { type Host, type Step, type Terminal, until } from "../../harness/index.ts"

const START_TIMEOUT_MS = 90_000

/** A user at one real TUI, which the tests of a block share. Each test works in a session of its own. */
export class Desk {
  tui!: Terminal
  private sessions = 0

  constructor(readonly host: Host) {}

  /** The script that the TUI has as `$EDITOR`. It has a space in its path, and the file is its `$2`. */
  get editorPath(): string {
    return join(this.host.home.root, "my editor")
  }

  setEditor(body: string): void {
    writeFileSync(this.editorPath, `#!/bin/sh\n${body}\n`, { mode: 0o700 })
  }

  /** The text of a file that the plugin has put in the temporary folder. */
  keptFile(name: string): string {
    const [path = name] = new Bun.Glob(`*/${name}`).scanSync({ cwd: this.host.home.env.TMPDIR, absolute: true })
    return readFileSync(path, "utf8")
  }

  /** Makes a session with these turns and goes to it through the host's own list. */
  async begin(...turns: [user: string, ...steps: Step[]][]): Promise<string> {
    const title = `Work${String(++this.sessions).padStart(3, "0")}`
    const id = await this.host.createSession(title)
    for (const [user, ...steps] of turns) await this.host.turn(id, user, steps)
    await this.visit(title)
    return id
  }

  async visit(title: string): Promise<void> {
    const { tui } = this
    await tui.submit("/sessions")
    await tui.waitFor(/Search/)
    await tui.type(title)
    await tui.waitFor(new RegExp(`${title}[\\s\\S]*${title}`))
    // A branch's title names its parent, so the search finds a session's branches too.
    const [, below = ""] = (await tui.settle(200)).split(/Sessions.*esc/)
    const [, ...found] = below.split("\n").filter((row) => row.includes(title))
    const place = found.findIndex((row) => !row.includes(`← ${title}`))
    await tui.press(...Array(Math.max(0, place)).fill("down"), "enter")
    await tui.waitForGone(/Search|Sessions/)
    await tui.waitFor("ctx ")
  }

  async openTree(): Promise<string> {
    await this.tui.press("ctrl+q")
    // News of a branch that has just ended takes the place of the hints.
    return this.tui.waitFor(/\? help|Context tree ·[\s\S]* is done\./)
  }

  /** Puts the cursor on the first row that holds these words. */
  async find(words: string): Promise<void> {
    await this.tui.type(`/${words}`)
    await this.tui.waitFor(`/${words}`)
    await this.tui.press("enter", "g", "g", "q")
  }

  /** Waits for a dialog, and picks its answer by place. */
  async answer(shows: string | RegExp, place = 0): Promise<string> {
    const screen = await this.tui.waitFor(shows)
    await this.tui.press(...Array(place).fill("down"), "enter")
    return screen
  }

  /** Types a prompt, and gives the request that it led to once the reply has ended. */
  async say(text: string) {
    await this.tui.submit(text)
    const request = await this.host.provider.waitFor(
      ({ kind, lastUserText }) => kind === "chat" && lastUserText.includes(text),
    )
    await until(() => request.state !== "open")
    await this.host.idle(request.sessionID ?? "")
    return request
  }

  async branch(args: string): Promise<string> {
    const [name] = args.split(" ")
    await this.tui.submit(`/branch ${args}`)
    await this.tui.waitFor(`⎇ ${name} · ctx`)
    return (await until(async () => (await this.host.sessions()).find(({ title }) => title.startsWith(`⎇ ${name} ·`))))
      .id
  }

  /** Back to an empty prompt, from wherever a test ended. */
  async tidy(): Promise<void> {
    const { tui } = this
    for (
      let tries = 0;
      tries < 6 && (!/(Build|Plan) ·.*\n.*▀/.test(tui.screen()) || / esc *$/m.test(tui.screen()));
      tries++
    ) {
      await tui.press("escape")
      await tui.settle(150)
    }
  }
}

export function useDesk(host: Host, env: (desk: Desk) => Record<string, string> = () => ({})): Desk {
  const desk = new Desk(host)
  beforeAll(async () => {
    desk.tui = await host.tui({ cols: 118, rows: 44, env: env(desk) })
  }, START_TIMEOUT_MS)
  afterEach(async () => {
    await desk.tidy()
    expect(host.provider.violations).toEqual([])
  })
  afterAll(() => desk.tui?.close())
  return desk
}
