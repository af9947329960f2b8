import type { Tone } from "../app/ports.ts"
import { cleanText } from "../core/format.ts"
import type { Shell } from "./shell.ts"

const GLANCE_MS = 2500
const MS_PER_CHARACTER = 45

/** Stays for as long as it takes to read. */
export const toast = (shell: Shell, text: string, tone: Tone): void =>
  shell.toast(cleanText(text), tone, GLANCE_MS + text.length * MS_PER_CHARACTER)
