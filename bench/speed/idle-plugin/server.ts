import half from "../../../src/server.ts"
import { timed } from "../timer-plugin/timed.ts"

const NAME = "nothing"
const DESCRIPTION = "Does nothing"
const V1_HOOK = "experimental.chat.messages.transform"

type V2Context = Parameters<typeof half.setup>[0]

/** The real server half with a clock around its commands, and a command and a tool that do nothing. */
export default {
  id: "idle-plugin",

  // V1 starts a turn for every command. The least that one can do without failing is to abort it before its request.
  async server(...args: Parameters<typeof half.server>) {
    const hooks = await half.server(...args)
    let idling: string | undefined
    const own: typeof hooks = {
      tool: { ...hooks.tool, [NAME]: { description: DESCRIPTION, args: {}, execute: async () => NAME } },
      async config(config) {
        await hooks.config?.(config)
        config.command = { ...config.command, [NAME]: { template: NAME } }
      },
      "command.execute.before": timed("command", async (input, output) => {
        if (input.command !== NAME) return hooks["command.execute.before"]?.(input, output)
        idling = input.sessionID
        for (const part of output.parts) Object.assign(part, { ignored: true })
      }),
      async [V1_HOOK](input, output) {
        const id = idling
        idling = undefined
        await (id ? args[0].client.session.abort({ path: { id } }) : hooks[V1_HOOK]?.(input, output))
      },
    }
    return { ...hooks, ...own }
  },

  async setup(ctx: V2Context) {
    const transform: V2Context["command"]["transform"] = (edit) =>
      ctx.command.transform((editor) =>
        edit({ ...editor, add: (command) => editor.add({ ...command, execute: timed("command", command.execute) }) }),
      )
    const stop = await half.setup({ ...ctx, command: { ...ctx.command, transform } })
    const named = { name: NAME, description: DESCRIPTION }
    await transform((editor) => editor.add({ ...named, execute: async () => {} }))
    await ctx.tool.transform((editor) =>
      editor.add({
        ...named,
        input: { type: "object" },
        options: { codemode: false },
        execute: async () => ({ content: [{ type: "text", text: NAME }] }),
      }),
    )
    return stop
  },
}
