// archive/<tree>/<session that saved it>/<key>.json. A file for each item lets one be erased without a lock.

import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs"
import { basename, join } from "node:path"
import { ArchivedSchema, type ArchiveStore } from "../app/archive.ts"
import { messageOf, Refusal } from "../app/errors.ts"
import { orElse } from "../core/index.ts"
import { makeFolder, writeWhole } from "./disk.ts"
import { prepareFolder } from "./folders.ts"

const OWNER = "owner"

export function archiveFiles(dataFolder: string): ArchiveStore {
  const root = join(dataFolder, "archive")
  const namesIn = (...path: string[]) => orElse(() => readdirSync(join(root, ...path)), [])
  const savers = (tree: string) => namesIn(tree).filter((name) => name !== OWNER)

  function list(tree: string) {
    return savers(tree).flatMap((session) =>
      namesIn(tree, session)
        .filter((name) => name.endsWith(".json"))
        .map((name) => ({ key: basename(name, ".json"), session, path: join(root, tree, session, name) })),
    )
  }

  return {
    list,
    savers,
    save(tree, owner, session, items) {
      const saved = new Set(list(tree).map(({ key }) => key))
      const folder = join(root, tree, session)
      try {
        prepareFolder(dataFolder)
        makeFolder(folder)
        if (!existsSync(join(root, tree, OWNER))) writeWhole(join(root, tree, OWNER), owner)
        for (const item of items)
          if (!saved.has(item.key)) writeWhole(join(folder, `${item.key}.json`), JSON.stringify(item))
      } catch (error) {
        throw new Refusal(
          `The archive could not be saved (${messageOf(error)}). Free some space or make ${root} writable.`,
        )
      }
    },
    read(tree, keys) {
      const paths = new Map(list(tree).map(({ key, path }) => [key, path]))
      return keys.flatMap((key) => {
        const path = paths.get(key)
        return path ? orElse(() => [ArchivedSchema.parse(JSON.parse(readFileSync(path, "utf8")))], []) : []
      })
    },
    trees: (owner) =>
      namesIn().filter((tree) => orElse(() => readFileSync(join(root, tree, OWNER), "utf8"), "") === owner),
    remove(tree, keys) {
      const doomed = new Set(keys)
      const paths = keys ? list(tree).flatMap(({ key, path }) => (doomed.has(key) ? path : [])) : [join(root, tree)]
      for (const path of paths) rmSync(path, { recursive: true, force: true })
    },
    size() {
      const sizes = namesIn().flatMap((tree) => list(tree).map(({ path }) => orElse(() => statSync(path).size, 0)))
      return { path: root, items: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) }
    },
  }
}
