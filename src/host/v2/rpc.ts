/** Any JSON, as a string. The host's own check of a value would drop or refuse `undefined` members. */
const JSON_TEXT = { type: "object", properties: { json: { type: "string" } }, required: ["json"] } as const

/** What the TUI half can ask of the server half. */
export const RPC = {
  id: "opencode-context-tree",
  methods: {
    call: { input: JSON_TEXT, output: JSON_TEXT },
    /** Only the server half can store a message without a reply. */
    post: { input: JSON_TEXT, output: JSON_TEXT },
    ping: { input: JSON_TEXT, output: JSON_TEXT },
  },
  events: { event: { schema: JSON_TEXT } },
} as const

export type Post = { readonly session: string; readonly text: string }

export const pack = (value: unknown): { json: string } => ({ json: JSON.stringify({ value }) })

export const unpack = (packed: unknown): unknown => JSON.parse((packed as { json: string }).json).value
