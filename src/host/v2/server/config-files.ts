// A server plugin is not shown the config, so the settings that we need are read here as the host reads it.

import { execFile } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { homedir, userInfo } from "node:os"
import { dirname, join, resolve } from "node:path"
import { promisify } from "node:util"
import * as z from "zod/mini"
import { orElse } from "../../../core/failure.ts"
import type { ConfigDocument } from "../models.ts"

const NAMES = ["opencode.json", "opencode.jsonc"]

const filesIn = (folder: string) => NAMES.map((name) => join(folder, name))

type Env = Readonly<Record<string, string | undefined>>

/** Where an administrator's config is, which outranks the user's. */
export function managedFolder(platform: string, env: Env): string {
  if (platform === "darwin") return "/Library/Application Support/opencode"
  return platform === "win32" ? join(env.ProgramData || "C:\\ProgramData", "opencode") : "/etc/opencode"
}

/** Weakest first. */
export async function readConfigDocuments(
  directory: string,
  env: Env = process.env,
  managed = managedFolder(process.platform, env),
): Promise<ConfigDocument[]> {
  const global = resolve(env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"))
  const isOff = /^(?:1|true)$/i.test(env.OPENCODE_CONFIG_PROJECT_DISABLE ?? env.OPENCODE_DISABLE_PROJECT_CONFIG ?? "")
  const above = isOff || [global, managed].includes(directory) ? [] : downTo(directory)
  const project = [...above, ...above.map((folder) => join(folder, ".opencode"))].filter((folder) => folder !== global)
  const fromFile = (path: string) => ({ path, ...settingsIn(textOf(path), dirname(path), env) })
  return [
    ...filesIn(global).map(fromFile),
    ...(env.OPENCODE_CONFIG ? [fromFile(resolve(env.OPENCODE_CONFIG))] : []),
    ...project.flatMap(filesIn).map(fromFile),
    { path: "OPENCODE_CONFIG_CONTENT", ...settingsIn(env.OPENCODE_CONFIG_CONTENT ?? "", directory, env) },
    ...filesIn(managed).map(fromFile),
    ...(process.platform === "darwin" ? await managedPreferences(env) : []),
  ]
}

/** What device management installs on a Mac, for the user or for the machine. */
async function managedPreferences(env: Env): Promise<ConfigDocument[]> {
  const path = [userInfo().username, ""]
    .map((user) => join("/Library/Managed Preferences", user, "ai.opencode.managed.plist"))
    .find(existsSync)
  if (!path) return []
  const converted = await promisify(execFile)("plutil", ["-convert", "json", "-o", "-", path]).catch(() => undefined)
  return [{ path, ...settingsIn(converted?.stdout ?? "", dirname(path), env) }]
}

const downTo = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [...downTo(dirname(folder)), folder]

/** Without a BOM, and empty for a file that cannot be read. */
const textOf = (path: string): string => orElse(() => new TextDecoder().decode(readFileSync(path)), "")

/** The host skips a value of the wrong form, and keeps the others. */
const lenient = <Schema extends z.ZodMiniType>(schema: Schema) => z.catch(z.optional(schema), undefined)

const room = lenient(z.union([z.int().check(z.minimum(0)), z.string().check(z.regex(/^[1-9]\d?(?:\.\d+)?%$/))]))

const ConfigSchema = z.object({
  compaction: lenient(z.object({ auto: lenient(z.boolean()), buffer: room, reserved: room })),
  snapshots: lenient(z.boolean()),
  snapshot: lenient(z.boolean()),
})

function settingsIn(text: string, folder: string, env: Env): Omit<ConfigDocument, "path"> {
  const escaped = (value: string) => JSON.stringify(value).slice(1, -1)
  const included = (path: string) => textOf(resolve(folder, path.replace(/^~(?=\/)/, homedir))).trim()
  // A variable goes in as it is, and escaped only if that breaks the document.
  for (const quoted of [String, escaped]) {
    const filled = text
      .replace(/\{env:([^}]+)\}/g, (_, name: string) => quoted(env[name] ?? ""))
      .replace(/\{file:([^}]+)\}/g, (_, path: string) => escaped(included(path)))
    try {
      const { compaction: found, snapshots, snapshot } = ConfigSchema.safeParse(Bun.JSONC.parse(filled)).data ?? {}
      // `reserved` and `snapshot` are V1's names.
      const compaction = found && { auto: found.auto, buffer: found.buffer ?? found.reserved }
      return { compaction, snapshots: snapshots ?? snapshot }
    } catch {
      // The host reports a broken config, and goes on without it.
    }
  }
  return {}
}
