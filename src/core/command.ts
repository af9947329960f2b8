/** A row of the command table, without what it runs. Keymaps, help and hints are all made from these. */
export interface CommandInfo {
  /** The name that the `keybinds` option uses. */
  readonly id: string
  /** A few words, for the palette and the help pane. */
  readonly title: string
  /** One sentence. */
  readonly help: string
  readonly section: "move" | "fold" | "act" | "views"
  /** Inside the screen, as the hosts spell them: `gb`, `shift+g`, `ctrl+r`. */
  readonly keys?: readonly string[]
  /** Outside the screen. */
  readonly globalKeys?: readonly string[]
  /** Its slash command in the TUI, then its aliases. */
  readonly slash?: readonly string[]
  /** Its word after `/ctree`. */
  readonly ctree?: string
  /** Its arguments, as in `[name] [model]`. */
  readonly usage?: string
}
