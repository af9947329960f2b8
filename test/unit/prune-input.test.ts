import { expect, test } from "bun:test"
import { parsePruneInput } from "../../src/app/tools/prune-input.ts"
import { protection } from "../../src/core/policy/protection.ts"
import { parseTag } from "../../src/core/projection/tags.ts"
import { session } from "../story.ts"

const range = { start: "m1", end: "m2", summary: "x" }

test.each([
  ["a JSON string", { ranges: JSON.stringify([range]) }],
  ["one object", { ranges: range }],
  ["fields at the top", range],
  ["a call that is all one string", JSON.stringify({ ranges: [range] })],
])("ranges are accepted as %s", (_name, input) => {
  expect(parsePruneInput(input)).toEqual({ topic: "earlier work", ranges: [range] })
})

test.each([null, {}, { ranges: [] }, { ranges: "m1-m2" }, { ranges: [{ ...range, summary: " " }] }])(
  "%j gets an example of the right call",
  (input) => expect(() => parsePruneInput(input)).toThrow('{"topic":"auth bug","ranges":[{"start":"m3"'),
)

test("too many ranges and too long a summary are refused with the limit", () => {
  expect(() => parsePruneInput({ ranges: Array(201).fill(range) })).toThrow("at most 200 ranges")
  expect(() => parsePruneInput({ ...range, summary: "x".repeat(100_001) })).toThrow("at most 100000")
})

test("an id is read however a model writes it, and a list of ids is not one", () => {
  for (const id of ["m12", "M0012", "[m12]", " <m12> ", "12"])
    expect(parseTag(id)).toEqual({ kind: "message", number: 12 })
  expect(parseTag("(B2)")).toEqual({ kind: "block", number: 2 })
  for (const id of ["", "m", "m1, m2", "m1.5", "-3"]) expect(parseTag(id)).toBeUndefined()
})

test.each([
  ["secrets/**", "/home/me/app", "/home/me/app/secrets/.env", true],
  ["secrets/**", "/home/me/app", "../other/secrets/key", true],
  ["secrets/**", "C:\\me\\app", "c:\\me\\app\\secrets\\a\\key.pem", true],
  ["secrets\\**", "C:\\me\\app", "secrets/key.pem", true],
  ["**/config/*.ts", "C:\\me\\app", "D:\\lib\\.hidden\\config\\db.ts", true],
  ["/home/me/**", "/home/me/app", "/home/me/app/a.ts", true],
  ["/home/me/**", "/home/me/app", "src/a.ts", true],
  ["/home/me/app/a.ts", "/home/me/app", "a.ts", true],
  ["/home/me/**", "/home/me/app", "/etc/hosts", false],
  ["**/config/*.ts", "/app", "/app/config/deep/db.ts", false],
  ["secrets/**", "/secrets/app", "/secrets/app/a.ts", false],
])("%s in %s against %s is %p", (glob, directory, path, matches) => {
  expect(
    session()
      .tool("read", "", path)
      .calls.map(protection([], [glob], directory)),
  ).toEqual([matches])
})

test("a patch is matched by the files that it names", () => {
  const input = { patchText: "*** Begin Patch\r\n*** Update File: secrets/a.txt\r\n*** End Patch" }
  expect(
    session()
      .tool("apply_patch", "", { input, status: "error" })
      .calls.map(protection([], ["secrets/*.txt"], "/app")),
  ).toEqual([true])
})
