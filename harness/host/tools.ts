import { resolve } from "node:path"
import type { ToolCall } from "../provider/types.ts"
import type { HostKind } from "./binary.ts"
import type { Home } from "./home.ts"

export const ONE_PIXEL_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="

/** Calls to a host's real tools, for the `calls` of a scripted reply. To choose a call id: `{ ...call, id }`. */
export class Tools {
  private files = 0

  constructor(
    private readonly kind: HostKind,
    private readonly home: Home,
  ) {}

  /** A `read` whose result holds `content`, with the host's line numbers. Hosts cut a result at about 50 kB. */
  result(content: string, path = `notes/${++this.files}.txt`): ToolCall {
    this.home.writeFile(path, content)
    return this.read(path)
  }

  /** A shell call whose result is `content`. It must not pass for a read, which the rules would keep. */
  shellResult(content: string): ToolCall {
    const path = `notes/${++this.files}.txt`
    this.home.writeFile(path, content)
    return this.shell(`cat < ${path}`)
  }

  /** A `read` that fails. The error text names `path`. */
  failure(path = `missing-${++this.files}.txt`): ToolCall {
    return this.read(path)
  }

  /** A `read` whose result has an image attached. */
  image(path = `picture-${++this.files}.png`): ToolCall {
    this.home.writeFile(path, Buffer.from(ONE_PIXEL_PNG, "base64"))
    return this.read(path)
  }

  read(path: string): ToolCall {
    return { name: "read", input: this.file(path) }
  }

  write(path: string, content: string): ToolCall {
    return { name: "write", input: { ...this.file(path), content } }
  }

  edit(path: string, oldString: string, newString: string): ToolCall {
    return { name: "edit", input: { ...this.file(path), oldString, newString } }
  }

  shell(command: string): ToolCall {
    return { name: this.kind === "v1" ? "bash" : "shell", input: { command } }
  }

  /** Starts a subagent, whose requests take the next scripted replies. */
  subagent(prompt: string, description = "Side task"): ToolCall {
    return this.kind === "v1"
      ? { name: "task", input: { description, prompt, subagent_type: "general" } }
      : { name: "subagent", input: { description, prompt, agent: "general" } }
  }

  private file(path: string) {
    return this.kind === "v1" ? { filePath: resolve(this.home.project, path) } : { path }
  }
}

/** About `tokens` tokens of text in which every line holds `marker`. Up to 12,000 fit in one tool result. */
export function filler(tokens: number, marker = "filler"): string {
  const line = (index: number) => `${marker} ${index} `.padEnd(159, "lorem ipsum dolor sit amet ")
  return Array.from({ length: Math.ceil(tokens / 40) }, (_, index) => line(index)).join("\n")
}
