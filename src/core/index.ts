// All that `app`, `view` and `store` use of `core`. The entry points' own code imports single files, to start sooner.

// What a session is doing.
export * from "./activity.ts"
// What a session costs and holds.
export * from "./analysis/cache-misses.ts"
export * from "./analysis/consumers.ts"
export * from "./analysis/cropped.ts"
export * from "./analysis/gauge.ts"
export * from "./analysis/hidden.ts"
export * from "./analysis/items.ts"
export * from "./analysis/overview.ts"
export * from "./analysis/price.ts"
export * from "./analysis/quote-filter.ts"
export * from "./analysis/savings.ts"
export * from "./analysis/size.ts"
export * from "./analysis/tariff.ts"
export * from "./analysis/timeline.ts"
export * from "./analysis/trim-account.ts"
export * from "./analysis/turns.ts"
// Failures that are passed over.
export * from "./failure.ts"
// What happened to files.
export * from "./file-change.ts"
// Figures and outside text, as they are shown.
export * from "./format.ts"
// Short names for long texts.
export * from "./hash.ts"
// What was done to a tree of sessions.
export * from "./journal/describe.ts"
export * from "./journal/edit.ts"
export * from "./journal/fork.ts"
export * from "./journal/line.ts"
export * from "./journal/names.ts"
export * from "./journal/session-journal.ts"
export * from "./journal/tree.ts"
export * from "./journal/undo.ts"
export * from "./memo.ts"
export * from "./model.ts"
export * from "./options.ts"
// What may be hidden, and when.
export * from "./policy/crop.ts"
export * from "./policy/crop-edits.ts"
export * from "./policy/cuts.ts"
export * from "./policy/duplicates.ts"
export * from "./policy/free.ts"
export * from "./policy/nudge.ts"
export * from "./policy/patterns.ts"
export * from "./policy/protection.ts"
export * from "./policy/prune.ts"
export * from "./policy/trim.ts"
export * from "./policy/working-state.ts"
// What the model reads.
export * from "./projection/carry-over.ts"
export * from "./projection/cropped-parts.ts"
export * from "./projection/project.ts"
export * from "./projection/projection.ts"
export * from "./projection/resolve.ts"
export * from "./projection/tags.ts"
export * from "./projection/thinking.ts"
export * from "./projection/window-index.ts"
export * from "./projection/without-recall.ts"
// What flows and the screen say to each other.
export * from "./screen.ts"
// The one model of a session. Start here.
export * from "./session.ts"
// Keeping async work in order.
export * from "./tasks.ts"
// What OpenCode has stored.
export * from "./transcript/call.ts"
export * from "./transcript/copy.ts"
export * from "./transcript/entry.ts"
export * from "./transcript/key.ts"
export * from "./transcript/parts.ts"
export * from "./transcript/session-info.ts"
export * from "./transcript/text.ts"
export * from "./transcript/tokens.ts"
