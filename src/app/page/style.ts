/** The page's only style. Its hash is in the page's policy, so no element has a `style` of its own. */
export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f4f5f7; --text: #1c2026; --muted: #5a6270; --line: #d8dce2;
  --accent: #1f5fc4; --good: #17703a; --warn: #8a5a00; --bad: #b8262d; --record: #7440b8 }
@media (prefers-color-scheme: dark) {
  :root { --page: #14161a; --panel: #1e2127; --text: #e3e6ea; --muted: #9aa3b0; --line: #343942;
    --accent: #7fb0ff; --good: #6fd08f; --warn: #e5b455; --bad: #ff8a8a; --record: #c5a0f5 }
}
* { box-sizing: border-box }
body { margin: 0 auto; padding: 1rem 1rem 4rem; max-width: 62rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; -webkit-text-size-adjust: 100% }
h1 { margin: .5rem 0 0; font-size: 1.5rem; line-height: 1.25 }
h2 { margin: 0; font-size: 1.2rem }
h3 { margin: 1.25rem 0 .4rem; font-size: .75rem; letter-spacing: .06em; text-transform: uppercase; color: var(--muted) }
h4 { margin: .75rem 0 0; font-size: .85rem; color: var(--muted) }
p { margin: .3rem 0 }
a { color: var(--accent); text-decoration: none }
a:hover { text-decoration: underline }
section { margin-top: 2rem; padding-top: 1.25rem; border-top: 2px solid var(--line) }
small, figcaption, .muted { color: var(--muted); font-size: .85rem }
nav { margin-top: 1rem }
nav ul { margin: 0; padding: 0; list-style: none }
nav ul ul { margin-left: .3rem; padding-left: .7rem; border-left: 1px solid var(--line) }
nav li { padding-top: .2rem }
summary { padding: .35rem 0; cursor: pointer }
summary::marker { color: var(--muted) }
pre, .text { margin: .3rem 0; white-space: pre-wrap; unicode-bidi: plaintext }
pre, code { font: .82rem/1.45 ui-monospace, Menlo, Consolas, monospace }
pre { max-height: 32rem; overflow: auto; padding: .5rem .65rem; border-radius: 6px; background: var(--panel) }
.turn { border-top: 1px solid var(--line) }
.turn > summary { padding: .5rem 0 .5rem 1.1rem; text-indent: -1.1rem }
.turn > summary small { display: block; text-indent: 0 }
.turn > div { padding: 0 0 .75rem 1.1rem }
.turn:target > summary, .turn > div:target { background: var(--panel) }
.said { margin: .4rem 0; padding: .35rem .65rem; border-left: 3px solid var(--accent); background: var(--panel) }
.note, .warning { margin: .5rem 0; padding: .1rem .65rem; border-left: 3px solid var(--record); background: var(--panel) }
.warning { border-color: var(--warn) }
.fork { padding: 0 0 .4rem 1.1rem }
mark { padding: 0 .4rem; border: 1px solid; border-radius: 1rem; background: none; color: var(--warn); font-size: .78rem }
.error, del { color: var(--bad); text-decoration: none }
ins { color: var(--good); text-decoration: none }
.hunk { color: var(--muted) }
.file { padding-left: 1rem }
figure { margin: 0 }
figcaption { display: flex; flex-wrap: wrap; gap: 0 1rem; margin-top: .25rem }
svg { display: block; width: 100%; height: 8rem; border-bottom: 1px solid var(--line) }
rect { fill: var(--accent); opacity: .65 }
a:hover rect { opacity: 1 }
path { stroke: var(--key); stroke-width: 1.5; vector-effect: non-scaling-stroke }
.budget { --key: var(--warn); stroke-dasharray: 6 4 }
.compaction { --key: var(--bad) }
.cut { --key: var(--good) }
.key::before { content: ""; display: inline-block; width: 1rem; margin-right: .3rem; vertical-align: middle; border-top: 2px solid var(--key) }
.key.budget::before { border-top-style: dashed }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: .9rem }
td { padding: .1rem 0 }
td:nth-child(2) { width: 4.5rem; padding-right: .75rem; text-align: right; font-variant-numeric: tabular-nums }
td:nth-child(3) { width: 35% }
td svg { height: .5rem; border: 0; border-radius: 2px; background: var(--panel) }
`
