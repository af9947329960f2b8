import { expect, test } from "bun:test"
import { fat, MINI, text } from "../story.ts"
import { count, ESC, useWorlds, type World } from "./world/index.ts"

const newWorld = useWorlds()

function threeTurns(options = {}) {
  const world = newWorld(options)
  world.story.turn("first").turn("second", fat).turn("third")
  world.host.drafter = () => "## Goal\nWhat was tried."
  return world
}

const to = (world: World, said: string) => ({ kind: "jump", session: world.here, key: world.story.key(said) }) as const

test("one picker has three answers, and Esc does nothing", async () => {
  const world = threeTurns()
  await world.act(to(world, "second"), ESC)
  expect(world.ui.questions).toMatchObject([
    {
      title: "Fork & prefill this turn?",
      choices: ["No summary", "Summarize everything below this point", "Summarize with a custom prompt"],
    },
  ])
  expect(world.host.log).toEqual([])
})

test("a user message is redone: the fork ends before it, with its text prefilled", async () => {
  const world = threeTurns()
  await world.act(to(world, "second"), "No summary")
  expect(world.ui.prefill).toBe("second")
  expect(await world.reads()).toEndWith("done: first")
})

test("the first message can be redone, in an empty fork that takes the summary", async () => {
  const world = threeTurns()
  await world.act(to(world, "first"), "Summarize everything")
  world.story.user("again")
  expect((await world.request()).map(({ kind }) => kind)).toEqual(["note", "user"])
})

test("a result is continued from, with its step kept", async () => {
  const world = threeTurns()
  await world.act(to(world, fat), "No summary")
  expect(world.story.entries).toHaveLength(5)
  expect(world.ui.prefill).toBeUndefined()
})

test("the order is stop, draft, move, inject, and only the abandoned tail is summarised", async () => {
  const world = threeTurns()
  world.story.user("fourth").streaming("half a rep")
  await world.act(to(world, "second"), "Summarize everything")
  expect(world.host.log).toEqual(["stop", "draft", "fork", "post", "goTo"])
  expect(world.host.drafts[0]?.prompt).toMatch(/^<transcript>\nUser: second.*half a rep/s)
  expect(count(await world.reads(), "What was tried.")).toBe(1)
  expect(await world.reads(world.trunk)).not.toContain("What was tried.")
})

test("a cancelled custom prompt goes back to the choices, and a given one reaches the drafter", async () => {
  const world = threeTurns()
  await world.act(to(world, "third"), "Summarize with", ESC, "Summarize with", "the failing test")
  expect(world.host.drafts[0]?.prompt).toEndWith("The user adds: the failing test")
})

test("the drafter reads the edited view", async () => {
  const world = threeTurns()
  await world.crop(fat)
  await world.act(to(world, "second"), "Summarize everything")
  expect(world.host.drafts[0]?.prompt).toContain("[cropped")
  expect(world.host.drafts[0]?.prompt).not.toContain("quick brown fox")
})

test("a switch to a sibling summarises the branch's own turns and forks nothing", async () => {
  const world = threeTurns()
  const a = await world.branch("a")
  world.here = world.trunk
  await world.branch("b")
  world.story.turn("only in b")
  await world.act({ kind: "jump", session: a }, "Summarize what you are leaving")
  expect(world.here).toBe(a)
  expect(world.host.drafts[0]?.prompt).toStartWith("<transcript>\nUser: only in b")
  expect(world.host.stored.size).toBe(3)
  expect(await world.reads()).toEndWith("What was tried.")
  await world.run("undo", true)
  expect(await world.reads(a)).not.toContain("What was tried.")
})

test("a summary lands at the destination's tip, even if that moved during the draft", async () => {
  const world = threeTurns()
  const trunk = world.story
  await world.branch("a")
  world.story.turn("side")
  world.host.drafter = () => trunk.turn("meanwhile") && "What was tried."
  await world.act({ kind: "jump", session: world.trunk }, "Summarize what")
  expect(await world.reads()).toEndWith("What was tried.")
})

test("with jumpSummary never, or nothing left behind, it is a plain confirmation", async () => {
  const never = threeTurns({ options: { jumpSummary: "never" } })
  await never.act(to(never, "second"), true)
  expect(never.host.log).toEqual(["fork", "goTo"])

  const world = threeTurns()
  await world.branch("fresh")
  await world.act({ kind: "jump", session: world.trunk }, true)
  expect(world.here).toBe(world.trunk)
})

test("Enter on the current tip just returns to the session", async () => {
  const world = threeTurns()
  await world.act(to(world, "done: third"))
  expect(world.host.log).toEqual(["goTo"])
})

function editedInTurnThree() {
  const world = newWorld()
  world.story.turn("first").turn("second").user("third").tool("edit", "ok", "/project/src/db.ts")
  world.story.fail("write", "denied", "/project/never.ts").reply("edited", { files: ["/project/made-by-bash.txt"] })
  return world
}

test("files changed on the side being left are listed, and the model can be told", async () => {
  const world = editedInTurnThree()
  await world.act(to(world, "second"), "No summary", "Tell the model")
  expect(world.ui.questions[0]?.text).toContain(
    "2 files changed there and will stay as on disk: made-by-bash.txt, src/db.ts",
  )
  expect(await world.reads()).toEndWith("made-by-bash.txt, src/db.ts")
})

test("a summary lists the files itself, so nothing more is asked", async () => {
  const world = editedInTurnThree()
  await world.act(to(world, "second"), "Summarize everything")
  expect(await world.reads()).toContain("still changed on disk\nmade-by-bash.txt, src/db.ts")
})

test("a jump over turns that only read has no word about files", async () => {
  const world = newWorld()
  world.story.turn("first").turn("second", "contents", "read")
  await world.act(to(world, "second"), "No summary")
  expect(JSON.stringify([world.ui.questions, world.ui.said])).not.toMatch(/file/i)
})

test("a jump to before a compaction shows the size that it will send, and warns if that does not fit", async () => {
  const world = newWorld()
  world.story.turn("first", text(50_000)).turn("second").compact().switchTo(MINI).turn("third")
  await world.act(to(world, "second"), ESC)
  expect(world.ui.questions[0]?.text).toMatch(/send ~53k tokens\.\n⚠ That does not fit/)
})

test("undo goes back to where the jump began, and redo returns", async () => {
  const world = threeTurns()
  await world.act(to(world, "second"), "No summary")
  const fork = world.here
  await world.run("undo", true)
  expect([world.here, await world.status(fork)]).toEqual([world.trunk, "abandoned"])
  await world.run("redo")
  expect([world.here, await world.status(fork)]).toEqual([fork, "open"])
})

test("a deleted session's messages can still be jumped to from its fork", async () => {
  const world = threeTurns()
  const intent = to(world, "second")
  await world.branch("a")
  world.host.stored.delete(world.trunk)
  expect(await world.act({ kind: "jump", session: world.trunk })).toContain("deleted")
  await world.act(intent, "No summary")
  expect(await world.reads()).toEndWith("done: first")
})
