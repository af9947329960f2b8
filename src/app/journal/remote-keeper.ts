import QuickLRU from "quick-lru"
import { type Line, parseLine } from "../../core/line.ts"
import { Tree } from "../../core/tree.ts"
import { Refusal } from "../errors.ts"
import { parseOptions } from "../options.ts"
import { type Channel, type Host, NoServerHalf } from "../ports.ts"
import { VERSION } from "../version.ts"
import type { About, Keeper, KeeperEvent, OpenStore } from "./keeper.ts"
import { LocalKeeper } from "./local-keeper.ts"
import type { JournalUpdate, KeeperReply, KeeperRequest } from "./protocol.ts"

/** The TUI's end of the channel. */
function remoteKeeper(channel: Channel): Keeper {
  const trees = new QuickLRU<string, Tree>({ maxSize: 8 })
  /** How far each tree reaches in the server's journal, which may have lines that this half skips. */
  const reaches = new WeakMap<Tree, { count: number; last: string | undefined }>()
  const homes = new QuickLRU<string, string>({ maxSize: 500 })

  async function call<Value>(request: KeeperRequest): Promise<Value> {
    const { value, error } = (await channel.call(request)) as KeeperReply
    if (error !== undefined) throw new Refusal(error)
    return value as Value
  }

  function held(session: string) {
    const tree = trees.get(homes.get(session) ?? session)
    const reach = tree && reaches.get(tree)
    return { tree, have: tree && reach && { tree: tree.id, ...reach } }
  }

  function merge(session: string, before: Tree | undefined, update: JournalUpdate): Tree {
    homes.set(session, update.tree)
    const journal = [
      ...(update.from > 0 ? (before?.journal ?? []) : []),
      ...update.lines.flatMap((line) => parseLine(line) ?? []),
    ]
    const known = trees.get(update.tree)
    const isSame = known?.journal.length === journal.length && known.journal.at(-1)?.id === journal.at(-1)?.id
    const tree = isSame ? known : new Tree(update.tree, journal)
    const last = update.lines.at(-1)?.id ?? (before && update.from > 0 ? reaches.get(before)?.last : undefined)
    reaches.set(tree, { count: update.from + update.lines.length, last })
    trees.set(tree.id, tree)
    return tree
  }

  const fetchTree = (ask: "tree" | "wholeTree") => async (session: string) => {
    const { tree, have } = held(session)
    return merge(session, tree, await call<JournalUpdate>({ ask, session, have }))
  }

  return {
    about: () => call({ ask: "about", version: VERSION }),
    tree: fetchTree("tree"),
    wholeTree: fetchTree("wholeTree"),
    async commit(action, actor) {
      const { tree, have } = held(action.data.sessionID)
      const { line, update } = await call<{ line: Line; update: JournalUpdate }>({ ask: "commit", action, actor, have })
      return { line, tree: merge(action.data.sessionID, tree, update) }
    },
    health: (session) => call({ ask: "health", session }),
    faults: (session) => call({ ask: "faults", session }),
    takeNotices: (session, reader) => call({ ask: "takeNotices", session, reader }),
    prompt: (session) => call({ ask: "prompt", session }),
    saveExport: (path, text) => call({ ask: "saveExport", path, text }),
    onEvent: (listener) => channel.onEvent((event) => listener(event as KeeperEvent)),
  }
}

const LOOK_AGAIN_MS = 20_000

/** Asks the server half and, while there is none, works on the journal files. */
export function tuiKeeper({ host, channel }: { host: Host; channel: Channel }, openStore: OpenStore): Keeper {
  const remote = remoteKeeper(channel)
  const listeners = new Set<(event: KeeperEvent) => void>()
  const emit = (event: KeeperEvent) => {
    for (const listener of listeners) listener(event)
  }
  remote.onEvent(emit)

  let local: { keeper: Keeper; about: About } | undefined
  function alone() {
    if (!local) {
      const about = { ...parseOptions({}), hasServerHalf: false, version: VERSION }
      local = { keeper: new LocalKeeper(host, openStore(about.options.storage, host.directory), about), about }
      local.keeper.onEvent(emit)
    }
    return local
  }

  let lookedAt = 0
  async function search() {
    lookedAt = Date.now()
    try {
      return { keeper: remote, about: await remote.about() }
    } catch (error) {
      if (error instanceof NoServerHalf) return alone()
      found = undefined
      throw error
    }
  }

  let found: ReturnType<typeof search> | undefined
  async function current() {
    found ??= search()
    const half = await found
    if (Date.now() - lookedAt > LOOK_AGAIN_MS) {
      // In the background: the server may have come up late, or restarted with other options.
      search().then(
        (next) => {
          if (next.about.hasServerHalf) found = Promise.resolve(next)
        },
        () => undefined,
      )
    }
    return half
  }

  return {
    about: async () => (await current()).about,
    tree: async (session) => (await current()).keeper.tree(session),
    wholeTree: async (session) => (await current()).keeper.wholeTree(session),
    commit: async (action, actor) => (await current()).keeper.commit(action, actor),
    health: async (session) => (await current()).keeper.health(session),
    faults: async (session) => (await current()).keeper.faults(session),
    takeNotices: async (session, reader) => (await current()).keeper.takeNotices(session, reader),
    prompt: async (session) => (await current()).keeper.prompt(session),
    saveExport: async (path, text) => (await current()).keeper.saveExport(path, text),
    onEvent(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
  }
}
