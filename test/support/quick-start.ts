/** Node's flags for a short life. Optimising the embedded engine's WebAssembly would take a third of such a process's CPU. */
export const QUICK_START = ['--no-wasm-dynamic-tiering', '--no-wasm-tier-up'];
