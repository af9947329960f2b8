import { expect, test } from "bun:test"
import * as fc from "fast-check"
import { commandTable } from "../../src/app/commands/table.ts"
import type { TreeSnapshot } from "../../src/core/screen.ts"
import { click, typeKey, wheel } from "../../src/view/index.ts"
import { editRowsOf } from "../../src/view/outline/inserts.ts"
import { outlineOf } from "../../src/view/outline/outline.ts"
import type { Item, Row } from "../../src/view/outline/row.ts"
import { moves, Player, runs, TIGHT } from "../property/moves.ts"
import { useWorlds } from "../unit/world/index.ts"
import { Screen, snapshotOf } from "./screen.ts"

const newWorld = useWorlds()

function everyItem(snapshot: TreeSnapshot, folds = new Map<string, boolean>()): readonly Item[] {
  const { items } = outlineOf(
    snapshot,
    { filter: "all", query: "", folding: "open", folds, showsClosed: true, marking: false },
    80,
  )
  const closed = items.filter((item) => item.open === false)
  for (const { row } of closed) folds.set(row.id, true)
  return closed.length > 0 ? everyItem(snapshot, folds) : items
}

const spokenIn = (snapshot: TreeSnapshot, session: string) =>
  (snapshot.transcripts.get(session) ?? []).flatMap((entry) => (entry.kind === "copy" ? [] : entry.key))

const messagesAmong = (items: readonly Item[]) =>
  items.flatMap(({ row }) => (row.kind === "message" && row.entry.kind !== "copy" ? row.id : []))

const idsOf = (items: readonly Item[], kind: Row["kind"]) =>
  items.flatMap(({ row }) => (row.kind === kind ? row.id : []))

/** `rewritten`: OpenCode's own undo has run, and only the current session's transcript tells what it took. */
function expectWholeOutline(snapshot: TreeSnapshot, rewritten: boolean) {
  const { tree, current, infos } = snapshot
  const items = everyItem(snapshot)
  const path = items.filter(({ scope }) => scope.side === "path")
  expect(messagesAmong(path)).toEqual(spokenIn(snapshot, current))
  const edits = editRowsOf(tree.journalOf(current).edits).map(({ id }) => id)
  expect(idsOf(path, "edit").sort()).toEqual(edits.sort())
  const members = [tree.id, ...tree.branches.keys()]
  expect(idsOf(items, "branch").sort()).toEqual(members.length > 1 ? members.sort() : [])
  if (rewritten) return

  const spoken = new Set([...infos.keys()].flatMap((id) => spokenIn(snapshot, id)))
  expect(new Set(messagesAmong(items))).toEqual(spoken)
  // What a deleted session held is listed in each branch that copied it.
  if (infos.size < members.length) return
  expect(messagesAmong(items)).toHaveLength(spoken.size)
  const notes = items.filter(({ row }) => row.kind === "edit" && row.applied.edit.kind === "note")
  expect(new Set(idsOf(notes, "edit")).size).toBe(notes.length)
}

function without(snapshot: TreeSnapshot, deleted: readonly string[]): TreeSnapshot {
  const living = <Value>(all: ReadonlyMap<string, Value>) => new Map([...all].filter(([id]) => !deleted.includes(id)))
  return { ...snapshot, infos: living(snapshot.infos), transcripts: living(snapshot.transcripts) }
}

const inputs = fc.array(
  fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...commandTable({}).map(({ id }) => id)) }, fc.nat(40)),
  {
    minLength: 20,
    maxLength: 40,
  },
)

test("any tree lists each message, edit and branch once, from any session, and no input breaks it", async () => {
  const holds = fc.property(moves, fc.array(fc.nat(9), { maxLength: 2 }), inputs, async (played, picks, pressed) => {
    const world = newWorld({ options: TIGHT })
    await new Player(world).play(played)
    const whole = await snapshotOf(world)
    const ids = [...whole.infos.keys()].filter((id) => id === whole.tree.id || whole.tree.branches.has(id))
    const strangers = [...whole.infos.keys()].filter((id) => !ids.includes(id))
    const rewritten = played.some(({ kind }) => kind === "revert")
    for (const current of ids) {
      const deleted = picks.flatMap((pick) => ids[pick] ?? []).filter((id) => id !== current)
      expectWholeOutline(without({ ...whole, current }, [...deleted, ...strangers]), rewritten)
    }

    const screen = new Screen({ ...whole, transcripts: new Map([[whole.current, world.story.entries]]) })
    for (const input of pressed) {
      if (typeof input === "string") screen.press(input)
      else if (input % 4 === 0) screen.show({ ...whole })
      else if (input % 4 === 1) screen.view = click(screen.view, 9, input)
      else if (input % 4 === 2) screen.view = wheel(screen.view, input > 20 ? 1 : -1, 9, input)
      else screen.view = typeKey(screen.view, input > 20 ? "accept" : { text: "ask" })
      expect(screen.text).not.toMatch(/undefined|NaN|Infinity|\[object/)
      const { cursor, outline } = screen.view
      expect(cursor.index).toBeWithin(0, Math.max(1, outline.items.length))
    }
  })
  await fc.assert(holds, runs(40))
}, 120_000)
