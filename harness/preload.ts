import { afterAll } from "bun:test"
import { cleanUp } from "./cleanup.ts"

// The test runner does not always emit "exit".
afterAll(cleanUp)
