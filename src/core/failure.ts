// For failures that must stop nothing, and that there is nobody to tell of.

export function orElse<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read()
  } catch {
    return otherwise
  }
}

export const quietly = (effect: () => void): void => void orElse(effect, undefined)

/** `undefined` for text that is no JSON, as when a crash or a full disk cut it short. */
export const parseJson = <Value>(text: string): Value | undefined => orElse(() => JSON.parse(text), undefined)
