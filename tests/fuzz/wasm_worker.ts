/** Validates a module of random programs and runs them. It answers with their lines, or with what went wrong. */

self.onmessage = ({ data: { bytes, buffers } }) => {
  try {
    let state = 0n;
    const mix = (a, b) => state = BigInt.asUintN(64, state * 31n + (a ^ BigInt(b >>> 0)));
    // Only a finished module with threads imports its memory.
    const memory = new WebAssembly.Memory({ initial: 0, maximum: 1024, shared: true });
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { mix, memory } });
    const address = exports.buffer.value;
    self.postMessage(buffers.map((input, i) => {
      const buffer = new Uint8Array(exports.memory.buffer, address, input.length);
      buffer.set(input);
      state = 0n;
      exports[`f${i}`](address);
      return `${buffer.toHex()} ${state}`;
    }));
  } catch (error) {
    self.postMessage(String(error));
  }
};
