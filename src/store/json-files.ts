import { rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { NoticeStore } from "../app/journal/notices.ts"
import { NoticeSchema } from "../app/journal/notices.ts"
import { SummarySchema, type SummaryStore } from "../app/journal/summaries.ts"
import { orElse } from "../core/index.ts"
import { namesIn, OWNER_ONLY, readJson } from "./disk.ts"
import { prepareFolder } from "./folders.ts"

/** A small file for each id, so that processes need no lock. None is needed, so one that cannot be read is absent. */
function filesIn(dataFolder: string, name: string) {
  const folder = join(dataFolder, name)
  const pathOf = (id: string) => join(folder, `${encodeURIComponent(id)}.json`)
  const valueAt = (path: string): unknown => orElse(() => readJson(path), undefined)
  return {
    all: () => orElse(() => namesIn(folder), []).map((file) => valueAt(join(folder, file))),
    read: (id: string) => valueAt(pathOf(id)),
    save(id: string, value: object): void {
      for (const place of [dataFolder, folder]) prepareFolder(place)
      writeFileSync(pathOf(id), JSON.stringify(value), OWNER_ONLY)
    },
    remove: (id: string) => rmSync(pathOf(id), { force: true }),
  }
}

export function noticeFiles(dataFolder: string): NoticeStore {
  const { all, save, remove } = filesIn(dataFolder, "notices")
  return {
    all: () => all().flatMap((value) => NoticeSchema.safeParse(value).data ?? []),
    save: (notice) => save(notice.id, notice),
    remove,
  }
}

/** How the user left each session's screen. The TUI keeps these on its own machine. */
export const viewFiles = (dataFolder: string) => filesIn(dataFolder, "views")

export function sessionFiles(dataFolder: string): SummaryStore {
  const summaries = filesIn(dataFolder, "summaries")
  return {
    summary: (session) => SummarySchema.safeParse(summaries.read(session)).data,
    saveSummary: summaries.save,
    remove(session) {
      for (const files of [summaries, viewFiles(dataFolder)]) files.remove(session)
    },
  }
}
