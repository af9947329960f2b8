import type { CropRules } from "./crop.ts"
import type { Entry } from "./entry.ts"
import type { Model } from "./model.ts"
import type { PromptParts, SessionInfo } from "./session.ts"
import type { Tree } from "./tree.ts"

/** Everything that the screen shows. A change gives a new scene, in which unchanged parts keep their identity. */
export interface Scene {
  readonly tree: Tree
  /** The session that the screen was opened from. */
  readonly current: string
  /** The tree's sessions that still exist. */
  readonly sessions: ReadonlyMap<string, SessionInfo>
  /** Always the current session's. Other branches' and subagents' arrive when the view asks for them. */
  readonly transcripts: ReadonlyMap<string, readonly Entry[]>
  readonly models: readonly Model[]
  /** Absent until the server half has seen a request of this session. */
  readonly prompt?: PromptParts
  readonly cropRules: CropRules
  /** The project's folder, to shorten paths. */
  readonly directory: string
}

/** Where the screen opens. */
export type ScreenPane =
  | { readonly kind: "tree" }
  | { readonly kind: "decisions" }
  | { readonly kind: "crop"; readonly marked: readonly string[] }
