import type { V1Export } from "../../../harness/sessions/formats.ts"

/** The server half on its real adapter, in a host that is only a few functions, so that all the time spent is ours. */
export interface Stub {
  /** Stores a session and returns its id. */
  add(data: V1Export): string
  /** Drops the host's copy. The plugin is not told. */
  drop(session: string): void
  /** Does the host's share of a request for one more user message, and returns the plugin's. */
  nextRequest(session: string): () => Promise<unknown>
  runTool(session: string, name: "prune" | "recall", input: object): Promise<unknown>
}

export type StartStub = (directory: string, options: object) => Promise<Stub>

/** A host reads its messages from a database, so no two reads share a string. */
export const reloaded = <T>(stored: T): T => JSON.parse(JSON.stringify(stored))
