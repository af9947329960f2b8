import type { JournalEvent } from "../app/journal/service.ts"
import { type Warned, warningFor } from "../core/analysis/gauge.ts"
import { isPruning } from "../core/journal/line.ts"
import type { Options } from "../core/options.ts"
import { coalesced } from "../core/tasks.ts"
import type { Line } from "../view/terminal/line.ts"
import { promptGauge, pruneStatus, sidebarCard, summaryCard } from "../view/terminal/widgets.ts"
import { createRenderEffect, createSignal, onCleanup, untrack } from "./opentui.ts"
import { type Place, type Shell, type Sources, toast } from "./shell.ts"
import { type Loaded, WidgetLoader } from "./widget-loader.ts"

const CARD_MS = 30_000

export interface Widgets {
  /** Reactive. */
  lines(place: Place, session: string | undefined, width: number): Line[]
  /** Pins or unpins the summary card. */
  toggleCard(): void
}

/** Keeps the gauge, the sidebar card and the pruning panel current for the session on show. */
export function watchSession(shell: Shell, sources: Sources, options: () => Options | undefined): Widgets {
  const { host, journals } = sources
  const [loaded, setLoaded] = createSignal<Loaded | undefined>(undefined)
  /** The sessions whose card is up, each with the timer that takes it down unless it is pinned. */
  const [cards, setCards] = createSignal<ReadonlyMap<string, Timer | "pinned">>(new Map())
  const warned = new Map<string, Warned>()
  let loader: WidgetLoader | undefined

  // A widget that cannot be read stays as it was. The screen and the doctor are where faults are told.
  const refresh = coalesced(
    async () => {
      const read = await loader?.read()
      if (!read || read.session.id !== loader?.session) return
      setLoaded(read)
      if (shell.session() !== read.session.id) return
      const warning = warningFor(read.session.gauge, warned.get(read.session.id) ?? {})
      warned.set(read.session.id, warning.warned)
      if (warning.text) toast(shell, warning.text, "warning")
    },
    () => {},
  )
  const refreshFor = (session: string) => session === shell.session() && refresh()

  function setCard(session: string, state: Timer | "pinned" | undefined): void {
    const next = new Map(untrack(cards))
    const before = next.get(session)
    if (before !== "pinned") clearTimeout(before)
    if (state) next.set(session, state)
    else next.delete(session)
    setCards(next)
  }

  function onJournal(event: JournalEvent): void {
    if (event.kind !== "changed") return
    const { session, tree } = event
    if (shell.session() !== undefined && (tree === loaded()?.session.tree.id || session === loader?.session)) refresh()
    if (isPruning(event) && cards().get(session) !== "pinned")
      setCard(session, setTimeout(() => setCard(session, undefined), CARD_MS).unref())
  }

  createRenderEffect(() => {
    const session = shell.session()
    if (session === undefined) return
    if (session !== loader?.session) loader = new WidgetLoader(sources, session)
    untrack(refresh)
  })
  onCleanup(host.onSessionChange(refreshFor))
  onCleanup(journals.onEvent(onJournal))

  const hasPanel = () => options()?.tui.enabled && options()?.enabled
  return {
    lines(place, session, width) {
      const { session: shown, parent } = loaded() ?? {}
      if (!shown || shown.id !== session) return []
      if (place === "gauge") return promptGauge(shown, width)
      if (place === "sidebar") return sidebarCard(shown, width, parent)
      if (!hasPanel()) return []
      if (place === "status") return pruneStatus(shown, width)
      return cards().has(session) ? summaryCard(shown, width) : []
    },
    toggleCard() {
      const session = shell.session()
      if (session === undefined) return
      if (hasPanel()) setCard(session, cards().get(session) === "pinned" ? undefined : "pinned")
      else toast(shell, "The pruning panel is off. See the options tui.enabled and enabled.", "warning")
    },
  }
}
