import type { LiveHost } from "../../../app/ports.ts"
import type { Activity } from "../../../core/activity.ts"
import type { SessionInfo } from "../../../core/transcript/session-info.ts"
import { findSession } from "../sessions.ts"
import { type Client, endsRun, type HostEvent, sessionOf } from "../types.ts"

export async function activities(client: Client, sessions: readonly SessionInfo[]): Promise<Map<string, Activity>> {
  const found = new Map<string, Activity>(Object.keys(await client.session.active()).map((id) => [id, "running"]))
  async function mark(requests: readonly { sessionID: string }[], activity: Activity) {
    for (const { sessionID } of requests)
      found.set((await findSession(client.session, sessionID))?.parentID ?? sessionID, activity)
  }
  const directories = new Set(sessions.flatMap(({ id, directory }) => (found.has(id) && directory) || []))
  for (const directory of directories) {
    const place = { location: { directory } }
    await mark((await client.form.list(place)).data, "needs an answer")
    await mark((await client.permission.request.list(place)).data, "needs permission")
  }
  return found
}

const ACTIVITIES: Partial<Record<HostEvent["type"], Activity>> = {
  "session.execution.started": "running",
  "permission.asked": "needs permission",
  "permission.replied": "running",
  "form.created": "needs an answer",
  "form.replied": "running",
}

type Listener = Parameters<NonNullable<LiveHost["onActivity"]>>[0]

/** Tells `listener` what events say that sessions are doing. */
export function activityEvents(listener: Listener): (event: HostEvent) => void {
  const moved = new Set<string>()
  return (event) => {
    const session = event.type === "form.created" ? event.data.form.sessionID : sessionOf(event)
    if (session === undefined) return
    if (event.type === "session.moved") moved.add(session)
    if (event.type === "session.step.started") moved.delete(session)
    if (endsRun(event)) listener(session, undefined, moved.delete(session))
    else if (ACTIVITIES[event.type]) listener(session, ACTIVITIES[event.type])
  }
}
