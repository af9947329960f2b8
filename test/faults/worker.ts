// A process that writes a journal: worker.ts <job> <folder>. It prints each line's id once that line is confirmed.
import { writeSync } from "node:fs"
import { lineFor } from "../../src/app/journal/tree-cache.ts"
import { storeIn, World } from "../unit/world/world.ts"
import { fatTurns } from "./fat-turns.ts"

const [job, folder = ""] = process.argv.slice(2)
const report = (text: string) => writeSync(1, `${text}\n`)

if (job === "append") {
  const store = storeIn(folder)("global", folder)
  report("ready")
  await Bun.stdin.text()
  for (let number = 0; number < 1000; number++) {
    // Some lines are longer than a page, and than what a pipe would write in one piece.
    const label = `${process.pid} ${number} ${"é".repeat(number % 50 === 0 ? 10_000 : 10)}`
    const data = { sessionID: "ses_1", tip: null, edits: [], key: "1u0", label }
    store.append(lineFor({ type: "label.set", data }, "cli"), "ses_1")
  }
} else {
  const world = new World({ folder })
  world.story.entries = fatTurns().entries
  const commands = ["crop --top --apply", "label N", "undo", "undo", "redo", "label N"]
  for (let number = 0; number < 2000; number++) {
    const answer = await world.ctree(commands[number % commands.length]?.replace("N", `${Date.now()}.${number}`) ?? "")
    if (answer.includes("could not be saved")) {
      report(answer.split("\n").at(-1) ?? "")
      break
    }
    report((await world.tree()).lines.at(-1)?.id ?? "")
  }
}
