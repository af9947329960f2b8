import * as z from "zod/mini"
import { endOf, isStep, type Session } from "../../core/index.ts"

export const SummarySchema = z.object({ tokens: z.number(), spend: z.number(), lastActivity: z.number() })

/** A session's figures as of when it last went idle, so that a list of many needs no transcript. */
export type Summary = z.infer<typeof SummarySchema>

export interface SummaryStore {
  summary(session: string): Summary | undefined
  saveSummary(session: string, summary: Summary): void
  /** Removes all that is kept about a session outside its journal. */
  remove(session: string): void
}

export function summaryOf({ size, spend, transcript, info }: Session): Summary {
  const step = transcript.findLast(isStep)
  return { tokens: size.tokens, spend, lastActivity: Math.max(step ? endOf(step) : 0, info?.created ?? 0) }
}
