import { describe, expect, test } from "bun:test"
import { copyText } from "../../src/core/transcript/copy.ts"
import type { Entry, NoteEntry } from "../../src/core/transcript/entry.ts"
import { toEntries } from "../../src/host/v2/entries.ts"
import { tailOf, withoutCopies } from "../../src/host/v2/server/checkpoint.ts"
import { CheckpointEditor } from "../../src/host/v2/server/checkpoint-editor.ts"
import type { Message, ServerContext, StoredSession } from "../../src/host/v2/types.ts"
import { call, step, synthetic, user } from "./v2-rows.ts"

const RECORD = copyText("◆ Decided\n\nUse the cache.", "e_1")
const COMPACTED = 100
const ENTRIES = toEntries([
  user(1, "old"),
  user(2, "look"),
  step(3, [call("SECRET"), call("PLAIN ".repeat(400))]),
  synthetic(4, RECORD),
  user(5, "detour"),
  synthetic(6, "[ctree]"),
  user(7, "last"),
])
const READ = '[Assistant tool call]: read({"path":"a"})'
const PLAIN = `${READ}\n[Tool result]: ${"PLAIN ".repeat(400).slice(0, 1250)}\n[truncated]`
const TAIL = [
  "[User]: look\n[Attached image/png: p.png]",
  `${READ}\n[Tool result]: SECRET\n${PLAIN}`,
  `[Synthetic context]: ${RECORD}`,
  "[User]: detour",
  "[Synthetic context]: [ctree]",
  "[User]: last",
].join("\n\n")
const EDITED = [
  "[User]: look\n[Attached image/png: p.png]",
  `${READ}\n[Tool result]: [cropped]\n${PLAIN}`,
  "[Synthetic context]: A detour.",
  "[User]: last",
].join("\n\n")

const note = (text: string, historic: boolean): NoteEntry => ({
  kind: "note",
  key: text,
  id: text,
  created: 0,
  text,
  historic,
})

const PROJECTED = ENTRIES.flatMap((entry): Entry[] => {
  if (entry.kind === "copy") return entry.action ? [note("the record", false)] : []
  if (entry.kind === "user") return entry.text === "detour" ? [note("A detour.", true)] : [entry]
  if (entry.kind !== "step") return [entry]
  return [{ ...entry, calls: entry.calls.map((one, place) => (place === 0 ? { ...one, stub: "[cropped]" } : one)) }]
})

const checkpoint = (id: string, recent = TAIL): Message => ({
  id,
  role: "user",
  content: [{ type: "text", text: `<summary>\nS\n</summary>\n\n<recent-context>\n${recent}\n</recent-context>` }],
  metadata: { recent, keepID: "msg_u2" },
})

function disk({ full = false } = {}) {
  const saved = new Map<string, unknown>()
  const storage = {
    async set(key: string, value: unknown) {
      if (full) throw new Error("Disk full")
      saved.set(key, value)
    },
    remove: async (key: string) => void saved.delete(key),
    scan: async ({ prefix }: { prefix: string }) => ({
      entries: [...saved].filter(([key]) => key.startsWith(prefix)).map(([key, value]) => ({ key, value })),
    }),
  }
  return { saved, start: (report = () => {}) => new CheckpointEditor(storage as ServerContext["storage"], report) }
}

const begin = (checkpoints: CheckpointEditor, projected = PROJECTED) =>
  checkpoints.begin("ses", COMPACTED, async () => ({ entries: ENTRIES, projected }))

async function compacted(checkpoints: CheckpointEditor, tail = TAIL): Promise<CheckpointEditor> {
  await begin(checkpoints)
  await checkpoints.finish("ses", async () => checkpoint("msg_c", tail))
  return checkpoints
}

const sentTail = async (checkpoints: CheckpointEditor, session = "ses", tail = TAIL) =>
  tailOf(await checkpoints.edit(session, checkpoint(`msg_${session}`, tail), COMPACTED))

describe("the tail of a V2 checkpoint", () => {
  test("is what the projection showed, without our copies", async () => {
    const edited = await (await compacted(disk().start())).edit("ses", checkpoint("msg_c"), COMPACTED)
    expect(edited.content).toEqual(checkpoint("msg_c", EDITED).content)
  })

  test("is the same after a restart and in a fork, and no tool output is stored for it", async () => {
    const { saved, start } = disk()
    await compacted(start())
    expect(await sentTail(start(), "fork")).toBe(EDITED)
    expect(JSON.stringify([...saved])).not.toMatch(/SECRET|PLAIN/)
  })

  test("is right when the next request comes before the compaction's last event", async () => {
    const checkpoints = disk().start()
    await begin(checkpoints)
    expect(await sentTail(checkpoints)).toBe(EDITED)
  })

  test("hides the same when a host flattens differently", async () => {
    const other = TAIL.replaceAll("[Tool result]: ", "<result> ").replaceAll("\n\n", "\n--\n")
    expect(await sentTail(await compacted(disk().start(), other), "ses", other)).toBe(EDITED)
  })

  test("is left out when a crash or an upgrade leaves no recipe that fits", async () => {
    const crashed = disk()
    await begin(crashed.start())
    expect(await sentTail(crashed.start())).toBe("")
    expect(await sentTail(await compacted(disk().start()), "ses", `${TAIL} and more`)).toBe("")
  })

  test("is edited though the storage is full", async () => {
    expect(await sentTail(await compacted(disk({ full: true }).start()))).toBe(EDITED)
  })

  test("stores nothing when nothing is hidden, or when the compaction fails", async () => {
    const { saved, start } = disk()
    await begin(start(), [...ENTRIES, note("a nudge", false)])
    const checkpoints = start()
    expect(saved.size).toBe(0)
    await begin(checkpoints)
    await checkpoints.finish("ses", async () => undefined)
    expect(saved.size).toBe(0)
  })

  test("has its recipe removed with the last session that may hold it", async () => {
    const { saved, start } = disk()
    const checkpoints = await compacted(start())
    const fork = { id: "fork", fork: { sessionID: "ses" }, time: { created: COMPACTED + 1 } } as StoredSession
    await checkpoints.sweep(async () => [fork])
    expect(saved.size).toBe(1)
    await checkpoints.sweep(async () => [{ id: "other", time: { created: COMPACTED + 1 } } as StoredSession])
    expect(saved.size).toBe(0)
  })

  test("loses our copies by their text when it was made under V1", () => {
    const migrated = `[User]: a\n\n[User]: ${RECORD}\n\n[Assistant]: b\n\n[User]: [ctree] is nice`
    expect(withoutCopies(migrated)).toBe("[User]: a\n\n[Assistant]: b\n\n[User]: [ctree] is nice")
  })
})

test("a tail that the host writes in another way stores no tool output, and one that is lost is reported", async () => {
  const { saved, start } = disk()
  await compacted(start(), TAIL.replaceAll("PLAIN ", "plain__"))
  expect(JSON.stringify([...saved])).not.toMatch(/SECRET|PLAIN/)
  const reported = []
  await sentTail(start((error) => reported.push(error.message)))
  expect(reported).toEqual([expect.stringContaining("left out")])
})
