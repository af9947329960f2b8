import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { CHECKOUT, hostBinary } from "../../harness/host/binary.ts"
import type { Account } from "./account.ts"

const FOLDER = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "opencode-context-tree", "baselines")

/** What a real replay with no plugin depends on, besides its session and model. */
const METHOD = [
  "bench/cost/{account,actor,quotes,real,replayer,scenarios}.ts",
  "bench/cost/*-plugin/*.ts",
  "harness/provider/*.ts",
]

/** Keeps the accounts of real replays with no plugin, which are slow and change only with the method or the host. */
export async function withBaseline(identity: string, replay: () => Promise<Account>): Promise<Account> {
  const files = METHOD.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(CHECKOUT)].sort())
  const method = files.map((file) => readFileSync(join(CHECKOUT, file), "utf8"))
  const key = Bun.hash([identity, statSync(hostBinary("v2")).size, ...method].join("\n")).toString(36)
  const path = join(FOLDER, `${key}.json`)
  if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"))
  const account = await replay()
  mkdirSync(FOLDER, { recursive: true })
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(account))
  renameSync(`${path}.${process.pid}`, path)
  return account
}
