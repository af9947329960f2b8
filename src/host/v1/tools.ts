import type { Config, ToolDefinition } from "@opencode-ai/plugin"
import type { Tool } from "../../app/ports.ts"

export function toolDefinition(tool: Tool): ToolDefinition {
  return {
    description: tool.description,
    // The host takes JSON Schema fragments as well as the zod schemas that its type asks for.
    args: tool.schema.properties as ToolDefinition["args"],
    execute: (input, context) =>
      tool.run(input, {
        session: context.sessionID,
        messageID: context.messageID,
        permit: (permission, subject) => context.ask({ permission, patterns: [subject], always: ["*"], metadata: {} }),
      }),
  }
}

/** The schema that the host builds from fragments requires every key. This puts the real one in its place. */
export function restoreSchema(tools: readonly Tool[], toolID: string, definition: object): void {
  const tool = tools.find(({ name }) => name === toolID)
  if (tool) Object.assign(definition, { jsonSchema: tool.schema })
}

/** The host allows whatever has no rule. Ours goes first, since the last rule that matches wins. */
export function askBeforeRecallingCrops(config: Config): void {
  const rules: unknown = config.permission ?? {}
  if (typeof rules !== "object" || rules === null || "recall_cropped" in rules) return
  Object.assign(config, { permission: { recall_cropped: "ask", ...rules } })
}
