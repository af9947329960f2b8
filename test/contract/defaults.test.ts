import { afterEach, describe, expect } from "bun:test"
import { HOSTS, useHost } from "../../harness/index.ts"
import { commands } from "./suites/commands.ts"
import { cropping } from "./suites/crop.ts"
import { forks } from "./suites/fork.ts"
import { losses } from "./suites/losses.ts"
import { prunes } from "./suites/prune.ts"
import { reasoning } from "./suites/reasoning.ts"
import { recalling } from "./suites/recall.ts"
import { records } from "./suites/records.ts"
import { requests } from "./suites/requests.ts"
import { restart } from "./suites/restart.ts"

/** These need no option, so they share one host. Run one by its name, as in `-t "v2 forks"`. */
const SUITES = { requests, commands, cropping, forks, reasoning, prunes, recalling, records, losses, restart }

describe.each(HOSTS)("with no options on %s", (kind) => {
  const host = useHost(kind)
  afterEach(() => expect(host.provider.violations).toEqual([]))
  for (const [name, suite] of Object.entries(SUITES)) describe(name, () => suite(host))
})
