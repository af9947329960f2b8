import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { Subprocess } from "bun"

const children = new Set<Subprocess>()
const folders = new Set<string>()

/** Ends every process and removes every folder that the harness still holds. Runs by itself on exit and on a signal. */
export function cleanUp(): void {
  for (const child of children) killGroup(child)
  for (const folder of folders) removeFolder(folder)
}

process.on("exit", cleanUp)
for (const [signal, code] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 }))
  process.on(signal, () => process.exit(code))

/** Makes sure that a child does not outlive this process. Spawn it `detached` so that its own children go too. */
export function own<Child extends Subprocess>(child: Child): Child {
  children.add(child)
  child.exited.then(() => children.delete(child))
  return child
}

/** `kill -9` of a child and its process group. Resolves once it is gone. */
export async function kill(child: Subprocess): Promise<void> {
  if (children.has(child)) killGroup(child)
  await child.exited
}

function killGroup(child: Subprocess): void {
  try {
    process.kill(-child.pid, "SIGKILL")
  } catch {
    child.kill("SIGKILL") // It leads no group.
  }
}

/** A new folder that is removed on exit. */
export function tempFolder(name = "harness"): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `ctree-${name}-`)))
  folders.add(folder)
  return folder
}

export function removeFolder(folder: string): void {
  folders.delete(folder)
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
}
