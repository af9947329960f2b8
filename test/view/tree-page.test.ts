import { describe, expect, spyOn, test } from "bun:test"
import { commandTable } from "../../src/app/commands/table.ts"
import type { LiveHost } from "../../src/app/ports.ts"
import type { Entry } from "../../src/core/transcript/entry.ts"
import { type Request, TreePage } from "../../src/tui/tree-page.ts"
import { WidgetLoader } from "../../src/tui/widget-loader.ts"
import { sessionIn } from "../../src/view/outline/sessions.ts"
import { plainText } from "../../src/view/terminal/line.ts"
import { useWorlds, type World } from "../unit/world/index.ts"
import { snapshotOf } from "./screen.ts"

const newWorld = useWorlds()

/** Nothing in a world waits for more than promises. */
const quiet = () => Bun.sleep(5)

/** The world's host, with events that a test sends by hand. */
function liveHost(world: World) {
  const followers = new Set<(entries: readonly Entry[]) => void>()
  const watchers = new Set<(id: string) => void>()
  const host: LiveHost = Object.assign(Object.create(world.host), {
    recent: async (id: string) => (await host.transcript(id)).slice(-6),
    follow(id: string, listener: (entries: readonly Entry[]) => void) {
      listener(world.host.get(id).story.entries)
      followers.add(listener)
      return () => followers.delete(listener)
    },
    onSessionChange(listener: (id: string) => void) {
      watchers.add(listener)
      return () => watchers.delete(listener)
    },
  })
  const tell =
    <News>(listeners: Set<(news: News) => void>) =>
    (news: News) => {
      for (const listener of listeners) listener(news)
      return quiet()
    }
  return { host, stream: tell(followers), changed: tell(watchers), listeners: () => followers.size + watchers.size }
}

function open(world: World, live = liveHost(world)) {
  const heard: (Request | "left")[] = []
  const page = new TreePage({
    sources: { host: live.host, journals: world.app.journals },
    session: world.here,
    commands: commandTable({}),
    onRequest: (request) => heard.push(request),
    onLeave: () => heard.push("left"),
  })
  const stop = page.start(() => {})
  page.resize(120, 30)
  return { ...live, page, stop, heard, text: () => page.lines().map(plainText).join("\n") }
}

async function branched() {
  const world = newWorld()
  world.story.turn("start")
  const side = await world.branch("side")
  world.story.turn("side work")
  world.here = world.trunk
  return { world, side }
}

describe("a page", () => {
  test("takes a search that is typed before the session has been read as text", async () => {
    const { page, text } = open((await branched()).world)
    page.press("search")
    expect(page.isTyping).toBe(true)
    page.type({ text: "side work" })
    await quiet()
    expect(text()).toMatch(/T2 side work[\s\S]*\/side work/)
  })

  test("leaves nothing listening when it stops, and follows again if the host brings it back", async () => {
    const { world } = await branched()
    const { page, stop, listeners, text } = open(world)
    await quiet()
    stop()
    expect(listeners()).toBe(0)
    world.story.turn("meanwhile")
    page.start(() => {})
    await quiet()
    expect(text()).toContain("meanwhile")
  })

  test("does not list the sessions again for each step of a stranger or a subagent, but finds a new fork", async () => {
    const { world } = await branched()
    const stranger = world.newSession()
    const { changed, text } = open(world)
    await quiet()
    const subagent = world.newSession({ parentID: world.trunk })
    await changed(subagent)
    const listings = spyOn(world.app.journals, "wholeTree")
    for (const id of [stranger, subagent, world.trunk]) await changed(id)
    expect(listings).not.toHaveBeenCalled()
    await changed((await world.host.fork(world.trunk, undefined)).id)
    expect(text()).toContain("2 branches")
  })

  test("tells of a branch that cannot be read, does not show it as empty, and reads it when it changes", async () => {
    const { world, side } = await branched()
    const live = liveHost(world)
    const reads = spyOn(live.host, "recent").mockRejectedValueOnce(new Error("timed out"))
    const { text, changed } = open(world, live)
    await quiet()
    expect(text()).toContain("could not be read: timed out")
    expect(text()).not.toContain("0 turns")
    expect(reads).toHaveBeenCalledTimes(1)
    await changed(side)
    expect(text()).toContain("1 turn")
  })

  test.each([
    ["laid out", { calls: undefined }],
    ["drawn", { status: "failed", text: "", error: 404 }],
  ])("says so, and can be left, when a message cannot be %s", async (_, damage) => {
    const world = newWorld()
    const { entries } = world.story.turn("start")
    const { page, stream, heard, text } = open(world)
    await quiet()
    await stream(entries.with(-1, { ...entries.at(-1), ...damage } as unknown as Entry))
    expect(text()).toContain("The screen could not be drawn")
    page.press("back")
    expect(heard).toEqual(["left"])
  })
})

test("the gauge by the prompt equals the header's right after a compaction", async () => {
  const world = newWorld({ fixed: 9000 })
  world.story.times(5, (story, number) => story.turn(`question ${number}`)).compact(undefined, { keepTurns: 3 })
  const loader = new WidgetLoader({ host: liveHost(world).host, journals: world.app.journals }, world.here)
  expect((await loader.read()).session.gauge).toEqual(sessionIn(await snapshotOf(world)).gauge)
})
