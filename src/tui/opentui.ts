// The host lends its UI modules under these ids. Their plain names do not resolve in a git or tarball install.
import { createElement } from "opentui:runtime-module:%40opentui%2Fsolid"
import { createRenderEffect } from "opentui:runtime-module:solid-js"

export { StyledText, TextAttributes } from "opentui:runtime-module:%40opentui%2Fcore"
export { insert, useTerminalDimensions } from "opentui:runtime-module:%40opentui%2Fsolid"
export {
  createMemo,
  createRenderEffect,
  createRoot,
  createSignal,
  indexArray,
  onCleanup,
  untrack,
} from "opentui:runtime-module:solid-js"

/** A node of the host's UI. */
export type Element = object

/** One of the theme's RGBA values. */
export type Colour = object

export interface Editor {
  readonly plainText: string
  readonly isDestroyed: boolean
  /** What the host's prompt says about itself. */
  readonly traits?: { readonly status?: string }
  setText(text: string): void
  gotoBufferEnd(): void
  newLine(): void
  clear(): void
  focus(): void
}

interface InputEvent {
  preventDefault(): void
  stopPropagation(): void
}

export interface KeyEvent extends InputEvent {
  readonly name: string
  readonly sequence: string
  readonly ctrl: boolean
  readonly meta: boolean
  readonly super?: boolean
}

export interface PasteEvent extends InputEvent {
  readonly bytes: Uint8Array
}

interface InputEvents {
  keypress: KeyEvent
  paste: PasteEvent
}

export interface MouseEvent {
  readonly x: number
  readonly y: number
  readonly button: number
  readonly scroll?: { readonly direction: "up" | "down" | "left" | "right" }
}

export interface Renderer {
  readonly currentFocusedEditor: Editor | null
  readonly keyInput: {
    prependListener<Type extends keyof InputEvents>(type: Type, listener: (event: InputEvents[Type]) => void): void
    off<Type extends keyof InputEvents>(type: Type, listener: (event: InputEvents[Type]) => void): void
  }
  /** Both return a promise on V2. */
  suspend(): unknown
  resume(): unknown
  requestRender(): void
  copyToClipboardOSC52(text: string): boolean
}

/** What a node knows of itself once it is laid out. */
export interface Placed {
  readonly x: number
  readonly y: number
  readonly width: number
  readonly height: number
}

/** In place of JSX, which hosts do not compile under node_modules. `live` is applied again when what it reads changes. */
export function element<Node = Placed>(
  tag: Parameters<typeof createElement>[0],
  fixed: object,
  live?: () => object,
): Node {
  const node = Object.assign(createElement(tag), fixed)
  if (live) createRenderEffect(() => Object.assign(node, live()))
  return node as Node
}
