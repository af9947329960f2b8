import { describe } from "bun:test"
import { HOSTS, useHost } from "../../harness/index.ts"
import { useDesk } from "./desk.ts"
import { cutting } from "./suites/cut.ts"
import { jumping } from "./suites/jump.ts"
import { merging } from "./suites/merge.ts"
import { screen } from "./suites/screen.ts"

describe.each(HOSTS)("in the TUI of %s", (kind) => {
  const host = useHost(kind)
  const desk = useDesk(host, ({ editorPath }) => ({ EDITOR: `"${editorPath}" --wait` }))
  for (const [name, suite] of Object.entries({ screen, cutting, merging, jumping })) describe(name, () => suite(desk))
})
