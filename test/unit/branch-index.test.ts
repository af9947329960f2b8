import { expect, spyOn, test } from "bun:test"
import * as fs from "node:fs"
import { join } from "node:path"
import { tempFolder } from "../../harness/index.ts"
import { lineFor } from "../../src/app/journal/tree-cache.ts"
import { createDiskStore } from "../../src/store/disk-store.ts"
import { localFolder } from "../../src/store/folders.ts"

const link = { parentSessionID: "ses_root", tip: null, forkedAt: 1, kind: "explicit", without: [], edits: [] }
const opened = (sessionID) => lineFor({ type: "branch.opened", data: { ...link, sessionID } }, "server")

function project() {
  const directory = tempFolder("index")
  const store = createDiskStore("local", directory)
  store.append(opened("ses_indexed"), "ses_root")
  const folder = localFolder(directory)
  fs.writeFileSync(join(folder, "ses_older.jsonl"), `${JSON.stringify(opened("ses_unindexed"))}\n`)
  return { store, folder }
}

/** Whether `task` listed the folder, which it must do to read every journal. */
function searches(folder, task) {
  using listing = spyOn(fs, "readdirSync")
  task()
  return listing.mock.calls.some(([path]) => path === folder)
}

test("a new session is looked up without a search of the journals", () => {
  const { store, folder } = project()
  expect(searches(folder, () => expect(store.findBranch("ses_new", Date.now())).toBeUndefined())).toBe(false)
  expect(searches(folder, () => expect(store.findBranch("ses_indexed", 1)).toBe("ses_root"))).toBe(false)
})

test("journals from before the index are searched once", () => {
  const { store, folder } = project()
  expect(searches(folder, () => store.findBranch("ses_other", 1))).toBe(true)
  expect(searches(folder, () => store.findBranch("ses_other", 1))).toBe(false)
  expect(store.findBranch("ses_unindexed", 1)).toBe("ses_older")
})

test("the journal has the last word, and takes its entries with it", () => {
  const { store, folder } = project()
  fs.writeFileSync(join(folder, "branches", "ses_stray"), "ses_root")
  expect(store.findBranch("ses_stray")).toBeUndefined()
  store.remove("ses_root")
  expect(fs.readdirSync(join(folder, "branches"))).toEqual(["ses_stray"])
})
