/** Adds `/echo`, which answers in the way that the driver expects of `/ctree`. */
export default {
  id: "echo-plugin",

  server: async ({ client }) => ({
    async config(config) {
      config.command = { ...config.command, echo: { template: "$ARGUMENTS" } }
    },
    async "command.execute.before"({ sessionID, arguments: text }) {
      const parts = [{ type: "text", text: `[ctree] ${text}`, ignored: true }]
      await client.session.prompt({ path: { id: sessionID }, body: { noReply: true, parts } })
      throw new Error("Answered without the model.")
    },
  }),

  async setup(ctx) {
    const execute = async ({ sessionID, prompt }) => {
      await ctx.session.synthetic({ sessionID, text: "[ctree]", description: prompt.text, resume: false })
    }
    await ctx.command.transform((commands) => commands.add({ name: "echo", description: "Echo", execute }))
  },
}
