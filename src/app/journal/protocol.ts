import * as z from "zod/mini"
import { ActionSchema, type Tree } from "../../core/index.ts"
import { SHARED_METHODS } from "../files/port.ts"
import { FILES_OFF } from "../files/wording.ts"
import type { Reply } from "../forwarding.ts"
import { callPort, replyOf } from "../forwarding.ts"
import { WORKTREE_METHODS } from "../worktrees/port.ts"
import type { JournalService } from "./service.ts"

const session = z.string()
/** How much of a journal the TUI holds, so that only the rest is sent. */
const have = z.optional(z.object({ tree: z.string(), count: z.number(), last: z.optional(z.string()) }))

const RequestSchema = z.discriminatedUnion("ask", [
  z.object({ ask: z.literal("about"), session, version: z.string() }),
  z.object({ ask: z.enum(["tree", "wholeTree"]), session, have }),
  z.object({ ask: z.literal("commit"), action: ActionSchema, actor: z.enum(["tui", "server", "cli"]), have }),
  z.object({ ask: z.enum(["health", "faults", "prompt"]), session }),
  z.object({ ask: z.literal("projectTrees"), session: z.optional(session) }),
  z.object({ ask: z.literal("takeNotices"), session, reader: z.enum(["session", "tree", "command"]) }),
  z.object({ ask: z.literal("worktrees"), session, method: z.enum(WORKTREE_METHODS), args: z.array(z.unknown()) }),
  z.object({ ask: z.literal("saveExport"), session, path: z.string(), text: z.string() }),
  z.object({ ask: z.literal("files"), session, method: z.enum(SHARED_METHODS), args: z.array(z.unknown()) }),
])

export type JournalRequest = z.infer<typeof RequestSchema>

export interface JournalUpdate {
  readonly tree: string
  /** The `count` that the TUI gave if those lines still stand, and otherwise zero. */
  readonly from: number
  readonly lines: readonly { readonly id: string }[]
}

/** The server's end of the channel. */
export async function answerRequest(journals: JournalService, raw: unknown): Promise<Reply> {
  const request = RequestSchema.safeParse(raw).data
  if (!request) return { error: "The server half did not understand the TUI half. Install the same version of both." }
  return replyOf(carryOut(journals, request))
}

async function carryOut(journals: JournalService, request: JournalRequest): Promise<unknown> {
  switch (request.ask) {
    case "about":
      return journals.about(request.session, request.version)
    case "tree":
    case "wholeTree":
      return updateFor(await journals[request.ask](request.session), request.have)
    case "commit": {
      const { line, tree } = await journals.commit(request.action, request.actor)
      return { line, update: updateFor(tree, request.have) }
    }
    case "health":
    case "faults":
    case "prompt":
      return journals[request.ask](request.session)
    case "projectTrees":
      return journals.projectTrees(request.session)
    case "takeNotices":
      return journals.takeNotices(request.session, request.reader)
    case "files": {
      const files = await journals.files(request.session)
      if (!files) throw new Error(FILES_OFF)
      return callPort(files, request.method, request.args)
    }
    case "worktrees":
      return callPort(journals.worktrees(request.session), request.method, request.args)
    case "saveExport":
      return journals.saveExport(request.session, request.path, request.text)
  }
}

function updateFor(tree: Tree, known: z.infer<typeof have>): JournalUpdate {
  const from = known?.tree === tree.id && tree.stored[known.count - 1]?.id === known.last ? known.count : 0
  return { tree: tree.id, from, lines: tree.stored.slice(from) }
}
