// A subagent can go on in the background after its session's reply has ended. That session is then still at work.
import { setTimeout as sleep } from "node:timers/promises"
import type { Activity, SessionInfo } from "../core/index.ts"
import type { Host } from "./ports.ts"

/** The session that started a subagent, however deep it is. Any other gives itself. */
async function starterOf(host: Host, id: string): Promise<string> {
  const parent = (await host.session(id))?.parentID
  return parent ? starterOf(host, parent) : id
}

/** What those of these sessions that are at work are doing, and perhaps others. */
export async function activitiesOf(host: Host, sessions: readonly SessionInfo[]): Promise<Map<string, Activity>> {
  const known = new Set(sessions.map(({ id }) => id))
  const found = new Map<string, Activity>()
  for (const [id, activity] of await host.activities(sessions)) {
    const session = known.has(id) ? id : await starterOf(host, id)
    if (activity !== "running" || !found.has(session)) found.set(session, activity)
  }
  return found
}

/** Those of a session's subagents that are running, and then itself if it is. */
export async function runningIn(host: Host, session: string): Promise<string[]> {
  const info = await host.session(session)
  if (!info) return []
  const running: string[] = []
  for (const id of (await host.activities([info])).keys())
    if (id !== session && (await starterOf(host, id)) === session) running.push(id)
  return (await host.isBusy(session)) ? [...running, session] : running
}

export const isAtWork = async (host: Host, session: string): Promise<boolean> =>
  (await host.isBusy(session)) || (await runningIn(host, session)).length > 0

const WAKING_MS = 300

/** Says whether there was anything to stop. The end of a subagent can wake its session, so that is stopped last. */
export async function stopWork(host: Host, session: string): Promise<boolean> {
  const running = await runningIn(host, session)
  if (running.length === 0) return false
  for (const id of new Set([...running, session])) await host.stop(id)
  if (running.some((id) => id !== session)) {
    // The waking can also come a moment later.
    await sleep(WAKING_MS)
    await host.stop(session)
  }
  return true
}
