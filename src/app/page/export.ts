import { formatBytes, plural } from "../../core/index.ts"
import type { App } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { EXPORT_FOLDER } from "../journal/service.ts"
import { fileNamed, notIgnored, REPORT_FLAGS, toJson } from "../reports/report.ts"
import { readPage } from "./data.ts"
import { renderPage } from "./page.ts"

export async function exportPage(app: App, session: string, args: string): Promise<void> {
  const { ui, journals } = app
  const { values: flags, positionals } = parseFlags(args, REPORT_FLAGS)
  noArguments(positionals.slice(flags.out === undefined ? 1 : 0))
  const named = fileNamed(flags.out ?? positionals[0])
  const { data, text, saved } = await ui.during("Exporting the tree", async () => {
    const data = await readPage(app, session, flags["include-cropped"] ?? false)
    const text = flags.json ? `${toJson("export", session, data)}\n` : renderPage(data)
    const path = named ?? `${EXPORT_FOLDER}/tree-${data.sessions[0]?.id}.${flags.json ? "json" : "html"}`
    return { data, text, saved: await journals.saveExport(session, path, text) }
  })
  const done = `Exported ${plural(data.sessions.length, "session")} (${formatBytes(Buffer.byteLength(text))}) to ${saved.path}`
  const warnings = [
    ...(saved.couldBeCommitted ? [notIgnored("the transcript")] : []),
    ...data.missing.map((gap) => `Missing from ${gap}`),
  ]
  if (warnings.length === 0) ui.say(done, "success")
  else await ui.show(done, warnings.map((warning) => `⚠ ${warning}`).join("\n"))
}
