import { readFileSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { CHECKOUT } from "../../harness/index.ts"

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(CHECKOUT, ...path), "utf8"))

/** An npm registry on loopback that serves the plugin's own dependencies from `node_modules`, so installs need no network. */
export function serveDependencies() {
  const folders = Object.entries(readJson("package-lock.json").packages).flatMap(([folder, { dev }]) =>
    folder && !dev ? folder : [],
  )
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      const { origin, pathname } = new URL(url)
      const asked = decodeURIComponent(pathname.slice(1))
      const packed = folders.find((folder) => `${folder}.tgz` === asked)
      if (packed)
        return new Response(
          Bun.spawnSync(["tar", "-cz", "-C", join(CHECKOUT, dirname(packed)), basename(packed)]).stdout,
        )
      const releases = folders
        .filter((folder) => folder.endsWith(`node_modules/${asked}`))
        .map((folder) => ({ ...readJson(folder, "package.json"), dist: { tarball: `${origin}/${folder}.tgz` } }))
      if (releases.length === 0) return new Response("{}", { status: 404 })
      const versions = Object.fromEntries(releases.map((release) => [release.version, release]))
      return Response.json({ name: asked, "dist-tags": { latest: releases[0].version }, versions })
    },
  })
}
