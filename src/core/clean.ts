import { stripVTControlCharacters } from "node:util"

const CONTROLS_AND_BIDI = /(?!\n)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu

/** Outside text made safe for a screen: no escapes, control characters or bidi overrides. Line breaks stay. */
export const cleanText = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replaceAll("\t", "  ")
    .replace(CONTROLS_AND_BIDI, "")
    .toWellFormed()

export const cleanLine = (text: string): string => cleanText(text).replace(/\s+/g, " ").trim()
