import type { JournalService } from "../app/journal/service.ts"

/** What a TUI has on show: a session's own messages, or the tree that it is in. */
export interface OnShow {
  readonly session: string
  readonly view: "session" | "tree"
}

/** Shows the notices about what is on show. Call `look` whenever that changes. */
export function watchNotices(journals: JournalService, onShow: () => OnShow | undefined, say: (text: string) => void) {
  /** Said straight from an event, since another TUI on the same session may collect the notice first. */
  const said = new Set<string>()

  async function look(): Promise<void> {
    const shown = onShow()
    // After a failure they still wait for the next look.
    const waiting = shown ? await journals.takeNotices(shown.session, shown.view).catch(() => []) : []
    const fresh = waiting.filter((text) => !said.delete(text))
    if (fresh.length > 0) say(fresh.join("\n"))
  }

  const stop = journals.onEvent((event) => {
    if (event.kind !== "notice") return
    if (event.session !== undefined && event.session === onShow()?.session) {
      said.add(event.text)
      say(event.text)
    }
    void look()
  })
  return { look, stop }
}
