import { messageOf } from "../../app/errors.ts"
import { type Channel, NoServerHalf } from "../../app/ports.ts"
import { pack, RPC, unpack } from "./rpc.ts"
import type { TuiContext } from "./types.ts"

export const defaultDirectory = (ctx: TuiContext): string => (ctx.location ?? ctx.data.location.default()).directory

/** The server half runs once in each directory, and only a session's own instance sees its requests. */
async function directoryOf(ctx: TuiContext, session: string | undefined): Promise<string> {
  const route = ctx.ui.router.current()
  const sessionID = session ?? (route.type === "session" ? route.sessionID : undefined)
  if (sessionID === undefined) return defaultDirectory(ctx)
  const known = ctx.data.session.get(sessionID) ?? (await ctx.client.session.get({ sessionID }).catch(() => undefined))
  return known?.location.directory ?? defaultDirectory(ctx)
}

export async function callServer(
  ctx: TuiContext,
  method: keyof typeof RPC.methods,
  value: unknown,
  session: string | undefined,
): Promise<unknown> {
  const location = { directory: await directoryOf(ctx, session) }
  try {
    return unpack(await ctx.client.rpc(RPC)[method](pack(value), { location }))
  } catch (error) {
    const { type, message = messageOf(error) } = error as { type?: string; message?: string }
    throw type === "rpc.unavailable" ? new NoServerHalf(message) : new Error(message)
  }
}

export function rpcChannel(ctx: TuiContext): Channel {
  return {
    call: (request) => callServer(ctx, "call", request, sessionIn(request)),
    // The RPC client's own subscription ends for good when the server restarts. The TUI's stream reconnects.
    onEvent: (listener) =>
      ctx.data.listen(({ details }) => {
        if (details.type === `rpc.${RPC.id}.event`) listener(unpack(details.data))
      }),
  }
}

function sessionIn(request: unknown): string | undefined {
  const session = (request as { session?: unknown } | null | undefined)?.session
  return typeof session === "string" ? session : undefined
}
