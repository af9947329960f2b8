import type { Tool } from "../../../app/ports.ts"
import type { ServerContext } from "../types.ts"

const ASKS_BY_DEFAULT = "recall_cropped"

export async function registerTools(ctx: ServerContext, tools: readonly Tool[]): Promise<void> {
  if (tools.length === 0) return
  await ctx.tool.transform((editor) => {
    for (const tool of tools) {
      editor.add({
        name: tool.name,
        description: tool.description,
        // The host would reject what `run` can repair. Each request shows the model the real schema.
        input: { type: "object", additionalProperties: true },
        options: { codemode: false, permission: tool.name },
        async execute(input, { sessionID, agent, messageID, id }) {
          const permit = (action: string, subject: string) =>
            ctx.permission.assert({
              sessionID,
              agent,
              action,
              resources: [subject],
              // An "always" for the other would be stored where the hook below cannot see it.
              ...(action !== ASKS_BY_DEFAULT && { save: ["*"] }),
              source: { type: "tool", messageID, id },
            })
          const { text, media = [] } = await tool.run(input, { session: sessionID, messageID, permit })
          const files = media.map(({ url, mime, name }) => ({ type: "file" as const, uri: url, mime, name }))
          // The host does not cut a result that says whether it was cut, whatever limit the config sets.
          return { content: [{ type: "text" as const, text }, ...files], metadata: { truncated: false } }
        },
      })
    }
  })

  // Agents allow every action that no rule names.
  await ctx.permission.hook("evaluate", async (check) => {
    if (check.action !== ASKS_BY_DEFAULT || check.effect !== "allow") return
    const named = await hasOwnRule(ctx, check.sessionID, check.agent).catch(() => false)
    if (!named) check.effect = "ask"
  })
}

async function hasOwnRule(ctx: ServerContext, sessionID: string, agentID: string | undefined): Promise<boolean> {
  const session = await ctx.session.get({ sessionID })
  const agent = await ctx.agent.get({ agentID: agentID ?? session.agent ?? "build" })
  return [...agent.data.permissions, ...(session.permissions ?? [])].some(
    ({ action }) => action !== "*" && new Bun.Glob(action).match(ASKS_BY_DEFAULT),
  )
}
