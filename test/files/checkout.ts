import { afterEach } from "bun:test"
import { execFileSync } from "node:child_process"
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { writeWithFolders } from "../../harness/host/home.ts"
import { createFileStore } from "../../src/store/files/file-store.ts"

export const TREE = "trunk"

/** Every file below a folder, as `permissions contents` or `-> target`. */
export function filesBelow(folder, skip = [".git"], prefix = "") {
  const files = {}
  for (const name of readdirSync(folder).filter((name) => !skip.includes(name))) {
    const path = join(folder, name)
    const stats = lstatSync(path)
    if (stats.isDirectory()) Object.assign(files, filesBelow(path, [], `${prefix}${name}/`))
    else if (stats.isSymbolicLink()) files[prefix + name] = `-> ${readlinkSync(path)}`
    else files[prefix + name] = `${(stats.mode & 0o777).toString(8)} ${readFileSync(path, "latin1")}`
  }
  return files
}

/** A repository with a store of its own, and sessions whose turns are functions that change files. */
export class Checkout {
  home = realpathSync(mkdtempSync(join(tmpdir(), "ctree-files-")))
  root = join(this.home, "project")
  data = join(this.home, "data")
  busy = new Set()
  private readonly turns = new Map([[TREE, []]])
  private readonly parents = new Map()
  private count = 0

  constructor(
    files = {},
    readonly limits = {},
  ) {
    process.env.GIT_CONFIG_GLOBAL = join(this.home, "gitconfig")
    process.env.XDG_CONFIG_HOME = join(this.home, "config")
    writeFileSync(process.env.GIT_CONFIG_GLOBAL, "[user]\nname = test\nemail = none\n")
    mkdirSync(this.root)
    this.git("init", "-q", "--template=")
    mkdirSync(this.at(".git/info"))
    this.write(files)
    this.commit()
    this.files = this.open()
  }

  open = (directory = this.root) =>
    createFileStore(directory, {
      isBusy: async (session) => this.busy.has(session),
      data: this.data,
      limits: { waitMs: 60_000, ...this.limits },
    })
  at = (path) => join(this.root, path)
  read = (path) => readFileSync(this.at(path), "utf8")
  mode = (path) => lstatSync(this.at(path)).mode & 0o777
  chmod = (path, mode) => chmodSync(this.at(path), mode)
  disk = () => filesBelow(this.root)
  remove = () => rmSync(this.home, { recursive: true, force: true })

  /** The contents alone. */
  texts = () => Object.fromEntries(Object.entries(this.disk()).map(([path, file]) => [path, file.replace(/^\d+ /, "")]))

  git = (...args) => execFileSync("git", args, { cwd: this.root, env: process.env, encoding: "utf8", stdio: "pipe" })

  commit() {
    this.git("add", "-A")
    this.git("commit", "-q", "--allow-empty", "-m", "commit")
  }

  /** `null` removes. */
  write(files) {
    for (const [path, text] of Object.entries(files)) {
      if (text === null) rmSync(this.at(path), { recursive: true, force: true })
      else writeWithFolders(this.at(path), text)
    }
  }

  fork(parent, ...sessions) {
    for (const session of sessions) {
      this.parents.set(session, parent)
      this.turns.set(session, [...this.turns.get(parent)])
    }
  }

  async start(session) {
    const key = `turn${++this.count}`
    this.turns.get(session).push(key)
    await this.files.turnStarted(TREE, session, key)
    return key
  }

  async turn(session, work = {}) {
    const key = await this.start(session)
    if (typeof work === "function") work()
    else this.write(work)
    await this.files.turnEnded(session)
    return key
  }

  lineage = (session) => (this.parents.has(session) ? [...this.lineage(this.parents.get(session)), session] : [session])
  place = (session, turn, at) => ({ kind: "place", tree: TREE, place: { lineage: this.lineage(session), turn, at } })
  tip = (session) => this.place(session, this.turns.get(session).at(-1) ?? null, "tip")

  merge = (winner, ...rivals) => ({
    kind: "merge",
    tree: TREE,
    winner: this.tip(winner).place,
    into: this.tip(this.parents.get(winner)).place,
    rivals,
  })

  apply = (goal, consent = {}) => this.files.apply(goal, { session: TREE, label: "a swap", ...consent })
  undo = (swap, consent = {}) => this.apply({ kind: "undo", swap: swap.id }, consent)
  changes = async (session, turn) => (await this.files.changes(TREE, [{ lineage: this.lineage(session), turn }]))[0]

  /** The contents of every object in the store, needed or not. */
  async objects() {
    const { store } = await this.files.status()
    return this.git("--git-dir", join(store, "git"), "cat-file", "--batch-all-objects", "--batch")
  }
}

export function useCheckouts() {
  const made = []
  const environment = { ...process.env }
  afterEach(() => {
    for (const checkout of made.splice(0)) checkout.remove()
    for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name]
    Object.assign(process.env, environment)
  })
  return (files = {}, limits = {}) => {
    made.push(new Checkout(files, limits))
    return made.at(-1)
  }
}

export const summary = (files) => files.map(({ kind, path, added, removed }) => `${kind} ${path} +${added} -${removed}`)

/** Numbered lines, some of them replaced. */
export const lines = (replaced = {}) => Array.from({ length: 20 }, (_, line) => `${replaced[line] ?? line}\n`).join("")
