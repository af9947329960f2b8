// A real repository and a server half for each of its checkouts, over a host in memory and a scripted user.

import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { writeWithFolders } from "../../harness/host/home.ts"
import { isAtWork } from "../../src/app/activity.ts"
import { runCommand, runIntent } from "../../src/app/commands/run.ts"
import { tuiJournalService } from "../../src/app/journal/remote-service.ts"
import { serverHalf } from "../../src/app/server-half.ts"
import { windowOf } from "../../src/core/transcript/entry.ts"
import { createDiskStore } from "../../src/store/disk-store.ts"
import { createFileStore } from "../../src/store/files/file-store.ts"
import { worktreesIn } from "../../src/store/worktrees/open.ts"
import { session } from "../story.ts"
import { MemoryHost } from "../unit/world/memory-host.ts"
import { ScriptedUi } from "../unit/world/scripted-ui.ts"

export const textOf = (...path) => (existsSync(join(...path)) ? readFileSync(join(...path), "utf8") : null)

export class ProjectWorld {
  host = new MemoryHost("v1")
  halves = new Map()
  /** Whether the plugin starts in a new folder, and with what options of its own. */
  startsElsewhere = true
  optionsElsewhere
  /** Awaited before each call of the TUI to the server. */
  beforeCall = () => {}

  constructor(
    readonly c,
    public options = {},
  ) {
    process.env.XDG_DATA_HOME = c.data
    const { move } = MemoryHost.prototype
    this.host.move = async (id, directory) => {
      await move.call(this.host, id, directory)
      if (this.startsElsewhere) this.halfIn(directory)
    }
    this.host.onRemoved = (id) => this.halfIn(c.root).sessionDeleted(id)
    this.trunk = this.host.add(session({ clock: () => Date.now() }), { directory: c.root }).id
    this.restart()
  }

  restart(options = this.options) {
    this.options = options
    this.halves.clear()
    this.halfIn(this.c.root)
    const call = async (id, request) => {
      await this.beforeCall(request)
      return JSON.parse(JSON.stringify(await this.halfOf(id).answer(JSON.parse(JSON.stringify(request)))))
    }
    const { host } = this
    this.ui = Object.assign(new ScriptedUi([]), { session: this.trunk })
    const journals = tuiJournalService({ host, channel: { call, onEvent: () => () => {} } }, createDiskStore)
    this.app = { host, ui: this.ui, journals }
  }

  halfIn(directory) {
    const host = Object.assign(Object.create(this.host), { directory, fork: this.host.fork.bind(this.host) })
    const own = directory === this.c.root ? this.options : (this.optionsElsewhere ?? this.options)
    const setup = { host, options: { ...own, files: { enabled: true } }, emit() {} }
    const files = async (folder) => createFileStore(folder, { isBusy: (id) => isAtWork(host, id) })
    if (!this.halves.has(directory))
      this.halves.set(directory, serverHalf(setup, createDiskStore, files, worktreesIn(directory, { patienceMs: 50 })))
    return this.halves.get(directory)
  }

  folderOf = (id) => this.host.get(id).info.directory
  halfOf = (id) => this.halfIn(this.folderOf(id))
  story = (id) => this.host.get(id).story
  ctree = async (id, text) => (await this.halfOf(id).command("ctree", id, text)).text
  worktrees = () => this.app.journals.worktrees(this.trunk).list()
  status = async (id) => (await this.app.journals.wholeTree(this.trunk)).branches.get(id)?.status

  write(id, files) {
    for (const [path, text] of Object.entries(files)) writeWithFolders(join(this.folderOf(id), path), text)
  }

  async start(id, text) {
    const { entries, model } = this.story(id).user(text)
    await this.halfOf(id).prepare({ session: id, purpose: "turn", entries: windowOf(entries), model, offered: {} })
    await this.halfOf(id).beforeTool()
  }

  /** A turn in which the model writes these files. */
  async turn(id, text, files = {}) {
    await this.start(id, text)
    this.write(id, files)
    this.story(id).reply(`done: ${text}`)
    await this.halfOf(id).sessionIdle(id)
  }

  /** A command in the TUI. Gives all that the user was told. */
  run(id, line, ...answers) {
    const [name] = line.split(" ", 1)
    return this.scripted(answers, () => runCommand(this.app, name, id, line.slice(name.length)))
  }

  act = (id, intent, ...answers) => this.scripted(answers, () => runIntent(this.app, id, intent))

  onRow = (from, session, command, ...answers) => this.act(from, { kind: "manage", command, session }, ...answers)

  async inWorktree(name, from = this.trunk) {
    const said = await this.run(from, `branch ${name} --worktree`)
    if (!said.includes("Worktree:")) throw new Error(said)
    return this.ui.session
  }

  async scripted(answers, flow) {
    const { ui } = this
    ui.answers = answers
    await flow()
    const said = ui.said.splice(0).map(({ text }) => text)
    const faults = [...ui.surprises.splice(0), ...ui.answers.map((answer) => `Never asked for ${answer}`)]
    if (faults.length > 0) throw new Error([...faults, ...said].join("\n"))
    return said.join("\n")
  }
}
