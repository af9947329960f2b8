import { liftResults } from "./content.ts"
import { dataEvent } from "./stream.ts"
import type { Format, Part, Prompt } from "./types.ts"

interface WirePart {
  text?: string
  thought?: boolean
  thoughtSignature?: string
  functionCall?: { id?: string; name: string; args?: unknown }
  functionResponse?: { id?: string; name: string; response?: { content?: unknown } }
}

interface Turn {
  role: "user" | "model"
  parts: WirePart[]
}

interface WireBody {
  systemInstruction?: { parts: WirePart[] }
  contents?: Turn[]
  tools?: {
    functionDeclarations?: {
      name: string
      description?: string
      parameters?: unknown
      parametersJsonSchema?: unknown
    }[]
  }[]
}

/** Google's `streamGenerateContent` format, with the rules of Gemini 3. */
export const gemini: Format = {
  wire: "gemini",
  read,
  refusal,
  content: ({ serial, reasoning, text, calls }) =>
    [
      ...reasoning.map((text) => ({ text, thought: true })),
      ...text.map((text) => ({ text })),
      ...calls.map(({ id, name, input }, index) => ({
        functionCall: { id, name, args: input },
        thoughtSignature: index === 0 ? btoa(`step ${serial}`) : undefined,
      })),
    ].map((part) => dataEvent({ candidates: [{ content: { role: "model", parts: [part] } }] })),
  ending({ finish, usage: { input, output, reasoning, cacheRead, cacheWrite } }) {
    const prompt = input + cacheRead + cacheWrite
    const finishReason = finish === "length" ? "MAX_TOKENS" : "STOP"
    const usageMetadata = {
      promptTokenCount: prompt,
      cachedContentTokenCount: cacheRead,
      candidatesTokenCount: output,
      thoughtsTokenCount: reasoning,
      totalTokenCount: prompt + output + reasoning,
    }
    return [dataEvent({ candidates: [{ content: { role: "model", parts: [] }, finishReason }], usageMetadata })]
  },
  error: (message) => ({ error: { code: 400, status: "INVALID_ARGUMENT", message } }),
}

function refusal({ contents = [] }: WireBody): string | undefined {
  const having = (field: keyof WirePart, turn: Turn | undefined) => turn?.parts.filter((part) => part[field]) ?? []
  const prompted = contents.findLastIndex((turn) => turn.role === "user" && having("text", turn).length > 0)
  for (const [index, turn] of contents.entries()) {
    const calls = having("functionCall", turn)
    if (having("functionResponse", turn).length && having("text", turn).length)
      return `turn ${index} has text beside its function responses`
    if (calls.length === 0) continue
    if (having("functionResponse", contents[index + 1]).length !== calls.length)
      return `the turn after turn ${index} does not have one response for each call`
    if (index > prompted && !calls[0]?.thoughtSignature) return `the first call of turn ${index} has no signature`
  }
  return undefined
}

function read({ systemInstruction, contents = [], tools = [] }: WireBody): Prompt {
  return {
    system: (systemInstruction?.parts ?? []).map((part) => part.text).join("\n"),
    tools: tools
      .flatMap((tool) => tool.functionDeclarations ?? [])
      .map(({ name, description = "", parameters, parametersJsonSchema }) => ({
        name,
        description,
        schema: parameters ?? parametersJsonSchema,
      })),
    messages: contents.flatMap(({ role, parts }) =>
      liftResults(
        role === "model" ? "assistant" : "user",
        parts.map((part) => [readPart(part)]),
      ),
    ),
  }
}

/** A call and its response are paired by name when the host sends no ids. */
function readPart(part: WirePart): Part {
  const { text, thought, functionCall: call, functionResponse: result } = part
  if (call) return { type: "call", id: call.id ?? call.name, name: call.name, input: call.args ?? {} }
  if (result) {
    const content = result.response?.content ?? result.response
    const text = typeof content === "string" ? content : JSON.stringify(content)
    return { type: "result", id: result.id ?? result.name, text }
  }
  if (text === undefined) return { type: "media", data: JSON.stringify(part) }
  return { type: thought ? "reasoning" : "text", text }
}
