import type {
  Activity,
  Attachment,
  Call,
  Entry,
  Model,
  ModelRef,
  Patch,
  PromptParts,
  ScreenPane,
  SessionInfo,
  Table,
} from "../core/index.ts"

/** OpenCode, as either half sees it. A method that a host or a half lacks is absent. Failures throw. */
export interface Host {
  readonly traits: HostTraits
  /** The project's folder on the server. */
  readonly directory: string
  /** Set where `transcript` starts at the last compaction. It names the host's database, of which there may be several. */
  readonly archiveOwner?: () => Promise<string>
  version(): Promise<string>
  /** Whether the config turns OpenCode's own file snapshots off. Only a server half asks. */
  snapshotsOff?(): Promise<boolean>
  /**
   * The plugins configured in the host, by package name or path. Here and below, `session` says whose directory is
   * meant: a TUI can show a session from another, with another config.
   */
  plugins(session?: string): Promise<readonly string[]>
  models(session?: string): Promise<readonly Model[]>
  /** `undefined` only when the session does not exist. */
  session(id: string): Promise<SessionInfo | undefined>
  /** Every session of the project, without subagents. */
  sessions(session?: string): Promise<readonly SessionInfo[]>
  /** Every session of every project, subagents and archived ones included. */
  allSessions(): Promise<readonly SessionInfo[]>
  /** All stored messages in order, a running step included. V2's server can read only from the last compaction on. */
  transcript(id: string): Promise<readonly Entry[]>
  isBusy(id: string): Promise<boolean>
  /** Those of these sessions that are not idle, and perhaps others. Their subagents count under their own ids. */
  activities(sessions: readonly SessionInfo[]): Promise<ReadonlyMap<string, Activity>>
  /** Starts a turn with the session's own agent, model and variant, and does not wait for it. */
  prompt(id: string, text: string): Promise<void>
  /** Makes an idle session work in another checkout of its project. No file is touched, and none in the one it left by a later undo. */
  move(id: string, directory: string): Promise<void>
  /** Stops a running reply, and resolves when the session is idle. */
  stop(id: string): Promise<void>
  /** `stamp` goes under `ctree` in the metadata, and other keys stay. */
  update(id: string, change: { title?: string; stamp?: unknown; archived?: boolean }): Promise<void>
  /** Deletes a session and its subagents for good. Its forks stay. */
  remove(id: string): Promise<void>
  setModel(id: string, model: ModelRef): Promise<void>
  /** Shows `text` in an idle session's transcript. No reply starts, and the agent, model and variant stay. */
  post(id: string, text: string): Promise<void>
  /** Copies the messages before the one with the id `before`, or all of them. */
  fork?(id: string, before: string | undefined): Promise<SessionInfo>
  /** Where a fork is listed before it is whole: resolves once it is. */
  forkCopied?(fork: SessionInfo): Promise<void>
  /** Sets or clears the host's own "result cleared" flag on a step's call. */
  setCleared?(id: string, messageID: string, callPlace: number, cleared: boolean): Promise<void>
  /** Overwrites a call's stored result, with its attachments and metadata. */
  eraseResult?(id: string, messageID: string, callPlace: number, replacement: string): Promise<void>
  /** Asks a model for text, with no tools and nothing left behind. Throws if the reply is cut off or aborted. */
  draft?(request: DraftRequest): Promise<string>
}

/** What differs between hosts without being a method that one of them lacks. */
export interface HostTraits {
  /** As in "OpenCode V2". It is for showing, and nothing depends on it. */
  readonly name: string
  /** The list of plugins in `opencode.json`. */
  readonly pluginField: string
  /** The file that must list the TUI half, where that needs its own line. */
  readonly tuiConfig?: string
  /** Whether `SessionInfo.forkOf` is set. If not, a session has to carry its stamp before anyone forks it. */
  readonly recordsForks: boolean
  /** Its own undo writes the files of a turn in whatever checkout the session has since been moved to. */
  readonly undoCrossesMoves?: boolean
}

export interface DraftRequest {
  /** The session that the draft is about. It is not changed. */
  readonly session: string
  readonly model: ModelRef
  readonly system: string
  readonly prompt: string
  readonly signal: AbortSignal
  /** Called with all the text so far. */
  onText(text: string): void
}

/** The host as the TUI half sees it, which can also follow a session. */
export interface LiveHost extends Host {
  /** The newest messages of a session, cheaply, for the gauge. */
  recent(id: string): Promise<readonly Entry[]>
  /**
   * Calls `listener` with the whole transcript now and whenever it changes, without fetching it all again.
   * An entry that did not change keeps its identity. Returns a function that stops it.
   */
  follow(id: string, listener: (entries: readonly Entry[]) => void, onError: (error: unknown) => void): () => void
  /** Reports the id of a session that was made, changed or deleted, or that finished a step. */
  onSessionChange(listener: (id: string) => void): () => void
  /** Tells the server that the `/ctree` on its way was typed in a TUI, where other clients need another kind of answer. */
  announceCommand?(id: string): void
  /** Reports a session that starts, waits for the user, goes on or, with `undefined`, ends. A move may be a run too. */
  onActivity?(listener: (id: string, activity: Activity | undefined, wasMove?: boolean) => void): () => void
}

/** Carries JSON from the TUI half to the server half and back. */
export interface Channel {
  /** Asks the server half of the session's directory. Rejects with `NoServerHalf` when nobody is there to answer. */
  call(session: string, request: unknown): Promise<unknown>
  onEvent(listener: (event: unknown) => void): () => void
}

export class NoServerHalf extends Error {}

/** What a host's server adapter drives. Only a tool's `run` throws. */
export interface ServerHalf {
  /** Empty with `enabled: false`. */
  readonly tools: readonly Tool[]
  readonly commands: readonly { readonly name: string; readonly description: string }[]
  /** Whether this session's requests carry our tools and our system note. Never changes for a session. */
  assists(session: string): Promise<boolean>
  /** Empty for an agent that is offered neither of our tools and is never trimmed. */
  systemNote(offered: OfferedTools): string
  /** The messages to send in place of `request.entries`. Kept ones have their `id`; added ones are notes. */
  prepare(request: ModelRequest): Promise<readonly Entry[]>
  /** Saves what must outlive a compaction of these stored messages. A second call for them changes nothing. */
  beforeCompaction(session: string, window: readonly Entry[], model: ModelRef): Promise<void>
  /** For messages whose keys cannot be found out: the same without what the user has cropped. */
  cropByContent(session: string, entries: readonly Entry[]): Promise<readonly Entry[]>
  /** Removes from the archive what no session holds any more. */
  sweepArchive(): Promise<void>
  /** Remembers how to read the prompt of a session's latest turn. `read` is called only when someone looks. */
  sawPrompt(session: string, read: () => Promise<PromptParts>): void
  command(name: string, session: string, text: string): Promise<CommandResult>
  /** Await it before any tool runs, so that the turn's files are saved first. */
  beforeTool(): Promise<void>
  /** Why a call must not run, in words for the model. */
  objection(session: string, call: PlannedCall): Promise<string | undefined>
  sessionIdle(session: string): Promise<void>
  /** Call it once the host answers calls. It takes back a swap of files that a crash cut short. */
  recover(): Promise<void>
  dispose(): Promise<void>
  sessionCreated(session: string): Promise<void>
  sessionDeleted(session: SessionInfo | string): Promise<void>
  /** Tells the user of a fault in an adapter, and keeps its cause for the doctor. */
  fault(session: string | undefined, error: unknown): void
  /** Answers a `Channel.call`. */
  answer(request: unknown): Promise<unknown>
}

export interface ModelRequest {
  readonly session: string
  /**
   * An aside, such as V2's `generate`, gets the edits but never makes new ones. A tail is what a compaction keeps of
   * the window as text, and has none of the rules' edits.
   */
  readonly purpose: "turn" | "compaction" | "aside" | "tail"
  /** What the host is about to send, in its order. Keys, usage and calls equal those of `Host.transcript`. */
  readonly entries: readonly Entry[]
  readonly model: ModelRef
  readonly offered: OfferedTools
  /** Where the host cuts each result before the model reads it, in characters. */
  readonly resultLimit?: number
}

/** The agent or a permission can take either of our tools away. */
export type OfferedTools = Readonly<Record<Tool["name"], boolean>>

/** An answer is shown and never sent. A prompt starts a model turn. */
export type CommandResult = { readonly kind: "answer" | "prompt"; readonly text: string }

export interface Tool {
  readonly name: "prune" | "recall"
  readonly description: string
  /** JSON Schema of an object. `run` checks and repairs its input itself. */
  readonly schema: { type: "object"; properties: Record<string, object>; required?: string[] }
  run(input: unknown, call: ToolCall): Promise<ToolResult>
}

export interface ToolResult {
  readonly text: string
  readonly media?: readonly Extract<Attachment, { kind: "media" }>[]
}

export interface ToolCall {
  readonly session: string
  /** The host's id of the step that made the call. */
  readonly messageID: string
  /** The most that the host lets a tool return, where it would cut the rest. */
  readonly outputLimit?: { readonly bytes: number; readonly lines: number }
  /** Rejects if refused. With no rule from the user, `prune` is allowed and `recall_cropped` asks. */
  permit(permission: "prune" | "recall_cropped", subject: string): Promise<void>
}

export type Tone = "info" | "success" | "warning" | "error"

export interface Choice<T> {
  readonly value: T
  readonly title: string
  readonly detail?: string
}

export const YES_OR_NO: readonly Choice<boolean>[] = [
  { value: true, title: "Yes" },
  { value: false, title: "No" },
]

/** A line of a dialog that a key cycles, apart from the dialog's answer. */
export interface Setting<S> {
  readonly name: string
  readonly key: string
  readonly choices: readonly Choice<S>[]
  /** Where it starts, and stays in a UI that cannot ask. */
  readonly value: S
}

/** What a UI that cannot ask does with a question. Unless `answer` is given, that is no. */
export interface Unasked<Answer> {
  readonly answer?: Answer
  /** For a no to something that writes, deletes, runs or spends: what would happen, and the flag that says yes. */
  readonly say?: string
}

/**
 * The user, as a flow sees them. A flow is written once, for the TUI and for `/ctree`, and all that differs between
 * the two is here. A dismissed question gives `false` or `undefined`.
 */
export interface Ui {
  /** Who the journal says did it, which also decides whether a hint names a key or a command. */
  readonly actor: "tui" | "cli"
  /** Refuses with this reason where there is nobody to ask. */
  requireUser(reason: string): void
  /** A script's command must not end a reply that someone else is waiting for. */
  readonly mayStopReply: boolean
  /** One line: a toast, or the status line while the screen is open. `glyph` stands before it, as in `✂`. */
  say(text: string, tone?: Tone, glyph?: string): void
  /** Text of any length, to read and close. */
  show(title: string, text: string): Promise<void>
  confirm(title: string, text: string, unasked?: Unasked<boolean>): Promise<boolean>
  /** `text`, of any length, is shown above the choices. */
  choose<T>(title: string, choices: readonly Choice<T>[], text?: string, unasked?: Unasked<T>): Promise<T | undefined>
  chooseWith<T, S>(
    title: string,
    choices: readonly Choice<T>[],
    text: string,
    setting: Setting<S>,
    unasked?: Unasked<T>,
  ): Promise<{ answer: T; setting: S } | undefined>
  ask(
    title: string,
    options?: { placeholder?: string; value?: string },
    unasked?: Unasked<string>,
  ): Promise<string | undefined>
  /** Columns to choose among with a key. Absent, as `diff` is, where the flow has to answer in text. */
  table?<T>(table: LiveTable<T>): Promise<{ value: T; column: number } | undefined>
  diff?(title: string, patches: readonly Patch[]): Promise<void>
  /** In `$VISUAL`, `$EDITOR` or the TUI. `undefined` unless the user saved. */
  edit(title: string, text: string): Promise<string | undefined>
  /** Saves text that the user wrote, and that did not land, to a private file on their machine. Gives its path. */
  rescue(text: string): string
  /** Shows the stage and the elapsed time while `task` runs. If it is cancellable, Esc aborts the signal. */
  during<T>(stage: string, task: (progress: Progress) => Promise<T>, options?: { cancellable: boolean }): Promise<T>
  /** Leaves the screen for a session, with `prefill` in its prompt. False where the user has to go there themselves. */
  goTo(session: string, prefill?: string): Promise<boolean>
  /** False where there is no screen, and the flow has to answer in text. */
  openScreen(session: string, pane: ScreenPane): boolean
}

export type PlannedCall = Pick<Call, "effect" | "paths">

export interface TableKey<T> {
  readonly key: string
  readonly value: T
  readonly title: string
}

export interface LiveTable<T> {
  readonly first: Table & { readonly isLive: boolean }
  /** Called again and again while the table is live. */
  refresh(): Promise<LiveTable<T>["first"]>
  readonly keys: readonly TableKey<T>[]
  /** The one that is chosen at first. */
  readonly column: number
  /** A warning to show below it, or nothing. */
  readonly note: string
}

export interface Progress {
  readonly signal: AbortSignal
  detail(text: string): void
}
