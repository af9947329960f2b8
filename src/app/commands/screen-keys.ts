import type { CommandInfo } from "../../core/command.ts"

export const SCREEN_COMMANDS: readonly CommandInfo[] = []
