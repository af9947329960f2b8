import { createHash } from "node:crypto"

/** The start of a text's SHA-256. Journals and file names hold these, so it must never change. */
export const shortHash = (text: string, length = 8): string =>
  createHash("sha256").update(text).digest("hex").slice(0, length)
