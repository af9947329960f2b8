import { expect, test } from "bun:test"
import { filler, type Host, type ProviderRequest, startsWith } from "../../../harness/index.ts"
import { CROP_TOP, croppedSession, fatSession, nextStubs, stubsIn } from "../fat-session.ts"

/** The messages as they went over the wire. */
const wire = (request: ProviderRequest) => (request.body.messages as unknown[]).map((each) => JSON.stringify(each))

export function cropping(host: Host): void {
  test("the provider gets a stub, and storage keeps the result", async () => {
    const id = await fatSession(host)
    const before = host.provider.last()
    await host.command(id, CROP_TOP)
    const after = await host.turn(id, "go on")
    expect(stubsIn(after)).toEqual([true, false])
    expect(after.raw).not.toContain("FAT")
    expect(before.tokens - after.tokens).toBeGreaterThan(2_800)
    expect(JSON.stringify(await host.messages(id))).toContain("FAT")
  })

  test("without --apply it only previews", async () => {
    const id = await fatSession(host)
    expect(await host.command(id, "/ctree crop --top")).toContain("--apply")
    await host.command(id, "/ctree crop --top --apply --dry-run")
    expect(await nextStubs(host, id)).toEqual([false, false])
  })

  test.each(["mock/big", "mock-anthropic/big"])("a cropped image is not sent to %s", async (model) => {
    const id = await fatSession(host, host.tools.image(), { model })
    expect(host.provider.last().text).toContain("[media]")
    await host.command(id, CROP_TOP)
    const after = await host.turn(id, "go on")
    expect(stubsIn(after)).toEqual([true, false])
    expect(after.text).not.toContain("[media]")
  })

  test("a cropped failure leaves none of its error text", async () => {
    const id = await fatSession(host, host.tools.failure(`${"deep/".repeat(150)}LOST.txt`))
    expect(host.provider.last().results[0]?.text).toMatch(/not found|no such file/i)
    await host.command(id, CROP_TOP)
    const [result] = (await host.turn(id, "go on")).results
    expect(result?.text).toContain("[cropped")
    expect(result?.text).not.toMatch(/not found|no such file/i)
  })

  test("--auto spares small results, the latest of a tool and what --keep names", async () => {
    const id = await host.createSession()
    const { tools } = host
    const calls = [tools.result(filler(900)), tools.result(filler(900), "plan.md"), tools.result("small")]
    await host.turn(id, "read", [{ calls: [...calls, tools.shellResult(filler(900))] }, "read"])
    await host.turn(id, "next")
    await host.command(id, "/ctree crop --auto --apply --min-tokens 500 --older-than 1 --keep *plan.md")
    expect(await nextStubs(host, id)).toEqual([true, false, false, false])
  })

  test("requests only grow after a crop", async () => {
    const id = await croppedSession(host)
    const first = await host.turn(id, "one")
    expect(startsWith(await host.turn(id, "two", [{ calls: [host.tools.result("x")] }]), first)).toBe(true)
  })

  test("undo restores the request byte for byte, and redo the stub", async () => {
    const id = await fatSession(host)
    const before = host.provider.last()
    await host.command(id, CROP_TOP)
    const cropped = await host.turn(id, "cropped")
    await host.command(id, "/ctree undo")
    const undone = await host.turn(id, "undone")
    expect(wire(undone).slice(0, wire(before).length)).toEqual(wire(before))
    expect(undone.body.tools).toEqual(before.body.tools)
    await host.command(id, "/ctree redo")
    expect(wire(await host.turn(id, "redone")).slice(0, wire(cropped).length)).toEqual(wire(cropped))
  })

  test("when three turns reuse a call id only the cropped result changes, in a fork too", async () => {
    const id = await host.createSession()
    for (const content of [filler(3_000, "FAT"), "second", "third"]) {
      await host.turn(id, "read", [{ calls: [{ ...host.tools.result(content), id: "read_0" }] }, "read"])
    }
    const before = host.provider.last().results.map(({ text }) => text)
    await host.command(id, CROP_TOP)
    for (const session of [await host.fork(id), id]) {
      const after = (await host.turn(session, "go on")).results.map(({ text }) => text)
      expect(after).toEqual([expect.stringMatching(/^\[cropped/), ...before.slice(1)])
    }
  })

  test("the summariser reads the stub", async () => {
    const id = await fatSession(host)
    // Enough after it that neither host keeps the cropped turn as its tail.
    for (const marker of ["a", "b", "c"]) await host.turn(id, filler(9_000, marker))
    await host.command(id, CROP_TOP)
    await host.compact(id)
    expect(host.provider.last("compaction").text).toContain("[cropped")
    expect(host.provider.last("compaction").text).not.toContain("FAT")
    expect((await host.turn(id, "go on")).text).not.toContain("FAT")
  })

  test("the tail that a compaction keeps stays cropped", async () => {
    const id = await host.createSession()
    for (const marker of ["a", "b", "c"]) await host.turn(id, filler(9_000, marker))
    const calls = [host.tools.result(filler(1_000, "FAT")), host.tools.result("small")]
    await host.turn(id, "read both", [{ calls }, "read"])
    await host.command(id, CROP_TOP)
    await host.compact(id)
    for (const session of [await host.fork(id), id]) {
      const after = await host.turn(session, "go on")
      expect(after.text).toContain("Carry on with the scripted work")
      expect(after.text).toContain("[cropped")
      expect(after.text).not.toContain("FAT")
    }
  })
}
