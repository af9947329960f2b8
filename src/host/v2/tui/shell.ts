import { type Colour, type Element, onCleanup, untrack, useTerminalDimensions } from "../../../tui/opentui.ts"
import {
  chatWidth,
  type Dialogs,
  KEY_LAYERS,
  PALETTE_GROUP,
  PLACES,
  type Place,
  type Shell,
  sidebarWidth,
  type Theme,
} from "../../../tui/shell.ts"
import type { TuiContext } from "../types.ts"

const PAGE = "ctree"

/** The folder, the usage and the key that the footer shows by itself. */
const FOOTER_LABELS = 56

type Slot = "prompt.footer.status" | "session.composer.top" | "sidebar.content"
type SlotInput = { readonly sessionID?: string }

const SLOTS: Record<Place, { slot: Slot; width(columns: number): number }> = {
  card: { slot: "session.composer.top", width: chatWidth },
  gauge: { slot: "session.composer.top", width: chatWidth },
  status: { slot: "prompt.footer.status", width: (columns) => chatWidth(columns) - FOOTER_LABELS },
  sidebar: { slot: "sidebar.content", width: sidebarWidth },
}

export function shellOf(ctx: TuiContext): Shell {
  const { router, toast } = ctx.ui
  let page: (() => Element) | undefined
  const goBack = (sessionID: unknown) =>
    router.navigate(typeof sessionID === "string" ? { type: "session", sessionID } : { type: "home" })
  // After V2 has reloaded the plugin, the route is still ours but the page is gone.
  router.register({
    name: PAGE,
    render: ({ data }) => (page ? untrack(page) : void setTimeout(goBack, 0, data?.sessionID)),
  })

  return {
    renderer: ctx.renderer,
    theme: () => themeOf(ctx.theme),

    // The keymap can be reached only from inside the app's own tree.
    mount: (build) => ctx.ui.slot({ append: "app", render: () => void untrack(build) }),

    session() {
      const route = router.current()
      return route.type === "session" ? route.sessionID : undefined
    },
    showSession: (sessionID) => router.navigate({ type: "session", sessionID }),

    showPage(build) {
      const route = router.current()
      // Read now, since the route is a live object.
      const sessionID = route.type === "session" ? route.sessionID : undefined
      page = build
      router.navigate({ type: "plugin", name: PAGE, data: { sessionID } })
      return () => goBack(sessionID)
    },

    addWidgets(build) {
      for (const place of PLACES) {
        const { slot, width } = SLOTS[place]
        const render = (input: SlotInput) => {
          const size = useTerminalDimensions()
          return build(
            place,
            () => input.sessionID,
            () => width(size().width),
          )
        }
        onCleanup(ctx.ui.slot({ append: slot, render: (input: SlotInput) => untrack(() => render(input)) }))
      }
    },

    addKeys: (scope, bindings) =>
      ctx.keymap.layer(() => ({
        mode: "global",
        ...KEY_LAYERS[scope],
        commands: bindings().map(({ key, run }) => ({ bind: key, run: () => (run() === false ? false : undefined) })),
      })),

    addCommands(commands) {
      ctx.keymap.layer(() => ({
        mode: "global",
        commands: commands().map(({ id, title, description, slash: [name, ...aliases], takesArguments, run }) => ({
          id,
          title,
          description,
          group: PALETTE_GROUP,
          palette: true,
          slash: name ? { name, aliases, arguments: takesArguments || undefined } : undefined,
          run(input) {
            ctx.ui.dialog.clear()
            run(input ?? "")
          },
        })),
      }))
      ctx.keymap.layer(() => ({
        commands: commands().flatMap(({ keys, run }) => keys.map((bind) => ({ bind, run: () => run("") }))),
      }))
    },

    toast: (message, variant, duration) => toast.show({ message, variant, duration }),
    dialogs: dialogsOf(ctx),

    onManualCompaction: (listener) =>
      ctx.data.on("session.compaction.started", ({ data }) => {
        if (data.reason === "manual") listener(data.sessionID)
      }),
  }
}

const dialogsOf = ({ ui: { dialog }, keymap }: TuiContext): Dialogs => ({
  isOpen: () => keymap.mode.current() === "modal",
  show(build, size, onClose) {
    dialog.show(() => untrack(build), onClose)
    dialog.set({ size, centered: true })
  },
  close: () => dialog.clear(),
  rows: (height) => height - 3,
  prompt: (title, options) => dialog.prompt({ title, ...options }),
  select: (title, choices) =>
    dialog.select({
      title,
      options: choices.map(({ value, title, detail }) => ({ value, title, description: detail })),
    }),
})

/** The package with the theme's types is not published for every release. */
interface HostTheme {
  text: {
    base: Colour
    muted: Colour
    feedback: Record<"info" | "success" | "warning" | "error", { base: Colour }>
  }
  background: { base: Colour; raised: { high: Colour } }
  border: { base: Colour }
  hue: Record<"accent" | "interactive" | "blue", { 200: Colour }>
}

const themeOf = ({ text, background, border, hue }: HostTheme): Theme => ({
  text: text.base,
  muted: text.muted,
  border: border.base,
  background: background.base,
  selection: background.raised.high,
  primary: hue.interactive[200],
  secondary: hue.blue[200],
  accent: hue.accent[200],
  info: text.feedback.info.base,
  success: text.feedback.success.base,
  warning: text.feedback.warning.base,
  error: text.feedback.error.base,
})
