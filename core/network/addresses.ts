// eslint-disable-next-line @typescript-eslint/no-restricted-imports -- isIP only parses text.
export { isIP } from "node:net";
