import { existsSync, realpathSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { messageOf, Refusal } from "../../app/errors.ts"
import { FILE_LIMITS, type Place } from "../../app/files/port.ts"
import type { Made, Worktree, Worktrees } from "../../app/worktrees/port.ts"
import { excerpt, listSome, shownPath, waitUntil } from "../../core/index.ts"
import { makeFolder } from "../disk.ts"
import type { Captured } from "../files/capture.ts"
import { fileChanges, filePatches } from "../files/diff.ts"
import { locate, type Project } from "../files/project.ts"
import { newID, readCaptures } from "../files/records.ts"
import { readSnapshot } from "../files/snapshot.ts"
import { sessionOf, Timeline, treeOf } from "../files/timeline.ts"
import { checkOut, isOnDisk, saveWorktreeFiles, withCapture } from "./checkout.ts"
import { type Running, startCommand } from "./commands.ts"
import { configuredAbove, hasOwnConfig, makeClosedFolder, nestedPath } from "./host-config.ts"
import {
  forgetWorktree,
  homeOf,
  isServed,
  saveWorktree,
  updateWorktree,
  type WorktreeRecord,
  wasServed,
  worktreeAt,
  worktreeOfSession,
  worktreesFolder,
  worktreesOf,
} from "./registry.ts"
import { deleteFolder, lastHead, leftovers, lossesOf, removeCheckout } from "./removal.ts"
import type { ProjectSettings } from "./settings.ts"

const START_PATIENCE_MS = 15_000
const PROGRESS_MS = 400

/** The newest command of each worktree. The server halves of all folders share it. */
const commands = new Map<string, Running>()
const isRunning = (id: string) => commands.has(id) && !commands.get(id)?.outcome

function stateOf(record: WorktreeRecord): Worktree["state"] {
  if (isOnDisk(record)) return "ready"
  if (existsSync(record.path)) return "broken"
  return ({ ready: "missing", removed: "removed", making: "broken", removing: "broken" } as const)[record.phase]
}

function describe(record: WorktreeRecord): Worktree {
  const { id, name, path, session, home, within, merges } = record
  const folders = { path, directory: join(path, within), home: join(home, within) }
  return { id, name, session, state: stateOf(record), lastMerge: merges.at(-1)?.swap, ...folders }
}

/** Once a folder's config is deleted, V2 drops its plugins and rules, and never reads that folder again. */
function nextPath({ path, formerPaths }: WorktreeRecord) {
  return { path: `${formerPaths[0] ?? path}-${formerPaths.length + 2}`, formerPaths: [...formerPaths, path] }
}

export function createWorktreeStore(
  directory: string,
  settings: ProjectSettings,
  { data, patienceMs = START_PATIENCE_MS }: { data: string; patienceMs?: number },
): Worktrees {
  const own = worktreeAt(directory)
  const folder = worktreesFolder(data)
  let located: Project | undefined

  /** A server half outlives its worktree, and then works from the main checkout. */
  async function project(): Promise<Project> {
    if (!located || !existsSync(located.root))
      located = await locate(existsSync(directory) ? directory : homeOf(directory), data, FILE_LIMITS)
    return located
  }

  async function find(id: string): Promise<{ source: Project; record: WorktreeRecord }> {
    const source = await project()
    const record = worktreesOf(source).find((record) => record.id === id)
    if (!record) throw new Refusal("That worktree's saved files were cleared. /ctree worktree lists the others.")
    return { source, record }
  }

  async function saved(id: string) {
    const { source, record } = await find(id)
    await saveWorktreeFiles(source, record)
    const { record: now } = await find(id)
    return {
      source,
      record: now,
      base: await readSnapshot(source, now.base),
      last: await readSnapshot(source, now.last),
    }
  }

  async function make(source: Project, now: Captured, record: WorktreeRecord, undo: () => void): Promise<Made> {
    settings.publish()
    saveWorktree({ ...record, phase: "making" })
    try {
      const made = await checkOut(source, now, record, settings.options.copy)
      return { ...describe(made.record), copied: made.record.copied, leftOut: made.leftOut }
    } catch (error) {
      await deleteFolder(source, record)
      undo()
      throw new Refusal(`The worktree could not be made (${messageOf(error)}). Check the space in ${folder}.`)
    }
  }

  return {
    list: async () => (existsSync(folder) ? worktreesOf(await project()).map(describe) : []),
    async create(name, from) {
      const source = await project()
      const now = await withCapture(source, async (now) => now)
      if (!now.head) throw new Refusal("A worktree needs a commit to start from. Make the repository's first one.")
      const start = from ? new Timeline(readCaptures(source, from.tree)).pointAt(from.place) : now
      if (!start) return null
      makeFolder(folder)
      const id = newID()
      const home = own?.home ?? source.root
      const above = configuredAbove(home, realpathSync(folder))
      const record: WorktreeRecord = {
        id,
        name,
        store: source.store,
        path: join(realpathSync(folder), id, nestedPath(home, above)),
        formerPaths: [],
        home,
        within: source.directory,
        above,
        phase: "making",
        base: start.state,
        baseHead: start.head,
        last: start.state,
        head: start.head,
        merges: [],
        copied: [],
      }
      return make(source, now, record, () => forgetWorktree(record))
    },
    async assign(id, session) {
      const { source, record } = await find(id)
      // A move that was cut short may have left it another.
      const former = session ? worktreeOfSession(source, session) : undefined
      if (former) updateWorktree(former, { session: undefined })
      updateWorktree(record, { session: session ?? undefined })
    },
    async reopen(id) {
      const { record } = await find(id)
      if (isOnDisk(record)) return { ...describe(record), copied: [], leftOut: [] }
      const source = await locate(record.home, data, FILE_LIMITS)
      const unsaved = await leftovers(source, record)
      if (unsaved.length > 0)
        throw new Refusal(
          `${record.path} holds what was never saved: ${listSome(unsaved.map(shownPath), 8)}. Take what you need, run /ctree worktree remove ${id}, and open it then.`,
        )
      await deleteFolder(source, updateWorktree(record, { phase: "making", head: await lastHead(source, record) }))
      const making = updateWorktree(record, wasServed(record) && hasOwnConfig(record) ? nextPath(record) : {})
      const now = await withCapture(source, async (now) => now)
      return make(source, now, making, () => updateWorktree(making, { phase: "removed" }))
    },
    closedFolder: (id) => find(id).then(({ source, record }) => makeClosedFolder(source, record)),
    async isServed(id) {
      const { record } = await find(id)
      return waitUntil(() => isServed(record), patienceMs)
    },

    async inspect(id) {
      const { source, record, base, last } = await saved(id)
      const { check } = record
      const stale = check?.tree !== last.tree || check.command !== settings.options.check
      return {
        files: await fileChanges(source, base, last),
        check: check && { result: check.result, output: check.output, ms: check.ms, stale },
      }
    },
    async patches(id) {
      const { source, base, last } = await saved(id)
      return filePatches(source, base, last)
    },
    async between(tree, from, to) {
      const source = await project()
      async function filesAt(place: Place) {
        const record = worktreeOfSession(source, sessionOf(place))
        if (record) return (await saved(record.id)).last
        const point = new Timeline(readCaptures(source, tree)).pointAt(place)
        if (!point) throw new Refusal("No files were saved for one of the two. They are saved when a turn ends.")
        return readSnapshot(source, point.state)
      }
      return filePatches(source, await filesAt(from), await filesAt(to))
    },

    losses: (id) => find(id).then(({ source, record }) => lossesOf(source, record)),
    async remove(id, seen) {
      const { source, record } = await find(id)
      if (isRunning(id)) throw new Refusal(`A command is running in the worktree of ${record.name}. Wait for it.`)
      await removeCheckout(source, record, seen)
    },

    command: async (kind) => settings.command(kind),
    async approve(code) {
      for (const kind of ["setup", "check"] as const) {
        const command = settings.command(kind)
        if (command?.code !== code) continue
        settings.approve(kind, command.text)
        return command.text
      }
      throw new Refusal(`No command has the code "${excerpt(code, 20)}". Its text may have changed: ask for it again.`)
    },
    async start(id, kind) {
      const command = settings.command(kind)
      if (!command?.approved) throw new Refusal(`The text of worktree.${kind} is not approved. Try again to see it.`)
      const { record } = await (kind === "check" ? saved(id) : find(id))
      if (!isOnDisk(record)) throw new Refusal(`The worktree of ${record.name} is gone. Open the branch first.`)
      if (isRunning(id)) throw new Refusal(`A command is already running in the worktree of ${record.name}.`)
      const run = startCommand(command.text, join(record.path, record.within), settings.options.timeout, (outcome) => {
        if (kind === "check" && outcome.result !== "cancelled")
          updateWorktree(record, { check: { ...outcome, tree: treeOf(record.last), command: command.text } })
      })
      commands.set(id, run)
    },
    async progress(id) {
      const run = commands.get(id)
      if (!run) throw new Refusal("The server was restarted while the command ran. Run it again.")
      await Promise.race([run.ended, setTimeout(PROGRESS_MS)])
      return { output: run.output, outcome: run.outcome }
    },
    cancel: async (id) => commands.get(id)?.cancel(),
  }
}
