import { cleanText, excerpt, withGlyph } from "../../core/index.ts"
import type { App } from "../app.ts"
import type { Ui, Unasked } from "../ports.ts"
import { didYouMean } from "../spelling.ts"
import { ACTION_COMMANDS } from "./actions.ts"
import { BadArguments } from "./arguments.ts"
import { runCommand, usageOf } from "./run.ts"

const COMMANDS = ACTION_COMMANDS.filter((command) => command.ctree)
const WORDS = [...COMMANDS.flatMap((command) => command.ctree ?? []), "help"]
const USAGE = `Usage: /ctree ${WORDS.join(" | ")}`

const HELP = [
  USAGE,
  ...COMMANDS.map((command) => `${usageOf(command, true)}\n    ${command.help}`),
  "A report takes --json for data, --out FILE to write it, and --include-cropped to quote cropped text in a file.",
  "/ctree cannot ask questions: crop, files and an undo of files preview until you add --apply, and merge needs --record or --discard.",
].join("\n")

/** Runs `/ctree …` and gives everything that it had to say. */
export async function runHeadless(app: Omit<App, "ui">, session: string, text: string): Promise<string> {
  // `opencode run` puts quotes around an argument that has spaces in it.
  const line = text
    .trim()
    .replace(/^"(.*)"$/s, (whole, inner: string) => (/(?<!\\)"/.test(inner) ? whole : inner.replaceAll('\\"', '"')))
  const [typed = ""] = line.split(/\s/, 1)
  const word = typed.toLowerCase() || "status"
  if (["help", "--help", "-h", "?"].includes(word)) return HELP
  const command = COMMANDS.find((candidate) => candidate.ctree === word)
  if (!command) return cleanText(`Unknown command "${excerpt(typed, 40)}".${didYouMean(word, WORDS)} ${USAGE}`)
  const said: string[] = []
  await runCommand({ ...app, ui: headlessUi(said) }, command.id, session, line.slice(typed.length))
  return cleanText(said.join("\n")) || "Nothing was changed."
}

/** Collects what a flow says. There is nobody to ask, so the answer is no unless the flow has given another. */
function headlessUi(said: string[]): Ui {
  async function reply<Answer>({ answer, say }: Unasked<Answer> = {}) {
    if (say) said.push(say)
    return answer
  }
  return {
    actor: "cli",
    mayStopReply: false,
    requireUser(reason) {
      throw new BadArguments(reason)
    },
    say: (text, _tone, glyph) => void said.push(withGlyph(text, glyph)),
    show: async (title, text) => void said.push(...[title, text].filter(Boolean)),
    confirm: async (_title, _text, unasked) => (await reply(unasked)) ?? false,
    choose: (_title, _choices, _text, unasked) => reply(unasked),
    async chooseWith(_title, _choices, _text, setting, unasked) {
      const answer = await reply(unasked)
      return answer === undefined ? undefined : { answer, setting: setting.value }
    },
    ask: (_title, _options, unasked) => reply(unasked),
    edit: async () => undefined,
    rescue: () => "",
    during: (_stage, task) => task({ signal: new AbortController().signal, detail() {} }),
    goTo: async () => false,
    openScreen: () => false,
  }
}
