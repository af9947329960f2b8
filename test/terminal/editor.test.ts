import { describe, expect, test } from "bun:test"
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { tempFolder } from "../../harness/index.ts"
import { clipboardCommands } from "../../src/tui/system/clipboard.ts"
import { configuredEditor, editorCommand } from "../../src/tui/system/editor-command.ts"
import { editExternally } from "../../src/tui/system/external-editor.ts"
import { writePrivateFile } from "../../src/tui/system/private-file.ts"

const folder = join(tempFolder("editor"), "My Editors")
mkdirSync(folder)

/** A script in a folder with a space in its name. */
function editor(body: string): string {
  const path = join(folder, crypto.randomUUID())
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o700 })
  return path
}

describe("an external editor", () => {
  const withFlag = editor('printf %s "$1" > "$2"')

  test.each([
    ["bare", `${withFlag} --wait`, "--wait"],
    ["in double quotes", `"${withFlag}" 'two words'`, "two words"],
    ["with an escaped space", `${withFlag.replace(" ", "\\ ")} -w`, "-w"],
  ])("runs with arguments and a space in its path, %s", async (_, command, text) => {
    expect(await editExternally(command, "draft")).toEqual({ kind: "saved", text })
  })

  test("confirms by saving, even with nothing changed", async () => {
    expect(await editExternally("touch", "draft")).toEqual({ kind: "saved", text: "draft" })
  })

  test("may write a byte order mark and CRLF", async () => {
    const windows = editor(String.raw`printf '\357\273\277one\r\ntwo\r\n' > "$1"`)
    expect(await editExternally(windows, "draft")).toEqual({ kind: "saved", text: "one\ntwo\n" })
  })

  test("confirms nothing by returning at once, or by deleting the file", async () => {
    expect(await editExternally("true", "draft")).toEqual({ kind: "unsaved", atOnce: true })
    expect((await editExternally("rm", "draft")).kind).toBe("unsaved")
  })

  test("confirms nothing by failing, but what it saved is handed back", async () => {
    expect(await editExternally("false", "draft")).toEqual({ kind: "failed", text: undefined })
    expect(await editExternally(editor('printf mine > "$1"; exit 1'), "")).toEqual({ kind: "failed", text: "mine" })
  })

  test("may be missing", async () => {
    expect(await editExternally("no-such-editor --wait 2>/dev/null", "draft")).toEqual({ kind: "missing" })
  })

  test("gets a file that is gone afterwards, whatever happens", async () => {
    const seen = join(folder, "seen")
    await editExternally(editor(`printf %s "$1" > "${seen}"; exit 3`), "draft")
    expect(existsSync(readFileSync(seen, "utf8"))).toBe(false)
  })

  test("is $VISUAL before $EDITOR, and a blank one is none", () => {
    expect(configuredEditor({ VISUAL: "code -w", EDITOR: "vi" })).toBe("code -w")
    expect(configuredEditor({ VISUAL: " ", EDITOR: "vi" })).toBe("vi")
    expect(configuredEditor({})).toBeUndefined()
  })

  test("never has the file's name in its shell line", () => {
    const file = "/tmp/a $b & 'c'/draft.md"
    expect(editorCommand("vi", file, "linux", () => false)?.args).toEqual(["-c", 'vi "$@"', "sh", file])
    const code = String.raw`C:\Program Files\VS Code\code.cmd`
    for (const line of [`${code} --wait`, `"${code}" --wait`]) {
      const command = editorCommand(line, file, "win32", (name) => name === code)
      expect(command?.args.at(-1)).toBe(`""${code}" --wait "%CTREE_FILE%""`)
      expect(command?.env).toEqual({ CTREE_FILE: file })
    }
    expect(editorCommand("missing --wait", file, "win32", () => false)).toBeUndefined()
  })
})

test("a file of ours is its owner's alone", () => {
  const path = writePrivateFile("note.txt", "secret")
  expect(statSync(path).mode & 0o077).toBe(0)
  rmSync(dirname(path), { recursive: true })
})

test("over SSH, the machine's own clipboard is not the user's", () => {
  expect(clipboardCommands("darwin", {})).toEqual([["pbcopy"]])
  expect(clipboardCommands("darwin", { SSH_TTY: "/dev/pts/1" })).toEqual([])
  expect(clipboardCommands("linux", { WAYLAND_DISPLAY: "wayland-0" })).toEqual([["wl-copy"]])
})
