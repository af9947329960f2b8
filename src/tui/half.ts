import { isDeepStrictEqual } from "node:util"
import type { Channel, LiveHost, Tone } from "../app/ports.ts"
import type { Options } from "../core/options.ts"
import type { CommandInfo } from "../core/screen.ts"
import { createTuiJournalService } from "../halves.ts"
import { watchAttention } from "./attention.ts"
import { type OnShow, watchNotices } from "./notices.ts"
import { createRenderEffect, createRoot, createSignal, onCleanup } from "./opentui.ts"
import { type Shell, toast } from "./shell.ts"
import type { TuiUi } from "./tui-ui.ts"
import { watchSession } from "./widgets.ts"

const COMPACTION_NOTE =
  "Compaction swaps the history for a summary that nobody reviews. Records and pinned messages survive it. /crop and /merge let you choose what stays, and can be undone."

const NO_SERVER_HALF =
  "The server half is missing: the tree, branches and merges work, but crops and pruning do not. Add the plugin to the server's opencode.json."

/** The TUI half once it has loaded: the widgets, the notices, and a way to run commands. */
export function startHalf(
  shell: Shell,
  { host, channel }: { host: LiveHost; channel: Channel },
  commands: () => readonly CommandInfo[],
  rebind: (keybinds: Options["keybinds"]) => void,
) {
  return createRoot((stop) => {
    const journals = createTuiJournalService({ host, channel })
    const sources = { host, journals }
    const [options, setOptions] = createSignal<Options | undefined>(undefined)
    const widgets = watchSession(shell, sources, options)

    /** The screen and the dialogs load with the first command. */
    let loading: Promise<TuiUi> | undefined
    const say = (text: string, tone: Tone) =>
      void (loading ? loading.then((ui) => ui.say(text, tone)) : toast(shell, text, tone))

    const warned = new Set<string>()
    /** Takes up the options of a session's directory. After a failure, the next session or command asks again. */
    async function readOptions(session: string | undefined): Promise<void> {
      const about = session === undefined ? undefined : await journals.about(session).catch(() => undefined)
      if (!about || session !== shell.session()) return
      if (!isDeepStrictEqual(about.options, options())) {
        setOptions(about.options)
        rebind(about.options.keybinds)
      }
      const troubles = [...about.problems, ...(about.hasServerHalf ? [] : [NO_SERVER_HALF])].join(" ")
      if (troubles && !warned.has(troubles)) say(`Context tree: ${troubles}`, "warning")
      warned.add(troubles)
    }

    // Not before a session is on show: a plugin's first call makes the server load the whole project.
    createRenderEffect(() => void readOptions(shell.session()))
    const [treeOnShow, setTreeOnShow] = createSignal<string | undefined>(undefined)
    function onShow(): OnShow | undefined {
      const session = treeOnShow() ?? shell.session()
      return session === undefined ? undefined : { session, view: treeOnShow() ? "tree" : "session" }
    }
    const notices = watchNotices(journals, onShow, (text) => say(text, "warning"))
    createRenderEffect(() => void notices.look())
    onCleanup(notices.stop)
    onCleanup(watchAttention(sources, () => onShow()?.session, say))
    onCleanup(shell.onManualCompaction((session) => session === shell.session() && say(COMPACTION_NOTE, "info")))

    async function command(id: string, args: string): Promise<void> {
      if (id === "card") return widgets.toggleCard()
      loading ??= import("./tui-ui.ts").then(({ TuiUi }) => new TuiUi(shell, sources, commands, setTreeOnShow))
      const [ui] = await Promise.all([loading, readOptions(shell.session())])
      await ui.run(id, args)
    }
    return { widgets, command, stop }
  })
}
