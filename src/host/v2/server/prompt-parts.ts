// A user message of a request holds the text of skills, then the user's words, then the files. None of them is marked.
import type { Message, Part } from "../types.ts"

export type TextPart = Extract<Part, { type: "text" }>

export const isFile = (part: Part): boolean =>
  part.type === "media" || (part.type === "text" && Boolean(part.metadata?.attachment))

const isPathOfImage = ({ text }: TextPart, next: Part | undefined) =>
  next !== undefined && isFile(next) && /^Attached file: .*$/.test(text)

/** The skills and the words, with whatever text another plugin has added. */
export const plainTexts = ({ content }: Message): TextPart[] =>
  content.filter(
    (part, at): part is TextPart => part.type === "text" && !isFile(part) && !isPathOfImage(part, content[at + 1]),
  )
