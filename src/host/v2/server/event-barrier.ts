import { RPC, unpack } from "../rpc.ts"
import type { HostEvent } from "../types.ts"

const PATIENCE_MS = 250

/** V2's events reach a plugin late, but in order. So once one of our own has come back, so have all before it. */
export class EventBarrier {
  private readonly waiting = new Map<unknown, (heard: boolean) => void>()

  constructor(private readonly send: (id: string) => Promise<unknown>) {}

  /** False if events are not arriving. */
  async caughtUp(): Promise<boolean> {
    const id = crypto.randomUUID()
    const { promise, resolve } = Promise.withResolvers<boolean>()
    const timer = setTimeout(resolve, PATIENCE_MS, false)
    this.waiting.set(id, resolve)
    this.send(id).catch(() => resolve(false))
    const heard = await promise
    clearTimeout(timer)
    this.waiting.delete(id)
    return heard
  }

  notice(event: HostEvent): void {
    if (event.type === `rpc.${RPC.id}.barrier`) this.waiting.get(unpack(event.data))?.(true)
  }
}
