// The globs of `protectedTools`, `protectedFilePatterns`, `crop.keep` and `--keep`. They ignore letter case.
import { homedir } from "node:os"
import { posix } from "node:path"
import picomatch from "picomatch"

type Test<Subject> = (subject: Subject) => boolean

/** What `keep` looks at in a call. */
export interface KeepSubject {
  readonly tool: string
  readonly argument: string
  readonly paths: readonly string[]
}

export const toolMatcher = (globs: readonly string[]): Test<string> => listMatcher(globs, textTest)

/** A path may be absolute, or start from `directory` or `~`. A folder's pattern covers all that is in it. */
export const fileMatcher = (globs: readonly string[], directory: string, home = homedir()): Test<string> =>
  listMatcher(globs, (glob) => fileTest(glob, directory, home))

/** A glob keeps a call by its tool's name, its main argument or a file that it names. */
export function keepMatcher(globs: readonly string[], directory: string): Test<KeepSubject> {
  return listMatcher(globs, (glob) => {
    const matchesText = textTest(glob)
    const matchesFile = fileTest(glob, directory, homedir())
    return ({ tool, argument, paths }) => matchesText(tool) || matchesText(argument) || paths.some(matchesFile)
  })
}

export type PatternKind = "tool" | "file" | "keep"

/** Why this glob of a list cannot do what its writer meant, and what to write. `undefined` for a good one. */
export function patternProblem(glob: string, list: readonly string[], kind: PatternKind): string | undefined {
  const body = withoutMark(glob)
  if (body === "") return 'it has nothing after the "!"'
  if (list.every(isException)) return '"!" makes an exception to other patterns, and there are none. Put "*" before it'
  if (/^\^|\.[*+]\\\.|\\\.\w+\$$/.test(body)) return 'it is a regular expression. Write a glob, such as "*.env"'
  if (kind === "tool") {
    if (/[\\/]/.test(body)) return "a tool's name has no slash. Paths go in protectedFilePatterns"
    if (/[\s,]/.test(body.replace(/\{.*\}/, ""))) return "a tool's name has no comma or space. List each name by itself"
    if (/^\w+\.\*$/.test(body)) return `a dot is a dot in a glob. Write "${body.replace(".*", "*")}"`
  } else if (!HOME.test(body) && /^(?:~\w+|\$\{?[A-Z_]+\}?|%\w+%)[\\/]/.test(body)) {
    return "only ~ and $HOME are expanded. Write the folder out"
  }
  return undefined
}

/** `!(a|b)` is a glob of its own, and `!(auth)/**` an exception for a folder. */
const isException = (glob: string): boolean => /^!(?!\([^)]*\|)/.test(glob)

const withoutMark = (glob: string): string => (isException(glob) ? glob.slice(1).trim() : glob)

/** The last glob that matches decides, as in .gitignore. Exceptions that head the list apply to all of it. */
function listMatcher<Subject>(globs: readonly string[], compile: (glob: string) => Test<Subject>): Test<Subject> {
  const first = globs.findIndex((glob) => !isException(glob))
  if (first < 0) return () => false
  const rules = [...globs.slice(first), ...globs.slice(0, first)]
    .filter((glob) => withoutMark(glob) !== "")
    .map((glob) => ({ matches: compile(withoutMark(glob)), verdict: !isException(glob) }))
  return (subject) => rules.findLast(({ matches }) => matches(subject))?.verdict ?? false
}

const OPTIONS = { dot: true, nocase: true, nonegate: true, mirrors: false, keepQuotes: true }

/** For a name or a command, in which a star also crosses slashes and lines. */
function textTest(glob: string): Test<string> {
  // picomatch drops a leading ./ from the glob alone.
  const oneLine = (text: string) => text.trim().replace(/^\.\//, "").replace(/\s+/g, " ")
  const matches = picomatch(readings(oneLine(glob)), { ...OPTIONS, bash: true })
  return (text) => matches(oneLine(text))
}

const HOME = /^(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=$|[\\/])/
const ROOT = /^(?:[a-z]:)?\/+/i

/** With forward slashes, and a drive as a first folder. */
const slashed = (path: string): string =>
  path
    .normalize()
    .toLowerCase()
    .replaceAll("\\", "/")
    .replace(/^[a-z]:(?=\/)/, "/$&")

function fileTest(glob: string, directory: string, home: string): Test<string> {
  const project = posix.resolve("/", slashed(directory))
  const absolute = (path: string) => posix.resolve(project, slashed(path.replace(HOME, () => home)))
  // Among forward slashes, a backslash before a bracket is an escape, and brackets need none here.
  const typed = (glob.includes("/") ? glob.replace(/\\(?=[()[\]])/g, "") : glob).replace(/^\\(?=!)/, "")
  const pattern = slashed(typed)

  if (!HOME.test(typed) && !/^(?:\/|\.\.?(?:\/|$))/.test(pattern)) {
    const matches = pathTest(`**/${posix.normalize(pattern)}`)
    // The folders above the project are not part of a file's name, or "work" would match all of ~/work/app.
    return (path) => matches(below(project, absolute(path)) ?? absolute(path).slice(1))
  }
  // As in .gitignore, a leading slash can also mean the top of the project.
  const places = [absolute(typed), ...(pattern.startsWith("/") ? [posix.join(project, pattern)] : [])]
  const tests = places.map((place): Test<string> => {
    const base = sharedFolder(place, project, absolute("~"))
    const matches = pathTest(below(base, place) || "**")
    return (path) => {
      const inside = below(base, path)
      return inside !== undefined && (inside === "" ? place === base || place === `${base}/**` : matches(inside))
    }
  })
  const withoutDrive = (path: string) => path.slice(1).replace(ROOT, "/")
  return (path) => tests.some((test) => test(absolute(path)) || test(withoutDrive(absolute(path))))
}

/** The start of a glob that is a real folder's name, in which brackets and stars mean nothing. */
function sharedFolder(glob: string, ...folders: string[]): string {
  let folder = glob
  while (!folders.some((known) => below(folder, known) !== undefined)) folder = posix.dirname(folder)
  return folder
}

/** `path` from `folder`, if it is that folder or in it. */
function below(folder: string, path: string): string | undefined {
  if (path === folder) return ""
  const prefix = folder.endsWith("/") ? folder : `${folder}/`
  return path.startsWith(prefix) ? path.slice(prefix.length) : undefined
}

function pathTest(glob: string): Test<string> {
  // People write `**.ts` for every depth, where a glob would take it for `*.ts`.
  const deep = glob.replace(/\/+$/, "").replace(/(?<=^|\/)\*\*(?=[^/*])/g, "**/*")
  return picomatch(
    readings(deep).flatMap((reading) => [reading, `${reading}/**`]),
    OPTIONS,
  )
}

/**
 * Web frameworks put brackets in names, as in `app/(auth)/[id]/page.tsx`. Round ones are text unless they hold
 * alternatives or follow a glob's operator. Square ones are text and, unless they are a folder's whole name, a class too.
 */
function readings(glob: string): string[] {
  const escaped = (text: string) => text.replace(/[()[\]]/g, "\\$&")
  const round = glob.replace(/[@+*?!]\([^()]*\)|\([^()]*\|[^()]*\)|[()]/g, (found) =>
    found.length === 1 ? escaped(found) : found,
  )
  return [round.replace(/[[\]]/g, escaped), round.replace(/(?<=^|\/)\[+[\w.]+\]+(?=\/)/g, escaped)]
}
