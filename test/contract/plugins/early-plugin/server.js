import { neighbour } from "../neighbour.js"

export default neighbour("early")
