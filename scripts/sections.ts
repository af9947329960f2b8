/** A page with what stands between `<!-- name -->` and `<!-- /name -->` replaced. */
export function withSection(page: string, name: string, text: string): string {
  const [start, end] = [`<!-- ${name} -->`, `<!-- /${name} -->`]
  const [from, to] = [page.indexOf(start), page.indexOf(end)]
  if (from < 0 || to < from) throw new Error(`The page has no section between ${start} and ${end}.`)
  return `${page.slice(0, from)}${start}\n\n${text}\n\n${page.slice(to)}`
}
