import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"

/** The private folders of a host: nothing it does reaches the user's own OpenCode. */
export class Home {
  /** The git repository that sessions work in. */
  readonly project: string
  /** OpenCode's global config folder. */
  readonly config: string
  /** OpenCode's data folder, which holds the database, the log and the plugin's journals. */
  readonly data: string
  readonly state: string
  readonly env: Record<string, string>

  constructor(readonly root: string) {
    this.project = join(root, "project")
    this.config = join(root, ".config/opencode")
    this.data = join(root, ".local/share/opencode")
    this.state = join(root, ".local/state/opencode")
    this.env = {
      ...inherited("PATH", "LANG", "LC_ALL", "TZ", "SystemRoot", "ComSpec", "PATHEXT"),
      HOME: root,
      USERPROFILE: root,
      TMPDIR: join(root, "tmp"),
      XDG_CONFIG_HOME: dirname(this.config),
      XDG_DATA_HOME: dirname(this.data),
      XDG_STATE_HOME: dirname(this.state),
      XDG_CACHE_HOME: join(root, ".cache"),
      npm_config_offline: "true",
      ...Object.fromEntries(DISABLED.map((feature) => [`OPENCODE_DISABLE_${feature}`, "1"])),
    }
    mkdirSync(join(root, "tmp"), { recursive: true })
    this.skipDependencyInstall()
    if (!existsSync(this.project)) this.createProject()
  }

  /** Writes a file in the project and returns its absolute path. */
  writeFile(path: string, content: string | Uint8Array): string {
    return writeWithFolders(join(this.project, path), content)
  }

  /** Commits everything in the project. */
  commit(message: string): void {
    this.git("add", "--all")
    this.git("commit", "--quiet", "--allow-empty", "--message", message)
  }

  git(...args: string[]): void {
    // `npm start` must work on a machine without git, where the project is just a folder.
    if (!Bun.which("git")) return
    const identity = ["-c", "user.name=Harness", "-c", "user.email=harness@example.invalid"]
    const { success, stderr } = Bun.spawnSync(["git", ...identity, ...args], { cwd: this.project, env: this.env })
    if (!success) throw new Error(`git ${args.join(" ")} failed: ${stderr}`)
  }

  private createProject(): void {
    mkdirSync(this.project)
    this.git("init", "--quiet", "--initial-branch=main")
    // Hosts name a project after its first commit.
    this.commit("Start")
  }

  /** V1 installs its plugin SDK into the config folder before it loads any plugin, unless that looks done. */
  private skipDependencyInstall(): void {
    const manifest = { dependencies: { "@opencode-ai/plugin": "*" } }
    mkdirSync(join(this.config, "node_modules"), { recursive: true })
    writeJson(join(this.config, "package.json"), manifest)
    writeJson(join(this.config, "package-lock.json"), { lockfileVersion: 3, packages: { "": manifest } })
  }
}

const DISABLED = [
  "AUTOUPDATE",
  "MODELS_FETCH",
  "FREE_MODELS",
  "LSP_DOWNLOAD",
  "DEFAULT_PLUGINS",
  "CLAUDE_CODE",
  "SHARE",
]

/** Those of the named variables that this process has. */
export function inherited(...names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])))
}

export function writeWithFolders(path: string, content: string | Uint8Array): string {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content)
  return path
}

export function writeJson(path: string, value: unknown): string {
  return writeWithFolders(path, JSON.stringify(value, null, 2))
}
