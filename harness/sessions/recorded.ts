import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { CHECKOUT } from "../host/binary.ts"
import { readExport } from "./export-file.ts"
import type { V1Export } from "./formats.ts"

/** Other people's real sessions, which are kept beside the checkout and not in it. */
const FOLDER = "../shared/sessions"
const EXTENSION = ".json.gz"

/** The names of the recorded sessions. Without their folder it says so and gives none: use it with `test.skipIf`. */
export function recordedSessionNames(): string[] {
  if (!existsSync(join(CHECKOUT, FOLDER))) {
    console.warn(`Skipping the tests on recorded sessions: ${FOLDER} is absent.`)
    return []
  }
  return readdirSync(join(CHECKOUT, FOLDER))
    .filter((file) => file.endsWith(EXTENSION))
    .map((file) => file.slice(0, -EXTENSION.length))
    .sort()
}

export function recordedSession(name: string): Promise<V1Export> {
  return readExport(join(CHECKOUT, FOLDER, name + EXTENSION)) as Promise<V1Export>
}
