import { replyOf, valueIn } from "../../app/forwarding.ts"

/** Any JSON, as a string. The host's own check of a value would drop or refuse `undefined` members. */
const JSON_TEXT = { type: "object", properties: { json: { type: "string" } }, required: ["json"] } as const

/** What the TUI half can ask of the server half. */
export const RPC = {
  id: "opencode-context-tree",
  methods: {
    call: { input: JSON_TEXT, output: JSON_TEXT },
    /** Only the server half can store a message without a reply. */
    post: { input: JSON_TEXT, output: JSON_TEXT },
    announceCommand: { input: JSON_TEXT, output: JSON_TEXT },
    ping: { input: JSON_TEXT, output: JSON_TEXT },
  },
  events: { event: { schema: JSON_TEXT }, barrier: { schema: JSON_TEXT } },
} as const

export type Post = { readonly session: string; readonly text: string }

type Packed = { json: string }

export const pack = (value: unknown): Packed => ({ json: JSON.stringify({ value }) })

/** The host hides the message of an error that a method throws, so it travels as a reply. */
export const packOutcome = (outcome: Promise<unknown>): Promise<Packed> =>
  replyOf(outcome).then((reply) => ({ json: JSON.stringify(reply) }))

export const unpack = (packed: unknown): unknown => valueIn(JSON.parse((packed as Packed).json))
