import { expect, test } from "bun:test"
import { bindsThinking, catalogueBinds } from "../../src/core/model.ts"
import { isStep } from "../../src/core/transcript/entry.ts"
import { fat, OPUS, SONNET } from "../story.ts"
import { useWorlds } from "./world/index.ts"

const newWorld = useWorlds()

test.each([
  ["anthropic", "claude-opus-5-1", "", true],
  ["anthropic", "claude-sonnet-4-5-20250929", "", false],
  ["amazon-bedrock", "us.anthropic.claude-opus-5-20270101", "", false],
  ["openrouter", "anthropic/claude-opus-5.5", "", false],
  ["kimi-for-coding", "k3", "", false],
  ["gateway", "best", "claude-opus-5-5", true],
  ["gateway", "cheap", "deepseek-v4", false],
  ["gateway", "unheard-of", "", true],
])("whether %s/%s (%s) binds its thinking", (providerID, id, realName, binds) => {
  const known = catalogueBinds(providerID, `${realName || id},`, false)
  expect(bindsThinking({ providerID, id, bindsThinking: known })).toBe(binds)
})

test.each([
  [OPUS, {}, true],
  [OPUS, { "Anthropic/*": false }, undefined],
  [SONNET, { "claude-*": true }, true],
])("the option has the last word on which thinking an edit drops: %#", async (model, boundThinking, dropped) => {
  const world = newWorld({ model, options: { boundThinking } })
  world.story.turn("first", fat).user("next").think("hm", { signed: true }).tool("bash")
  await world.crop(fat)
  expect((await world.request()).findLast(isStep).reasoningDropped).toBe(dropped)
})
