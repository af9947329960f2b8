/** Remembers a function's last answer for each `owner`, until an input changes identity or the owner is collected. */
export function memoized<Owner extends object, Inputs extends readonly unknown[], Value>(
  compute: (owner: Owner, ...inputs: Inputs) => Value,
): (owner: Owner, ...inputs: Inputs) => Value {
  const cache = new WeakMap<Owner, { inputs: Inputs; value: Value }>()
  return (owner, ...inputs) => {
    const known = cache.get(owner)
    if (known?.inputs.every((input, place) => input === inputs[place])) return known.value
    const value = compute(owner, ...inputs)
    cache.set(owner, { inputs, value })
    return value
  }
}
