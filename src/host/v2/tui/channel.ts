import { messageOf } from "../../../app/errors.ts"
import { type Channel, NoServerHalf } from "../../../app/ports.ts"
import { pack, RPC, unpack } from "../rpc.ts"
import { findSession } from "../sessions.ts"
import type { TuiContext } from "../types.ts"

export const defaultDirectory = (ctx: TuiContext): string => (ctx.location ?? ctx.data.location.default()).directory

/** The server half runs once in each directory, and only a session's own instance sees its requests. */
export async function directoryOf(ctx: TuiContext, sessionID: string | undefined): Promise<string> {
  if (!sessionID) return defaultDirectory(ctx)
  const known = ctx.data.session.get(sessionID) ?? (await findSession(ctx.client.session, sessionID))
  return known?.location.directory ?? defaultDirectory(ctx)
}

export async function callServer(
  ctx: TuiContext,
  method: keyof typeof RPC.methods,
  value: unknown,
  session: string,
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
    call: (session, request) => callServer(ctx, "call", request, session),
    // The RPC client's own subscription ends for good when the server restarts. The TUI's stream reconnects.
    onEvent: (listener) =>
      ctx.data.listen(({ details }) => {
        if (details.type === `rpc.${RPC.id}.event`) listener(unpack(details.data))
      }),
  }
}
