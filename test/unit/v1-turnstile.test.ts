import { expect, test } from "bun:test"
import { Turnstile } from "../../src/host/v1/turnstile.ts"

test("an answer waits for its own session's prompt to start, whatever other sessions do", async () => {
  const turnstile = new Turnstile()
  await turnstile.pass("a")
  await turnstile.pass("b")
  turnstile.turnEnded("b")
  const order: string[] = []
  await Promise.all(["a", "b"].map((session) => turnstile.hold(session).then(() => order.push(session))))
  expect(order).toEqual(["b", "a"])
})
