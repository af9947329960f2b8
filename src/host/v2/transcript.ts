import { copiedAction } from "../../core/copy.ts"
import type { Client, Row } from "./types.ts"

/** The newest rows of a session, oldest first. */
export async function newestRows(client: Client, sessionID: string, limit: number): Promise<Row[]> {
  return (await client.message.list({ sessionID, limit, order: "desc" })).data.reverse()
}

const PAGE = 200

/** Reads back from the newest row until `isEnough` says so of a row, or to the start. Oldest first. */
export async function rowsBackTo(
  client: Client,
  sessionID: string,
  isEnough: (row: Row) => boolean = () => false,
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

export async function allRows(client: Client, sessionID: string): Promise<readonly Row[]> {
  const parked = await parkedCopies(client, sessionID)
  return withParked(await rowsBackTo(client, sessionID), parked)
}
