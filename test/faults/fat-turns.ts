import { session, text } from "../story.ts"

/** The same messages under the same keys in every process. */
export const fatTurns = () =>
  session()
    .times(60, (story, turn) => story.turn(`turn ${turn}`, text(500, `out${turn}`)))
    .user("go on")
