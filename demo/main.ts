// `npm start`: the plugin in a real OpenCode, with a scripted model, in a home that is deleted afterwards.

import { own } from "../harness/cleanup.ts"
import { inherited } from "../harness/host/home.ts"
import { type Host, startHost } from "../harness/host/host.ts"
import { runProgram } from "../harness/program.ts"
import { DEFAULT_MODEL } from "../harness/provider/models.ts"
import { tuiCommand } from "../harness/terminal/tui.ts"
import { type Demo, readArguments, USAGE } from "./arguments.ts"
import { printRace, printTour } from "./headless.ts"
import { discreetly, modelFor, openFile } from "./open-file.ts"
import { demoResponder } from "./replies.ts"
import { buildSample, DEMO_OPTIONS } from "./sample.ts"

/** What the TUI needs of the user's environment to draw, edit and copy. Keys and tokens stay out. */
const TERMINAL_VARIABLES = [
  ...["TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERMINFO", "TMUX", "WT_SESSION"],
  ...["EDITOR", "VISUAL", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"],
]

async function runDemo({ kind, file }: Demo): Promise<number> {
  const interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY)
  const model = file ? modelFor(file) : DEFAULT_MODEL
  console.log(`Starting OpenCode ${kind.toUpperCase()} with a scripted model, in a throw-away home.`)
  await using host = await startHost(kind, { config: { model }, options: DEMO_OPTIONS })
  if (!(await host.commands()).includes("ctree"))
    throw new Error(`The plugin did not load. The end of OpenCode's log:\n${host.server.log().slice(-3000)}`)

  console.log(file ? "Importing the session." : "Playing the sample session.")
  if (interactive) console.log("When OpenCode opens, type /tree or press ctrl+q, and try /race. Leave with /exit.")
  const session = file ? await openFile(host, file) : (await buildSample(host, { paced: interactive })).trunk
  host.provider.respond(demoResponder(host, !file))
  if (interactive) return await showTui(host, session)
  const tour = () => printTour(host, session, model)
  await (file ? discreetly("OpenCode could not carry the session on", tour) : tour())
  if (!file) await printRace(host, session)
  return 0
}

function showTui({ server, home }: Host, session: string): Promise<number> {
  const terminal = inherited(...TERMINAL_VARIABLES)
  // npm sets this for a user who has no editor, who would then be stuck in vi instead of the TUI's own box.
  if (process.env.npm_command && terminal.EDITOR === "vi") delete terminal.EDITOR
  const tui = Bun.spawn(tuiCommand(server, { session }), {
    cwd: home.project,
    env: { ...server.env, ...terminal },
    stdio: ["inherit", "inherit", "inherit"],
  })
  return own(tui).exited
}

await runProgram(async () => {
  const demo = await readArguments(process.argv.slice(2))
  if (demo === "help") console.log(USAGE)
  else process.exitCode = await runDemo(demo)
})
