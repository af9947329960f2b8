import { neighbour } from "../neighbour.js"

export default neighbour("late")
