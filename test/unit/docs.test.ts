import { expect, test } from "bun:test"
import { existsSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { PARTS } from "../../bench/speed/command.ts"
import { generatedFiles } from "../../scripts/generate.ts"
import { VERSION } from "../../src/app/version.ts"
import { ActionSchema } from "../../src/core/journal/line.ts"

const ROOT = join(import.meta.dir, "../..")
const read = (path: string) => readFileSync(path, "utf8").replaceAll("\r\n", "\n")

test("the schema and the references equal the code: `npm run generate` writes them", () => {
  for (const [path, text] of generatedFiles()) expect(read(path)).toBe(text)
})

test("the journal's page names every type of line", () => {
  const page = read(join(ROOT, "docs/journal.md"))
  for (const { shape } of ActionSchema.def.options) expect(page).toContain(`| \`${shape.type.def.values[0]}\` |`)
})

/** As GitHub makes them. */
const anchorsOf = (path: string) =>
  [...read(path).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  )

test("every link between the pages leads to a file, and to its heading", () => {
  const pages = ["*.md", "docs/*.md", "src/**/*.md"].flatMap((glob) => [...new Bun.Glob(glob).scanSync(ROOT)])
  const links = pages.flatMap((page) =>
    [...read(join(ROOT, page)).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
      page,
      target: join(ROOT, file ? join(dirname(page), file) : page),
      anchor,
    })),
  )
  expect(links.length).toBeGreaterThan(10)
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  ).toEqual([])
})

test("the page of figures has a place for each part of the benchmark", () => {
  const page = read(join(ROOT, "docs/performance.md"))
  expect(Object.keys(PARTS).filter((name) => !page.includes(`<!-- /${name} -->`))).toEqual([])
})

test("the changelog begins with this version", () => {
  expect(/^## (.+)/m.exec(read(join(ROOT, "CHANGELOG.md")))?.[1]).toBe(VERSION)
})
