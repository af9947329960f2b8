import type { Tone } from "../app/ports.ts"
import { type Activity, runState } from "../core/activity.ts"
import { sessionName } from "../core/journal/names.ts"
import type { Sources } from "./shell.ts"

/** Tells the user when another session of their tree needs them, or has ended its work. Returns what stops it. */
export function watchAttention(
  { host, journals }: Sources,
  onShow: () => string | undefined,
  say: (text: string, tone: Tone) => void,
): () => void {
  const busy = new Set<string>()

  async function tell(id: string, activity: Activity | undefined, shown: string): Promise<void> {
    let info = await host.session(id)
    // A subagent's question holds up the branch that started it. Its end is no news.
    while (activity && info?.parentID) info = await host.session(info.parentID)
    const tree = await journals.tree(shown)
    if (!info || info.id === shown || !tree.includes(info.id)) return
    const name = sessionName(tree, info.id, info)
    if (activity) return say(`⎇ ${name} ${activity}. Go to it from /tree.`, "warning")
    const entries = await host.recent(id)
    const state = entries.at(-1)?.kind === "step" && runState(entries, undefined)
    if (state === "done") say(`⎇ ${name} is done.`, "success")
    if (state === "failed") say(`⎇ ${name} has failed.`, "error")
  }

  const stop = host.onActivity?.((id, activity, wasMove) => {
    if (activity === "running") return void busy.add(id)
    const shown = onShow()
    const isNews = activity !== undefined || (busy.delete(id) && !wasMove)
    if (isNews && shown !== undefined && shown !== id) tell(id, activity, shown).catch(() => undefined)
  })
  return () => stop?.()
}
