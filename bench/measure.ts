import { table } from "./table.ts"

/** The middle figure, which a pause of the collector or a busy neighbour does not move. */
export function median(figures: readonly number[]): number {
  const sorted = figures.toSorted((a, b) => a - b)
  return sorted[sorted.length >> 1] ?? Number.NaN
}

/** In milliseconds. */
export async function elapsed(task: () => unknown): Promise<number> {
  const start = performance.now()
  await task()
  return performance.now() - start
}

/** This thread's time on a core, in milliseconds. It leaves out waits, and other programs' share of the machine. */
export async function cpuTime(task: () => unknown): Promise<number> {
  // Without this call, Linux reports the thread's time only as of the last clock tick.
  const now = () => {
    process.cpuUsage()
    const { user, system } = process.threadCpuUsage()
    return (user + system) / 1000
  }
  const start = now()
  await task()
  return now() - start
}

export async function repeat<T>(count: number, task: (index: number) => Promise<T>): Promise<T[]> {
  const results: T[] = []
  for (let index = 0; index < count; index++) results.push(await task(index))
  return results
}

/** `0.42 ms`, `3.1 ms`, `120 ms`, `4.2 s`. */
export function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(1)} s`
  return `${ms.toFixed(ms < 1 ? 2 : ms < 10 ? 1 : 0)} ms`
}

/** A row for each thing that the first column has timed. */
export function timesTable(head: readonly string[], columns: readonly Record<string, number>[]): string {
  const cell = (time: number | undefined) => (time === undefined ? "not run" : duration(time))
  return table([
    head,
    ...Object.keys(columns[0] ?? {}).map((what) => [what, ...columns.map((times) => cell(times[what]))]),
  ])
}
