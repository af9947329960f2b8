import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { CHECKOUT } from "../host/binary.ts"
import { readExport } from "./export-file.ts"
import type { V1Export } from "./formats.ts"
import { variedSession } from "./varied.ts"

/** Other people's real sessions, which are kept beside the checkout and not in it. */
const FOLDER = join(CHECKOUT, "../shared/sessions")
const EXTENSION = ".json.gz"

export interface Sample {
  readonly name: string
  readonly origin: "made" | "recorded"
  load(): Promise<V1Export>
}

/** Whole sessions to test on: a few that are made here, and the recorded ones where their folder exists. */
export function sampleSessions(): Sample[] {
  const files = existsSync(FOLDER) ? readdirSync(FOLDER).filter((file) => file.endsWith(EXTENSION)) : []
  return [
    ...[1, 2, 3, 4].map(
      (seed): Sample => ({ name: `varied-${seed}`, origin: "made", load: async () => variedSession(seed) }),
    ),
    ...files.sort().map(
      (file): Sample => ({
        name: file.slice(0, -EXTENSION.length),
        origin: "recorded",
        load: () => readExport(join(FOLDER, file)) as Promise<V1Export>,
      }),
    ),
  ]
}
