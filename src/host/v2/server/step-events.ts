import type { HostEvent, StepRow, ToolPart } from "../types.ts"

/** The row that the host stores when a step starts. */
export function startedStep({ data }: Extract<HostEvent, { type: "session.step.started" }>): StepRow {
  const { assistantMessageID: id, agent, model, started } = data
  return { type: "assistant", id, agent, model, time: { created: started }, content: [] }
}

/** Changes a running step as the host changes its stored row. Deltas are skipped, since each part ends whole. */
export function advanceStep(step: StepRow, event: HostEvent): void {
  const { content } = step
  switch (event.type) {
    case "session.text.started":
      content.push({ type: "text", text: "" })
      return
    case "session.text.ended": {
      const part = content.findLast((part) => part.type === "text")
      if (part) part.text = event.data.text
      return
    }
    case "session.reasoning.started":
      content.push({ type: "reasoning", text: "", native: event.data.native, time: { created: event.created } })
      return
    case "session.reasoning.ended": {
      const part = content.filter((part) => part.type === "reasoning").findLast((part) => !part.time?.completed)
      if (!part) return
      part.text = event.data.text
      part.native = event.data.native ?? part.native
      part.time = { created: part.time?.created ?? event.created, completed: event.created }
      return
    }
    case "session.tool.input.started": {
      const { id, name } = event.data
      const time = { created: event.created }
      content.push({ type: "tool", id, name, time, state: { status: "streaming", input: "" } })
      return
    }
    case "session.tool.called":
    case "session.tool.success":
    case "session.tool.failed": {
      const call = content.findLast((part) => part.type === "tool" && part.id === event.data.id)
      if (call?.type === "tool") advanceCall(call, event)
      return
    }
    case "session.step.ended":
    case "session.step.failed": {
      const { finish = "error", cost, tokens, files } = event.data
      const error = event.type === "session.step.failed" ? event.data.error : undefined
      Object.assign(step, { finish, cost, tokens, error, snapshot: { files } })
      step.time.completed = event.created
    }
  }
}

function advanceCall(call: ToolPart, event: HostEvent): void {
  const { state } = call
  if (event.type === "session.tool.called") {
    call.state = { status: "running", input: event.data.input, metadata: {} }
    call.executed = event.data.executed
    call.time.ran = event.created
  } else if (event.type === "session.tool.success" && state.status === "running") {
    call.state = { status: "completed", input: state.input, content: event.data.content, metadata: event.data.metadata }
    call.time.completed = event.created
  } else if (event.type === "session.tool.failed" && (state.status === "running" || state.status === "streaming")) {
    const { error, content, metadata } = event.data
    call.state = { status: "error", input: state.status === "running" ? state.input : {}, error, content, metadata }
    call.time.completed = event.created
  }
}
