import * as z from "zod/mini"
import { endOf, isStep } from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"

export const SummarySchema = z.object({ tokens: z.number(), spend: z.number(), lastActivity: z.number() })

/** A session's figures as of when it last went idle, so that a list of many needs no transcript. */
export type Summary = z.infer<typeof SummarySchema>

export interface SummaryStore {
  summary(session: string): Summary | undefined
  saveSummary(session: string, summary: Summary): void
  /** Removes all that is kept about a session outside its journal. */
  remove(session: string): void
}

export async function keepSummary(app: Pick<App, "host" | "journals">, store: SummaryStore, id: string): Promise<void> {
  try {
    // On V2, the server half of every directory hears of every session.
    const info = await app.host.session(id)
    if (!info || info.parentID || (info.directory ?? app.host.directory) !== app.host.directory) return
    const { size, spend, transcript } = await loadSession(app, id)
    const step = transcript.findLast(isStep)
    store.saveSummary(id, { tokens: size.tokens, spend, lastActivity: Math.max(step ? endOf(step) : 0, info.created) })
  } catch {
    // The list of trees shows `?` or an older figure, which is not worth a warning.
  }
}
