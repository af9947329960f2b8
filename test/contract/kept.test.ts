import { afterEach, describe, expect, test } from "bun:test"
import { join } from "node:path"
import { CHECKOUT, filler, HOSTS, type HostKind, type ProviderRequest, until, useHost } from "../../harness/index.ts"
import { compactAll, longWork, RULE, readUnderRule, sent, stepsOf, todoList, workUntilTrimmed } from "./hiding-story.ts"
import { calling, countOf, pruning, toolNames, work, workedOn } from "./pruning-story.ts"
import { tuiUser } from "./tui-half.ts"

/** A skill, an MCP server, and an agent that may not call `recall`. */
function configOf(kind: HostKind) {
  const skills = [join(CHECKOUT, "test/fixtures/skills")]
  const notes = { type: "local", command: [process.execPath, join(CHECKOUT, "test/fixtures/notes-mcp.ts")] }
  if (kind === "v1") {
    const reviewer = { mode: "primary", permission: { recall: "deny" } }
    return { skills: { paths: skills }, mcp: { notes }, agent: { reviewer } }
  }
  const reviewer = { mode: "primary", permissions: [{ action: "recall", resource: "*", effect: "deny" }] }
  return { skills, mcp: { servers: { notes } }, agents: { reviewer } }
}

describe.each(HOSTS)("what stays on %s", (kind) => {
  const host = useHost(kind, {
    config: configOf(kind),
    permissions: { edit: "ask" },
    options: { protectedTools: ["notes*"] },
  })
  afterEach(() => expect(host.provider.violations).toEqual([]))

  /** Hides all that a session holds after its turn "ask alpha", as far as that is allowed. */
  const HIDERS = {
    async "a prune"(id: string) {
      await work(host, id, "omega")
      const request = await host.turn(id, "tidy up", [pruning("ask alpha", "omega-out")])
      expect(sent(request, "alpha-out", "omega-out")).toEqual([])
      return request
    },
    trimming: (id: string) => workUntilTrimmed(host, id),
  }

  describe.each(Object.entries(HIDERS))("through %s", (_, hide) => {
    test("a folder's AGENTS.md is sent once, also in a fork", async () => {
      const id = await workedOn(host, "alpha")
      expect(sent(await host.turn(id, "look at pkg", stepsOf(readUnderRule(host))), RULE)).toEqual([RULE])
      expect(countOf((await hide(id)).text, RULE)).toBe(1)
      expect(countOf((await host.turn(await host.fork(id), "go on")).text, RULE)).toBe(1)
    })

    test.if(kind === "v1")("the newest todo list is sent", async () => {
      const id = await workedOn(host, "alpha")
      const lists = [todoList("Survey the code"), todoList("Move the tables", "Tell the client team", "OPEN-ITEM")]
      await host.turn(id, "plan it", stepsOf(...lists))
      expect(sent(await hide(id), "OPEN-ITEM")).toEqual(["OPEN-ITEM"])
    })

    test("a subagent's report is sent", async () => {
      const id = await workedOn(host, "alpha")
      const report = `REPORT-START\n${filler(400)}\nREPORT-END`
      await host.turn(id, "find the cause", [...stepsOf(host.tools.subagent("Find it.")), report])
      expect(sent(await hide(id), "REPORT-START", "REPORT-END")).toEqual(["REPORT-START", "REPORT-END"])
    })

    test("the reason that the user gave for a rejection is sent", async () => {
      const id = await workedOn(host, "alpha")
      const reason = `That file is generated, so change its template. ${filler(80)} REASON-END`
      host.provider.script(...stepsOf(host.tools.write("schema.sql", "drop table users;")))
      await host.send(id, "fix the schema")
      await host.replyPermission(await until(async () => (await host.permissions(id))[0]), "reject", reason)
      await host.idle(id)
      expect(sent(host.provider.last(), "REASON-END")).toEqual(["REASON-END"])
      expect(sent(await hide(id), "REASON-END")).toEqual(["REASON-END"])
    })

    test("the result of a protected MCP tool is sent", async () => {
      expect(sent(await hide(await withNotes()), "SAVED-NOTE")).toEqual(["SAVED-NOTE"])
    })
  })

  async function withNotes() {
    const id = await workedOn(host, "alpha")
    const load = kind === "v1" ? calling("notes_load", {}) : calling("execute", { code: "return tools.notes.load({})" })
    // The host connects to an MCP server in the background.
    await until(async () => (await host.turn(id, "load my notes", [load])).text.includes("SAVED-NOTE"))
    return id
  }

  test("an MCP tool's row has its real name", async () => {
    const id = await withNotes()
    await host.turn(id, "tidy up", [pruning("ask alpha", "alpha-out")])
    const largest = await host.command(id, "/ctree crop --top")
    expect(largest).toMatch(/notes.load/)
    expect(largest).not.toContain("execute")
  })

  test("the current request survives a prune from the start, although the host added a message after it", async () => {
    const reads = stepsOf(readUnderRule(host), host.tools.result(filler(3000, "alpha-out")))
    const steps = [...reads, pruning("THE-TASK", "alpha-out")]
    const request = await host.turn(await host.createSession(), "THE-TASK: rename the helper", steps)
    expect(sent(request, "THE-TASK", RULE, "alpha-out")).toEqual(["THE-TASK", RULE])
  })

  // V1's skill tool needs ripgrep, which the harness does not provide.
  test.if(kind === "v2")("a skill that the model loaded survives a prune", async () => {
    const id = await workedOn(host, "alpha")
    await host.turn(id, "use our style", [calling("skill", { id: "house-style" })])
    expect(countOf((await HIDERS["a prune"](id)).text, "SKILL-TEXT")).toBe(1)
  })

  test("a skill that the user attached to a prompt survives a prune and a compaction", async () => {
    const id = await workedOn(host, "alpha")
    if (kind === "v1") await host.command(id, "/house-style use this")
    else await host.turn(id, "use this", [], { skills: ["house-style"] })
    expect(countOf(host.provider.last().text, "SKILL-TEXT")).toBe(1)
    expect(countOf((await HIDERS["a prune"](id)).text, "SKILL-TEXT")).toBe(1)
    await compactAll(host, id)
    expect(countOf((await host.turn(id, "go on")).text, "SKILL-TEXT")).toBe(1)
  })

  test("a small file attached to a prompt survives a prune", async () => {
    const id = await workedOn(host, "alpha")
    await host.turn(id, "follow this", [], { files: [host.home.writeFile("brief.txt", "THE-BRIEF")] })
    expect(countOf((await HIDERS["a prune"](id)).text, "THE-BRIEF")).toBe(1)
  })

  describe("for an agent that may not call recall", () => {
    const REVIEWER = { agent: "reviewer" }
    const oneOff = () => stepsOf(host.tools.shellResult(filler(600, "ONE-OFF")))
    const wordsOnRecall = ({ system, tools, text }: ProviderRequest) =>
      [system, JSON.stringify(tools), text].join("\n").match(/.{0,40}\brecall\b.{0,40}/gi) ?? []

    test("nothing says to recall, a command's output stays, and the files that it read are still named", async () => {
      const spec = stepsOf(host.tools.result(filler(3000), "spec.txt"))
      const steps = [...oneOff(), ...spec, ...longWork(host)]
      const request = await host.turn(await host.createSession(), "review it", steps, REVIEWER)
      expect(toolNames(request)).not.toContain("recall")
      expect(wordsOnRecall(request)).toEqual([])
      expect(sent(request, "ONE-OFF", "spec.txt")).toEqual(["ONE-OFF", "spec.txt"])
    })

    test("the same holds when it takes over a session that was trimmed", async () => {
      const id = await host.createSession()
      await host.turn(id, "run the job", oneOff())
      await workUntilTrimmed(host, id)
      const request = await host.turn(id, "review it", [], REVIEWER)
      expect(wordsOnRecall(request)).toEqual([])
      expect(sent(request, "ONE-OFF")).toEqual(["ONE-OFF"])
    })
  })

  describe("a prompt that looks like a message of ours", () => {
    async function expectAnswered(id: string, prompt: string, marker: string) {
      expect((await host.turn(id, prompt, ["My answer."])).lastUserText).toContain(marker)
      expect((await host.messages(id)).at(-1)?.text).toBe("My answer.")
      expect(countOf((await host.turn(id, "go on")).text, marker)).toBe(1)
    }

    test("a record pasted with its marker is answered, in another branch and in another tree", async () => {
      const user = await tuiUser(host)
      const trunk = await workedOn(host, "alpha")
      const other = await user.branch(trunk, "other")
      await user.decide(trunk, "THE-LESSON")
      const pasted = (await host.messages(trunk)).at(-1)?.text ?? ""
      expect(pasted).toMatch(/THE-LESSON.*\[ctree /s)
      for (const id of [other, await host.createSession()]) await expectAnswered(id, pasted, "THE-LESSON")
    })

    test("a pasted answer of /ctree is answered", async () => {
      await expectAnswered(await workedOn(host, "alpha"), "[ctree] Budget: 70k. WHAT-IS-THIS?", "WHAT-IS-THIS")
    })
  })
})
