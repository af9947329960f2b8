import type { KeeperEvent } from "../app/journal/keeper.ts"
import type { Options } from "../app/options.ts"
import { isPruning } from "../core/line.ts"
import type { Scene } from "../core/scene.ts"
import { promptGauge, pruneStatus, sidebarCard, summaryCard } from "../view/draw/widgets.ts"
import { gaugeIn } from "../view/model/family.ts"
import { type Warned, warningFor } from "../view/model/gauge.ts"
import type { Line } from "../view/text/line.ts"
import { coalesced } from "./coalesced.ts"
import { Glance } from "./glance.ts"
import { createRenderEffect, createSignal, onCleanup, untrack } from "./opentui.ts"
import type { Place, Shell } from "./shell.ts"
import type { Sources } from "./sources.ts"
import { toast } from "./toast.ts"

const CARD_MS = 30_000

export interface Widgets {
  /** Reactive. */
  lines(place: Place, session: string | undefined, width: number): Line[]
  /** Pins or unpins the summary card. */
  toggleCard(): void
}

/** Keeps the gauge, the sidebar card and the pruning panel current for the session on show. */
export function watchSession(shell: Shell, sources: Sources, options: () => Options | undefined): Widgets {
  const { host, keeper } = sources
  const [scene, setScene] = createSignal<Scene | undefined>(undefined)
  /** The sessions whose card is up, each with the timer that takes it down unless it is pinned. */
  const [cards, setCards] = createSignal<ReadonlyMap<string, Timer | "pinned">>(new Map())
  const warned = new Map<string, Warned>()
  let glance: Glance | undefined

  // A widget that cannot be read stays as it was. The screen and the doctor are where faults are told.
  const refresh = coalesced(
    async () => {
      const read = await glance?.read()
      if (!read || read.current !== glance?.session) return
      setScene(read)
      if (shell.session() !== read.current) return
      const warning = warningFor(gaugeIn(read), warned.get(read.current) ?? {})
      warned.set(read.current, warning.warned)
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

  function onJournal(event: KeeperEvent): void {
    if (event.kind !== "changed") return
    const { session, tree } = event
    if (shell.session() !== undefined && (tree === scene()?.tree.id || session === glance?.session)) refresh()
    if (isPruning(event) && cards().get(session) !== "pinned")
      setCard(session, setTimeout(() => setCard(session, undefined), CARD_MS).unref())
  }

  createRenderEffect(() => {
    const session = shell.session()
    if (session === undefined) return
    if (session !== glance?.session) glance = new Glance(sources, session)
    untrack(refresh)
  })
  onCleanup(host.onSessionChange(refreshFor))
  onCleanup(keeper.onEvent(onJournal))

  const hasPanel = () => options()?.tui.enabled && options()?.enabled
  return {
    lines(place, session, width) {
      const shown = scene()
      if (!shown || shown.current !== session) return []
      if (place === "gauge") return promptGauge(shown, width)
      if (place === "sidebar") return sidebarCard(shown, width)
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
