import { describe, expect, test } from "bun:test"
import * as fc from "fast-check"
import stringWidth from "string-width"
import { commandTable, keybindProblems } from "../../src/app/commands/table.ts"
import type { Entry } from "../../src/core/transcript/entry.ts"
import { resized, typeKey } from "../../src/view/index.ts"
import { plainText } from "../../src/view/terminal/line.ts"
import { layQuestion } from "../../src/view/terminal/question.ts"
import { promptGauge, sidebarCard } from "../../src/view/terminal/widgets.ts"
import { fat, session } from "../story.ts"
import { plainSnapshot, Screen } from "./screen.ts"

const NASTY = [
  "\x1b[31m",
  "\x1b]0;title\x07",
  "\r",
  "\n",
  "\t",
  "\u202e",
  "日本語",
  "👩‍👩‍👧",
  "🇳🇿",
  "e\u0301",
  "\ufe0f",
  "\ud83d",
  " ",
  "word",
]
const anyText = fc
  .array(fc.oneof(fc.constantFrom(...NASTY), fc.string({ unit: "binary", maxLength: 6 })), {
    maxLength: 60,
    size: "max",
  })
  .map((parts) => parts.join(""))

test("no line is wider than the terminal or holds a control character, whatever the text, size and keys", async () => {
  const keys = fc.array(fc.constantFrom(...commandTable({}).map(({ id }) => id)), { maxLength: 8 })
  const size = fc.record({ width: fc.integer({ min: 1, max: 200 }), height: fc.integer({ min: 1, max: 50 }) })
  const holds = fc.property(anyText, anyText, size, keys, (one, other, { width, height }, ids) => {
    const story = session().user(one).think(other).tool(other, one, other).fail("bash", other).reply(one).turn(other)
    const snapshot = plainSnapshot(story.entries, other)
    const screen = new Screen(snapshot, { width, height })
    const question = { title: one, text: other, choices: [{ title: other, detail: one }], index: 0, offset: 0 }
    const lines = [...promptGauge(screen.view.session, width), ...sidebarCard(screen.view.session, width)].map(
      plainText,
    )
    if (width > 8) lines.push(...layQuestion(question, width, height).lines.map(plainText))
    for (const id of ["up", ...ids]) {
      screen.view = typeKey(screen.press(id).view, { text: one })
      expect(screen.lines).toHaveLength(height)
      lines.push(...screen.lines)
    }
    for (const line of lines) {
      expect(stringWidth(line)).toBeLessThanOrEqual(width)
      expect(line).not.toMatch(/[\p{Cc}\p{Bidi_Control}\p{Cs}]/u)
    }
  })
  await fc.assert(holds, { seed: 3, numRuns: 150 })
})

test("the token column lines up after escapes, CJK and emoji", () => {
  const story = session().times(NASTY.length, (story, number) => story.turn(`a${NASTY[number - 1]?.repeat(90)}z`))
  const rows = new Screen(plainSnapshot(story.entries), { width: 90 }).lines.filter((line) => line.includes("●"))
  expect(rows.map((line) => [stringWidth(line), /\d$/.test(line)])).toEqual(NASTY.map(() => [89, true]))
})

test("a move does the same work at 100 rows as at 100,000", () => {
  function readsForMoves(rows: number): number {
    let reads = 0
    const counted = <Target extends object>(target: Target) =>
      new Proxy(target, {
        get(...args) {
          reads++
          return Reflect.get(...args)
        },
      })
    const [user, step] = session().user("go").reply("done").entries as [Entry, Entry]
    const entries = Array.from({ length: rows }, (_, at) =>
      counted({ ...(at % 2 ? step : user), key: `${1e12 + at}${at % 2 ? "a" : "u"}0`, created: 1e12 + at }),
    )
    const screen = new Screen(plainSnapshot(counted(entries))).press("open_all inspector bottom up")
    expect(screen.view.outline.items).toHaveLength(rows)
    const { outline } = screen.view
    Object.assign(outline, { items: counted(outline.items) })
    screen.lines
    reads = 0
    for (const id of ["up", "up", "half_up", "previous_turn", "down"]) screen.press(id).lines
    expect(screen.view.outline).toBe(outline)
    return reads
  }
  const few = readsForMoves(100)
  expect(few).toBeGreaterThan(0)
  expect(readsForMoves(100_000)).toBe(few)
})

describe("chrome", () => {
  const snapshot = plainSnapshot(session().user("read it").tool("read", fat, "big.ts").reply("seen").entries)

  test("is dropped as the terminal narrows, and help and the token column stay", () => {
    const screen = new Screen(snapshot).press("up")
    expect(screen.text).toMatch(/Tools[\s\S]*space mark[\s\S]*gs consumers/)
    screen.view = resized(screen.view, 44, 24)
    expect(screen.text).not.toMatch(/Tools|space mark|consumers/)
    expect(screen.lines[0]).toContain("15k/200k")
    expect(screen.lines[2]).toMatch(/Input [▁-█]+/)
    expect(screen.cursor).toMatch(/big.ts.* 12k$/)
    expect(screen.lines.at(-1)).toEndWith("? help")
  })

  test("the inspector has six facets, pages, and takes the whole screen under 110 columns", () => {
    const screen = new Screen(snapshot).press("up inspector")
    expect(screen.text).toMatch(/│ Summary[\s\S]*│ Timing[\s\S]*│ Crop[\s\S]*│ Payload[\s\S]*│ Result/)
    expect(screen.text).toMatch(/ 1–32 of \d+/)
    expect(screen.press("scroll_down").text).toMatch(/ 32–63 of \d+/)
    expect(screen.press(Array(70).fill("scroll_down").join(" ")).text).toContain("Schema")
    expect(screen.press("copy").effect).toEqual({ kind: "copy", text: fat })
    screen.view = resized(screen.press("up down").view, 109, 40)
    expect(screen.lines[3]).toStartWith(" Summary")
  })

  test("the inspector starts at the top of each row that it follows a reply to", () => {
    const story = session().user("read it").tool("read", fat)
    const screen = new Screen(plainSnapshot(story.entries)).press("inspector scroll_down")
    expect(screen.show(plainSnapshot(story.tool("read", fat).entries)).text).toContain("│ Summary")
  })

  test("a dialog's details line up after wide titles", () => {
    const choices = ["日本語", "plain"].map((title) => ({ title, detail: "|" }))
    const { lines } = layQuestion({ title: "Pick", text: "", choices, index: 0, offset: 0 }, 40, 20)
    expect(lines.slice(-2).map((line) => stringWidth(plainText(line).trimEnd()))).toEqual([11, 11])
  })

  test("keybinds take the sequences that they begin, are ignored if malformed, and leave a way out", () => {
    const keybinds = {
      pin: "g",
      copy: "d",
      label: "Enter",
      undo: "ctrl+",
      redo: "cmd+r",
      mark: "+",
      back: false as const,
    }
    const keys = Object.fromEntries(commandTable(keybinds).map(({ id, keys }) => [id, keys]))
    expect(keys).toMatchObject({
      top: ["home"],
      branch: [],
      down: ["j", "down"],
      go: [],
      undo: ["u"],
      back: ["escape"],
    })
    expect(keybindProblems(keybinds)).toEqual([expect.stringContaining('"ctrl+"'), expect.stringContaining('"cmd+r"')])
  })

  test("help, hints and the footer follow keybinds", () => {
    const screen = new Screen(snapshot, { height: 80, keybinds: { mark: "x", branch: "gB", pin: false } }).press("up")
    expect(screen.cursor).toContain("x mark")
    expect(screen.lines.at(-1)).toContain("gB branch")
    expect(screen.press("help").text).toMatch(/\n +x +Mark /)
    expect(screen.text).not.toMatch(/Pin /)
    for (const { title, keys } of screen.view.commands) if (keys?.length) expect(screen.text).toContain(title)
  })
})
