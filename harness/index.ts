/**
 * The harness: real OpenCode hosts, a scripted provider and a virtual terminal.
 *
 *     describe.each(HOSTS)("%s", (kind) => {
 *       const host = useHost(kind)
 *       test("a result reaches the model", async () => {
 *         const id = await host.createSession()
 *         const request = await host.turn(id, "look", [{ calls: [host.tools.result(filler(11_000, "FAT"))] }, "seen"])
 *         expect(request.text).toContain("FAT")
 *         await using tui = await host.tui({ session: id })
 *         await tui.waitFor("seen")
 *       })
 *     })
 *
 * `CTREE_HOST=v2` runs one host only. `CTREE_V1_BINARY` and `CTREE_V2_BINARY` choose other builds.
 */
export { tempFolder } from "./cleanup.ts"
export { CHECKOUT, HOSTS, type HostKind } from "./host/binary.ts"
export type { PromptOptions, Session, StoredMessage } from "./host/driver.ts"
export { type Host, type HostOptions, startHost, WITH_FILES } from "./host/host.ts"
export { filler, ONE_PIXEL_PNG } from "./host/tools.ts"
export { useHost } from "./host/use-host.ts"
export { MODELS, type ModelName } from "./provider/models.ts"
export { messageText, startsWith } from "./provider/prompt.ts"
export { Provider } from "./provider/provider.ts"
export type { Message, ProviderRequest, Reply, Responder, Step, ToolCall } from "./provider/types.ts"
export { toV2Export } from "./sessions/convert.ts"
export { readExport } from "./sessions/export-file.ts"
export type { SessionExport, V1Export, V2Export } from "./sessions/formats.ts"
export { sampleSessions } from "./sessions/samples.ts"
export { syntheticSession } from "./sessions/synthetic.ts"
export type { Cell } from "./terminal/colours.ts"
export { Terminal } from "./terminal/terminal.ts"
export { until } from "./wait.ts"
