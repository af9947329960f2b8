import type { CommandInfo } from "../../core/index.ts"
import type { App } from "../app.ts"
import type { Report } from "../reports/report.ts"

type Run = NonNullable<Command["run"]>

/** A flow loads when it is first run, so that starting OpenCode pays for none of them. */
const lazy =
  <Name extends string>(load: () => Promise<Record<NoInfer<Name>, Run>>, name: Name): Run =>
  async (...args) =>
    (await load())[name](...args)

/** `preset` stands for the arguments of a command that has only a key. */
const reporting =
  <Data>(load: () => Promise<{ report: Report<Data> }>, preset?: string): Run =>
  async (app, session, args, { id, ctree = id }) =>
    (await import("../reports/report.ts")).runReport((await load()).report, app, session, preset ?? args, ctree)

export const ACTION_COMMANDS: readonly Command[] = [
  {
    id: "open",
    title: "Context tree",
    help: "Open the tree of this session.",
    section: "views",
    globalKeys: ["ctrl+q"],
    slash: ["tree", "panel"],
    ctree: "tree",
    run: reporting(() => import("../reports/tree.ts")),
  },
  {
    id: "status",
    title: "Context status",
    help: "Show the size of the context, the budget and what is hidden.",
    section: "views",
    ctree: "status",
    run: reporting(() => import("../reports/status.ts")),
  },
  {
    id: "branch",
    title: "Branch",
    help: "Start a branch at the tip, on another model if you like.",
    section: "act",
    keys: ["gb"],
    slash: ["branch"],
    ctree: "branch",
    usage: "[name] [model]",
    run: lazy(() => import("../flows/branch.ts"), "branch"),
  },
  {
    id: "merge",
    title: "Merge",
    help: "Close a branch, and give its parent a record that you confirm.",
    section: "act",
    keys: ["gm"],
    slash: ["merge"],
    ctree: "merge",
    usage: "[--pick | --no-llm | --discard [note] | --tournament] [focus]",
    run: lazy(() => import("../flows/merge.ts"), "merge"),
  },
  {
    id: "crop",
    title: "Crop",
    help: "Hide large results, pastes, attachments, steps or turns from the model.",
    section: "act",
    keys: ["c"],
    slash: ["crop"],
    ctree: "crop",
    usage:
      "[--top | --auto | --free N] [--apply] [--dry-run] [--min-tokens N] [--older-than N] [--keep glob] [--purge [--yes]]",
    run: lazy(() => import("../flows/crop-command.ts"), "crop"),
  },
  {
    id: "free",
    title: "Free tokens",
    help: "Mark the cheapest safe way to free as much as you name.",
    section: "act",
    keys: ["shift+f"],
    run: lazy(() => import("../flows/crop-command.ts"), "askToFree"),
  },
  {
    id: "files",
    title: "Files",
    help: "Put this session's files on disk, or list, restore, clear or erase saved ones.",
    section: "act",
    ctree: "files",
    usage: "[kept | restore id | clear [--all] | erase path] [--apply]",
    run: lazy(() => import("../flows/files-command.ts"), "filesCommand"),
  },
  {
    id: "undo",
    title: "Undo",
    help: "Take back your last action here, or restore a pruned block.",
    section: "act",
    keys: ["u"],
    ctree: "undo",
    usage: "[block] [--apply]",
    run: lazy(() => import("../flows/undo.ts"), "undo"),
  },
  {
    id: "redo",
    title: "Redo",
    help: "Take back the last undo.",
    section: "act",
    keys: ["ctrl+r"],
    ctree: "redo",
    usage: "[--apply]",
    run: lazy(() => import("../flows/undo.ts"), "redo"),
  },
  {
    id: "label",
    title: "Label",
    help: "Bookmark a message. An empty label removes it.",
    section: "act",
    keys: ["m"],
    slash: ["label"],
    ctree: "label",
    usage: "[text]",
    run: lazy(() => import("../flows/marks.ts"), "labelTip"),
  },
  {
    id: "decisions",
    title: "Decisions",
    help: "List the records and summaries on this path.",
    section: "views",
    keys: ["gd"],
    slash: ["decisions"],
    ctree: "decisions",
    usage: "[--export [path]]",
    run: reporting(() => import("../reports/decisions.ts")),
  },
  {
    id: "export",
    title: "Export decisions",
    help: "Write the decisions to ctree-decisions.md.",
    section: "act",
    keys: ["ge"],
    run: reporting(() => import("../reports/decisions.ts"), "--export"),
  },
  {
    id: "report",
    title: "Compression report",
    help: "Show what pruning has saved, net of what it cost.",
    section: "views",
    keys: ["gr"],
    ctree: "report",
    run: reporting(() => import("../reports/compression.ts")),
  },
  {
    id: "rename",
    title: "Rename branch",
    help: "Give a branch a new name.",
    section: "branches",
    keys: ["gn"],
    ctree: "rename",
    usage: "[name]",
    run: lazy(() => import("../flows/manage.ts"), "rename"),
  },
  {
    id: "discard",
    title: "Discard branch",
    help: "Close a branch, and add nothing to its parent.",
    section: "branches",
    keys: ["gx"],
    run: lazy(() => import("../flows/merge.ts"), "discardBranch"),
  },
  {
    id: "reopen",
    title: "Reopen branch",
    help: "Open a closed branch again. Its record stays.",
    section: "branches",
    keys: ["go"],
    ctree: "reopen",
    run: lazy(() => import("../flows/manage.ts"), "reopen"),
  },
  {
    id: "archive",
    title: "Archive branch",
    help: "Put a branch away here and in OpenCode's list, or bring it back.",
    section: "branches",
    keys: ["ga"],
    ctree: "archive",
    run: lazy(() => import("../flows/manage.ts"), "archive"),
  },
  {
    id: "delete",
    title: "Delete branch",
    help: "Delete a branch's session for good.",
    section: "branches",
    keys: ["gshift+d"],
    run: lazy(() => import("../flows/manage.ts"), "deleteBranch"),
  },
  {
    id: "trunk",
    title: "Make trunk",
    help: "Make a branch the main line of its tree.",
    section: "branches",
    keys: ["gt"],
    ctree: "trunk",
    run: lazy(() => import("../flows/manage.ts"), "makeTrunk"),
  },
  {
    id: "trees",
    title: "Context trees",
    help: "List and search every tree of the project.",
    section: "views",
    slash: ["trees"],
    ctree: "trees",
    run: reporting(() => import("../reports/trees.ts")),
  },
  {
    id: "consumers_report",
    title: "Context consumers",
    help: "List what fills the next request, largest first.",
    section: "views",
    ctree: "consumers",
    run: reporting(() => import("../reports/consumers.ts")),
  },
  {
    id: "spend",
    title: "Context spend",
    help: "Show what this session has cost, by model and by turn.",
    section: "views",
    ctree: "spend",
    run: reporting(() => import("../reports/spend.ts")),
  },
  {
    id: "export_page",
    title: "Export the tree as a page",
    help: "Write the whole tree as one HTML page.",
    section: "act",
    slash: ["export-tree"],
    ctree: "export",
    usage: "[file] [--include-cropped] [--json]",
    run: lazy(() => import("../page/export.ts"), "exportPage"),
  },
  {
    id: "card",
    title: "Toggle prune summary card",
    help: "Keep the summary of the last prune by the prompt, or put it away.",
    section: "views",
  },
  {
    id: "doctor",
    title: "Context tree doctor",
    help: "Check the versions, both halves, the journal and the options.",
    section: "views",
    ctree: "doctor",
    run: reporting(() => import("../reports/doctor.ts")),
  },
]

/** A row of the command table. One without `run` is carried out by the view. */
export interface Command extends CommandInfo {
  run?(app: App, session: string, args: string, command: CommandInfo): Promise<void>
}
