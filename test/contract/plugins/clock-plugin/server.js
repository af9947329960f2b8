import { existsSync } from "node:fs"
import { join } from "node:path"

// The clock of the host that loads this is ten minutes behind while its home holds the file.
const flag = join(process.env.HOME, "clock-is-back")
const now = Date.now
Date.now = () => now() - (existsSync(flag) ? 600_000 : 0)

export default { id: "clock-plugin", server: async () => ({}), setup() {} }
