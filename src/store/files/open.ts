import type { Files } from "../../app/files/port.ts"
import type { ServerSetup } from "../../app/server-half.ts"
import { createFileStore } from "./file-store.ts"

/** By folder. It is global, since a host may load this module once for each folder that it serves. */
const SHARED = Symbol.for("opencode-context-tree.file-stores")
const shared: typeof globalThis & { [SHARED]?: Map<string, Files> } = globalThis

/**
 * The saved files of `directory`, for one server half. Another folder's come from that folder's own half,
 * if it has opened them, because only it knows which turns are running there.
 */
export function filesOf({ host, isStandIn }: ServerSetup, directory: string): Files {
  shared[SHARED] ??= new Map()
  const open = () => createFileStore(directory, { isBusy: (session) => host.isBusy(session) })
  if (isStandIn || directory !== host.directory) return shared[SHARED].get(directory) ?? open()
  const own = open()
  shared[SHARED].set(directory, own)
  return own
}
