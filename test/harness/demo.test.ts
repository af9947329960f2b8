import { describe, expect, test } from "bun:test"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { gzipSync } from "node:zlib"
import { readArguments } from "../../demo/arguments.ts"
import { openFile } from "../../demo/open-file.ts"
import { demoResponder } from "../../demo/replies.ts"
import { buildSample } from "../../demo/sample.ts"
import { HOSTS, syntheticSession, tempFolder, toV2Export, useHost } from "../../harness/index.ts"

describe("the demo's arguments", () => {
  const folder = tempFolder()
  const session = syntheticSession(5, { title: "Grüße 世界" })
  const json = JSON.stringify(session, null, 2)
  const windows = `\ufeff${json.replaceAll("\n", "\r\n")}`

  function file(content: string | Buffer): string {
    const path = join(folder, crypto.randomUUID())
    writeFileSync(path, content)
    return path
  }

  test("choose V2 unless a flag or the file says otherwise", async () => {
    expect(await readArguments([])).toEqual({ kind: "v2" })
    expect(await readArguments(["--v1"])).toEqual({ kind: "v1" })
    expect(await readArguments([file(JSON.stringify(toV2Export(session)))])).toMatchObject({ kind: "v2" })
    expect(await readArguments(["--v2", file(json)])).toMatchObject({ kind: "v2" })
  })

  test.each([
    ["plain", json],
    ["gzipped", gzipSync(json)],
    ["with a byte order mark and CRLF", windows],
    ["in UTF-16", Buffer.from(windows, "utf16le")],
    ["after V1's progress line", `Exporting session: ses_1\n${json}`],
  ])("read an export that is %s", async (_, content) => {
    expect(await readArguments([file(content)])).toEqual({ kind: "v1", file: session })
  })

  test.each([
    ["does not exist", [join(folder, "absent")]],
    ["is a folder", [folder]],
    ["is empty", [file("")]],
    ["is not JSON", [file("hello")]],
    ["is not complete JSON", [file(json.slice(0, 200))]],
    ["is a damaged gzip file", [file(gzipSync(json).subarray(0, 50))]],
    ["is not an OpenCode export", [file("null")]],
    ["V1 cannot open it", ["--v1", file(JSON.stringify(toV2Export(session)))]],
    ["Unknown option", ["--v3"]],
    ["one file at most", ["a", "b"]],
  ])("say when: %s", async (message, args) => {
    await expect(readArguments(args)).rejects.toThrow(message)
  })
})

describe.each(HOSTS)("the demo's sessions on %s", (kind) => {
  const host = useHost(kind, { plugin: false })

  test("the sample's tools do what its model says they did, and the model carries on", async () => {
    const { trunk, branches } = await buildSample(host, { paced: false })
    expect(Object.keys(branches)).toHaveLength(3)
    const tools = (await host.messages(trunk)).flatMap((message) => message.tools)
    expect(tools.flatMap(({ output }) => / fail (\d)/.exec(output)?.[1] ?? [])).toEqual(["2", "1", "0"])
    expect(tools.filter(({ status }) => status === "error")).toHaveLength(1)
    const reads = tools.filter(({ name }) => name === "read")
    expect(reads.slice(0, -1).filter(({ output }) => output.length > 42_000)).toHaveLength(1)

    host.provider.respond(demoResponder(host, true))
    await host.prompt(trunk, "Run the tests again")
    expect((await host.messages(trunk)).at(-1)?.text).toBe("3 tests pass and 0 fail.")
  })

  /** A prompt with an image at this address. */
  function withImage(url: string) {
    const file = syntheticSession(5)
    const [{ info, parts }] = file.messages
    const image = { type: "file", mime: "image/png", filename: "shot.png", url }
    parts.push({ ...image, id: `${parts[0].id}z`, sessionID: info.sessionID, messageID: info.id })
    return file
  }

  test.each(["data:image/png;base64,iVBORw0KGgo[REDACTED]AAA=", "[redacted:file-url:prt_1]"])(
    "an export whose image is %s opens, and the model gets a stand-in",
    async (url) => {
      const id = await openFile(host, withImage(url))
      const { status, raw } = await host.turn(id, "go on")
      expect([status, raw.includes("iVBORw0KGgo"), /redacted/i.test(raw)]).toEqual([200, true, false])
    },
  )

  test("an export that the host refuses is not quoted", async () => {
    const file = syntheticSession(5)
    Object.assign(file.messages[1].info, { cost: "PRIVATE-WORDS" })
    const error = await openFile(host, file).catch(String)
    expect(error).toMatch(/could not import the file.*Export the session again/)
    expect(error).not.toContain("PRIVATE")
  })

  test("an export from a model and a parent that are not here can be carried on", async () => {
    const foreign = JSON.parse(JSON.stringify(syntheticSession(10)).replaceAll('"mock"', '"elsewhere"'))
    const id = await openFile(host, { ...foreign, info: { ...foreign.info, parentID: "ses_absent" } })
    expect((await host.turn(id, "go on")).text).toContain("Answer 2")
  })
})
