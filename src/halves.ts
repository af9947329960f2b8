// Where the app meets the disk. The adapters and the screen start their half from here.
import type { Keeper } from "./app/journal/keeper.ts"
import { tuiKeeper } from "./app/journal/remote-keeper.ts"
import type { Channel, Host, ServerHalf } from "./app/ports.ts"
import { type ServerSetup, serverHalf } from "./app/server-half.ts"
import { createDiskStore } from "./store/disk-store.ts"

export const createServerHalf = (setup: ServerSetup): ServerHalf => serverHalf(setup, createDiskStore)

export const createTuiKeeper = (setup: { host: Host; channel: Channel }): Keeper => tuiKeeper(setup, createDiskStore)
