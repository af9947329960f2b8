import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { NoticeSchema, type NoticeStore } from "../app/journal/notices.ts"
import { orElse, prepareFolder } from "./folders.ts"

/** A file for each notice, so that processes need no lock. One that cannot be read is passed over. */
export function noticeFiles(dataFolder: string): NoticeStore {
  const folder = join(dataFolder, "notices")
  const read = (name: string) => NoticeSchema.parse(JSON.parse(readFileSync(join(folder, name), "utf8")))
  return {
    all: () => orElse(() => readdirSync(folder), []).flatMap((name) => orElse(() => [read(name)], [])),
    save(notice) {
      for (const place of [dataFolder, folder]) prepareFolder(place)
      writeFileSync(join(folder, `${notice.id}.json`), JSON.stringify(notice), { mode: 0o600 })
    },
    remove: (id) => rmSync(join(folder, `${id}.json`), { force: true }),
  }
}
