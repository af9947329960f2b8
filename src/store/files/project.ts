import { existsSync, realpathSync, rmSync } from "node:fs"
import { homedir } from "node:os"
import { basename, join, resolve } from "node:path"
import { messageOf, Refusal } from "../../app/errors.ts"
import type { Limits } from "../../app/files/port.ts"
import { shortHash } from "../../core/index.ts"
import { codeOf, makeFolder, namesIn, readText, writeWhole } from "../disk.ts"
import { prepareFolder } from "../folders.ts"
import { type Git, lineOf, storeGit, userGit } from "./git.ts"
import { withLock } from "./lock.ts"
import { fromRoot, isInside } from "./paths.ts"

/** One checkout of a repository, and where its files are saved. All checkouts of a repository share a store. */
export interface Project {
  /** The top of the checkout. */
  readonly root: string
  /** The server's folder, from `root`. */
  readonly directory: string
  readonly data: string
  readonly store: string
  /** This checkout's part of the store: its index, its lock and its scratch files. Git takes it for a worktree. */
  readonly own: string
  readonly userGitDir: string
  readonly user: Git
  readonly git: Git
  readonly limits: Limits
}

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = [2, 38] as const

const CONFIG = `[core]
repositoryFormatVersion = 0
bare = true
sharedRepository = 0600
attributesFile = /dev/null
excludesFile = /dev/null
hooksPath = /dev/null
quotePath = false
compression = 1
fileMode = ${process.platform !== "win32"}
protectNTFS = ${process.platform === "win32"}
[merge]
directoryRenames = false
[repack]
writeBitmaps = false
updateServerInfo = false
[user]
name = opencode-context-tree
email = none
`

/** Outranks every `.gitattributes` in the project, so that bytes are saved, compared and merged as they are. */
const ATTRIBUTES =
  "* -text -filter -ident -working-tree-encoding -export-ignore -export-subst !eol !diff !merge !conflict-marker-size\n"

const nameFor = (readable: string, path: string) =>
  `${basename(readable)
    .replace(/[^\w-]/g, "_")
    .slice(0, 40)}-${shortHash(path, 12)}`

/** Writes nothing. It refuses with a sentence that says what is missing. */
export async function locate(directory: string, data: string, limits: Limits): Promise<Project> {
  const off = (why: string) => new Refusal(`Files do not follow branches: ${why}`)
  if (!existsSync(directory)) throw off(`${directory} is gone.`)
  const git = userGit(directory)
  const version = await git(["version"]).then(lineOf, (error) => {
    throw off(codeOf(error) === "ENOENT" ? "git is not on the server's PATH. Install it." : messageOf(error))
  })
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? []
  if ((major - OLDEST_GIT[0] || minor - OLDEST_GIT[1]) < 0)
    throw off(`git ${major}.${minor} is too old. Install ${OLDEST_GIT.join(".")} or later.`)

  const ask = async (flag: string) =>
    realpathSync(resolve(directory, lineOf(await git(["rev-parse", "--path-format=absolute", flag]))))
  const [root, common, userGitDir] = await Promise.all([
    ask("--show-toplevel"),
    ask("--git-common-dir"),
    ask("--git-dir"),
  ]).catch((error) => {
    const isOutside = /not a git repository/.test(messageOf(error))
    throw off(isOutside ? `${directory} is not in a git repository. Run git init there.` : messageOf(error))
  })
  // Such a repository tracks a few settings and ignores nothing, so keys and other programs' data would be swapped.
  const home = process.env.HOME || homedir()
  if (existsSync(home) && isInside(root, realpathSync(home)))
    throw off(`the repository at ${root} holds your whole home folder. Run git init in the project's own folder.`)
  const within = fromRoot(root, realpathSync(directory))
  const user = userGit(root)
  if (within && (await user(["check-ignore", "--", `./${within}`], { accept: [1] })).length > 0)
    throw off(`the repository at ${root} ignores this folder. Run git init in it.`)

  const store = join(data, "files", nameFor(common.replace(/[\\/]\.git$/, ""), common))
  const own = join(store, "checkouts", nameFor(root, root))
  return { root, directory: within, data, store, own, userGitDir, user, git: storeGit(own), limits }
}

export const checkoutsOf = ({ store }: Project): string[] =>
  namesIn(join(store, "checkouts")).map((name) => join(store, "checkouts", name))

/** Makes what is missing, so a store that the user deleted starts afresh. `git init` would copy in their templates. */
async function prepare({ data, store, own, root }: Project): Promise<void> {
  if (readText(join(own, "root")) === root) return
  prepareFolder(data)
  await withLock(join(store, "lock"), async () => {
    for (const folder of ["git/objects", "git/refs", "git/info", "trees", "kept"]) makeFolder(join(store, folder))
    makeFolder(own)
    writeWhole(join(store, "git/config"), CONFIG)
    writeWhole(join(store, "git/info/attributes"), ATTRIBUTES)
    for (const gitDir of [join(store, "git"), own]) writeWhole(join(gitDir, "HEAD"), "ref: refs/heads/none\n")
    writeWhole(join(own, "commondir"), "../../git\n")
    writeWhole(join(own, "root"), root)
  })
}

function holding<Value>(checkout: string, task: () => Promise<Value>): Promise<Value> {
  return withLock(join(checkout, "lock"), () => {
    // With our lock in hand, git's own can only be left over from a kill.
    for (const name of ["index.lock", "scratch-index.lock"]) rmSync(join(checkout, name), { force: true })
    return task()
  })
}

/** Whatever adds to the store runs under its checkout's lock, so checkouts do not wait for each other. */
export async function withCheckout<Value>(project: Project, task: () => Promise<Value>): Promise<Value> {
  await prepare(project)
  return holding(project.own, task)
}

/** Whatever takes from the store runs under every lock. */
export async function withStore<Value>(project: Project, task: () => Promise<Value>): Promise<Value> {
  await prepare(project)
  const holdingAll = ([first, ...rest]: string[]): Promise<Value> =>
    first ? holding(first, () => holdingAll(rest)) : task()
  return withLock(join(project.store, "lock"), () => holdingAll(checkoutsOf(project)))
}
