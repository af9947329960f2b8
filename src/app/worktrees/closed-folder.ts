// V2's own undo writes in whatever checkout a session is in, and cannot be stopped. So a session whose worktree is gone
// waits in a folder inside `.git`, where the project's config holds but snapshots are off.

/** From the top of the main checkout. */
export const CLOSED_FOLDER = ".git/context-tree-closed"

const INSIDE = /[\\/]\.git[\\/]context-tree-closed(?=[\\/]|$)/

/** The folder of the main checkout that a closed folder stands for. Any other stands for itself. */
export const standsFor = (directory: string): string => directory.replace(INSIDE, "")
