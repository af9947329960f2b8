import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const DOCS = join(import.meta.dir, "../docs")
export const CHART = join(DOCS, "context-size.svg")

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->` in the page of figures. */
export function writeSection(name: string, text: string): void {
  const path = join(DOCS, "performance.md")
  const [start, end] = [`<!-- ${name} -->`, `<!-- /${name} -->`]
  const page = readFileSync(path, "utf8")
  const [from, to] = [page.indexOf(start), page.indexOf(end)]
  if (from < 0 || to < from) throw new Error(`${path} has no section between ${start} and ${end}.`)
  writeFileSync(path, `${page.slice(0, from)}${start}\n\n${text}\n\n${page.slice(to)}`)
}
