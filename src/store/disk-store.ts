import { appendFileSync, existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import QuickLRU from "quick-lru"
import { messageOf, Refusal } from "../app/errors.ts"
import type { JournalStore } from "../app/journal/service.ts"
import type { JournalLine } from "../core/index.ts"
import { orElse } from "../core/index.ts"
import { archiveFiles } from "./archive-files.ts"
import { indexBranches, indexedTree, unindexBranches } from "./branch-index.ts"
import { codeOf, OWNER_ONLY } from "./disk.ts"
import { saveExport } from "./export-file.ts"
import { globalFolder, isWritable, localFolder, prepareFolder } from "./folders.ts"
import { EMPTY, type JournalContents, JournalFile, skimJournal } from "./journal-file.ts"
import { noticeFiles, sessionFiles } from "./json-files.ts"
import { homeOf } from "./worktrees/registry.ts"

const SESSION_ID = /^[\w-]+$/

interface Journal {
  readonly chosen: JournalFile
  readonly other: JournalFile
  merged?: { readonly of: readonly JournalContents[]; readonly lines: readonly JournalLine[] }
}

/** Writes to the folder that `storage` names and reads both, so changing the option moves nothing and loses nothing. */
export function createDiskStore(storage: "global" | "local", directory: string): JournalStore {
  const places = { global: globalFolder(), local: localFolder(homeOf(directory)) }
  const folder = places[storage]
  const otherFolder = places[storage === "global" ? "local" : "global"]
  const journals = new QuickLRU<string, Journal>({ maxSize: 16 })

  function open(tree: string): Journal {
    if (!SESSION_ID.test(tree)) throw new Refusal(`"${tree}" is not a session id.`)
    const fileIn = (place: string) => new JournalFile(join(place, `${tree}.jsonl`))
    const journal = journals.get(tree) ?? { chosen: fileIn(folder), other: fileIn(otherFolder) }
    journals.set(tree, journal)
    return journal
  }

  function read(tree: string): readonly JournalLine[] {
    const journal = open(tree)
    const parts = [readIfReachable(journal.other), readIfReachable(journal.chosen)]
    if (journal.merged?.of.every((part, place) => part === parts[place])) return journal.merged.lines
    const lines = parts.flatMap((part) => part.lines)
    if (parts.every((part) => part.lines.length > 0)) lines.sort((a, b) => a.ts - b.ts)
    journal.merged = { of: parts, lines }
    return lines
  }

  const partsOf = (tree: string) => [open(tree).chosen, open(tree).other].map(readIfReachable)

  return {
    read,
    skim(tree) {
      const skimIn = (place: string) => orElse(() => skimJournal(join(place, `${tree}.jsonl`)), [])
      return [otherFolder, folder].flatMap(skimIn).sort((a, b) => a.ts - b.ts)
    },
    append(line, tree) {
      const { chosen } = open(tree)
      if (partsOf(tree).some((part) => part.newerFormat)) {
        throw new Refusal(
          "A newer release wrote this tree's journal, so nothing was changed. Update opencode-context-tree.",
        )
      }
      try {
        prepareFolder(folder)
        indexBranches(folder, tree, [line])
        chosen.append(line)
      } catch (error) {
        throw new Refusal(
          `The journal could not be saved, so nothing was changed (${messageOf(error)}). Free some space or make ${folder} writable.`,
        )
      }
    },
    health(tree) {
      const { chosen, other } = open(tree)
      const parts = partsOf(tree)
      return {
        path: !existsSync(chosen.path) && existsSync(other.path) ? other.path : chosen.path,
        lines: read(tree).length,
        damaged: parts.flatMap((part) => part.damaged),
        unknown: parts.reduce((sum, part) => sum + part.unknown, 0),
        newerFormat: parts.some((part) => part.newerFormat),
        writable: isWritable(chosen.path),
      }
    },
    remove(tree) {
      const { chosen, other } = open(tree)
      for (const place of [folder, otherFolder]) unindexBranches(place, read(tree))
      for (const { path } of [chosen, other]) if (existsSync(path)) rmSync(path, { force: true })
    },
    findBranch(session, created = 0) {
      const opens = (line: JournalLine) => line.type === "branch.opened" && line.data.sessionID === session
      return [folder, otherFolder]
        .flatMap((place) => indexedTree(place, session, created) ?? [])
        .find((tree) => SESSION_ID.test(tree) && read(tree).some(opens))
    },
    notices: noticeFiles(places.global),
    archive: archiveFiles(places.global),
    sessions: sessionFiles(places.global),
    log(record) {
      prepareFolder(folder)
      const row = JSON.stringify({ time: new Date().toISOString(), ...record })
      appendFileSync(join(folder, "debug.log"), `${row}\n`, OWNER_ONLY)
    },
    saveExport: (path, text, from = directory) => saveExport(from, path, text),
  }
}

/** A file in the way of the folder means that there is no journal. Any other failure must be heard of. */
function readIfReachable(file: JournalFile): JournalContents {
  try {
    return file.read()
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return EMPTY
    throw error
  }
}
