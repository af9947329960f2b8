import { existsSync } from "node:fs"
import { join } from "node:path"
import QuickLRU from "quick-lru"
import { messageOf, Refusal } from "../../app/errors.ts"
import { FILE_LIMITS, type Files, type Goal, type Limits } from "../../app/files/port.ts"
import type { FileChange } from "../../core/index.ts"
import { writeWhole } from "../disk.ts"
import { globalFolder } from "../folders.ts"
import { saveWorktreeFiles } from "../worktrees/checkout.ts"
import { capture, hasCaptured, isQuick, readMemo } from "./capture.ts"
import { fileChanges, filePatches, trackedOnly } from "./diff.ts"
import { announce } from "./lock.ts"
import { evaluate } from "./merge.ts"
import { mergedWorktree, prepareSwap } from "./plan.ts"
import { locate, type Project, withCheckout, withStore } from "./project.ts"
import { type Span, spanOf } from "./recipe.ts"
import { Recorder } from "./recorder.ts"
import { readCaptures, treesOf } from "./records.ts"
import { isUnsettled, runningFolder, settle, swapFiles } from "./swap.ts"
import { Timeline } from "./timeline.ts"
import { clear, collect, erase, forget, isUntidy, keptOf, sizeOf } from "./upkeep.ts"

/** How long "no git" or "no repository" is believed, since the user may mend it while the server runs. */
const RECHECK_MS = 10_000

interface Running {
  readonly tree: string
  readonly turn: string
  /** The other trees that had a turn running beside it. Their logs get its start and end too. */
  readonly beside: Set<string>
  withdraw?: () => void
}

export interface FileStoreOptions {
  /** Asked of sessions whose turn has not been reported as ended. That report can come late, or be lost. */
  isBusy(session: string): Promise<boolean>
  readonly data?: string
  readonly limits?: Partial<Limits>
}

/** The saved files of the checkout that `directory` is in. It does nothing until it is used. */
export function createFileStore(directory: string, options: FileStoreOptions): Files {
  const running = new Map<string, Running>()
  const counted = new QuickLRU<string, FileChange[]>({ maxSize: 2000 })
  const news: string[] = []
  let located: Promise<Project> | undefined
  let known: Project | undefined
  let queue: Promise<unknown> = Promise.resolve()
  let fault: string | undefined

  function project(): Promise<Project> {
    if (located) return located
    located = locate(directory, options.data ?? globalFolder(), { ...FILE_LIMITS, ...options.limits })
    located.then(
      (found) => (known = found),
      () => setTimeout(() => (located = undefined), RECHECK_MS).unref(),
    )
    return located
  }
  const ifAvailable = () => project().catch(() => undefined)

  /** Runs tasks in the order of asking, each under a lock and after the recovery of a swap that was cut short. */
  function locked<Value>(lock: typeof withCheckout, task: (project: Project) => Promise<Value>): Promise<Value> {
    const result = queue.then(async () => {
      const found = await project()
      const settledFirst = () => {
        const outcome = settle(found)
        if (outcome) news.push(`OpenCode stopped while it was putting files in place. ${outcome}`)
        return task(found)
      }
      return lock(found, settledFirst).catch((error) => {
        if (error instanceof Refusal) throw error
        throw new Refusal(
          `The saved files could not be used (${messageOf(error)}). Check that ${found.store} is writable and has space.`,
        )
      })
    })
    queue = result.catch(() => undefined)
    return result
  }

  const recorder = new Recorder(async (task) => {
    try {
      await locked(withCheckout, async (found) => {
        for (const turn of running.values()) turn.withdraw ??= announce(runningFolder(found))
        await task(found)
      })
      fault = undefined
    } catch (error) {
      if (known && fault !== messageOf(error)) news.push(messageOf(error))
      if (known) fault = messageOf(error)
    }
  })

  async function endTurn(session: string): Promise<void> {
    const ending = running.get(session)
    if (!ending) return
    running.delete(session)
    const end = { kind: "end", session, turn: ending.turn } as const
    await Promise.all([
      recorder.record({ ...end, tree: ending.tree }),
      ...[...ending.beside].map((tree) => recorder.record({ ...end, tree, foreign: true })),
    ])
    ending.withdraw?.()
  }

  /** Otherwise a turn would count another tree's work as its own, and a tournament could take that off the disk. */
  function noteOverlaps(): Promise<void>[] {
    const trees = new Set([...running.values()].map(({ tree }) => tree))
    return [...running].flatMap(([session, { tree: own, turn, beside }]) =>
      [...trees.difference(new Set([own, ...beside]))].map((tree) => {
        beside.add(tree)
        return recorder.record({ kind: "start", tree, session, turn, foreign: true })
      }),
    )
  }

  async function endIdleTurns(): Promise<void> {
    for (const [session, turn] of [...running])
      if (!(await options.isBusy(session)) && running.get(session) === turn) await endTurn(session)
  }

  /** Before this checkout's lock is taken, since holding two at once could deadlock with a clean-up. */
  async function saveWinner(goal: Goal): Promise<void> {
    const found = await project()
    const worktree = mergedWorktree(found, goal)
    if (worktree) await saveWorktreeFiles(found, worktree)
  }

  /** Plain states are only read, and so need not wait for a capture. */
  async function sides({ from, to }: Span) {
    const both = (found: Project) => Promise.all([evaluate(found, from), evaluate(found, to)])
    return typeof to === "string" ? both(await project()) : locked(withCheckout, both)
  }

  return {
    async turnStarted(tree, session, turn) {
      if (running.get(session)?.turn === turn) return
      const ended = endTurn(session)
      running.set(session, { tree, turn, beside: new Set() })
      await Promise.all([ended, recorder.record({ kind: "start", tree, session, turn }), ...noteOverlaps()])
    },
    async turnEnded(session) {
      await endTurn(session)
      if (known && running.size === 0 && isUntidy(known)) await locked(withStore, collect).catch(() => undefined)
    },
    async beforeWrite() {
      const found = await ifAvailable()
      await recorder.beforeWrite(found && isQuick(found) ? found.limits.waitMs : 0)
    },
    adopt: (tree, sessions) => recorder.record({ kind: "adopt", tree, sessions }),
    async notices() {
      await ifAvailable()
      if (known && isUnsettled(known.own))
        await locked(withCheckout, async () => undefined).catch((error) => news.push(messageOf(error)))
      if (known && !fault && hasCaptured(known) && !existsSync(join(known.store, "told"))) {
        writeWhole(join(known.store, "told"), "")
        news.push(
          `So that files can follow branches, this project's files are copied to ${known.store}, except what git ignores. To stop that, set files.enabled to false.`,
        )
      }
      return news.splice(0)
    },

    async status() {
      if (!known) located = undefined
      const found = await project().catch(messageOf)
      if (typeof found === "string") return { available: false, reason: found }
      const { root, store } = found
      const { uncovered } = readMemo(found)
      return {
        available: true,
        root,
        store,
        bytes: await sizeOf(found),
        kept: keptOf(found).length,
        trees: treesOf(found),
        uncovered,
        fault,
      }
    },
    async preview(goal) {
      if (!(await ifAvailable())) return undefined
      await Promise.all([endIdleTurns(), saveWinner(goal)])
      return locked(withCheckout, async (found) => {
        if ((goal.kind === "place" || goal.kind === "merge") && !treesOf(found).includes(goal.tree)) return undefined
        return (await prepareSwap(found, await capture(found), goal))?.plan
      })
    },
    async apply(goal, consent) {
      await Promise.all([endIdleTurns(), saveWinner(goal)])
      return locked(withCheckout, (found) => {
        if (running.size > 0) throw new Refusal("A session is still working in this folder. Wait for it, or stop it.")
        return swapFiles(found, goal, consent)
      })
    },

    async changes(tree, subjects) {
      const found = await ifAvailable()
      if (!found) return subjects.map(() => null)
      // The capture of a turn that has just ended belongs in the answer.
      if (isQuick(found)) await queue
      const timeline = new Timeline(readCaptures(found, tree))
      const answers = []
      for (const span of subjects.map((subject) => spanOf(timeline, subject))) {
        const key = JSON.stringify([span?.from, span?.to])
        const isEmpty = !span || span.from === span.to
        const files = isEmpty ? [] : (counted.get(key) ?? (await fileChanges(found, ...(await sides(span)))))
        counted.set(key, files)
        answers.push(span ? { files, uncertain: span.uncertain } : null)
      }
      return answers
    },
    async patches(tree, subject, path) {
      const found = await project()
      await queue
      const span = spanOf(new Timeline(readCaptures(found, tree)), subject)
      if (!span) throw new Refusal("No files were saved for that. A turn's changes can be seen once it has ended.")
      return filePatches(found, ...(await sides(span)), path)
    },
    async diffs(tree, subjects, most) {
      const found = await ifAvailable()
      if (!found) return { found: [], hasMore: false }
      await queue
      const timeline = new Timeline(readCaptures(found, tree))
      const spans = subjects.values().flatMap((subject, place) => {
        const span = spanOf(timeline, subject)
        return span && span.from !== span.to ? [{ place, span }] : []
      })
      const wanted = spans.take(most + 1).toArray()
      const tracked = await trackedOnly(found)
      const answers = []
      for (const { place, span } of wanted.slice(0, most)) {
        const files = tracked(await filePatches(found, ...(await sides(span))))
        answers.push({ place, uncertain: span.uncertain, files })
      }
      return { found: answers, hasMore: wanted.length > most }
    },

    kept: () => locked(withCheckout, async (found) => keptOf(found)),
    clear: ({ everything = false, apply }) => locked(withStore, (found) => clear(found, everything, apply)),
    erase: (path, { apply }) => locked(withStore, (found) => erase(found, path, apply)),
    async forget(tree) {
      for (const { beside } of running.values()) beside.delete(tree)
      for (const [session, turn] of [...running]) if (turn.tree === tree) await endTurn(session)
      const found = await ifAvailable()
      await queue
      if (found && treesOf(found).includes(tree)) await locked(withStore, () => forget(found, tree))
    },
  }
}
