import QuickLRU from "quick-lru"
import { copiedAction } from "../../../core/transcript/copy.ts"
import type { Client, Row } from "../types.ts"

/** The newest rows of a session, oldest first. */
export async function newestRows(client: Client, sessionID: string, limit: number): Promise<Row[]> {
  return (await client.message.list({ sessionID, limit, order: "desc" })).data.reverse()
}

const PAGE = 200

/** Reads back from the newest row until `isEnough` says so of a row, or to the start. Oldest first. */
async function rowsBackTo(
  client: Client,
  sessionID: string,
  isEnough: (row: Row) => boolean,
  firstPage = PAGE,
): Promise<Row[]> {
  const rows: Row[] = []
  let limit = firstPage
  let page = await client.message.list({ sessionID, limit, order: "desc" })
  for (;;) {
    const end = page.data.findIndex(isEnough)
    rows.push(...(end < 0 ? page.data : page.data.slice(0, end + 1)))
    if (end >= 0 || page.data.length < limit || !page.cursor.next) return rows.reverse()
    limit = PAGE
    page = await client.message.list({ sessionID, limit, cursor: page.cursor.next })
  }
}

/** Copies of records that still wait in the inbox, as the rows that they will become. */
export async function parkedCopies(client: Client, sessionID: string): Promise<Row[]> {
  const inbox = await client.session.inbox.list({ sessionID })
  return inbox.flatMap((item) =>
    item.type === "synthetic" && copiedAction(item.payload.text) !== undefined
      ? { type: "synthetic" as const, id: item.id, time: item.time, text: item.payload.text }
      : [],
  )
}

/** The inbox must be read first: a copy delivered between the two reads is then in both, and not in neither. */
export function withParked(rows: readonly Row[], parked: readonly Row[]): readonly Row[] {
  if (parked.length === 0) return rows
  return [...rows, ...parked.filter(({ id }) => !rows.some((row) => row.id === id))]
}

const USUAL_GROWTH = 6
/** A merge reads a branch and its parent in turn. */
const REMEMBERED_SESSIONS = 2

/** Reads whole sessions. Of one that it has read lately, it fetches only the rows that can have changed. */
export class RowReader {
  private readonly lately = new QuickLRU<string, readonly Row[]>({ maxSize: REMEMBERED_SESSIONS })

  constructor(private readonly client: Client) {}

  /** A row that did not change keeps its identity. If a revert has taken the known end away, all is read again. */
  async stored(session: string, known = this.lately.get(session) ?? []): Promise<readonly Row[]> {
    const from = firstUnsettled(known)
    const anchor = from > 0 ? known[from]?.id : undefined
    const firstPage = anchor ? Math.min(known.length - from + USUAL_GROWTH, PAGE) : undefined
    const fresh = await rowsBackTo(this.client, session, (row) => row.id === anchor, firstPage)
    const kept = fresh[0]?.id === anchor ? from : 0
    const rows = known.slice(0, kept).concat(unlessSame(fresh, known.slice(kept)))
    this.lately.set(session, rows)
    return rows
  }

  async withParked(session: string): Promise<readonly Row[]> {
    const parked = await parkedCopies(this.client, session)
    return withParked(await this.stored(session), parked)
  }
}

/** `fresh`, with the old object in place of each row that equals it. */
export function unlessSame(fresh: readonly Row[], old: readonly Row[]): Row[] {
  const before = new Map(old.map((row) => [row.id, row]))
  return fresh.map((row) => {
    const known = before.get(row.id)
    return known && Bun.deepEquals(known, row) ? known : row
  })
}

/** Rows change only from the newest step on, which may be running or be retried. */
function firstUnsettled(rows: readonly Row[]): number {
  const step = rows.findLastIndex((row) => row.type === "assistant")
  return Math.max(step, 0)
}
