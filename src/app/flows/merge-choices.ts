// What a merge asks before it drafts: where the record goes, and which rivals close with the winner.

import { type Branch, plural, type Session, sessionName } from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { Cancelled, Refusal } from "../errors.ts"
import type { Closing } from "./closing.ts"

/** A branch merges into its parent. If that is a former trunk, the work has moved on, so the new one is offered first. */
export async function withTarget(app: App, closing: Closing, toTrunk = false): Promise<Closing> {
  const { here, name, trunk: parent } = closing
  const { tree } = here
  if (!tree.isFormerTrunk(parent.id)) {
    if (!toTrunk || parent.id === tree.trunk) return closing
    throw new Refusal(`${name} merges into its parent, ${parent.name}, which was never the trunk. Leave out --trunk.`)
  }
  const trunk = await loadSession(app, tree.trunk)
  if (toTrunk) return { ...closing, trunk }
  const choices = [
    { value: trunk, title: trunk.name, detail: "the trunk" },
    { value: parent, title: parent.name, detail: "its parent, a former trunk" },
  ]
  const say = `${parent.name} is its parent, but no longer the trunk. With --trunk, a merge goes to ${trunk.name} instead.`
  const target = await app.ui.choose(`Merge ${name} into which?`, choices, "", { answer: parent, say })
  if (!target) throw new Cancelled()
  return { ...closing, trunk: target }
}

/** Open siblings from the same point are rivals unless the user says otherwise, and any other sibling can be added. */
export async function chooseRivals(app: App, { branch, name }: Closing): Promise<Session[]> {
  const tree = await app.journals.wholeTree(branch.session)
  const isSibling = ({ session, status }: Branch) =>
    status === "open" && ![branch.session, tree.trunk].includes(session)
  const parent = tree.livingParentOf(branch.session)
  const siblings: Sibling[] = []
  for (const other of tree.branches.values()) {
    const info =
      isSibling(other) && tree.livingParentOf(other.session) === parent && (await app.host.session(other.session))
    if (!info || info.archived) continue
    siblings.push({ id: info.id, name: sessionName(tree, info.id, info), isLevel: other.anchor === branch.anchor })
  }
  if (siblings.length === 0)
    throw new Refusal(
      "A tournament needs another open branch with the same parent. Use /merge, or make one from the tree.",
    )
  const rivals = siblings.length === 1 && siblings[0]?.isLevel ? siblings : await askForRivals(app, name, siblings)
  if (rivals.length === 0) throw new Refusal("A tournament needs a rival. Pick one, or use a plain /merge.")
  return Promise.all(rivals.map(({ id }) => loadSession(app, id)))
}

interface Sibling {
  readonly id: string
  readonly name: string
  /** It was forked at the same message as the winner. */
  readonly isLevel: boolean
}

async function askForRivals({ ui }: App, winner: string, siblings: readonly Sibling[]): Promise<Sibling[]> {
  const chosen = new Set(siblings.filter(({ isLevel }) => isLevel))
  for (;;) {
    const choices = [
      { value: "done" as const, title: `Continue with ${plural(chosen.size, "rival")}` },
      ...siblings.map((sibling) => ({
        value: sibling,
        title: `${chosen.has(sibling) ? "[x]" : "[ ]"} ${sibling.name}`,
        detail: sibling.isLevel ? "from the same point" : "from another point",
      })),
    ]
    const text = "Marked branches close as rejected. Pick one to mark or unmark it."
    const answer = await ui.choose<Sibling | "done">(`Which branches did ${winner} beat?`, choices, text, {
      answer: "done",
    })
    if (answer === undefined) throw new Cancelled()
    if (answer === "done") return siblings.filter((sibling) => chosen.has(sibling))
    if (!chosen.delete(answer)) chosen.add(answer)
  }
}
