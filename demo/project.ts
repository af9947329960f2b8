/** The small project that the sample session works on: a bank statement importer with two real bugs. */

export const RUN_TESTS = "node --test --test-reporter=spec"

export const NAIVE_SPLIT = `  return line.split(",")`

export const NAIVE_AMOUNT = `  return Number.parseFloat(text)`

const CSV = `/** Splits one line of a CSV file into its fields. */
export function splitLine(line) {
${NAIVE_SPLIT}
}

/** Parses CSV text with a header row into one object per row. */
export function parseCsv(text) {
  const [header, ...rows] = text.trim().split(/\\r?\\n/).map(splitLine)
  return rows.map((fields) => Object.fromEntries(header.map((name, i) => [name, fields[i]])))
}
`

const MONEY = `/** Reads an amount as the bank writes it, such as "-42.50". */
export function parseAmount(text) {
${NAIVE_AMOUNT}
}

export function sum(amounts) {
  return amounts.reduce((total, amount) => total + amount, 0)
}

export function format(amount) {
  return amount.toFixed(2)
}
`

const STATEMENT = `import { readFileSync } from "node:fs"
import { parseCsv } from "./csv.js"
import { format, parseAmount, sum } from "./money.js"

/** Loads a statement. Rows without a readable amount are the bank's notices, and are skipped. */
export function loadStatement(path) {
  return parseCsv(readFileSync(path, "utf8"))
    .map((row) => ({ date: row.date, payee: row.payee, amount: parseAmount(row.amount) }))
    .filter((entry) => !Number.isNaN(entry.amount))
}

export function netChange(entries) {
  return format(sum(entries.map((entry) => entry.amount)))
}
`

const README = `# ledger

Imports bank statements and reconciles them with the books.

## Formats

CSV with the columns date, reference, payee, memo, category and amount.
`

const PAYEES: [payee: string, memo: string, category: string, typicalCents: number][] = [
  ["Harbour Street Coffee", "Card payment at the counter", "Meals", -1_140],
  ["Northfield Office Supply", "Paper and toner for the front office", "Supplies", -8_620],
  ["Metro Transit Authority", "Monthly pass top-up", "Travel", -4_500],
  ["Brightline Hosting", "Servers and storage for the period", "Software", -21_900],
  ["Card settlement", "Daily takings from the web shop", "Sales", 38_400],
  ["Kestrel Couriers", "Same-day delivery to a customer", "Shipping", -2_780],
  ["Eastgate Print Works", "Labels and packing slips", "Supplies", -13_350],
]

/** With this many, reading the file costs over 10,000 tokens and stays under the size at which hosts cut it. */
export const ROW_COUNT = 470

function march(): { csv: string; netCents: number } {
  const rows = Array.from({ length: ROW_COUNT }, (_, index) => {
    const [payee, memo, category, typical] = PAYEES[(index * 5 + (index >> 3)) % PAYEES.length] ?? ["", "", "", 0]
    // Every so often, a row with a comma inside quotes: the cause of both bugs.
    if (index % 80 === 41) return { payee: '"Alder, Finch & Co"', memo: "Retainer", category: "Legal", cents: -64_000 }
    if (index % 160 === 97) return { payee: "Quayside Lettings", memo: "Unit rent", category: "Rent", cents: -125_000 }
    return { payee, memo, category, cents: typical + ((index * 7_919) % 900) }
  })
  const lines = rows.map(({ payee, memo, category, cents }, index) => {
    const day = String(1 + Math.floor((index * 31) / ROW_COUNT)).padStart(2, "0")
    const amount = (cents / 100).toLocaleString("en-US", { minimumFractionDigits: 2 })
    return [
      `2026-03-${day}`,
      `TX${480_113 + index * 7}`,
      payee,
      memo,
      category,
      amount.includes(",") ? `"${amount}"` : amount,
    ]
  })
  return {
    csv: `date,reference,payee,memo,category,amount\n${lines.join("\n")}\n`,
    netCents: rows.reduce((total, row) => total + row.cents, 0),
  }
}

const { csv, netCents } = march()

const TEST = `import assert from "node:assert/strict"
import { test } from "node:test"
import { loadStatement, netChange } from "../src/statement.js"

const march = loadStatement("fixtures/march.csv")

test("dates are kept as written", () => assert.equal(march[0].date, "2026-03-01"))
test("every row is imported", () => assert.equal(march.length, ${ROW_COUNT}))
test("the net change matches the bank's", () => assert.equal(netChange(march), "${(netCents / 100).toFixed(2)}"))
`

export const PROJECT_FILES: Record<string, string> = {
  "package.json": `${JSON.stringify({ name: "ledger", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
  "README.md": README,
  "src/csv.js": CSV,
  "src/money.js": MONEY,
  "src/statement.js": STATEMENT,
  "test/statement.test.js": TEST,
  "fixtures/march.csv": csv,
}
