import { expect, test } from "bun:test"
import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { tempFolder } from "../../harness/cleanup.ts"
import { toModel as v1Model } from "../../src/host/v1/catalog.ts"
import { toModel as v2Model } from "../../src/host/v2/models.ts"
import { managedFolder, readConfigDocuments } from "../../src/host/v2/server/config-files.ts"

const buffer = (value: unknown) => JSON.stringify({ compaction: { buffer: value } })

async function onV2(files: Record<string, string>, env = {}) {
  const root = tempFolder("config")
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  const config = await readConfigDocuments(join(root, "app/sub"), { XDG_CONFIG_HOME: root, ...env }, join(root, "etc"))
  return v2Model({ limit: { context: 200_000, output: 8000 }, cost: [] } as never, config)
}

test.each<[string, Record<string, string>, object, number | undefined]>([
  ["V1's name", { "app/opencode.json": '{"compaction":{"reserved":50000}}' }, {}, 150_000],
  ["both names", { "app/opencode.json": '{"compaction":{"buffer":"10%","reserved":50000}}' }, {}, 180_000],
  ["a BOM and comments", { "app/opencode.jsonc": '\ufeff// mine\r\n{"compaction":{"buffer":1000,},}' }, {}, 199_000],
  ["a wrong value", { "opencode/opencode.json": buffer(1000), "app/opencode.json": buffer("50k") }, {}, 199_000],
  ["a broken file", { "opencode/opencode.json": buffer(1000), "app/opencode.json": "{" }, {}, 199_000],
  ["a variable", { "app/opencode.json": '{"compaction":{"buffer":{env:ROOM}}}' }, { ROOM: "2000" }, 198_000],
  ["an included file", { "app/opencode.json": buffer("{file:room}"), "app/room": "25%\n" }, {}, 150_000],
  ["a .opencode folder", { "app/.opencode/opencode.json": buffer(1), "app/sub/opencode.json": buffer(2) }, {}, 199_999],
  ["project config off", { "app/opencode.json": buffer(1) }, { OPENCODE_DISABLE_PROJECT_CONFIG: "TRUE" }, 170_000],
  ["managed config", { "etc/opencode.json": buffer(9000) }, { OPENCODE_CONFIG_CONTENT: buffer(1) }, 191_000],
  [
    "auto off",
    { "etc/opencode.jsonc": '{"compaction":{"auto":false}}', "app/opencode.json": buffer(1) },
    {},
    undefined,
  ],
])("V2's server half reads %s", async (_name, files, env, point) => {
  expect((await onV2(files, env)).compactsAt).toBe(point)
})

test.each([
  [200_000, {}, 15_000],
  [32_000, {}, 6000],
  [200_000, { preserve_recent_tokens: 40_000 }, 40_000],
])("with a window of %d and %j, V1's compaction keeps %d tokens", (context, compaction, tokens) => {
  expect(v1Model({ limit: { context, output: 8000 } } as never, { compaction }, undefined).tailTokens).toBe(tokens)
})

test("the source names the file that decided", async () => {
  const { compactionSource } = await onV2({ "etc/opencode.json": buffer("20%"), "app/opencode.json": buffer(1) })
  expect(compactionSource).toMatch(/\(20%\) in .*etc.opencode\.json$/)
})

test("managed config is where each platform keeps it", () => {
  expect(["linux", "darwin", "win32"].map((platform) => managedFolder(platform, { ProgramData: "D:" }))).toEqual([
    "/etc/opencode",
    "/Library/Application Support/opencode",
    join("D:", "opencode"),
  ])
})

test.each([
  [{ context: 200e3, output: 64e3 }, { reserved: 50e3 }, undefined, 168e3],
  [{ context: 200e3, output: 64e3 }, {}, 60e3, 140e3],
  [{ context: 200e3, output: 0 }, {}, 4e3, 168e3],
  [{ context: 400e3, input: 272e3, output: 128e3 }, {}, undefined, 252e3],
  [{ context: 400e3, input: 272e3, output: 128e3 }, { reserved: 0 }, undefined, 272e3],
  [{ context: 0, output: 0 }, {}, undefined, undefined],
])("V1 with %j, %j and an output cap of %p compacts at %p", (limit, compaction, cap, point) => {
  expect(v1Model({ limit } as never, { compaction }, cap).compactsAt).toBe(point)
})
