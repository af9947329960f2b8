import { Refusal } from "../app/errors.ts"
import { FILES_OFF } from "../app/files/wording.ts"
import type { JournalService } from "../app/journal/service.ts"
import type { Changes, Patch } from "../core/file-change.ts"
import type { Tree } from "../core/journal/tree.ts"
import { type ChangesOf, changesKey } from "../core/screen.ts"
import { coalesced } from "../core/tasks.ts"

/** A turn's files are saved a moment after its session's last event. */
const SETTLE_MS = 600

const subjectOf = (tree: Tree, { session, turn }: ChangesOf) => ({ lineage: tree.pathTo(session), turn })

/** Reads from the file store what the rows on show have changed. */
export class ChangesFeed {
  known: ReadonlyMap<string, Changes> = new Map()
  private readonly asked = new Set<string>()
  private wanted: { tree: Tree; rows: readonly ChangesOf[] } | undefined
  private timer: ReturnType<typeof setTimeout> | undefined
  /** Rows go without their counts if it fails. The diff key and the doctor say why. */
  private readonly load = coalesced(
    () => this.read(),
    () => {},
  )

  constructor(
    private readonly journals: JournalService,
    private readonly session: string,
    private readonly onChange: () => void,
  ) {}

  want(tree: Tree, rows: readonly ChangesOf[]): void {
    this.wanted = { tree, rows }
    if (rows.some((row) => !this.asked.has(changesKey(row)))) this.load()
  }

  /** A session has moved on, so the answers may have too. */
  expire(): void {
    clearTimeout(this.timer)
    this.timer = setTimeout(() => {
      this.asked.clear()
      this.load()
    }, SETTLE_MS)
  }

  stop(): void {
    clearTimeout(this.timer)
  }

  async patches(tree: Tree, of: ChangesOf): Promise<readonly Patch[]> {
    const files = await this.journals.files(this.session)
    if (!files) throw new Refusal(FILES_OFF)
    return files.patches(tree.id, subjectOf(tree, of))
  }

  private async read(): Promise<void> {
    if (!this.wanted) return
    const { tree } = this.wanted
    const rows = this.wanted.rows.filter((row) => !this.asked.has(changesKey(row)))
    for (const row of rows) this.asked.add(changesKey(row))
    const files = rows.length > 0 ? await this.journals.files(this.session) : undefined
    const subjects = rows.map((row) => subjectOf(tree, row))
    const answers = (await files?.changes(tree.id, subjects)) ?? []
    const news = rows.flatMap((row, place) => {
      const [key, answer] = [changesKey(row), answers[place]]
      const isNews = answer && (answer.files.length > 0 || this.known.has(key))
      return isNews ? [[key, answer] as const] : []
    })
    if (news.length === 0) return
    this.known = new Map([...this.known, ...news])
    this.onChange()
  }
}
