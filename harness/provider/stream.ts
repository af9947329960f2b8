import type { Completion, Format, ProviderRequest, Reply } from "./types.ts"

export const dataEvent = (data: object): string => `data: ${JSON.stringify(data)}\n\n`

export const namedEvent = (type: string, fields: object): string => `event: ${type}\n${dataEvent({ type, ...fields })}`

/** Sends a completion as server-sent events at the reply's pace, and notes on the request how the stream ended. */
export function streamReply(format: Format, completion: Completion, reply: Reply, request: ProviderRequest): Response {
  const isOpen = () => request.state === "open"

  async function send(controller: ReadableStreamDefaultController<string>) {
    for (const event of format.content(completion)) {
      if (!isOpen()) return
      controller.enqueue(event)
      if (reply.wordDelayMs) await Bun.sleep(reply.wordDelayMs)
    }
    if (reply.hang === true) return
    await reply.hang?.catch(() => {})
    if (!isOpen()) return
    request.state = "done"
    for (const event of format.ending(completion)) controller.enqueue(event)
    controller.close()
  }

  const body = new ReadableStream<string>({
    start: (controller) => void send(controller),
    cancel() {
      if (isOpen()) request.state = "closed"
    },
  })
  return new Response(body, { headers: { "content-type": "text/event-stream" } })
}
