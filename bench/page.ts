import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { withSection } from "../scripts/sections.ts"

const DOCS = join(import.meta.dir, "../docs")
export const CHART = join(DOCS, "context-size.svg")

/** Puts fresh figures in their section of the page. */
export function writeSection(name: string, text: string): void {
  const path = join(DOCS, "performance.md")
  writeFileSync(path, withSection(readFileSync(path, "utf8"), name, text))
}
