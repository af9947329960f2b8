import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import type { CommandKind, ProjectCommand } from "../../app/worktrees/port.ts"
import type { Options } from "../../core/index.ts"
import { quietly, shortHash } from "../../core/index.ts"
import { makeFolder, readJson, writeWhole } from "../disk.ts"

type Settings = Options["worktree"]

const hash = (text: string) => shortHash(text, 12)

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
    return { text, code: hash(`${kind} ${text}`), approved: readJson<string>(this.file(kind)) === text }
  }

  approve(kind: CommandKind, text: string): void {
    this.write(kind, text)
  }

  private file(name: string): string {
    return join(this.folder, "projects", `${hash(this.home)}.${name}.json`)
  }

  private write(name: string, value: unknown): void {
    makeFolder(dirname(this.file(name)))
    writeWhole(this.file(name), JSON.stringify(value))
  }
}
