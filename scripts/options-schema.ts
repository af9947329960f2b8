// Writes options.schema.json from the validator, for editors to complete and check the options with.
import { join } from "node:path"
import * as z from "zod/mini"
import { OptionsSchema } from "../src/app/options.ts"

export const SCHEMA_PATH = join(import.meta.dir, "..", "options.schema.json")

export function optionsSchemaText(): string {
  const schema = z.toJSONSchema(OptionsSchema, { io: "input", target: "draft-7" })
  return `${JSON.stringify({ title: "opencode-context-tree options", ...schema }, null, 2)}\n`
}

if (import.meta.main) await Bun.write(SCHEMA_PATH, optionsSchemaText())
