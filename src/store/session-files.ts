import { readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { SummarySchema, type SummaryStore } from "../app/journal/summaries.ts"
import { orElse, prepareFolder } from "./folders.ts"

/** A small JSON file for each session. None is needed, so one that cannot be read counts as absent. */
function filesIn(dataFolder: string, name: string) {
  const folder = join(dataFolder, name)
  const pathOf = (session: string) => join(folder, `${encodeURIComponent(session)}.json`)
  return {
    read: (session: string): unknown => orElse(() => JSON.parse(readFileSync(pathOf(session), "utf8")), undefined),
    save(session: string, value: object): void {
      for (const place of [dataFolder, folder]) prepareFolder(place)
      writeFileSync(pathOf(session), JSON.stringify(value), { mode: 0o600 })
    },
    remove: (session: string) => rmSync(pathOf(session), { force: true }),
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
