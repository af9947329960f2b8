// Sets the clock of the host that loads it back by ten minutes.
const now = Date.now
Date.now = () => now() - 600_000

export default { id: "clock-plugin", server: async () => ({}), setup() {} }
