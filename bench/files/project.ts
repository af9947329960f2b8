import { join } from "node:path"

export const FILES = 20_000

/** A path, and about 4 kB that compress as code does. */
export function sourceFile(number: number, version: number): [path: string, text: string] {
  const line = (at: number) => `export const value${at} = "${Bun.hash(`${number} ${at}`).toString(36)}"\n`
  const text = `// version ${version}\n${Array.from({ length: 100 }, (_, at) => line(at)).join("")}`
  return [join(`pkg${number % 40}`, `dir${number % 1000}`, `file${number}.ts`), text]
}
