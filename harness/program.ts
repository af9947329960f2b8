// What the demo, the benchmarks and the scripts do alike as programs.

import { resolve } from "node:path"
import { messageOf } from "../src/app/errors.ts"

/** Prints a failure without its stack. It then exits, since a turn that was given up on may still hold a socket. */
export async function runProgram(main: () => Promise<unknown>): Promise<never> {
  await main().catch((error) => {
    console.error(messageOf(error))
    process.exitCode = 1
  })
  process.exit()
}

/** npm runs scripts in the package's folder, and says in `INIT_CWD` where the user was. */
export const fromUser = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path)
