import { expect, test } from "bun:test"
import { CheckpointEditor } from "../../src/host/v2/server/checkpoint-editor.ts"
import { MirrorCache } from "../../src/host/v2/server/mirror-cache.ts"
import { editRequest } from "../../src/host/v2/server/requests.ts"
import { fat } from "../story.ts"
import { call, messagesOf, step, user } from "../unit/v2-rows.ts"
import { useWorlds } from "../unit/world/index.ts"

const newWorld = useWorlds()

test("when V2 cannot say which message is which, crops still hold, and the user and the doctor are told", async () => {
  const world = newWorld()
  world.story.turn("first", fat).turn("FORGET").turn("last")
  await world.crop(fat, "FORGET")
  const turn = (at: number, ask: string, output: string) => [
    user(at, ask),
    step(at + 1, [call(output)]),
    step(at + 2, [`done: ${ask}`]),
  ]
  const messages = messagesOf([...turn(1, "first", fat), ...turn(4, "FORGET", "ok"), user(7, "last")])
  const request = { sessionID: world.here, model: world.story.model, system: [], tools: {}, messages }
  const mirrors = new MirrorCache(() => Promise.reject(new Error("database is locked")))
  await editRequest(
    { half: world.half, mirrors, checkpoints: new CheckpointEditor(undefined, () => {}) },
    request,
    "turn",
  )

  const sent = JSON.stringify(request.messages)
  expect(["output 1:", "FORGET", "[cropped", "done: first"].map((part) => sent.includes(part))).toEqual([
    false,
    false,
    true,
    true,
  ])
  expect(world.notices).toEqual([expect.stringContaining("database is locked")])
  expect(await world.ctree("doctor")).toContain("database is locked")
})
