// Runs a test program for wasm32-unknown-unknown. That target has no output, and a failed test traps.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const main = /** @type {(argc: number, argv: number) => number} */ (instance.exports.main);
process.exit(main(0, 0));
