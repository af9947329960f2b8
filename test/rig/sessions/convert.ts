import type { V1Export, V2Export } from "./formats.ts"

export function toV2Export(_data: V1Export): V2Export {
  throw new Error("Converting a V1 export is not supported yet.")
}
