/** A Markdown table that also lines up in a terminal. The first column is text, and the others are figures. */
export function table(rows: readonly (readonly string[])[]): string {
  const [head = [], ...body] = rows
  const widths = head.map((_, column) => Math.max(3, ...rows.map((row) => row[column]?.length ?? 0)))
  const line = (cells: readonly string[]) => {
    const padded = widths.map((width, at) => (at ? (cells[at] ?? "").padStart(width) : (cells[at] ?? "").padEnd(width)))
    return `| ${padded.join(" | ")} |`
  }
  const rule = widths.map((width, column) => (column ? `${"-".repeat(width - 1)}:` : "-".repeat(width)))
  return [head, rule, ...body].map(line).join("\n")
}

export const whole = (figure: number): string => Math.round(figure).toLocaleString("en-US")

/** How far `figure` is from `base`, as in `−20.4%`. */
export function change(figure: number, base: number): string {
  const percent = (figure / base - 1) * 100
  return `${percent < 0 ? "−" : "+"}${Math.abs(percent).toFixed(1)}%`
}

export const sum = (figures: readonly number[]): number => figures.reduce((total, figure) => total + figure, 0)

/** Progress goes to the error stream, so that the tables can be redirected. */
export const progress = (text: string): void => void process.stderr.write(`${text}\n`)
