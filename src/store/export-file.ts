import { createHash } from "node:crypto"
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, resolve } from "node:path"
import { Refusal } from "../app/errors.ts"

/** Heads an export. Its hash tells a file that we may replace from one that the user has since edited. */
const seal = (body: string) =>
  `<!-- opencode-context-tree export ${createHash("sha256").update(body.trimEnd()).digest("hex").slice(0, 12)} -->`

export function saveExport(directory: string, path: string, text: string): string {
  const target = resolve(directory, path.replace(/^~(?=$|[\\/])/, homedir))
  const body = text.replaceAll("\r\n", "\n")
  if (existsSync(target) && !isUntouchedExport(target)) {
    throw new Refusal(
      `${target} exists, and is not an untouched export of ours. Give another file name after --export.`,
    )
  }
  mkdirSync(dirname(target), { recursive: true })
  writeFileSync(target, `${seal(body)}\n${body}`)
  return target
}

function isUntouchedExport(path: string): boolean {
  if (!statSync(path).isFile()) return false
  const [first, ...rest] = new TextDecoder().decode(readFileSync(path)).split(/\r?\n/)
  return first === seal(rest.join("\n"))
}
