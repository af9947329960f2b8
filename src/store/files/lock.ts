import { randomUUID } from "node:crypto"
import { rmSync, utimes, writeFileSync } from "node:fs"
import { hostname } from "node:os"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { Refusal } from "../../app/errors.ts"
import { codeOf, makeFolder, namesIn, OWNER_ONLY, readText, statOf } from "../disk.ts"

const MACHINE = hostname().replace(/\W/g, "")
const PATIENCE_MS = 60_000
const HEARTBEAT_MS = 10_000
/** For a process id that was reused, or that belongs to another machine. */
const SILENCE_MS = 300_000

/** Leaves a file in `folder` that shows this process at work, until the function returned is called. */
export function announce(folder: string): () => void {
  makeFolder(folder)
  const path = join(folder, `${MACHINE}.${process.pid}.${randomUUID()}`)
  writeFileSync(path, "", OWNER_ONLY)
  const heartbeat = setInterval(() => utimes(path, new Date(), new Date(), () => undefined), HEARTBEAT_MS).unref()
  return () => {
    clearInterval(heartbeat)
    rmSync(path, { force: true })
  }
}

/** The process of each announcement in `folder`. What a dead process left is removed. */
export function announced(folder: string): number[] {
  return namesIn(folder).flatMap((name) => {
    const [machine, pid] = name.split(".")
    const silence = Date.now() - (statOf(join(folder, name))?.mtimeMs ?? 0)
    if (silence < SILENCE_MS && (machine !== MACHINE || isAlive(Number(pid), silence))) return [Number(pid)]
    rmSync(join(folder, name), { force: true })
    return []
  })
}

function isAlive(pid: number, silence: number): boolean {
  // In a container, a restarted server often gets the same id, and a dead one is often never reaped.
  if (pid === process.pid) return silence < process.uptime() * 1000
  try {
    return process.kill(pid, 0) && !/\) Z /.test(readText(`/proc/${pid}/stat`))
  } catch (error) {
    return codeOf(error) === "EPERM"
  }
}

/**
 * Each contender announces itself, and holds the lock if it then finds itself alone. Since no name is ever used twice,
 * clearing away a dead holder cannot remove a live one, as it can with a single lock file.
 */
export async function withLock<Value>(folder: string, task: () => Promise<Value>): Promise<Value> {
  const deadline = Date.now() + PATIENCE_MS
  for (;;) {
    const withdraw = announce(folder)
    try {
      if (announced(folder).length === 1) return await task()
    } finally {
      withdraw()
    }
    if (Date.now() > deadline)
      throw new Refusal("Another OpenCode server is busy with this project's saved files. Try again in a moment.")
    await setTimeout(10 + Math.random() * 40)
  }
}
