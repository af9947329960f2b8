import { dotted, findModel, formatBytes, formatTokens, isStep, listSome, modelName, plural } from "../../core/index.ts"
import type { App } from "../app.ts"
import { messageOf } from "../errors.ts"
import { FILES_OFF, statusLines } from "../files/wording.ts"
import type { Host } from "../ports.ts"
import { PACKAGE, VERSION } from "../version.ts"
import { listWorktrees, worktreeRows } from "../worktrees/listing.ts"
import { faultRows, type Report } from "./report.ts"

/** A host does not say which hooks a plugin uses, so its name has to tell. */
const REWRITES_REQUESTS = /dcp|prun|compress|compact|context|sleev|\bacp\b/i

export type Diagnosis = Awaited<ReturnType<typeof read>>

const failure = (error: unknown) => ({ error: messageOf(error) })

/** It loads no `Session`, since it has to answer when the journal or the models cannot be read. */
async function read({ host, journals, ui }: App, id: string) {
  const [about, version, plugins] = await Promise.all([journals.about(id), host.version(), host.plugins(id)])
  return {
    ...about,
    id,
    host: { version, ...host.traits, canHardCrop: host.setCleared !== undefined },
    tuiVersion: ui.actor === "tui" ? VERSION : about.tuiVersion,
    faults: await journals.faults(id),
    journal: await journals.health(id).catch(failure),
    worktrees: await listWorktrees({ host, journals, ui }, id).catch(() => []),
    files: await filesOf(journals, id),
    compaction: await compactionOf(host, id).catch(failure),
    rivals: plugins.filter(
      (name) => REWRITES_REQUESTS.test(name.split(/[\\/]/).slice(-2).join("/")) && !name.includes(PACKAGE),
    ),
  }
}

async function filesOf(journals: App["journals"], id: string) {
  try {
    return (await (await journals.files(id))?.status()) ?? { available: false as const, reason: FILES_OFF }
  } catch (error) {
    return { available: false as const, reason: `⚠ The saved files cannot be read (${messageOf(error)}).` }
  }
}

async function compactionOf(host: Host, id: string) {
  const [info, models] = await Promise.all([host.session(id), host.models(id)])
  const chosen = info?.model ?? (await host.transcript(id)).findLast(isStep)?.model
  const model = chosen ? findModel(models, chosen) : models.find(({ isDefault }) => isDefault)
  const named = model ?? chosen
  return {
    model: named && modelName(named),
    isOffered: !!model,
    at: model?.compactsAt,
    source: model?.compactionSource,
  }
}

export const report: Report<Diagnosis> = {
  read,
  toText({
    id,
    host,
    hasServerHalf,
    version,
    tuiVersion,
    journal,
    files,
    worktrees,
    faults,
    compaction,
    problems,
    options,
    rivals,
  }) {
    const limit = options.maxContextLimit
    const rows = [
      `OpenCode ${host.version} (${host.name})`,
      hasServerHalf
        ? `Server half: ${version}`
        : `⚠ Server half: missing. Edits do not reach the model. List ${PACKAGE} in the server's opencode.json.`,
      `TUI half: ${tuiVersion ?? `none has connected since the server started${host.tuiConfig ? `. On ${host.name} it needs its own line in ${host.tuiConfig}` : ""}`}`,
      tuiVersion && tuiVersion !== version && "⚠ The halves differ. Install the same version for both.",
      ...journalRows(journal, faults.length > 0),
      ...statusLines(files),
      ...worktreeRows(worktrees.filter(({ state }) => state !== "removed")),
      ...faultRows(faults, id),
      compactionRow(compaction),
      ...problems.map((problem) => `⚠ ${problem}`),
      options.hardCrop && !host.canHardCrop && `⚠ hardCrop does nothing here: OpenCode ${host.name} has no such API.`,
      rivals.length > 0 &&
        `⚠ ${listSome(rivals, 5)} may also rewrite requests. Two such plugins undo each other's caching and ids; keep one.`,
      "Options in force:",
      // On one line, or they would push the rest out of sight.
      dotted(...optionRows({ ...options, maxContextLimit: "tokens" in limit ? limit.tokens : `${limit.percent}%` })),
    ]
    return { title: `${PACKAGE} ${VERSION}`, rows }
  },
}

function compactionRow(compaction: Diagnosis["compaction"]): string {
  if ("error" in compaction) return `⚠ The models cannot be read (${compaction.error}).`
  const { model, isOffered, at, source } = compaction
  if (!isOffered)
    return `Compaction: unknown, since ${model ? `OpenCode does not offer ${model}` : "no model is chosen yet"}`
  const point = at === undefined ? "never automatic" : `at ${formatTokens(at)} tokens`
  return `Compaction: ${point} on ${model}${source ? `, from ${source}` : ""}`
}

function journalRows(journal: Diagnosis["journal"], hasFaults: boolean): string[] {
  if ("error" in journal) return [`⚠ The journal cannot be read (${journal.error}). Check its permissions.`]
  const { path, lines, damaged, newerFormat, writable, archive } = journal
  const troubles = [
    damaged.length > 0 &&
      `⚠ Skipped ${plural(damaged.length, "damaged line")}: ${listSome(damaged.map(String), 10)}. The rest applies; mend or delete them by hand.`,
    newerFormat && `⚠ A newer release wrote to it, so it is read-only. Update ${PACKAGE}.`,
    !writable && "⚠ It is not writable, so nothing new can be saved. Check the folder's permissions.",
  ].filter((row) => row !== false)
  return [
    `Journal: ${dotted(path, plural(lines, "line"), troubles.length === 0 && !hasFaults && "healthy")}`,
    ...troubles,
    `Archive: ${dotted(archive.path, plural(archive.items, "item"), formatBytes(archive.bytes))}`,
  ]
}

function optionRows(options: object, prefix = ""): string[] {
  return Object.entries(options).flatMap(([name, value]: [string, unknown]) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? optionRows(value, `${prefix}${name}.`)
      : [`${prefix}${name}: ${JSON.stringify(value)}`],
  )
}
