import { afterAll, beforeAll, beforeEach } from "bun:test"
import type { HostKind } from "./binary.ts"
import { type Host, type HostOptions, startHost } from "./host.ts"

const START_TIMEOUT_MS = 90_000

/**
 * One host for all the tests of a `describe` block, with the provider reset before each. Starting a host costs
 * seconds and a session costs milliseconds, so share the host and give each test a session of its own.
 */
export function useHost(kind: HostKind, options?: HostOptions): Host {
  // The rest is filled in before the first test runs.
  const host = { kind } as Host
  beforeAll(async () => void Object.assign(host, await startHost(kind, options)), START_TIMEOUT_MS)
  beforeEach(() => host.provider.reset())
  afterAll(() => host.stop?.())
  return host
}
