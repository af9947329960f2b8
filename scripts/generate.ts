// `npm run generate`: writes the options' JSON Schema and the tables of the references from the code.
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as z from "zod/mini"
import { ACTION_COMMANDS } from "../src/app/commands/actions.ts"
import { commandTable } from "../src/app/commands/table.ts"
import { LIMITS, OptionsSchema } from "../src/core/options.ts"
import { keyLabel } from "../src/view/terminal/key-hints.ts"
import { withSection } from "./sections.ts"

type Schema = z.core.JSONSchema.JSONSchema

const schema = z.toJSONSchema(OptionsSchema, { io: "input", target: "draft-7" })

const code = (text: string | undefined) => (text ? `\`${text}\`` : "")

const table = (head: readonly string[], rows: readonly (readonly string[])[]) =>
  [head, head.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n")

const commands = table(
  ["In the TUI", "From any client", "Arguments", "What it does"],
  ACTION_COMMANDS.map(({ slash, ctree, title, usage, help }) => [
    slash?.map((name) => code(`/${name}`)).join(", ") ?? `"${title}" in the palette`,
    code(ctree && `/ctree ${ctree}`),
    code(usage),
    help,
  ]),
)

const keys = (section: string) =>
  table(
    ["Keys", "Id", "What it does"],
    commandTable({})
      .filter((command) => command.section === section && (command.keys ?? command.globalKeys))
      .map(({ id, keys, globalKeys, help }) => [
        (globalKeys ?? keys ?? []).map(keyLabel).map(code).join(" "),
        code(id),
        help,
      ]),
  )

function optionRows({ properties = {} }: Schema, prefix = ""): string[][] {
  return Object.entries(properties as Record<string, Schema>).flatMap(([name, option]) => {
    if (option.properties) return optionRows(option, `${prefix}${name}.`)
    const others = option.enum?.filter((value) => value !== option.default).map((value) => code(JSON.stringify(value)))
    const meaning = `${option.description}${others ? ` Or ${others.join(", ")}.` : ""}`
    return option.description
      ? [[code(prefix + name), option.default === undefined ? "" : code(JSON.stringify(option.default)), meaning]]
      : []
  })
}

const LIMITED: Record<keyof typeof LIMITS, string> = {
  summary: "Characters in a summary",
  record: "Characters in a decision record",
  name: "Characters in a branch name or a label",
  note: "Characters in a discard's note or a focus",
  glob: "Characters in a glob",
  arguments: "Characters in a command's arguments",
  ranges: "Ranges in one `prune` call",
}

const limits = table(
  ["What", "At most"],
  Object.entries(LIMITED).map(([name, what]) => [what, LIMITS[name as keyof typeof LIMITS].toLocaleString("en-US")]),
)

const pathOf = (file: string) => join(import.meta.dir, "..", file)
const page = (file: string, sections: Record<string, string>) =>
  Object.entries(sections).reduce(
    (text, [name, body]) => withSection(text, name, body),
    readFileSync(pathOf(file), "utf8"),
  )

/** By path: what each generated file should hold. */
export const generatedFiles = (): [path: string, text: string][] => [
  [
    pathOf("options.schema.json"),
    `${JSON.stringify({ title: "opencode-context-tree options", ...schema }, null, 2)}\n`,
  ],
  [pathOf("docs/commands.md"), page("docs/commands.md", { commands, limits })],
  [
    pathOf("docs/options.md"),
    page("docs/options.md", { options: table(["Option", "Default", "Meaning"], optionRows(schema)) }),
  ],
  [
    pathOf("docs/keys.md"),
    page(
      "docs/keys.md",
      Object.fromEntries(["act", "branches", "views", "move", "fold"].map((name) => [name, keys(name)])),
    ),
  ],
]

if (import.meta.main) for (const [path, text] of generatedFiles()) writeFileSync(path, text)
