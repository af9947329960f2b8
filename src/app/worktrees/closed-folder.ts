// V2's own undo writes in whatever checkout a session is in, and cannot be stopped. So a session whose worktree is gone
// waits in an empty checkout of ours. Its path repeats that of the folder that it stands for, so either half can tell which.

export const CLOSED_FOLDERS = "context-tree-closed"
export const CLOSED_CHECKOUT = "closed-worktree"

const CLOSED = new RegExp(`[\\\\/]${CLOSED_FOLDERS}[\\\\/]\\w+(.*)[\\\\/]${CLOSED_CHECKOUT}$`)

/** An absolute path in a form that can go below a folder. */
export const mirrored = (path: string): string => path.replace(/^(\w):/, "$1%")

/** The folder of the main checkout that a closed folder stands for. Any other stands for itself. */
export const standsFor = (directory: string): string =>
  CLOSED.exec(directory)?.[1]?.replace(/^\\(\w)%/, "$1:") ?? directory
