// A port's calls as a method's name and its arguments, for one that is on another machine or not loaded yet.

export const portOver = <Port>(
  methods: readonly (keyof Port)[],
  call: (method: keyof Port, args: unknown[]) => Promise<unknown>,
): Port => Object.fromEntries(methods.map((method) => [method, (...args: unknown[]) => call(method, args)])) as Port

export const callPort = <Port extends Record<keyof Port, (...args: never[]) => Promise<unknown>>>(
  port: Port,
  method: keyof Port,
  args: unknown[],
): Promise<unknown> => Reflect.apply(port[method], port, args)
