// Calls as plain data, for a port that is on another machine or not loaded yet.
import { messageOf } from "./errors.ts"

export const portOver = <Port>(
  methods: readonly (keyof Port)[],
  call: (method: keyof Port, args: unknown[]) => Promise<unknown>,
): Port => Object.fromEntries(methods.map((method) => [method, (...args: unknown[]) => call(method, args)])) as Port

export const callPort = <Port extends Record<keyof Port, (...args: never[]) => Promise<unknown>>>(
  port: Port,
  method: keyof Port,
  args: unknown[],
): Promise<unknown> => Reflect.apply(port[method], port, args)

/** A call's end as plain data, since no channel carries an error's message. */
export type Reply = { readonly value?: unknown; readonly error?: string }

export const replyOf = (call: Promise<unknown>): Promise<Reply> =>
  call.then(
    (value) => ({ value }),
    (error) => ({ error: messageOf(error) }),
  )

export function valueIn({ value, error }: Reply, Failure: new (message: string) => Error = Error): unknown {
  if (error !== undefined) throw new Failure(error)
  return value
}
