import QuickLRU from "quick-lru"
import { type JournalLine, Listeners, parseLine, Tree } from "../../core/index.ts"
import { Refusal } from "../errors.ts"
import { SHARED_METHODS, type SharedFiles } from "../files/port.ts"
import type { Reply } from "../forwarding.ts"
import { callPort, portOver, valueIn } from "../forwarding.ts"
import { parseOptions } from "../options.ts"
import { type Channel, type Host, NoServerHalf } from "../ports.ts"
import { VERSION } from "../version.ts"
import { worktreesThrough } from "../worktrees/port.ts"
import { LocalJournalService } from "./local-service.ts"
import type { JournalRequest, JournalUpdate } from "./protocol.ts"
import type { About, JournalEvent, JournalService, OpenStore } from "./service.ts"

/** On the home screen. A channel then asks the server half of the TUI's own directory. */
const NO_SESSION = ""

type Committed = { line: JournalLine; update: JournalUpdate }

/** The TUI's end of the channel. */
function remoteService(channel: Channel): JournalService {
  const trees = new QuickLRU<string, Tree>({ maxSize: 8 })
  /** How far each tree reaches in the server's journal, which may have lines that this half skips. */
  const reaches = new WeakMap<Tree, { count: number; last: string | undefined }>()
  const homes = new QuickLRU<string, string>({ maxSize: 500 })

  const call = async <Value>(session: string, request: JournalRequest) =>
    valueIn((await channel.call(session, request)) as Reply, Refusal) as Value

  function cachedFor(session: string) {
    const tree = trees.get(homes.get(session) ?? session)
    const reach = tree && reaches.get(tree)
    return { tree, have: tree && reach && { tree: tree.id, ...reach } }
  }

  function merge(session: string, before: Tree | undefined, update: JournalUpdate): Tree {
    homes.set(session, update.tree)
    const journal = [
      ...(update.from > 0 ? (before?.stored ?? []) : []),
      ...update.lines.flatMap((line) => parseLine(line) ?? []),
    ]
    const known = trees.get(update.tree)
    const isSame = known?.stored.length === journal.length && known.stored.at(-1)?.id === journal.at(-1)?.id
    const tree = isSame ? known : new Tree(update.tree, journal)
    const last = update.lines.at(-1)?.id ?? (before && update.from > 0 ? reaches.get(before)?.last : undefined)
    reaches.set(tree, { count: update.from + update.lines.length, last })
    trees.set(tree.id, tree)
    return tree
  }

  const fetchTree = (ask: "tree" | "wholeTree") => async (session: string) => {
    const { tree, have } = cachedFor(session)
    return merge(session, tree, await call<JournalUpdate>(session, { ask, session, have }))
  }

  return {
    about: (session) => call(session, { ask: "about", session, version: VERSION }),
    tree: fetchTree("tree"),
    wholeTree: fetchTree("wholeTree"),
    async commit(action, actor) {
      const { sessionID } = action.data
      const { tree, have } = cachedFor(sessionID)
      const { line, update } = await call<Committed>(sessionID, { ask: "commit", action, actor, have })
      return { line, tree: merge(sessionID, tree, update) }
    },
    projectTrees: (session) => call(session ?? NO_SESSION, { ask: "projectTrees", session }),
    health: (session) => call(session, { ask: "health", session }),
    faults: (session) => call(session, { ask: "faults", session }),
    takeNotices: (session, reader) => call(session, { ask: "takeNotices", session, reader }),
    prompt: (session) => call(session, { ask: "prompt", session }),
    saveExport: (session, path, text) => call(session, { ask: "saveExport", session, path, text }),
    files: async (session) =>
      portOver<SharedFiles>(SHARED_METHODS, (method, args) => call(session, { ask: "files", session, method, args })),
    worktrees: (session) =>
      worktreesThrough((method, args) => call(session, { ask: "worktrees", session, method, args })),
    onEvent: (listener) => channel.onEvent((event) => listener(event as JournalEvent)),
  }
}

const LOOK_AGAIN_MS = 20_000
/** The methods that only go to whoever serves their first argument, a session. */
const BY_SESSION = ["tree", "wholeTree", "health", "faults", "takeNotices", "prompt", "saveExport"] as const
type BySession = Pick<JournalService, (typeof BY_SESSION)[number]>

interface Half {
  readonly journals: JournalService
  readonly about: About
}

/** Asks the server half and, while there is none, works on the journal files. */
export function tuiJournalService(
  { host, channel }: { host: Host; channel: Channel },
  openStore: OpenStore,
): JournalService {
  const remote = remoteService(channel)
  const { add: onEvent, emit } = new Listeners<JournalEvent>()
  remote.onEvent(emit)

  const locals = new Map<string, Half>()
  async function alone(session: string): Promise<Half> {
    const directory = (session && (await host.session(session))?.directory) || host.directory
    let local = locals.get(directory)
    if (!local) {
      const about = { ...parseOptions({}), hasServerHalf: false, version: VERSION }
      local = { journals: new LocalJournalService(host, openStore(about.options.storage, directory), about), about }
      local.journals.onEvent(emit)
      locals.set(directory, local)
    }
    return local
  }

  async function search(session: string): Promise<Half> {
    try {
      return { journals: remote, about: await remote.about(session) }
    } catch (error) {
      if (error instanceof NoServerHalf) return alone(session)
      throw error
    }
  }

  /** By session, since each directory has a server half and options of its own, or none. */
  const found = new QuickLRU<string, { half: Promise<Half>; at: number }>({ maxSize: 500 })
  function halfOf(session: string): Promise<Half> {
    const known = found.get(session)
    if (!known) {
      const half = search(session)
      found.set(session, { half, at: Date.now() })
      half.catch(() => found.delete(session))
      return half
    }
    if (Date.now() - known.at > LOOK_AGAIN_MS) {
      known.at = Date.now()
      // In the background: the server may have come up late, or restarted with other options.
      search(session).then(
        (next) => {
          if (next.about.hasServerHalf) known.half = Promise.resolve(next)
        },
        () => found.delete(session),
      )
    }
    return known.half
  }
  const serviceOf = async (session: string) => (await halfOf(session)).journals

  return {
    ...portOver<BySession>(BY_SESSION, async (method, args) =>
      callPort<BySession>(await serviceOf(args[0] as string), method, args),
    ),
    about: async (session) => (await halfOf(session)).about,

    commit: async (action, actor) => (await serviceOf(action.data.sessionID)).commit(action, actor),
    projectTrees: async (session) => (await serviceOf(session ?? NO_SESSION)).projectTrees(session),

    async files(session) {
      const { journals, about } = await halfOf(session)
      return about.savesFiles ? journals.files(session) : undefined
    },
    worktrees: (session) =>
      worktreesThrough(async (method, args) => callPort((await serviceOf(session)).worktrees(session), method, args)),
    onEvent,
  }
}
