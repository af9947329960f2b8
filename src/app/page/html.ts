import { cleanText } from "../../core/index.ts"

/** Markup that `html` has made. Any other value is text. */
export class Html {
  constructor(readonly markup: string) {}
}

type Content = Html | string | number | false | undefined | readonly Content[]

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" }

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup
  if (typeof content === "object") return content.map(markupOf).join("")
  if (typeof content === "number") return String(Math.round(content * 100) / 100)
  return content ? cleanText(content).replace(/[&<>"']/g, (character) => ESCAPES[character] ?? "") : ""
}

/** A template in which every value is escaped, so that no text of a transcript can become markup. */
export const html = (parts: TemplateStringsArray, ...values: Content[]): Html =>
  new Html(parts.reduce((markup, part, place) => markup + markupOf(values[place - 1]) + part))
