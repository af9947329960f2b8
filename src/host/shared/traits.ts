import type { HostTraits } from "../../app/ports.ts"

export const V1: HostTraits = { name: "V1", pluginField: "plugin", tuiConfig: "tui.json", recordsForks: false }

export const V2: HostTraits = { name: "V2", pluginField: "plugins", recordsForks: true, undoCrossesMoves: true }
