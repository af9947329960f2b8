/** An expected "no". Its message names the cause and the next step, and is shown as it is. */
export class Refusal extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** The user backed out. */
export class Cancelled extends Error {}
