import { expect, test } from "bun:test"
import { AnswerGate } from "../../src/host/v1/server/answer-gate.ts"

test("an answer waits for its own session's prompt to start, whatever other sessions do", async () => {
  const gate = new AnswerGate()
  await gate.pass("a")
  await gate.pass("b")
  gate.turnEnded("b")
  const order: string[] = []
  await Promise.all(["a", "b"].map((session) => gate.hold(session).then(() => order.push(session))))
  expect(order).toEqual(["b", "a"])
})
