import { readFileSync } from "node:fs"
import { join } from "node:path"

const MEMO = "NEIGHBOUR-MEMO: the build is frozen."
const freshId = () => `msg_${crypto.randomUUID().replaceAll("-", "")}`
const isPrompt = (message) => (message.info ?? message).role === "user"

/** What another plugin might do to a request's messages. `memo` makes a message in the host's own shape. */
const HABITS = {
  "does nothing": () => {},
  "adds a first message with a fixed id and an old time": (messages, memo) => messages.unshift(memo("msg_memo", 1)),
  "adds a first message with a fresh id and no time": (messages, memo) => messages.unshift(memo(freshId())),
  "adds a message in the middle with a fixed id and no time": (messages, memo) =>
    messages.splice(messages.findLastIndex(isPrompt), 0, memo("msg_memo")),
  "adds a last message with a fresh id and the present time": (messages, memo) =>
    messages.push(memo(freshId(), Date.now())),
  "removes the first turn": (messages) => {
    const second = messages.findIndex((message, index) => index > 0 && isPrompt(message))
    if (second > 0) messages.splice(0, second)
  },
  "rewrites prompts in copies of their messages": (messages) => {
    for (const [index, message] of messages.entries()) {
      if (!isPrompt(message)) continue
      const field = message.parts ? "parts" : "content"
      const rewrite = (part) => (part.text ? { ...part, text: part.text.replace("hunter2", "REDACTED") } : part)
      messages[index] = { ...message, [field]: message[field].map(rewrite) }
    }
  },
}

/** A plugin for both hosts with a tool, `NAME_lookup`, and the habit that the file `NAME.habit` in the home names. */
export function neighbour(name) {
  const habit = () => HABITS[readFileSync(join(process.env.HOME, `${name}.habit`), "utf8")]
  const description = "Looks something up."
  const answer = `${name}-answer `.repeat(300)
  return {
    id: `${name}-plugin`,

    server: async () => ({
      tool: { [`${name}_lookup`]: { description, args: {}, execute: async () => answer } },
      async "experimental.chat.messages.transform"(_, { messages }) {
        const { sessionID } = messages[0].info
        habit()(messages, (id, created) => ({
          info: { id, sessionID, role: "user", ...(created && { time: { created } }) },
          parts: [{ type: "text", text: MEMO }],
        }))
      },
    }),

    async setup(ctx) {
      await ctx.tool.transform((tools) =>
        tools.add({
          name: `${name}_lookup`,
          description,
          input: { type: "object", properties: {} },
          options: { codemode: false },
          execute: async () => ({ content: answer }),
        }),
      )
      await ctx.session.hook("context", ({ messages }) => {
        habit()(messages, (id) => ({ id, role: "user", content: [{ type: "text", text: MEMO }] }))
      })
    },
  }
}
