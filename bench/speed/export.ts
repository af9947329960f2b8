import { statSync } from "node:fs"
import { pathToFileURL } from "node:url"
import type { Browser } from "playwright-core"
import { hasBrowser, openBrowser } from "../../harness/browser.ts"
import { HOSTS, type HostKind, startHost, syntheticSession } from "../../harness/index.ts"
import { formatBytes } from "../../src/core/index.ts"
import { duration, elapsed, median, repeat } from "../measure.ts"
import { progress, table, whole } from "../table.ts"

const SIZES = [2000, 20_000]

/** Until the first frame after loading, in a new tab each time. */
async function openingTime(browser: Browser, path: string): Promise<number> {
  await using page = await browser.newPage()
  return await elapsed(async () => {
    await page.goto(pathToFileURL(path).href)
    await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
  })
}

async function rowOf(kind: HostKind, messages: number, browser: Browser | undefined): Promise<string[]> {
  progress(`Export on ${kind}: ${whole(messages)}`)
  await using host = await startHost(kind, { autoCompact: false })
  const session = await host.importSession(syntheticSession(messages))
  // With a crop, all text is searched for its lines.
  const cropped = await host.command(session, "/ctree crop --top --apply")
  if (!cropped.includes("Cropped 1 result")) throw new Error(`The crop failed: ${cropped}`)
  let answer = ""
  const times = await repeat(3, () => elapsed(async () => (answer = await host.command(session, "/ctree export"))))
  const path = /^Exported .* to (.*)$/.exec(answer)?.[1]
  if (!path) throw new Error(`The export failed: ${answer}`)
  const opens = browser ? duration(median(await repeat(3, () => openingTime(browser, path)))) : "not run"
  return [
    `${kind.toUpperCase()}, ${whole(messages)} messages`,
    duration(median(times)),
    formatBytes(statSync(path).size),
    opens,
  ]
}

/** `/ctree export` on the real hosts, and its page in Chromium. */
export async function exportTimes(): Promise<string> {
  await using browser = hasBrowser() ? await openBrowser() : undefined
  const rows = [["Session", "`/ctree export`", "Page", "Opens in"]]
  for (const kind of HOSTS) {
    for (const messages of SIZES) {
      const row = await rowOf(kind, messages, browser)
      progress(row.join(" · "))
      rows.push(row)
    }
  }
  return table(rows)
}
