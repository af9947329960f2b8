import { afterEach, beforeEach } from "bun:test"
import { removeFolder } from "../../../harness/cleanup.ts"
import { World, type WorldOptions } from "./world.ts"

export { ESC } from "./scripted-ui.ts"
export { count, type World, wire } from "./world.ts"

/** Call once in a test file. The clock moves a millisecond at each look, so no two things happen at once. */
export function useWorlds(): (options?: WorldOptions) => World {
  const realNow = Date.now
  const worlds: World[] = []
  beforeEach(() => {
    let now = Date.UTC(2026, 8, 1, 9)
    Date.now = () => now++
  })
  afterEach(() => {
    Date.now = realNow
    for (const world of worlds.splice(0)) removeFolder(world.folder)
  })
  return (options) => {
    const world = new World(options)
    worlds.push(world)
    return world
  }
}
