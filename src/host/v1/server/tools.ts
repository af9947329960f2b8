import type { Config, ToolDefinition } from "@opencode-ai/plugin"
import type { Tool } from "../../../app/ports.ts"
import type { Catalog } from "../catalog.ts"

/** The host's own, unless the config sets others. It cuts what any plugin's tool returns. */
const OUTPUT_LIMIT = { bytes: 51_200, lines: 2000 }

export function toolDefinition(tool: Tool, catalog: Catalog): ToolDefinition {
  return {
    description: tool.description,
    // The host takes JSON Schema fragments as well as the zod schemas that its type asks for.
    args: tool.schema.properties as ToolDefinition["args"],
    async execute(input, context) {
      const limit = (await catalog.config()).tool_output
      const { text, media = [] } = await tool.run(input, {
        outputLimit: { bytes: limit?.max_bytes ?? OUTPUT_LIMIT.bytes, lines: limit?.max_lines ?? OUTPUT_LIMIT.lines },
        session: context.sessionID,
        messageID: context.messageID,
        permit: (permission, subject) => context.ask({ permission, patterns: [subject], always: ["*"], metadata: {} }),
      })
      return {
        output: text,
        attachments: media.map(({ mime, url, name }) => ({ type: "file", mime, url, filename: name })),
      }
    },
  }
}

/** The schema that the host builds from fragments requires every key. This puts the real one in its place. */
export function restoreSchema(tools: readonly Tool[], toolID: string, definition: { description: string }): void {
  // Another plugin may have a tool of the same name.
  const tool = tools.find(({ name, description }) => name === toolID && description === definition.description)
  if (tool) Object.assign(definition, { jsonSchema: tool.schema })
}

/** The host allows whatever has no rule. Ours goes first, since the last rule that matches wins. */
export function askBeforeRecallingCrops(config: Config): void {
  const rules: unknown = config.permission ?? {}
  if (typeof rules !== "object" || rules === null || "recall_cropped" in rules) return
  Object.assign(config, { permission: { recall_cropped: "ask", ...rules } })
}
