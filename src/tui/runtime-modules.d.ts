// The little that we use of the host's own UI modules. It holds for the OpenTUI of both hosts.

declare module "opentui:runtime-module:solid-js" {
  export function createSignal<T>(value: T): [() => T, (value: T) => void]
  export function createMemo<T>(read: () => T, initial?: T, options?: { equals(a: T, b: T): boolean }): () => T
  export function createRenderEffect(effect: () => void): void
  export function createRoot<T>(build: (dispose: () => void) => T): T
  export function indexArray<T, U>(list: () => readonly T[], map: (item: () => T, index: number) => U): () => U[]
  export function onCleanup(cleanup: () => void): void
  export function untrack<T>(read: () => T): T
}

declare module "opentui:runtime-module:%40opentui%2Fsolid" {
  export function createElement(tag: "box" | "text" | "textarea"): object
  export function insert(parent: object, children: object | (() => object)): void
  export function useTerminalDimensions(): () => { width: number; height: number }
}

declare module "opentui:runtime-module:%40opentui%2Fcore" {
  export class StyledText {
    constructor(chunks: { __isChunk: true; text: string; fg?: object; bg?: object; attributes: number }[])
  }
  export const TextAttributes: Record<"BOLD" | "STRIKETHROUGH", number>
}
