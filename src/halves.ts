// Where the app meets the disk. The adapters and the screen start their half from here.

import { isAtWork } from "./app/activity.ts"
import { tuiJournalService } from "./app/journal/remote-service.ts"
import type { JournalService } from "./app/journal/service.ts"
import type { Channel, Host, ServerHalf } from "./app/ports.ts"
import { type ServerSetup, serverHalf } from "./app/server-half.ts"
import { createDiskStore } from "./store/disk-store.ts"
import { worktreesIn } from "./store/worktrees/open.ts"

export const createServerHalf = (setup: ServerSetup): ServerHalf =>
  serverHalf(
    setup,
    createDiskStore,
    async (directory) => {
      const { createFileStore } = await import("./store/files/file-store.ts")
      return createFileStore(directory, { isBusy: (session) => isAtWork(setup.host, session) })
    },
    worktreesIn(setup.host.directory),
  )

export const createTuiJournalService = (setup: { host: Host; channel: Channel }): JournalService =>
  tuiJournalService(setup, createDiskStore)
