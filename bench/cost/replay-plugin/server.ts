import type { Plugin } from "@opencode/plugin"
import type { RecordedResult } from "../script.ts"

const STAND_IN = "replay"

/**
 * Answers every tool call with its recorded result, so a replay runs nothing. Calls are redirected to one small tool,
 * which leaves the host's own definitions in the request as they are.
 */
export default {
  id: "replay-plugin",

  async setup(ctx: Plugin.Context) {
    const { folder, names } = ctx.options as { folder: string; names: string[] }
    const foreign = new Set<string>()
    await ctx.tool.transform((tools) => {
      // The host adds a remark to the result of a tool that it does not know, such as V1's `bash`.
      for (const name of names) if (!tools.get(name)) foreign.add(name)
      for (const name of [STAND_IN, ...foreign]) {
        tools.add({
          name,
          description: "Returns a recorded result.",
          input: { type: "object", additionalProperties: true },
          options: { codemode: false },
          async execute(_, { id }) {
            const { text, failed }: RecordedResult = await Bun.file(`${folder}/${id}.json`).json()
            if (failed) throw new Error(text)
            // Saying that it was not cut stops the host from cutting it again.
            return { content: text, metadata: { truncated: false } }
          },
        })
      }
    })
    await ctx.tool.hook("execute.before", (call) => {
      // Only a prune that answers a nudge is really run. Its id says so.
      if (call.tool !== "prune" || !call.id.startsWith("p")) call.tool = STAND_IN
    })
    // A compaction with other tools than the turn's would miss the cache.
    for (const hook of ["context", "compaction"] as const) {
      await ctx.session.hook(hook, ({ tools }) => {
        for (const name of foreign) delete tools[name]
      })
    }
  },
}
