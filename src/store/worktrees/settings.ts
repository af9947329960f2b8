import { createHash } from "node:crypto"
import { existsSync, mkdirSync } from "node:fs"
import { dirname, join } from "node:path"
import { quietly } from "../../app/errors.ts"
import type { CommandKind, ProjectCommand } from "../../app/worktrees/port.ts"
import type { Options } from "../../core/index.ts"
import { readJson, writeWhole } from "../files/disk.ts"

type Settings = Options["worktree"]

export const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12)

/**
 * The worktree options of one folder of the main checkout, and its approvals. A model can edit the config in its
 * worktree, so a server half there reads what the main checkout's half has left here, and never its own.
 */
export class ProjectSettings {
  constructor(
    private readonly folder: string,
    private readonly home: string,
    /** Absent in a worktree. */
    private readonly own: Settings | undefined,
  ) {
    if (existsSync(this.file("options"))) quietly(() => this.publish())
  }

  get options(): Settings {
    return this.own ?? readJson<Settings>(this.file("options")) ?? { copy: [], timeout: 0 }
  }

  publish(): void {
    if (this.own) this.write("options", this.own)
  }

  command(kind: CommandKind): ProjectCommand | null {
    const text = this.options[kind]
    if (!text) return null
    return { text, code: shortHash(`${kind} ${text}`), approved: readJson<string>(this.file(kind)) === text }
  }

  approve(kind: CommandKind, text: string): void {
    this.write(kind, text)
  }

  private file(name: string): string {
    return join(this.folder, "projects", `${shortHash(this.home)}.${name}.json`)
  }

  private write(name: string, value: unknown): void {
    mkdirSync(dirname(this.file(name)), { recursive: true, mode: 0o700 })
    writeWhole(this.file(name), JSON.stringify(value))
  }
}
