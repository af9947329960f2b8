import { expect, test } from "bun:test"
import { existsSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { generatedFiles } from "../../scripts/generate.ts"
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

test("every link between the pages leads to a file", () => {
  const pages = ["README.md", "CONTRIBUTING.md", ...new Bun.Glob("docs/*.md").scanSync(ROOT)].map((page) =>
    join(ROOT, page),
  )
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  )
  expect(links.length).toBeGreaterThan(10)
  expect(links.filter((link) => !existsSync(link))).toEqual([])
})
