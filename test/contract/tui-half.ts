import { EventEmitter } from "node:events"
import { dirname } from "node:path"
import { createOpencodeClient } from "@opencode-ai/sdk/v2/client"
import type { Host } from "../../harness/index.ts"
import { type App, loadSession } from "../../src/app/app.ts"
import { runCommand, runIntent } from "../../src/app/commands/run.ts"
import type { FilesAnswer } from "../../src/app/flows/swap.ts"
import { tuiJournalService } from "../../src/app/journal/remote-service.ts"
import type { Ui } from "../../src/app/ports.ts"
import type { Intent } from "../../src/core/index.ts"
import { connectV1 } from "../../src/host/v1/tui/connect.ts"
import { connectV2 } from "../../src/host/v2/tui/connect.ts"
import type { Client, TuiContext } from "../../src/host/v2/types.ts"

export const v1Client = ({ server, home }: Host) =>
  createOpencodeClient({ baseUrl: server.url, directory: home.project, headers: server.headers })

/** Our TUI half with no terminal: given a client and events, as the host's TUI gives them. It ends with the server. */
export const connectTuiHalf = (host: Host) => (host.kind === "v1" ? toV1(host) : toV2(host))

async function toV1(host: Host) {
  const client = v1Client(host)
  const on = await relay((await client.global.event({ sseMaxRetryAttempts: 1 })).stream)
  const event = {
    on: (type: string, listener: (event: unknown) => void) =>
      on(({ payload }) => payload.type === type && listener(payload)),
  }
  const tui = { client, event, state: { path: { directory: host.home.project } } }
  return connectV1(tui as Parameters<typeof connectV1>[0])
}

async function toV2({ server, home }: Host) {
  const plugin = dirname(Bun.resolveSync("@opencode/plugin", import.meta.dir))
  const { OpenCode } = await import(Bun.resolveSync("@opencode/client", plugin))
  const client: Client = OpenCode.make({ baseUrl: server.url, headers: server.headers })
  const on = await relay(client.event.subscribe({}))
  const listen: TuiContext["data"]["listen"] = (listener) => on((details) => listener({ details }))
  return connectV2({
    client,
    app: { version: "2" },
    location: { directory: home.project },
    data: { listen, session: { get: () => undefined } },
    ui: { router: { current: () => ({ type: "home" }) } },
  } as unknown as TuiContext)
}

/** Waits for the stream's first event, and gives a way to hear the rest. */
async function relay<Event>(stream: AsyncIterable<Event>) {
  const events = new EventEmitter().setMaxListeners(0)
  const connected = new Promise((resolve) => events.once("event", resolve))
  void (async () => {
    for await (const event of stream) events.emit("event", event)
  })().catch(() => {})
  await connected
  return (listener: (event: Event) => void) => {
    events.on("event", listener)
    return () => void events.off("event", listener)
  }
}

/** A user at the TUI, who says yes to every question and takes the first choice. */
export async function tuiUser(host: Host) {
  const connection = await connectTuiHalf(host)
  const journals = tuiJournalService(connection, () => {
    throw new Error("The server half did not answer.")
  })

  /** Gives what a flow said, and the session that the user is in afterwards. */
  async function act(session: string, flow: (app: App) => Promise<void>, files?: FilesAnswer, saved?: string) {
    const outcome = { said: "", session }
    const say = (text: string) => {
      outcome.said += `${text}\n`
    }
    const ui: Ui = {
      actor: "tui",
      mayStopReply: true,
      requireUser() {},
      say,
      show: async (_, text) => say(text),
      confirm: async () => true,
      choose: async (_, choices) => choices[0]?.value,
      async chooseWith(_, [first], text, setting) {
        const isRepeat = outcome.said.includes("the files would change")
        say(text)
        const chosen = setting.choices.find(({ value }) => value === files) ?? setting
        return first && !isRepeat ? { answer: first.value, setting: chosen.value } : undefined
      },
      ask: async () => undefined,
      edit: async () => saved,
      rescue: () => "",
      during: (_, task) => task({ signal: new AbortController().signal, detail() {} }),
      async goTo(id) {
        outcome.session = id
        return true
      },
      openScreen: () => false,
    }
    await flow({ host: connection.host, journals, ui })
    return outcome
  }

  /** Runs a command by its id. */
  const run = (command: string, session: string, args = "", files?: FilesAnswer) =>
    act(session, (app) => runCommand(app, command, session, args), files)

  const jump = (session: string, to: { session: string; key?: string }, files?: FilesAnswer) =>
    act(session, (app) => runIntent(app, session, { kind: "jump", ...to }), files)

  /** A key on a row of the screen. `saved` is what the user saves if an editor opens. */
  const press = (session: string, intent: Intent, saved?: string) =>
    act(session, (app) => runIntent(app, session, intent), undefined, saved)

  const load = (session: string) => loadSession({ host: connection.host, journals }, session)

  /** Pins the first prompt or result that holds `marker`. */
  async function pin(session: string, marker: string): Promise<void> {
    const [target] = (await host.messages(session)).flatMap(({ role, text, tools, created }) => [
      ...(role === "user" && text.includes(marker) ? [`${created}u0`] : []),
      ...tools.flatMap(({ output }, place) => (output.includes(marker) ? [`${created}a0.${place}`] : [])),
    ])
    const { said } = await act(session, (app) => runIntent(app, session, { kind: "pin", target: target ?? "" }))
    if (!said.startsWith("Pinned")) throw new Error(`${marker} was not pinned: ${said}`)
  }

  async function branch(session: string, args: string): Promise<string> {
    const outcome = await run("branch", session, args)
    if (outcome.session === session) throw new Error(`No branch was made: ${outcome.said}`)
    return outcome.session
  }

  /** Branches, works there, and merges with `record` as the model's draft. Gives the branch. */
  async function decide(trunk: string, record: string, branchArgs = "side"): Promise<string> {
    const side = await branch(trunk, branchArgs)
    await host.turn(side, "side work")
    host.provider.script(`## Outcome\n${record}`)
    const { said, session } = await run("merge", side)
    if (session !== trunk) throw new Error(`The merge did not land: ${said}`)
    return side
  }

  return { journals, run, jump, press, load, pin, branch, decide }
}

export type TuiUser = Awaited<ReturnType<typeof tuiUser>>
