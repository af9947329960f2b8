import { findModel, formatBytes, formatTokens, isStep, listSome, modelName, plural } from "../../core/index.ts"
import type { App } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { messageOf } from "../errors.ts"
import type { JournalHealth } from "../journal/service.ts"
import type { Host } from "../ports.ts"
import { PACKAGE, VERSION } from "../version.ts"
import { faultRows } from "./faults.ts"

/** A host does not say which hooks a plugin uses, so its name has to tell. */
const REWRITES_REQUESTS = /dcp|prun|compress|compact|context|sleev|\bacp\b/i

export async function showDoctor({ host, journals, ui }: App, session: string, args: string): Promise<void> {
  noArguments(parseFlags(args, {}).positionals)
  const [about, version, plugins] = await Promise.all([journals.about(session), host.version(), host.plugins(session)])
  const faults = faultRows(await journals.faults(session), session)
  const journal = await journals.health(session).then(
    ({ archive, ...health }) => [
      ...journalRows(health, faults.length > 0),
      `Archive: ${archive.path} · ${plural(archive.items, "item")} · ${formatBytes(archive.bytes)}`,
    ],
    (error) => [`⚠ The journal cannot be read (${messageOf(error)}). Check its permissions.`],
  )
  const others = plugins.filter(
    (name) => REWRITES_REQUESTS.test(name.split(/[\\/]/).slice(-2).join("/")) && !name.includes(PACKAGE),
  )
  const { options, tuiVersion } = about
  const tui = ui.actor === "tui" ? VERSION : tuiVersion
  const rows = [
    `OpenCode ${version} (${host.generation.toUpperCase()})`,
    about.hasServerHalf
      ? `Server half: ${about.version}`
      : `⚠ Server half: missing. Edits do not reach the model. List ${PACKAGE} in the server's opencode.json.`,
    tui
      ? `TUI half: ${tui}`
      : `TUI half: none has connected since the server started${host.generation === "v1" ? ". On V1 it needs its own line in tui.json" : ""}`,
    tui && tui !== about.version && "⚠ The halves differ. Install the same version for both.",
    ...journal,
    ...faults,
    await compactionRow(host, session).catch((error) => `⚠ The models cannot be read (${messageOf(error)}).`),
    ...about.problems.map((problem) => `⚠ ${problem}`),
    options.hardCrop && !host.setCleared && "⚠ hardCrop does nothing here: OpenCode V2 has no such API.",
    others.length > 0 &&
      `⚠ ${listSome(others, 5)} may also rewrite requests. Two such plugins undo each other's caching and ids; keep one.`,
    "Options in force:",
    // On one line, or they would push the rest out of sight.
    optionRows({
      ...options,
      maxContextLimit:
        "tokens" in options.maxContextLimit ? options.maxContextLimit.tokens : `${options.maxContextLimit.percent}%`,
    }).join(" · "),
  ]
  await ui.show(`${PACKAGE} ${VERSION}`, rows.filter(Boolean).join("\n"))
}

async function compactionRow(host: Host, session: string): Promise<string> {
  const [info, models] = await Promise.all([host.session(session), host.models(session)])
  const chosen = info?.model ?? (await host.transcript(session)).findLast(isStep)?.model
  const model = chosen ? findModel(models, chosen) : models.find(({ isDefault }) => isDefault)
  if (!model)
    return `Compaction: unknown, since ${chosen ? `OpenCode does not offer ${modelName(chosen)}` : "no model is chosen yet"}`
  const { compactsAt, compactionSource } = model
  const point = compactsAt === undefined ? "never automatic" : `at ${formatTokens(compactsAt)} tokens`
  return `Compaction: ${point} on ${modelName(model)}${compactionSource ? `, from ${compactionSource}` : ""}`
}

function journalRows({ path, lines, damaged, newerFormat, writable }: JournalHealth, hasFaults: boolean): string[] {
  const troubles = [
    damaged.length > 0 &&
      `⚠ Skipped ${plural(damaged.length, "damaged line")}: ${listSome(damaged.map(String), 10)}. The rest applies; mend or delete them by hand.`,
    newerFormat && `⚠ A newer release wrote to it, so it is read-only. Update ${PACKAGE}.`,
    !writable && "⚠ It is not writable, so nothing new can be saved. Check the folder's permissions.",
  ].filter((row) => row !== false)
  return [
    `Journal: ${path} · ${plural(lines, "line")}${troubles.length === 0 && !hasFaults ? " · healthy" : ""}`,
    ...troubles,
  ]
}

function optionRows(options: object, prefix = ""): string[] {
  return Object.entries(options).flatMap(([name, value]: [string, unknown]) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? optionRows(value, `${prefix}${name}.`)
      : [`${prefix}${name}: ${JSON.stringify(value)}`],
  )
}
