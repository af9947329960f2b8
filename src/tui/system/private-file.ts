import { mkdtempSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

/** Writes a file that only this user can read, in a temporary folder of its own, and returns its path. */
export function writePrivateFile(name: string, text: string): string {
  const path = join(mkdtempSync(join(tmpdir(), "ctree-")), name)
  writeFileSync(path, text, { mode: 0o600 })
  return path
}
