// V1 has an instance for each directory. It finds a session's instance from the session's id, but not for these routes.
import type { Activity } from "../../core/activity.ts"
import type { SessionInfo } from "../../core/transcript/session-info.ts"
import type { Api } from "./api.ts"

const WAITS = { "/permission": "needs permission", "/question": "needs an answer" } as const

export async function activities(api: Api, sessions: readonly SessionInfo[]): Promise<Map<string, Activity>> {
  const found = new Map<string, Activity>()
  async function readIn(there: Api) {
    const running = await there.running()
    for (const id of running) found.set(id, "running")
    for (const [url, activity] of running.length > 0 ? Object.entries(WAITS) : [])
      for (const { sessionID } of await there.get<{ sessionID: string }[]>(url))
        found.set((await api.session(sessionID)).parentID ?? sessionID, activity)
  }
  const directories = new Set(sessions.flatMap(({ directory }) => directory ?? []))
  // A folder that is gone has no instance, and so nothing running.
  await Promise.allSettled([...directories].map((directory) => readIn(api.within(directory))))
  return found
}

export async function moveSession(api: Api, id: string, directory: string): Promise<void> {
  if ((await api.session(id)).directory === directory) return
  // They hold absolute paths, so OpenCode's own undo would delete those files in the folder that the session has left.
  const patches = (await api.messages(id)).flatMap(({ parts }) => parts.filter(({ type }) => type === "patch"))
  for (const part of patches) await api.deletePart(part)
  await api.send("POST", "/experimental/control-plane/move-session", { sessionID: id, destination: { directory } })
  // The first call to a directory loads its plugins.
  await api.within(directory).running()
}
