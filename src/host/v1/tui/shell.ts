import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import {
  createMemo,
  createRenderEffect,
  createRoot,
  createSignal,
  type Element,
  onCleanup,
  untrack,
  useTerminalDimensions,
} from "../../../tui/opentui.ts"
import {
  chatWidth,
  KEY_LAYERS,
  PALETTE_GROUP,
  type Place,
  type Shell,
  sidebarWidth,
  type Theme,
} from "../../../tui/shell.ts"
import { cover } from "./cover.ts"
import { dialogsOf } from "./shell-dialogs.ts"

/** The agent, model and provider that the prompt names on the gauge's line. */
const PROMPT_LABELS = 42
const MOST_LISTENERS = 30

/** V1 has no slot above the prompt or in its footer, so the pruning widgets go under everything. */
const SLOTS: Record<string, { places: Place[]; width(columns: number): number; marginLeft?: number }> = {
  session_prompt_right: { places: ["gauge"], width: (columns) => chatWidth(columns) - PROMPT_LABELS },
  app_bottom: { places: ["card", "status"], width: (columns) => columns - 4, marginLeft: 3 },
  sidebar_content: { places: ["sidebar"], width: sidebarWidth },
}

export function shellOf(api: TuiPluginApi): Shell {
  // With our widgets, the tree and a dialog all following its size, the runtime would print a warning over the screen.
  api.renderer.setMaxListeners(Math.max(MOST_LISTENERS, api.renderer.getMaxListeners()))
  const [page, setPage] = createSignal<{ build(): Element } | undefined>(undefined)
  const closePage = () => void setPage(undefined)
  const session = () => (page() ? undefined : routedSession())

  function routedSession(): string | undefined {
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
    showSession(sessionID) {
      closePage()
      api.route.navigate("session", { sessionID })
    },

    showPage(build) {
      setPage({ build })
      return closePage
    },

    addWidgets(build) {
      const slots = Object.entries(SLOTS).map(([slot, { places, width, marginLeft = 0 }]) => {
        const render = () => {
          const size = useTerminalDimensions()
          return places.map((place) =>
            Object.assign(
              build(place, session, () => width(size().width)),
              { marginLeft },
            ),
          )
        }
        return [slot, () => untrack(render)]
      })
      const app = () => {
        // The user can go to another session from over the page.
        const routed = createMemo(routedSession)
        createRenderEffect(() => [routed(), closePage()])
        return cover(api, () => page()?.build)
      }
      api.slots.register({ slots: { ...Object.fromEntries(slots), app: () => untrack(app) } })
    },

    addKeys: (scope, bindings) =>
      addLayer(() => ({
        ...KEY_LAYERS[scope],
        // A question that arrives under the page brings a mode of its own.
        ...(scope === "page" && { mode: undefined, enabled: () => !api.ui.dialog.open }),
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
        if (part.type !== "compaction" || part.auto || part.tail_start_id) return
        // A fork saves its copy of an old compaction, which is older than the fork and can arrive before it.
        const { session } = api.state
        const message = session.messages(part.sessionID).find(({ id }) => id === part.messageID)
        const owner = session.get(part.sessionID)
        if (message && owner && message.time.created > owner.time.created) listener(part.sessionID)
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
