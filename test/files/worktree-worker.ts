// Removes a worktree and makes it again, over and over, in a process of its own for a test to kill.
import { worktreesIn } from "../../src/store/worktrees/open.ts"

const [root, id] = process.argv.slice(2)
const { worktrees } = worktreesIn(root)({ copy: [".env"], timeout: 1 })
for (;;) {
  await worktrees.remove(id, await worktrees.losses(id))
  await worktrees.reopen(id)
  console.log("round")
}
