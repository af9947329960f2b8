// Makes one swap in a process of its own, for tests that kill it, starve it or run two at once.
import { createFileStore } from "../../src/store/files/file-store.ts"

const { root, data, goal, turn } = JSON.parse(process.argv[2])
const files = createFileStore(root, { data, isBusy: async () => false })
if (turn) {
  await files.turnStarted(turn, turn, "turn")
  console.log("running")
  await Bun.stdin.text()
}
const swapping = files.apply(goal, { session: "trunk", label: "a swap" })
console.log(await swapping.then(() => "done", String))
