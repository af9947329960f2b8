import { expect, test } from "bun:test"
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import { tempFolder } from "../../harness/cleanup.ts"
import { saveExport } from "../../src/store/export-file.ts"

function repository() {
  const folder = tempFolder("export")
  Bun.spawnSync(["git", "init", "--quiet"], { cwd: folder })
  return folder
}

const JSON_TEXT = '{\n  "report": "status"\n}\n'

test("a file is owner-only, has its full path, and leaves no draft", () => {
  const folder = repository()
  const { path } = saveExport(folder, "new/a b.json", JSON_TEXT)
  expect(path).toBe(join(folder, "new", "a b.json"))
  expect(statSync(path).mode & 0o777).toBe(0o600)
  expect(readdirSync(join(folder, "new"))).toEqual(["a b.json"])
  expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({ report: "status", seal: expect.any(String) })
})

test.each([JSON_TEXT, "<!doctype html>\n<p>status", "status\n"])("only an untouched file is replaced: %j", (text) => {
  const folder = repository()
  const { path } = saveExport(folder, "out", text)
  saveExport(folder, "out", text)
  for (const theirs of [readFileSync(path, "utf8").replace("status", "mine"), text, ""]) {
    writeFileSync(path, theirs)
    expect(() => saveExport(folder, "out", text)).toThrow("not an untouched export")
    expect(readFileSync(path, "utf8")).toBe(theirs)
  }
})

test.each([
  ["link", "is a link"],
  ["dangling", "is a link"],
  ["linked/new/out.txt", "is a link"],
  ["ctree-exports/out.txt", "is a link"],
  [".git/hooks/pre-commit", "inside .git"],
  ["sub/../.GIT/x", "inside .git"],
  ["sub/.git", "inside .git"],
  ["new/", "names a folder"],
  [".", "not an untouched export"],
  ["plain/out.txt", "could not be written"],
])("%s is refused", (path, reason) => {
  const [folder, outside] = [repository(), tempFolder("outside")]
  const ours = saveExport(outside, "ours", "before").path
  symlinkSync(ours, join(folder, "link"))
  symlinkSync(join(outside, "none"), join(folder, "dangling"))
  for (const name of ["linked", "ctree-exports"]) symlinkSync(outside, join(folder, name))
  writeFileSync(join(folder, "plain"), "")
  expect(() => saveExport(folder, path, "after")).toThrow(reason)
  expect(readdirSync(outside)).toEqual(["ours"])
  expect(readFileSync(ours, "utf8")).toEndWith("before")
})

test("a hard link's other name keeps its text, and a project may itself be behind a link", () => {
  const [folder, outside] = [repository(), tempFolder("outside")]
  linkSync(saveExport(folder, "one", "before").path, join(folder, "two"))
  symlinkSync(folder, join(outside, "project"))
  saveExport(join(outside, "project"), "two", "after")
  expect(["one", "two"].map((name) => readFileSync(join(folder, name), "utf8").split("\n")[1])).toEqual([
    "before",
    "after",
  ])
})

test("the default folder ignores itself, and other places are told apart", () => {
  const folder = repository()
  mkdirSync(join(folder, "ctree-exports"))
  writeFileSync(join(folder, ".gitignore"), "*.log\n")
  const risks = ["ctree-exports/a", "a.log", "a.html"].map((path) => saveExport(folder, path, "x").couldBeCommitted)
  expect(risks).toEqual([false, false, true])
  expect(existsSync(join(folder, ".opencode"))).toBe(false)
  expect(saveExport(tempFolder("plain"), "a.html", "x").couldBeCommitted).toBe(false)
})
