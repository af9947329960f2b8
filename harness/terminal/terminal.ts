import { Terminal as Emulator } from "@xterm/headless"
import type { Subprocess } from "bun"
import { kill, own } from "../cleanup.ts"
import { until } from "../wait.ts"
import { asReport, type Cell, paletteColour, readCell, THEMES, type Theme } from "./colours.ts"
import { encodeKey, encodeMouse } from "./keys.ts"

export interface TerminalOptions {
  cols?: number
  rows?: number
  theme?: Theme
  cwd?: string
  env?: Record<string, string | undefined>
}

type Pattern = string | RegExp

/** The pause after a key, so that the program handles it before the next, as it would for a person. */
const KEY_GAP_MS = 25

/** A program on a pseudo-terminal, with an emulated screen to read. Rows and columns count from 0. */
export class Terminal implements AsyncDisposable {
  /** What the program last copied through the terminal. */
  clipboard: string | undefined
  private readonly emulator: Emulator
  private readonly child: Subprocess
  private readonly theme: Theme

  constructor(command: string[], { cols = 120, rows = 36, theme = "dark", cwd, env }: TerminalOptions = {}) {
    this.theme = theme
    this.emulator = new Emulator({ cols, rows, allowProposedApi: true })
    this.child = own(
      Bun.spawn(command, {
        cwd,
        env: { TERM: "xterm-256color", COLORTERM: "truecolor", ...env },
        detached: true,
        terminal: { cols, rows, data: (_, bytes) => this.emulator.write(bytes.slice()) },
      }),
    )
    this.answerQueries()
  }

  get pid(): number {
    return this.child.pid
  }

  /** The exit code, once the program ends. */
  get exited(): Promise<number> {
    return this.child.exited
  }

  lines(): string[] {
    // After the terminal narrows, a row still holds its old cells past the edge.
    return this.visibleRows().map((row) => row?.translateToString(false, 0, this.emulator.cols).trimEnd() ?? "")
  }

  screen(): string {
    return this.lines().join("\n")
  }

  /** The whole screen with its colours, by row and then column. */
  cells(): Cell[][] {
    return this.visibleRows().map((row) =>
      Array.from({ length: this.emulator.cols }, (_, x) =>
        readCell(row?.getCell(x) ?? this.emulator.buffer.active.getNullCell(), this.theme),
      ),
    )
  }

  /** Where some text first starts, and how that cell looks. Throws when it is not on the screen. */
  find(text: string): Cell & { x: number; y: number } {
    for (const [y, row] of this.cells().entries()) {
      const from = (x: number) => row.slice(x).reduce((line, cell) => (cell.width ? line + cell.char : line), "")
      if (!from(0).includes(text)) continue
      for (const [x, cell] of row.entries()) if (cell.width && from(x).startsWith(text)) return { ...cell, x, y }
    }
    throw new Error(this.failure(`"${text}" is not on the screen.`))
  }

  /** Waits for text to show and returns the screen. */
  async waitFor(pattern: Pattern, timeoutMs?: number): Promise<string> {
    await until(
      () => this.shows(pattern) || this.child.exitCode !== null,
      () => this.failure(`Never saw ${pattern}`),
      timeoutMs,
    )
    const seen = this.shows(pattern)
    // A program that has ended may have output that is not drawn yet.
    const screen = await this.settle()
    if (!seen && !this.shows(pattern)) throw new Error(this.failure(`Never saw ${pattern}`))
    return screen
  }

  /** Waits for text to go and returns the screen. */
  async waitForGone(pattern: Pattern, timeoutMs?: number): Promise<string> {
    await until(
      () => !this.shows(pattern),
      () => this.failure(`Still seeing ${pattern}`),
      timeoutMs,
    )
    return this.settle()
  }

  /** Waits until the text has stopped changing, or briefly if something is animated, and returns the screen. */
  async settle(quietMs = 40): Promise<string> {
    let screen = this.screen()
    for (let round = 0; round < 8; round++) {
      await Bun.sleep(quietMs)
      const previous = screen
      screen = this.screen()
      if (screen === previous) break
    }
    return screen
  }

  async type(text: string): Promise<void> {
    this.write(text)
    await Bun.sleep(KEY_GAP_MS)
  }

  /** Presses keys in turn, such as `press("g", "g", "ctrl+d", "enter")`. */
  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.type(encodeKey(key))
  }

  /** Types a line, waits for it to be drawn, and presses Enter once. */
  async submit(line: string): Promise<void> {
    await this.type(line)
    await this.waitFor(line.trim().slice(0, 20))
    await this.press("enter")
  }

  click(x: number, y: number): Promise<void> {
    return this.type(encodeMouse("left", x, y))
  }

  wheel(direction: "up" | "down", x = 10, y = 10): Promise<void> {
    return this.type(encodeMouse(direction, x, y))
  }

  async resize(cols: number, rows = this.emulator.rows): Promise<void> {
    this.emulator.resize(cols, rows)
    this.child.terminal?.resize(cols, rows)
    this.child.kill("SIGWINCH")
    // The TUI waits a moment for further size changes before it redraws.
    await this.settle(200)
  }

  /** `kill -9` of the program and its children. */
  async close(): Promise<void> {
    await kill(this.child)
    if (!this.child.terminal?.closed) this.child.terminal?.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  private write(bytes: string): void {
    if (!this.child.terminal?.closed) this.child.terminal?.write(bytes)
  }

  private visibleRows() {
    const buffer = this.emulator.buffer.active
    return Array.from({ length: this.emulator.rows }, (_, y) => buffer.getLine(buffer.baseY + y))
  }

  private shows(pattern: Pattern): boolean {
    return typeof pattern === "string" ? this.screen().includes(pattern) : this.screen().search(pattern) >= 0
  }

  private failure(message: string): string {
    const ended = this.child.exitCode === null ? "" : ` (the program exited with ${this.child.exitCode})`
    const rule = "─".repeat(this.emulator.cols)
    return `${message}${ended}\n${rule}\n${this.screen()}\n${rule}`
  }

  /** The emulator answers cursor and capability queries itself, but has no colours and no clipboard. */
  private answerQueries(): void {
    this.emulator.onData((reply) => this.write(reply))
    const handle = (code: number, handler: (data: string) => void) =>
      this.emulator.parser.registerOscHandler(code, (data) => {
        handler(data)
        return true
      })
    const report = (subject: string, hex: string) => this.write(`\x1b]${subject};${asReport(hex)}\x07`)
    const { fg, bg } = THEMES[this.theme]
    handle(10, (data) => data === "?" && report("10", fg))
    handle(11, (data) => data === "?" && report("11", bg))
    handle(
      4,
      (data) =>
        data.endsWith("?") && report(`4;${Number.parseInt(data, 10)}`, paletteColour(Number.parseInt(data, 10))),
    )
    handle(52, (data) => {
      this.clipboard = Buffer.from(data.slice(data.indexOf(";") + 1), "base64").toString()
    })
  }
}
