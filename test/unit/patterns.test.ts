import { expect, test } from "bun:test"
import { parseOptions } from "../../src/app/options.ts"
import { fileMatcher, keepMatcher, toolMatcher } from "../../src/core/policy/patterns.ts"
import { fat } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

test.each([
  ["secrets/", ["secrets", "secrets/a/b", "pkg/Secrets/.env"], ["secrets.md", "my-secrets/a"]],
  ["secrets", ["secrets/a.txt", "./x/../secrets/a", "/etc/secrets/a"], ["secrets2/a", "secrets/../a"]],
  ["work", [], ["a.ts", "/home/me/work/app [old] (2)/a.ts"]],
  ["~/notes/**", ["/home/me/notes/a/b.md", "~/notes/a", "../../notes/a", "~/notes"], ["notes/a", "/home/you/notes/a"]],
  ["$HOME/notes", ["/home/me/notes/a"], ["/home/me/notes2"]],
  ["~/work/**", ["a.ts"], ["/etc/hosts"]],
  ["app/(auth)/**", ["app/(auth)/login/page.tsx"], ["app/auth/page.tsx"]],
  ["app/\\(auth\\)/**", ["app/(auth)/page.tsx"], ["app/auth/page.tsx"]],
  ["app\\(auth)\\**", ["app/(auth)/page.tsx", "app\\(auth)\\page.tsx"], ["app/page.tsx"]],
  ["app/[id]/page.tsx", ["app/[id]/page.tsx"], ["app/i/page.tsx"]],
  ["app/[[...slug]]/*.tsx", ["app/[[...slug]]/page.tsx"], ["app/s/page.tsx"]],
  ["routes/[id]/+page.*", ["routes/[id]/+page.svelte"], ["routes/[id]/page.svelte"]],
  ["pages/[id].tsx", ["pages/[id].tsx"], ["pages/id.tsx"]],
  ["log[0-9].{txt,md}", ["log1.txt", "a/log2.md"], ["logs.txt"]],
  ["*.@(pem|key)", ["a/b.pem"], ["a.pub"]],
  ["*.(pem|key)", ["b.key"], ["a.pub"]],
  ["src/**.ts", ["src/a.ts", "src/a/b.ts"], ["a.ts"]],
  ["./x", ["x", "x/y", "/home/me/work/app [old] (2)/x"], ["a/x"]],
  [".", ["a/b"], ["/etc/hosts"]],
  ["/x/*.ts", ["x/a.ts", "/x/a.ts"], ["a/x/a.ts"]],
  ["../lib/**", ["/home/me/work/lib/a"], ["lib/a"]],
  ["/home/me/work/app [old] (2)/src/*", ["src/a.ts"], ["a.ts"]],
  ["C:\\Users\\Me\\**", ["c:/users/me/a", "C:\\Users\\Me\\a"], ["D:\\Users\\Me\\a"]],
  ["cafe\u0301/", ["caf\u00e9/a"], ["cafe/a"]],
  ["a (1.txt", ["a (1.txt"], ["a 1.txt"]],
  ["secrets/ | !*.md | secrets/key.md", ["secrets/a", "secrets/key.md"], ["secrets/a.md", "src/a.ts"]],
  ["!*.test.ts | src/", ["src/a.ts"], ["src/a.test.ts", "b.ts"]],
  ["app/ | !(auth)/**", ["app/a"], ["app/(auth)/a", "b"]],
])("%s matches %j and not %j", (globs, yes, no) => {
  const matches = fileMatcher(globs.split(" | "), "/home/me/work/app [old] (2)", "/home/me")
  expect([...yes, ...no].filter(matches)).toEqual(yes)
})

test("an exception among tools takes out only what it names", () => {
  expect(["mcp_db", "mcp_web", "bash"].filter(toolMatcher(["MCP_*", "!mcp_web"]))).toEqual(["mcp_db"])
})

test.each([
  ["npm test*", "npm test -- src/a.ts\necho done"],
  ['git commit -m "fix(ui)*', 'git commit -m "fix(ui): a"'],
  ["./run.sh*", "./run.sh --all"],
  ["*schema*", "cat ../db/schema.sql"],
])("keep %s matches the command %j", (glob, argument) => {
  const keeps = keepMatcher([glob], "/app")
  expect([argument, "ls"].map((text) => keeps({ tool: "bash", argument: text, paths: [] }))).toEqual([true, false])
})

test.each([
  [{ protectedFilePatterns: ["!secrets/**"] }, 'Put "*" before it'],
  [{ protectedFilePatterns: [".*\\.env$"] }, "regular expression"],
  [{ protectedFilePatterns: ["$PROJECT/a"] }, "only ~ and $HOME"],
  [{ protectedTools: ["bash, read"] }, "each name by itself"],
  [{ strategies: { purgeErrors: { protectedTools: ["src/**"] } } }, "protectedFilePatterns"],
  [{ crop: { keep: ["a", "!"] } }, 'nothing after the "!"'],
])("%j is named as wrong", (given, why) => {
  expect(parseOptions(given).problems).toEqual([expect.stringContaining(why)])
})

test("--keep takes a path from the project's folder, and names a lone exception", async () => {
  const world = newWorld()
  world.story.user("a").tool("read", fat, "/project/src/big.ts")
  for (const _ of [1, 2, 3]) world.story.tool("read", "tiny")
  world.story.reply("done").turn("b")
  expect(await world.ctree("crop --auto --keep lib/")).toContain("Would crop")
  for (const glob of ["src/big.ts", "./src", "big.ts", "SRC\\*.ts"])
    expect(await world.ctree(`crop --auto --keep ${glob}`)).toContain("matches a keep pattern")
  expect(await world.ctree("crop --auto --keep !src")).toContain('Put "*" before it')
})
