import { afterAll, setDefaultTimeout } from "bun:test"
import { cleanUp } from "./cleanup.ts"

// Starting a real host on a busy machine can take longer than the runner's five seconds.
setDefaultTimeout(90_000)

// The test runner does not always emit "exit".
afterAll(cleanUp)
