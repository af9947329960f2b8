import { spawn } from "node:child_process"
import { existsSync, rmSync, statSync, utimesSync } from "node:fs"
import { dirname } from "node:path"
import { type EditorCommand, editorCommand } from "./editor-command.ts"
import { writePrivateFile } from "./private-file.ts"

export type EditorOutcome =
  | { readonly kind: "saved"; readonly text: string }
  /** `atOnce`: sooner than a person could quit, as when a window opens and the command does not wait for it. */
  | { readonly kind: "unsaved"; readonly atOnce: boolean }
  /** `text` is what was saved before that, if it differs from what the editor was given. */
  | { readonly kind: "failed"; readonly text: string | undefined }
  | { readonly kind: "missing" }

const AT_ONCE_MS = 1000

/** How a POSIX shell says that it could not run the command. */
const NOT_RUNNABLE = [126, 127]

/** Opens `text` in an editor that has the terminal to itself. */
export async function editExternally(editor: string, text: string): Promise<EditorOutcome> {
  const file = writePrivateFile("draft.md", text)
  try {
    // Backdated, so that saving shows even when nothing changed and the clock is coarse.
    const before = new Date(Date.now() - 60_000)
    utimesSync(file, before, before)
    const untouched = statSync(file).mtimeMs

    const command = editorCommand(editor, file)
    const started = Date.now()
    const code = command ? await run(command) : undefined
    const saved = existsSync(file) && statSync(file).mtimeMs !== untouched ? await readText(file) : undefined

    if (saved === undefined && (code === undefined || NOT_RUNNABLE.includes(code))) return { kind: "missing" }
    if (code !== 0) return { kind: "failed", text: saved === text ? undefined : saved }
    if (saved === undefined) return { kind: "unsaved", atOnce: Date.now() - started < AT_ONCE_MS }
    return { kind: "saved", text: saved }
  } finally {
    rmSync(dirname(file), { recursive: true, force: true, maxRetries: 3 })
  }
}

/** The exit code, or `undefined` if it did not start. */
function run({ program, args, env, windowsVerbatimArguments }: EditorCommand): Promise<number | undefined> {
  // ctrl+c is meant for the editor, but the terminal sends it to OpenCode too.
  const ignore = () => {}
  process.on("SIGINT", ignore)
  return new Promise<number | undefined>((resolve) => {
    spawn(program, args, { stdio: "inherit", env: { ...process.env, ...env }, windowsVerbatimArguments })
      .on("error", () => resolve(undefined))
      .on("exit", (code) => resolve(code ?? 1))
  }).finally(() => process.off("SIGINT", ignore))
}

const readText = async (file: string) => (await Bun.file(file).text()).replace(/\r\n?/g, "\n")
