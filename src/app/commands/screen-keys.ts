import type { CommandInfo } from "../../core/index.ts"

type KeyRow = readonly [id: string, keys: string, title: string, help: string]

const section = (name: CommandInfo["section"], entries: readonly KeyRow[]): CommandInfo[] =>
  entries.map(([id, keys, title, help]) => ({ id, title, help, section: name, keys: keys.split(" ").filter(Boolean) }))

/** The commands that the view carries out itself. */
export const SCREEN_COMMANDS: readonly CommandInfo[] = [
  ...section("move", [
    ["down", "j down", "down", "Move down a row."],
    ["up", "k up", "up", "Move up a row."],
    ["top", "gg home", "first", "Go to the first row."],
    ["bottom", "shift+g end", "last", "Go to the last row."],
    ["half_down", "ctrl+d", "half down", "Move down half a screen."],
    ["half_up", "ctrl+u", "half up", "Move up half a screen."],
    ["page_down", "ctrl+f", "page down", "Move down a screen."],
    ["page_up", "ctrl+b", "page up", "Move up a screen."],
    ["screen_top", "shift+h", "high", "Go to the top of the screen."],
    ["screen_middle", "shift+m", "middle", "Go to the middle of the screen."],
    ["screen_bottom", "shift+l", "low", "Go to the bottom of the screen."],
    ["next_turn", "}", "next turn", "Go to the next turn."],
    ["previous_turn", "{", "previous turn", "Go to the previous turn."],
    ["next_branch", "]]", "next branch", "Go to the next branch."],
    ["previous_branch", "[[", "previous branch", "Go to the previous branch."],
    ["next_column", ")", "later in the chart", "Go to the next column of the context chart."],
    ["previous_column", "(", "earlier in the chart", "Go to the previous column of the context chart."],
    ["next_match", "n", "next match", "Go to the next match of the last search."],
    ["previous_match", "shift+n", "previous match", "Go to the previous match."],
    ["scroll_down", "pagedown", "scroll down", "Page the inspector or the help down, or else the rows."],
    ["scroll_up", "pageup", "scroll up", "Page the inspector or the help up, or else the rows."],
  ]),
  ...section("fold", [
    ["fold_toggle", "za tab", "toggle", "Open or close a turn, branch, block or subagent."],
    ["fold_open", "zo", "open", "Open the fold under the cursor."],
    ["fold_close", "zc", "close", "Close the fold that the cursor is in."],
    ["expand", "right l", "expand", "Expand a branch, or open any other fold."],
    ["collapse", "left h", "collapse", "Collapse the branch, block or subagent that the cursor is in."],
    ["open_all", "zr zshift+r", "open all", "Open every turn."],
    ["fold_all", "zm zshift+m", "fold all", "Fold every turn."],
    ["closed_branches", "zb", "closed branches", "Show the closed and archived branches, or fold them away."],
    ["next_fold", "zj", "next fold", "Go to the next fold."],
    ["previous_fold", "zk", "previous fold", "Go to the previous fold."],
  ]),
  ...section("act", [
    ["go", "return", "Go here", "Switch to a tip, redo a turn or continue from a step. Applies marks."],
    ["worktree_here", "gw", "Worktree from here", "Branch from this row, in a worktree with that turn's files."],
    ["race_here", "gshift+r", "Race from here", "Race from this row, with that turn's files."],
    ["mark", "space", "Mark", "Mark this result, paste, attachment, step or turn for a crop."],
    ["mark_unit", "t", "Unit", "Mark results, turns or steps. List consumers by source, item or file."],
    ["mark_auto", "a", "Mark by rule", "Mark every large, old, unprotected result."],
    ["restore", "r", "Restore", "Give the model this row back, whenever it was hidden."],
    ["pin", "p", "Pin", "Keep this row from every crop, prune and trim, or unpin it."],
    ["range", "v", "Summarize a range", "Select rows, and put a summary that you confirm in their place."],
    ["revise", "e", "Edit", "Rewrite this record, summary or block summary."],
    ["copy", "y", "Copy", "Copy this row's whole text."],
  ]),
  ...section("views", [
    ["inspector", "i", "Inspector", "Show this row in detail."],
    ["inspector_full", "shift+i", "Full inspector", "Show it on the whole screen."],
    ["diff", "d", "Diff", "Show what this turn or branch changed in the files."],
    ["as_sent", "s", "As sent", "Switch between the originals and what the model is sent."],
    ["consumers", "gs", "Consumers", "Show the context's tokens by source, item or file."],
    ["search", "/", "Search", "Keep the rows that hold every word that you type, anywhere."],
    ["filter", "gf", "Filter", "Cycle through default, no-tools, tools-only, user-only, labeled and all."],
    ["filter_previous", "", "Previous filter", "Cycle through the filters backwards."],
    ["lanes_duration", "g1", "Duration lanes", "Draw each event as wide as it was long."],
    ["lanes_turns", "g2", "Turn lanes", "Draw each event one cell wide."],
    ["lanes_context", "g3", "Context over time", "Chart the size of each request, with the budget and the cuts."],
    ["lanes_off", "g0", "No lanes", "Give the lanes' lines to the rows."],
    ["help", "?", "Help", "Show every key."],
    ["back", "q escape", "Back", "Leave the search, mode or pane, and then the screen."],
  ]),
]
