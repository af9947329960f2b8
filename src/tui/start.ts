import { ACTION_COMMANDS } from "../app/commands/actions.ts"
import { commandTable } from "../app/commands/table.ts"
import { messageOf } from "../app/errors.ts"
import type { Channel, LiveHost } from "../app/ports.ts"
import { createMemo, createSignal, onCleanup } from "./opentui.ts"
import { paint } from "./paint.ts"
import { interceptSlashCommands } from "./prompt.ts"
import { PALETTE_GROUP, type PaletteCommand, type Shell, toast } from "./shell.ts"
import type { Widgets } from "./widgets.ts"

/** Registers the commands at once and loads the rest afterwards, so that the TUI does not wait. Returns its undoing. */
export function start(shell: Shell, connection: { host: LiveHost; channel: Channel }): () => void {
  return shell.mount(() => {
    const [commands, setCommands] = createSignal(commandTable({}))
    const running = import("./half.ts").then(({ startHalf }) =>
      startHalf(shell, connection, commands, (keybinds) => setCommands(commandTable(keybinds))),
    )
    const fail = (error: unknown) => toast(shell, `Context tree failed: ${messageOf(error)}`, "error")
    const [widgets, setWidgets] = createSignal<Widgets | undefined>(undefined)
    running.then((half) => setWidgets(half.widgets), fail)
    shell.addWidgets((place, session, width) =>
      paint(
        shell,
        () => widgets()?.lines(place, session(), width()) ?? [],
        place === "gauge" ? { alignItems: "flex-end" } : {},
      ),
    )
    onCleanup(
      () =>
        void running.then(
          ({ stop }) => stop(),
          () => {},
        ),
    )

    const palette = createMemo((): PaletteCommand[] =>
      commands()
        .filter(({ id }) => ACTION_COMMANDS.some((action) => action.id === id))
        .map(({ id, title, help, globalKeys = [], slash = [], usage }) => ({
          id: `ctree.${id}`,
          // Beside the host's own "Undo", ours has to say whose it is.
          title: title.startsWith(PALETTE_GROUP) ? title : `${PALETTE_GROUP}: ${title}`,
          description: help,
          keys: globalKeys,
          slash,
          takesArguments: usage !== undefined,
          run: (args) => void running.then(({ command }) => command(id, args)).catch(fail),
        })),
    )
    shell.addCommands(palette)
    interceptSlashCommands(shell, palette, (name) => {
      const session = shell.session()
      if (name === "ctree" && session) connection.host.announceCommand?.(session)
    })
  })
}
