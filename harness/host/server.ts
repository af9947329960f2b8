import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import type { Subprocess } from "bun"
import { kill, own } from "../cleanup.ts"
import { until } from "../wait.ts"
import { type HostKind, hostBinary } from "./binary.ts"
import type { Home } from "./home.ts"

/** An `opencode serve` process on loopback, and the way to talk to it. */
export class Server {
  readonly binary: string
  readonly env: Record<string, string>
  private readonly password = crypto.randomUUID()
  // Chosen here, since V1 takes port 0 to mean its usual port, and kept so that a TUI outlives a restart.
  private readonly port = freePort()
  private child: Subprocess | undefined

  constructor(
    readonly kind: HostKind,
    readonly home: Home,
    env: Record<string, string> = {},
  ) {
    this.binary = hostBinary(kind)
    const passwordName = kind === "v1" ? "OPENCODE_SERVER_PASSWORD" : "OPENCODE_PASSWORD"
    this.env = { ...home.env, [passwordName]: this.password, ...env }
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`
  }

  /** What a client needs to be let in. */
  get headers(): Record<string, string> {
    return { authorization: `Basic ${btoa(`opencode:${this.password}`)}` }
  }

  get pid(): number | undefined {
    return this.child?.pid
  }

  async start(): Promise<void> {
    const child = this.spawn("serve", "--hostname", "127.0.0.1", "--port", String(this.port))
    this.child = child
    let output = ""
    for (const stream of [child.stdout, child.stderr])
      void (async () => {
        for await (const bytes of stream) output += Buffer.from(bytes).toString()
      })()
    const failure = () => `OpenCode ${this.kind} did not start:\n${output}\n${this.log()}`
    await until(() => output.includes("listening on") || child.exitCode !== null, failure, 60_000)
    if (child.exitCode !== null) throw new Error(failure())
  }

  async kill(): Promise<void> {
    if (this.child) await kill(this.child)
    this.child = undefined
  }

  /** Calls the host's HTTP API in the project and returns the JSON as it came. Throws on an error status. */
  async http<T = unknown>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        ...this.headers,
        "content-type": "application/json",
        "x-opencode-directory": this.home.project,
      },
      body: body === undefined ? undefined : JSON.stringify(body),
    })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text.slice(0, 2000)}`)
    return (text ? JSON.parse(text) : undefined) as T
  }

  /** Runs another `opencode` command on the same home and returns what it printed. Throws when it fails. */
  async cli(...args: string[]): Promise<string> {
    const child = this.spawn(...args)
    const output = (await Promise.all([child.stdout, child.stderr].map((out) => new Response(out).text()))).join("")
    if ((await child.exited) !== 0) throw new Error(`opencode ${args.join(" ")} failed:\n${Bun.stripANSI(output)}`)
    return output
  }

  /** The host's own log files, where plugin load errors go. */
  log(): string {
    const folder = join(this.home.data, "log")
    if (!existsSync(folder)) return ""
    return readdirSync(folder)
      .filter((name) => name.endsWith(".log"))
      .map((name) => readFileSync(join(folder, name), "utf8"))
      .join("\n")
  }

  private spawn(...args: string[]) {
    const { binary, home, env } = this
    return own(
      Bun.spawn([binary, ...args], { cwd: home.project, env, detached: true, stdio: ["ignore", "pipe", "pipe"] }),
    )
  }
}

function freePort(): number {
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } })
  const { port } = listener
  listener.stop(true)
  return port
}
