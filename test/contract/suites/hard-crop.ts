import { expect, test } from "bun:test"
import { type Host, startsWith } from "../../../harness/index.ts"
import { CROP_TOP, fatSession, nextStubs } from "../fat-session.ts"

const PURGE = `${CROP_TOP} --purge`

/** For a host with `hardCrop` on. */
export function hardCrops(host: Host): void {
  const stored = async (id: string) => JSON.stringify(await host.exportSession(id))
  const isCleared = async (id: string) => (await stored(id)).includes('"compacted":')

  if (host.kind === "v2") {
    test("hardCrop says that the host has no such API, and crops all the same", async () => {
      const id = await fatSession(host)
      expect(await host.command(id, CROP_TOP)).toContain("no such API")
      expect(await nextStubs(host, id)).toEqual([true, false])
    })

    return
  }

  test("hardCrop marks the result as cleared, and undo takes that back on its own side of a fork", async () => {
    const id = await fatSession(host)
    const before = host.provider.last()
    await host.command(id, CROP_TOP)
    expect(await nextStubs(host, id)).toEqual([true, false])
    const fork = await host.fork(id)
    await host.command(fork, "/ctree undo")
    expect([await isCleared(id), await isCleared(fork)]).toEqual([true, false])
    expect(startsWith(await host.turn(fork, "undone"), before)).toBe(true)
    await host.command(fork, "/ctree redo")
    expect(await isCleared(fork)).toBe(true)
  })

  test("--purge needs its own confirmation, erases the result, and cannot be undone", async () => {
    const id = await fatSession(host)
    expect(await host.command(id, PURGE)).toMatch(/cannot be undone.*--yes/s)
    expect(await stored(id)).toContain("FAT")
    await host.command(id, `${PURGE} --yes`)
    expect(await stored(id)).not.toContain("FAT")
    expect(await host.command(id, "/ctree undo")).toContain("cannot be undone")
    expect(await nextStubs(host, id)).toEqual([true, false])
  })
}
