import { expect, test } from "bun:test"
import { commandTable, keybindProblems } from "../../src/app/commands/table.ts"
import { parseOptions } from "../../src/app/options.ts"
import { DCP_OPTIONS } from "../fixtures/dcp-options.ts"

const defaults = parseOptions(undefined).options

test("the options of opencode-dcp work unchanged, and are the defaults", () => {
  expect(parseOptions(DCP_OPTIONS)).toEqual({ options: defaults, problems: [] })
})

test.each([
  ["70k", { tokens: 70_000 }],
  ["70,000", { tokens: 70_000 }],
  ["0.5M", { tokens: 500_000 }],
  ["70%", { percent: 70 }],
  [" 70 %", { percent: 70 }],
])("the limit %p is understood", (maxContextLimit, limit) => {
  expect(parseOptions({ maxContextLimit })).toEqual({ options: { ...defaults, maxContextLimit: limit }, problems: [] })
})

test.each([0.7, "70.000", "170%", 0, -5, "lots", null])("the limit %p is not guessed at", (maxContextLimit) => {
  expect(parseOptions({ maxContextLimit })).toEqual({ options: defaults, problems: [expect.stringContaining('"70k"')] })
})

test("each wrong option is named once with its nearest spelling, and the rest apply", () => {
  const given = {
    maxContextLimt: 1,
    debug: "yes",
    storage: "locale",
    strategies: { trim: { keepstep: 2, when: " Always" } },
  }
  const { options, problems } = parseOptions(Object.freeze(given))
  expect(problems.toSorted()).toEqual([
    'Option "debug" must be true or false, not "yes". Its default applies.',
    'Option "storage" must be "global" or "local", not "locale". Did you mean "local"? Its default applies.',
    'Unknown option "maxContextLimt" is ignored. Did you mean "maxContextLimit"?',
    'Unknown option "strategies.trim.keepstep" is ignored. Did you mean "keepSteps"?',
  ])
  expect(options.strategies.trim).toEqual({ when: "always", keepSteps: 10 })
})

test("one bad glob does not take the other protections with it", () => {
  const { options, problems } = parseOptions({ protectedFilePatterns: ["", "secrets/**", 7, "x".repeat(1001)] })
  expect(options.protectedFilePatterns).toEqual(["secrets/**"])
  expect(problems).toHaveLength(3)
})

test("options that are no object, or that a host hands over in a proxy, do not stop the plugin", () => {
  expect(parseOptions(["debug"])).toEqual({ options: defaults, problems: [expect.stringContaining("an object")] })
  expect(parseOptions(new Proxy({ debug: true }, {})).options.debug).toBe(true)
})

test("a key given to one command is taken from another, and an unknown command is named", () => {
  const table = commandTable({ branch: "u, Ctrl + B", merge: false, open: "ctrl+t", export: ["gE"] })
  const row = (id: string) => table.find((command) => command.id === id)
  expect(["branch", "undo", "merge", "export"].map((id) => row(id)?.keys)).toEqual([
    ["u", "ctrl+b"],
    [],
    [],
    ["gshift+e"],
  ])
  expect(row("open")?.globalKeys).toEqual(["ctrl+t"])
  expect(keybindProblems({ brnch: "b" })).toEqual([expect.stringContaining('Did you mean "branch"?')])
})
