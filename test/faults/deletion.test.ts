import { describe, expect, test } from "bun:test"
import { existsSync } from "node:fs"
import { serverHalf } from "../../src/app/server-half.ts"
import { fat } from "../story.ts"
import { useWorlds, type World } from "../unit/world/index.ts"

const newWorld = useWorlds()

function remove(world: World, id: string, half = world.half) {
  const { info } = world.host.get(id)
  world.host.stored.delete(id)
  return half.sessionDeleted(world.host.generation === "v1" ? info : id)
}

describe.each(["v1", "v2"] as const)("on %s", (generation) => {
  async function forked() {
    const world = newWorld({ generation })
    world.story.turn("first", fat).turn("second")
    await world.crop(fat)
    return { world, fork: await world.nativeFork() }
  }

  test("another project's server half keeps the journal of a fork that was never opened", async () => {
    const { world, fork } = await forked()
    const host = Object.assign(Object.create(world.host), { directory: "/other", sessions: async () => [] })
    const other = serverHalf({ host, options: {}, emit() {} }, world.openStore)
    await remove(world, world.trunk, other)
    expect(await world.restart().reads(fork)).toContain("[cropped")
    await remove(world, fork, other)
    expect([existsSync(world.journalPath), world.notices]).toEqual([false, []])
  })

  test("a fork of a deleted fork keeps its crops, although neither was ever opened", async () => {
    const { world, fork } = await forked()
    const second = await world.nativeFork(fork)
    await remove(world, fork)
    await remove(world, world.trunk)
    expect(await world.restart().reads(second)).toContain("[cropped")
  })

  test("the journal stays if the host cannot list its sessions", async () => {
    const { world } = await forked()
    world.host.allSessions = () => Promise.reject(new Error("no list"))
    await remove(world, world.trunk)
    expect([existsSync(world.journalPath), world.notices]).toEqual([true, [expect.stringContaining("no list")]])
  })
})
