import type { Tools } from "../harness/host/tools.ts"
import type { ModelName } from "../harness/provider/models.ts"
import type { Reply } from "../harness/provider/types.ts"
import { NAIVE_AMOUNT, NAIVE_SPLIT, ROW_COUNT, RUN_TESTS } from "./project.ts"

export interface Turn {
  user: string
  steps: Reply[]
}

export interface Branch {
  name: string
  model?: ModelName
  turns: Turn[]
}

/** A turn of the trunk, and the branches that start after it. */
export interface Chapter extends Turn {
  branches?: Branch[]
}

export const TITLE = "March statement does not reconcile"

const QUOTE_AWARE_SPLIT = `  const fields = [""]
  let quoted = false
  for (let i = 0; i < line.length; i++) {
    const char = line[i]
    if (char === '"' && quoted && line[i + 1] === '"') fields[fields.length - 1] += line[i++]
    else if (char === '"') quoted = !quoted
    else if (char === "," && !quoted) fields.push("")
    else fields[fields.length - 1] += char
  }
  return fields`

const REGEX_TRIAL = `const split = (line) => line.match(/"[^"]*"|[^,]+/g)
console.log(split('TX1,"Alder, Finch & Co",Retainer'))
console.log(split("TX2,,no payee"))
console.log(split('TX3,"The ""Anchor"" Inn",Lunch'))
`

const DRIFT_TRIAL = `let dollars = 0
for (let i = 0; i < 1_000_000; i++) dollars += 19.99
console.log("float:", dollars, "exact:", (1_000_000 * 1999) / 100)
`

/** What the user types and what the model does. The tools really run, so their results are real. */
export function story(tools: Tools): Chapter[] {
  return [
    { ...diagnose(tools), branches: [regexBranch(tools)] },
    { ...fixQuotes(tools), branches: [centsBranch(tools)] },
    { ...fixAmounts(tools), branches: [reviewBranch(tools)] },
    document(tools),
    {
      user: "Write the commit message.",
      steps: [
        { calls: [tools.shell("git diff --stat")], delayMs: 90 },
        {
          text: [
            "**Import quoted fields and thousands separators**",
            "A comma inside quotes shifted the columns, so those rows were skipped as notices, and amounts of " +
              `1,000 or more were read only up to the comma. All ${ROW_COUNT} March rows now import and reconcile.`,
          ].join("\n\n"),
          delayMs: 220,
        },
      ],
    },
  ]
}

function diagnose(tools: Tools): Turn {
  return {
    user: "The March import is thousands of dollars off the bank's closing balance. Find out why.",
    steps: [
      {
        reasoning: "That is too much for rounding. Rows are probably lost or misread on the way in.",
        text: "I'll follow a row from the file to the total.",
        calls: [tools.read("src/statement.js"), tools.read("src/csv.js"), tools.read("test/statement.test.js")],
        delayMs: 260,
      },
      { calls: [tools.shell(RUN_TESTS)], delayMs: 60 },
      { text: "Six rows go missing. Let me see the data.", calls: [tools.read("data/march.csv")], delayMs: 110 },
      { reasoning: "Wrong folder: the test loads it from fixtures.", calls: [tools.read("fixtures/march.csv")] },
      {
        reasoning: "The six missing rows all have the payee with a comma in it, and splitLine ignores quotes.",
        text:
          '`splitLine` cuts at every comma, even inside quotes. In the six rows for `"Alder, Finch & Co"` that moves ' +
          "the category into the amount column, and `loadStatement` then skips them as bank notices.",
        delayMs: 640,
      },
    ],
  }
}

function fixQuotes(tools: Tools): Turn {
  return {
    user: "Fix the parser. No new dependencies.",
    steps: [
      {
        reasoning: "A small state machine covers quotes, doubled quotes and empty fields.",
        calls: [tools.edit("src/csv.js", NAIVE_SPLIT, QUOTE_AWARE_SPLIT)],
        delayMs: 420,
      },
      { calls: [tools.shell(RUN_TESTS)], delayMs: 40 },
      { text: "Every row imports now, but the total is still off.", calls: [tools.read("src/money.js")], delayMs: 150 },
      {
        text:
          'There is a second bug. Rent is written `"-1,250.00"`, and `parseFloat` stops at the comma, so each of ' +
          "the three payments counts as one dollar.",
        delayMs: 300,
      },
    ],
  }
}

function fixAmounts(tools: Tools): Turn {
  return {
    user: "Strip the separators and rerun the tests.",
    steps: [
      {
        calls: [tools.edit("src/money.js", NAIVE_AMOUNT, `  return Number.parseFloat(text?.replaceAll(",", ""))`)],
        delayMs: 130,
      },
      { calls: [tools.shell(RUN_TESTS)] },
      { text: "All three tests pass, and March matches the bank to the cent.", delayMs: 80 },
    ],
  }
}

function document(tools: Tools): Turn {
  const note = "Fields may be quoted, and amounts may have thousands separators."
  return {
    user: "Mention both in the README.",
    steps: [
      { calls: [tools.read("README.md")], delayMs: 50 },
      { calls: [tools.edit("README.md", "and amount.", `and amount.\n${note}`)], delayMs: 120 },
      { text: "Added one sentence under Formats." },
    ],
  }
}

function regexBranch(tools: Tools): Branch {
  return {
    name: "regex-split",
    model: "mock/huge",
    turns: [
      {
        user: "Would a one-line regex do instead of a parser?",
        steps: [
          {
            text: "I'll try one on the awkward cases.",
            calls: [tools.write("scratch/regex.js", REGEX_TRIAL)],
            delayMs: 180,
          },
          { calls: [tools.shell("node scratch/regex.js")] },
          {
            text: "No. It handles the quoted comma, but it drops empty fields and breaks on doubled quotes.",
            delayMs: 140,
          },
        ],
      },
    ],
  }
}

function centsBranch(tools: Tools): Branch {
  return {
    name: "integer-cents",
    turns: [
      {
        user: "Before we patch that: should amounts be integer cents instead of floats?",
        steps: [
          {
            reasoning: "Measure the drift before proposing a change to every caller.",
            calls: [tools.write("scratch/drift.js", DRIFT_TRIAL)],
            delayMs: 240,
          },
          { calls: [tools.shell("node scratch/drift.js")] },
          {
            text: "Floats drift by less than a cent over a million rows, and a statement has about 500.",
            delayMs: 160,
          },
        ],
      },
      {
        user: "So what do you recommend?",
        steps: [{ text: "Keep floats for now. Move to cents when we add currency conversion.", delayMs: 110 }],
      },
    ],
  }
}

function reviewBranch(tools: Tools): Branch {
  return {
    name: "review",
    turns: [
      {
        user: "Review the diff as if someone else had written it.",
        steps: [
          { calls: [tools.shell("git diff")], delayMs: 70 },
          {
            reasoning: "The fixes are right for this bank. What would still fail silently?",
            text: [
              "Both fixes hold. Two things would still go wrong without a word:",
              "1. A line break inside quotes, because `parseCsv` splits lines first.",
              "2. A European amount such as `1.250,00`, which reads as 1.25.",
            ].join("\n"),
            delayMs: 380,
          },
        ],
      },
    ],
  }
}
