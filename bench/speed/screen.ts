import type { Host, Terminal } from "../../harness/index.ts"
import { median, repeat } from "../measure.ts"
import { twoStepTurn } from "./fixtures.ts"

type Shown = string | RegExp | ((screen: string) => boolean)

const PATIENCE_MS = 60_000

/** From the last of these keys until the terminal shows the outcome. Then lets the TUI come to rest. */
export async function timeKeys(tui: Terminal, keys: string, shown: Shown): Promise<number> {
  const presses = keys.split(" ")
  await tui.press(...presses.slice(0, -1))
  const shows = typeof shown === "function" ? shown : (screen: string) => screen.split(shown).length > 1
  const start = performance.now()
  void tui.press(...presses.slice(-1))
  while (!shows(tui.screen())) {
    if (performance.now() - start > PATIENCE_MS) throw new Error(`"${keys}" never led to ${shown}:\n${tui.screen()}`)
    // Finely at first, and later so that looking takes little from the TUI.
    await Bun.sleep(Math.min(50, 1 + (performance.now() - start) / 50))
  }
  const time = performance.now() - start
  await tui.settle()
  return time
}

export async function restingTui(host: Host, session: string): Promise<Terminal> {
  const tui = await host.tui({ session, cols: 160, rows: 50 })
  await tui.waitFor("ctx ", PATIENCE_MS)
  await tui.waitForGone("Finishing startup")
  await tui.settle(300)
  return tui
}

/** For a session with no edits. With edits, the gauge has read the whole session before the screen opens. */
export async function firstOpenTime(host: Host, session: string): Promise<number> {
  await using tui = await restingTui(host, session)
  return await timeKeys(tui, "ctrl+q", "? help")
}

/** Times the screen in the real TUI. The session has to end with a turn of two reads and an answer. */
export async function screenTimes(host: Host, session: string, forks: boolean): Promise<Record<string, number>> {
  await using tui = await restingTui(host, session)
  const time = (keys: string, shown: Shown) => timeKeys(tui, keys, shown)
  const change = (keys: string, part: (screen: string) => unknown) => {
    const before = part(tui.screen())
    return time(keys, (screen) => part(screen) !== before)
  }
  const cursor = (screen: string) => /^▐.*/m.exec(screen)?.[0]
  const query = (screen: string) => /\/\w*▏/.exec(screen)?.[0]
  const times: Record<string, number> = {}

  times["Open, with edits"] = await time("ctrl+q", "? help")
  times.Move = median(await repeat(9, () => change("k", cursor)))
  await time("/", "▏")
  times["Search keystroke"] = median(await repeat(5, (place) => change("lorem".charAt(place), query)))
  await time("escape", "? help")
  times.Filter = await time("g f", "filter: no-tools")
  await time("g f g f g f g f g f", (screen) => !screen.includes("filter: "))
  times.Inspector = await time("shift+g k k i", "Summary ─")
  times.Consumers = await time("i g s", "Consumers by")
  await time("q c", "0 marked")
  // A protected result takes a second press.
  await change("space", String)
  if (!tui.screen().includes("1 marked")) await time("space", "1 marked")
  times.Crop = (await time("enter", "Crop 1 result?")) + (await time("enter", "Cropped 1 result"))
  times.Undo = (await time("u", "Undo the crop")) + (await time("enter", "Undid"))
  if (!forks) return times

  await time("q", (screen) => !screen.includes("Context tree ·"))
  await tui.settle(300)
  await tui.type("/branch side")
  await tui.waitFor("/branch side")
  times.Branch = await time("enter", "⎇ side · ctx")
  const branch = (await host.sessions()).find(({ title }) => title.startsWith("⎇ side ·"))?.id ?? ""
  await twoStepTurn(host, branch)
  await time("ctrl+q", "? help")
  times.Merge = (await time("g m", "Accept")) + (await time("enter", "Merged side"))
  return times
}
