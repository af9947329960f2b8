import type { Host } from "../harness/host/host.ts"
import { PROJECT_FILES, RUN_TESTS } from "./project.ts"
import { type Branch, story, TITLE, type Turn } from "./story.ts"

export const DEMO_OPTIONS = { files: { enabled: true }, worktree: { check: RUN_TESTS } }

export interface Sample {
  /** The trunk's session id. */
  trunk: string
  /** Session ids by branch name. */
  branches: Record<string, string>
}

export interface SampleOptions {
  /** `false` drops the model's pauses, which take a few seconds and give the steps their different durations. */
  paced?: boolean
}

/** Writes the sample project into the host's folder and plays the sample session through the host. */
export async function buildSample(host: Host, { paced = true }: SampleOptions = {}): Promise<Sample> {
  writeProject(host)
  const sample: Sample = { trunk: await host.createSession(TITLE), branches: {} }
  const hasPlugin = (await host.commands()).includes("ctree")

  async function play(session: string, { user, steps }: Turn, model?: Branch["model"]) {
    const script = paced ? steps : steps.map((step) => ({ ...step, delayMs: 0 }))
    const { violation } = await host.turn(session, user, script, { model })
    if (violation) throw new Error(`The provider refused a request of the sample session: ${violation}`)
  }

  for (const chapter of story(host.tools)) {
    await play(sample.trunk, chapter)
    for (const { name, model, turns } of chapter.branches ?? []) {
      const fork = await host.fork(sample.trunk)
      // In a fresh fork this names the fork, which works even where a plugin cannot fork by itself.
      if (hasPlugin) await host.command(fork, `/ctree branch ${name}`)
      for (const turn of turns) await play(fork, turn, model)
      sample.branches[name] = fork
      // What the branch wrote stays with it, and comes back when the user switches to it with its files.
      if (hasPlugin && turns.some(writes)) await host.command(sample.trunk, "/ctree files --apply")
    }
  }
  return sample
}

const writes = ({ steps }: Turn) => steps.some(({ calls = [] }) => calls.some(({ name }) => name === "write"))

function writeProject({ home }: Host): void {
  for (const [path, content] of Object.entries(PROJECT_FILES)) home.writeFile(path, content)
  home.commit("Import bank statements")
}
