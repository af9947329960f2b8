import { describe, expect, test } from "bun:test"
import { $ } from "bun"
import { CHECKOUT, HOSTS, Terminal, tempFolder } from "../../harness/index.ts"

describe.each(HOSTS)("npm start on %s", (kind) => {
  const command = ["npm", "start", "--silent", "--", `--${kind}`]

  // The sample takes long to build, and demo.test.ts checks it on both hosts. So each way of starting gets one host.
  const isChosen = (host) => kind === host || HOSTS.length === 1

  test.if(isChosen("v1"))("without a terminal prints the tree and a request that a crop made smaller", async () => {
    const output = await $`${command}`.cwd(CHECKOUT).text()
    expect(output).toContain("integer-cents")
    const tokens = (when: string) =>
      Number(new RegExp(`${when} the crop: +([\\d,]+)`).exec(output)?.[1]?.replace(",", ""))
    expect(tokens("before") - tokens("after")).toBeGreaterThan(10_000)
  })

  test.if(isChosen("v2"))("in a terminal opens the sample, answers a prompt and leaves no home behind", async () => {
    const temp = tempFolder()
    await using terminal = new Terminal(command, { cwd: CHECKOUT, env: { ...process.env, TMPDIR: temp } })
    try {
      await terminal.waitFor("Write the commit message.", 60_000)
      await terminal.waitFor("ctrl+p")
      await terminal.submit("What can you see?")
      await terminal.waitFor("tool results cropped")
    } finally {
      // Also after a failure, since a killed demo could not stop its server.
      await terminal.type("/exit")
      await terminal.settle()
      await terminal.press("enter")
      await Promise.race([terminal.exited, Bun.sleep(10_000)])
    }
    expect(await terminal.exited).toBe(0)
    expect([...new Bun.Glob("ctree-*").scanSync({ cwd: temp, onlyFiles: false })]).toEqual([])
  })
})
