// `npm run pictures`: the real TUI as PNG files.

import { mkdirSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { parseArgsStringToArgv } from "string-argv"
import { modelFor, openFile } from "../demo/open-file.ts"
import { RACE_PROMPT } from "../demo/race.ts"
import { demoResponder } from "../demo/replies.ts"
import { buildSample, DEMO_OPTIONS } from "../demo/sample.ts"
import { CHECKOUT, readExport, startHost, type Terminal } from "../harness/index.ts"
import { fromUser, runProgram } from "../harness/program.ts"
import { encodeKey } from "../harness/terminal/keys.ts"
import { orElse } from "../src/core/failure.ts"
import { drawScreen } from "./pictures/draw.ts"

const USAGE = `Usage: npm run pictures [-- OPTIONS]

With no --keys, takes the README's pictures. It needs a monospace font such as DejaVu Sans Mono.

  --keys KEYS    Presses these and takes a picture, as in "ctrl+q g g i" or "'/branch x' enter". Repeat it to go on.
                 A word such as wait:done waits until the screen matches that pattern.
  --width N      Columns. Repeat it to take each picture at several widths. Default 132.
  --height N     Rows. Default 34.
  --theme NAME   dark or light. Repeat it for both. Default dark.
  --host NAME    v1 or v2. Default v2.
  --file FILE    An "opencode export" file to show instead of the sample session.
  --out FOLDER   Default docs/pictures, or a temporary folder with --keys.`

/** In order: each goes on from the one before. */
const README_PICTURES = {
  tree: "ctrl+q g g ] ] l j j z a g g j z a j j j j j j j j",
  consumers: "g s l",
  crop: "q c a",
  chart: "escape g 3",
  help: "g 2 ?",
  compare: [
    `escape q '/race --model mock/big --model mock/huge --model gpt-5.6 ${RACE_PROMPT}' enter wait:Start enter`,
    "'wait:done +done +done' c wait:Allow down enter wait:passed",
  ].join(" "),
}

const SETTLE_MS = 400

const { values } = parseArgs({
  options: {
    keys: { type: "string", multiple: true },
    width: { type: "string", multiple: true, default: ["132"] },
    height: { type: "string", default: "34" },
    theme: { type: "string", multiple: true, default: ["dark"] },
    host: { type: "string", default: "v2" },
    file: { type: "string" },
    out: { type: "string" },
    help: { type: "boolean" },
  },
})

function oneOf<const Word extends string>(words: readonly Word[], given: string): Word {
  const word = words.find((word) => word === given)
  if (!word) throw new Error(`"${given}" is not ${words.join(" or ")}.`)
  return word
}

function cells(given: string): number {
  if (!/^[1-9]\d{1,2}$/.test(given)) throw new Error(`"${given}" is not a size from 10 to 999.`)
  return Number(given)
}

/** A word that names no key is typed as it is. */
async function play(tui: Terminal, keys: string): Promise<void> {
  for (const word of parseArgsStringToArgv(keys)) {
    if (word.startsWith("wait:")) {
      await tui.waitFor(new RegExp(word.slice("wait:".length)), 120_000)
      continue
    }
    await tui.type(orElse(() => encodeKey(word), word))
    await tui.settle(/^(enter|ctrl\+q)$/.test(word) ? SETTLE_MS : undefined)
  }
}

async function takePictures(): Promise<void> {
  const kind = oneOf(["v1", "v2"], values.host)
  const themes = values.theme.map((theme) => oneOf(["dark", "light"], theme))
  const widths = values.width.map(cells)
  const rows = cells(values.height)
  const shots = values.keys?.map((keys, at) => [`${at + 1}`, keys] as const) ?? Object.entries(README_PICTURES)
  const usual = values.keys ? join(tmpdir(), "ctree-pictures") : join(CHECKOUT, "docs/pictures")
  const folder = values.out ? fromUser(values.out) : usual
  const file = values.file ? await readExport(fromUser(values.file)) : undefined
  mkdirSync(folder, { recursive: true })

  await using host = await startHost(kind, { options: DEMO_OPTIONS, config: file && { model: modelFor(file) } })
  const session = file ? await openFile(host, file) : (await buildSample(host)).trunk
  host.provider.respond(demoResponder(host, !file))

  for (const theme of themes) {
    await using tui = await host.tui({ session, theme, cols: widths[0], rows })
    await tui.waitFor("ctx ")
    // The first TUI of a project is told where its files are copied, in a toast that would cover the pictures.
    await tui.settle(1500)
    await tui.waitForGone("files can follow", 30_000)
    for (const [name, keys] of shots) {
      await play(tui, keys)
      for (const width of widths) {
        await tui.resize(width)
        await tui.settle(SETTLE_MS)
        const parts = [name, themes.length > 1 && theme, widths.length > 1 && width]
        const path = join(folder, `${parts.filter(Boolean).join("-")}.png`)
        await Bun.write(path, drawScreen(tui.cells()))
        console.log(path)
      }
    }
  }
}

await runProgram(async () => (values.help ? console.log(USAGE) : takePictures()))
