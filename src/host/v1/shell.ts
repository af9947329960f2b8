import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import {
  createRenderEffect,
  createRoot,
  type Element,
  onCleanup,
  untrack,
  useTerminalDimensions,
} from "../../screen/opentui.ts"
import { KEY_LAYERS, PALETTE_GROUP, type Place, type Shell, type Theme } from "../../screen/shell.ts"
import { dialogsOf } from "./shell-dialogs.ts"

const PAGE = "ctree"

/** The sidebar shows by itself in a terminal wider than this. */
const SIDEBAR_FROM = 120
const SIDEBAR_WIDTH = 42

/** The prompt's margins, and the agent, model and provider that it names on the gauge's line. */
const PROMPT_LABELS = 46

/** V1 has no slot above the prompt or in its footer, so the pruning widgets go under everything. */
const PLACES: Record<Place, { slot: string; width(columns: number): number; inset?: number }> = {
  gauge: {
    slot: "session_prompt_right",
    width: (columns) => columns - PROMPT_LABELS - (columns > SIDEBAR_FROM ? SIDEBAR_WIDTH : 0),
  },
  status: { slot: "app_bottom", width: (columns) => columns - 4, inset: 2 },
  card: { slot: "app_bottom", width: (columns) => columns - 4, inset: 2 },
  sidebar: { slot: "sidebar_content", width: () => SIDEBAR_WIDTH - 6 },
}

export function shellOf(api: TuiPluginApi): Shell {
  let page: (() => Element) | undefined
  api.route.register([{ name: PAGE, render: () => page && untrack(page) }])

  function session(): string | undefined {
    const route = api.route.current
    const id = route.name === "session" && "params" in route ? route.params?.sessionID : undefined
    return typeof id === "string" ? id : undefined
  }

  const addLayer = (layer: () => object) => createRenderEffect(() => onCleanup(api.keymap.registerLayer(layer())))

  return {
    renderer: api.renderer,
    theme: () => themeOf(api.theme.current),
    mount: (build) =>
      createRoot((dispose) => {
        build()
        return dispose
      }),
    session,
    showSession: (sessionID) => api.route.navigate("session", { sessionID }),

    showPage(build) {
      const sessionID = session()
      page = build
      api.route.navigate(PAGE)
      return () => (sessionID ? api.route.navigate("session", { sessionID }) : api.route.navigate("home"))
    },

    addWidget(place, build) {
      const { slot, width, inset = 0 } = PLACES[place]
      const render = () =>
        untrack(() => {
          const size = useTerminalDimensions()
          return Object.assign(
            build(session, () => width(size().width)),
            { marginLeft: inset },
          )
        })
      api.slots.register({ slots: { [slot]: render } })
    },

    addKeys: (scope, bindings) =>
      addLayer(() => ({
        ...KEY_LAYERS[scope],
        bindings: bindings().map(({ key, run }) => ({ key, cmd: () => run() !== false })),
      })),

    addCommands(commands) {
      addLayer(() => ({
        commands: commands().map(({ id, title, description, slash: [slashName, ...slashAliases], run }) => ({
          namespace: "palette",
          name: id,
          title,
          desc: description,
          category: PALETTE_GROUP,
          slashName,
          slashAliases,
          run() {
            // V1 leaves its palette open.
            api.ui.dialog.clear()
            run("")
          },
        })),
      }))
      addLayer(() => ({
        mode: "base",
        bindings: commands().flatMap(({ id, keys }) => keys.map((key) => ({ key, cmd: id }))),
      }))
    },

    toast: (message, variant, duration) => api.ui.toast({ message, variant, duration }),
    dialogs: dialogsOf(api),

    onManualCompaction: (listener) =>
      api.event.on("message.part.updated", ({ properties: { part } }) => {
        // The part is saved again, with the start of its tail, when the summary is done.
        if (part.type === "compaction" && !part.auto && !part.tail_start_id) listener(part.sessionID)
      }),
  }
}

const themeOf = (theme: TuiPluginApi["theme"]["current"]): Theme => ({
  text: theme.text,
  muted: theme.textMuted,
  border: theme.border,
  background: theme.background,
  selection: theme.backgroundElement,
  primary: theme.primary,
  secondary: theme.secondary,
  accent: theme.accent,
  info: theme.info,
  success: theme.success,
  warning: theme.warning,
  error: theme.error,
})
