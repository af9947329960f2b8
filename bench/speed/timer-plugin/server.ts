import type Half from "../../../src/server.ts"
import { timed } from "./timed.ts"

const load = async () => (await import("../../../src/server.ts")).default
const V1_HOOK = "experimental.chat.messages.transform"

/** The real server half, with a clock around its loading and around its hook on a request. */
export default {
  id: "timer-plugin",
  server: timed("server", async (...args: Parameters<typeof Half.server>) => {
    const hooks = await (await load()).server(...args)
    return { ...hooks, [V1_HOOK]: hooks[V1_HOOK] && timed("request", hooks[V1_HOOK]) }
  }),
  setup: timed("server", async (ctx: Parameters<typeof Half.setup>[0]) => {
    const hook = (name: "context", edit: (request: unknown) => unknown) =>
      ctx.session.hook(
        name,
        async (request) => void (await (name === "context" ? timed("request", edit) : edit)(request)),
      )
    return (await load()).setup({ ...ctx, session: { ...ctx.session, hook: hook as typeof ctx.session.hook } })
  }),
}
