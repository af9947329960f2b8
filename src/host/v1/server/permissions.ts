import type { PermissionRuleset, Session, UserMessage } from "@opencode-ai/sdk/v2"
import QuickLRU from "quick-lru"
import type { Api } from "../api.ts"
import type { Catalog } from "../catalog.ts"

const REMEMBERED_SESSIONS = 200

/** Tools that go by another tool's permission. */
const PERMISSION_OF: Record<string, string> = { write: "edit", apply_patch: "edit" }

/** Tells which tools the host offers in answer to a prompt. No hook says, so this applies the host's rule. */
export function toolFilter(api: Api, catalog: Catalog): (prompt: UserMessage) => Promise<(tool: string) => boolean> {
  const sessionRules = new QuickLRU<string, PermissionRuleset>({ maxSize: REMEMBERED_SESSIONS })
  function remember({ id, permission = [] }: Session): PermissionRuleset {
    sessionRules.set(id, permission)
    return permission
  }
  api.on("session.updated", ({ properties }) => remember(properties.info))

  return async ({ sessionID, agent, tools }) => {
    const rules = [
      ...((await catalog.agents()).find(({ name }) => name === agent)?.permission ?? []),
      ...(sessionRules.get(sessionID) ?? remember(await api.session(sessionID))),
    ]
    return (tool) => tools?.[tool] !== false && !isDenied(PERMISSION_OF[tool] ?? tool, rules)
  }
}

/** The last rule that names a permission decides, and takes the tool away only if it denies every use. */
function isDenied(permission: string, rules: PermissionRuleset): boolean {
  const rule = rules.findLast((rule) => matches(rule.permission, permission))
  return rule?.action === "deny" && rule.pattern === "*"
}

function matches(wildcard: string, name: string): boolean {
  if (!/[*?]/.test(wildcard)) return wildcard === name
  const source = wildcard.replace(/\W/g, (char) => (char === "*" ? ".*" : char === "?" ? "." : `\\${char}`))
  return new RegExp(`^${source}$`).test(name)
}
