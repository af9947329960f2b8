import { statSync } from "node:fs"
import { parseArgsStringToArgv } from "string-argv"
import { orElse } from "../../core/failure.ts"

export interface EditorCommand {
  readonly program: string
  readonly args: readonly string[]
  readonly env?: Record<string, string>
  readonly windowsVerbatimArguments?: boolean
}

export const configuredEditor = (env: NodeJS.ProcessEnv): string | undefined =>
  env.VISUAL?.trim() || env.EDITOR?.trim() || undefined

/**
 * How to open `file`, or `undefined` when the editor is known to be missing. As in git, the editor is a line for the
 * shell, so its quotes and arguments work. The file's name is never part of that line.
 */
export function editorCommand(
  editor: string,
  file: string,
  platform: string = process.platform,
  isProgram: (name: string) => boolean = (name) => isFile(name) || Bun.which(name) !== null,
): EditorCommand | undefined {
  const path = unquotedPath(editor, isProgram)
  const rest = editor.slice(path?.length)
  if (platform !== "win32") {
    const line = path ? `"$0"${rest}` : editor
    return { program: "/bin/sh", args: ["-c", `${line} "$@"`, path ?? "sh", file] }
  }
  // Only cmd.exe can start a .cmd editor such as VS Code, and its exit code does not tell a missing one.
  if (!path && !isProgram(parseArgsStringToArgv(editor)[0] ?? "")) return undefined
  const line = path ? `"${path}"${rest}` : editor
  return {
    program: "cmd.exe",
    args: ["/d", "/v:off", "/s", "/c", `"${line} "%CTREE_FILE%""`],
    env: { CTREE_FILE: file },
    windowsVerbatimArguments: true,
  }
}

/** The longest run of leading words that names a program, as in `/Applications/Sublime Text/subl -w`. */
function unquotedPath(editor: string, isProgram: (name: string) => boolean): string | undefined {
  const words = editor.split(" ")
  return words.map((_, last) => words.slice(0, last + 1).join(" ")).findLast(isProgram)
}

const isFile = (path: string): boolean => orElse(() => statSync(path).isFile(), false)
