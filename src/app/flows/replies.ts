// Finding and stopping the replies that are running.

import { listSome, type Session } from "../../core/index.ts"
import { isAtWork, stopWork } from "../activity.ts"
import { type App, loadSession } from "../app.ts"
import { Cancelled } from "../errors.ts"

/** The session as it is now, after stopping a reply that is streaming, so that what follows sees it as it ended. */
export async function stopAndReload(app: App, session: string): Promise<Session> {
  if (app.ui.mayStopReply && (await app.host.isBusy(session))) {
    await app.ui.during("stopping the reply", () => app.host.stop(session))
    app.onReplyStopped?.()
  }
  return loadSession(app, session)
}

/** Stops those of these sessions that are running, and counts them. */
export async function stopAll({ host, ui }: App, sessions: readonly string[]): Promise<number> {
  const outcomes = await ui.during("stopping the branches", () => Promise.all(sessions.map((id) => stopWork(host, id))))
  return outcomes.filter(Boolean).length
}

/** Asks before an action that has to stop replies, and stops them. A command never stops one: it gives their names. */
export async function agreeToStop(app: App, action: string, sessions: readonly Session[]): Promise<string[]> {
  const { host, ui } = app
  const isBusy = await Promise.all(sessions.map(({ id }) => isAtWork(host, id)))
  const busy = sessions.filter((_, at) => isBusy[at])
  const names = busy.map(({ name }) => name)
  if (busy.length === 0 || !ui.mayStopReply) return names
  if (
    !(await ui.confirm("Stop what is running?", `${action} stops the reply that is running in ${listSome(names, 5)}.`))
  )
    throw new Cancelled()
  await stopAll(
    app,
    busy.map(({ id }) => id),
  )
  app.onReplyStopped?.()
  return []
}
