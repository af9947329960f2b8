// The view over the real flows and journal.
import { parseOptions } from "../../src/app/options.ts"
import { Tree } from "../../src/core/journal/tree.ts"
import type { TreeSnapshot } from "../../src/core/screen.ts"
import type { Entry } from "../../src/core/transcript/entry.ts"
import { MODELS } from "../story.ts"
import type { World } from "../unit/world/index.ts"

export { Screen } from "../../harness/screen.ts"

const SETTINGS = { models: MODELS, options: parseOptions({}).options, directory: "/project" }

/** One session with no journal. */
export const plainSnapshot = (entries: readonly Entry[], title = "Fix the build"): TreeSnapshot => ({
  ...SETTINGS,
  tree: new Tree("ses", []),
  current: "ses",
  infos: new Map([["ses", { id: "ses", title, created: 0 }]]),
  transcripts: new Map([["ses", entries]]),
})

/** Everything in the world, as seen from the session that the user is in. */
export async function snapshotOf(world: World, alsoLoad: readonly string[] = []): Promise<TreeSnapshot> {
  const infos = await world.host.sessions()
  const ids = [...infos.map(({ id }) => id), ...alsoLoad]
  return {
    ...SETTINGS,
    tree: await world.tree(),
    current: world.here,
    infos: new Map(infos.map((info) => [info.id, info])),
    transcripts: new Map(ids.map((id) => [id, world.host.get(id).story.entries])),
  }
}
