import { formatTime } from "../../core/index.ts"
import type { Fault } from "../journal/service.ts"

const MOST_SHOWN = 5

/** The newest faults, a row each. One from another session names it. */
export const faultRows = (faults: readonly Fault[], session: string): string[] =>
  faults.slice(-MOST_SHOWN).map((fault) => {
    const where = fault.session === undefined || fault.session === session ? "" : ` in ${fault.session}`
    return `⚠ Fault${where}, last at ${formatTime(fault.at)}: ${fault.cause}`
  })
