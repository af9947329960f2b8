import { join } from "node:path"
import type { Host } from "../harness/host/host.ts"
import type { ProviderRequest, Reply } from "../harness/provider/types.ts"
import { RUN_TESTS } from "./project.ts"

export const RACE_PROMPT = "Read European amounts too"

/** Where each attempt edits `src/money.js`, as the sample session left it. */
const PARSING = `text?.replaceAll(",", "")`

const TEST = `import assert from "node:assert/strict"
import { test } from "node:test"
import { parseAmount } from "../src/money.js"

test("a European amount", () => assert.equal(parseAmount("-1.250,00"), -1250))
`

/** The second breaks the tests, so that a check has something to show. */
const ATTEMPTS = [
  {
    parsing: String.raw`text?.replace(/[.,](?=\d{3}(\D|$))/g, "").replace(",", ".")`,
    test: TEST,
    answer: "The last separator is now the decimal mark, so both styles work. I added a test.",
  },
  {
    parsing: `text?.replaceAll(".", "").replace(",", ".")`,
    answer: "I swapped the two separators. European amounts work, but March no longer reconciles.",
  },
  {
    parsing: `text?.replaceAll(process.env.EUROPEAN ? "." : ",", "").replace(",", ".")`,
    answer: "Set EUROPEAN=1 to choose a locale for each import. The default is as before.",
  },
]

function patchFor({ parsing, test }: (typeof ATTEMPTS)[number], moneyPath: string, testPath: string): string {
  const line = (argument: string) => `  return Number.parseFloat(${argument})`
  const added = test ? [`*** Add File: ${testPath}`, test.trimEnd().replace(/^/gm, "+")] : []
  const changed = [`*** Update File: ${moneyPath}`, "@@", `-${line(PARSING)}`, `+${line(parsing)}`]
  return ["*** Begin Patch", ...changed, ...added, "*** End Patch"].join("\n")
}

/** Plays the turn of a branch in a worktree that is asked about European amounts. Each branch tries another way. */
export function racers({ tools }: Host): (request: ProviderRequest) => Reply | undefined {
  const scripts = new Map<string, Reply[]>()
  return ({ text, lastUserText, tools: offered }) => {
    const folder = [...text.matchAll(/You now work in (.+?), a git worktree/g)].at(-1)?.[1]
    const attempt = ATTEMPTS[scripts.size % ATTEMPTS.length]
    if (folder && attempt && !scripts.has(folder) && /europ/i.test(lastUserText)) {
      const [money, test] = [join(folder, "src/money.js"), join(folder, "test/money.test.js")]
      // Hosts give GPT models a patch tool in place of the other two.
      const patcher = offered.find(({ name }) => name.endsWith("patch"))
      const calls = patcher
        ? [{ name: patcher.name, input: { patchText: patchFor(attempt, money, test) } }]
        : [tools.edit(money, PARSING, attempt.parsing), ...(attempt.test ? [tools.write(test, attempt.test)] : [])]
      scripts.set(folder, [
        { calls, delayMs: 1500 + 700 * (scripts.size % ATTEMPTS.length) },
        { calls: [tools.shell(RUN_TESTS)], delayMs: 800 },
        { text: attempt.answer, delayMs: 600 },
      ])
    }
    return scripts.get(folder ?? "")?.shift()
  }
}
