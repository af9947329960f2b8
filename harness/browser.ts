import { type Browser, chromium, type Page } from "playwright-core"
import type { Host } from "./host/host.ts"

const BINARY = process.env.CTREE_BROWSER || Bun.which("chromium") || Bun.which("google-chrome")

/** Without one it says so: use it with `describe.skipIf`. */
export function hasBrowser(): boolean {
  if (!BINARY) console.warn("Skipping the tests in a browser: put chromium on the PATH, or set CTREE_BROWSER.")
  return Boolean(BINARY)
}

/** Headless, and able to reach nothing but files and loopback. */
export const openBrowser = (): Promise<Browser> =>
  chromium.launch({
    executablePath: BINARY ?? undefined,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  })

/** A session in the web app that the host serves. */
export async function openWebApp(browser: Browser, { kind, server, home }: Host, session: string): Promise<Page> {
  const page = await browser.newPage({ extraHTTPHeaders: server.headers, viewport: { width: 1280, height: 900 } })
  const encoded = (text: string) => Buffer.from(text).toString("base64url")
  const place = kind === "v1" ? encoded(home.project) : `server/${encoded(server.url)}`
  await page.goto(`${server.url}/${place}/session/${session}`)
  return page
}
