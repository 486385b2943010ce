// Lets a Go program built for js/wasm run the modules that Moonglass compiles.
// Load it after Go's wasm_exec.js, as a script or a module, and start Go so:
//
//   const go = new Go();
//   go.run(await moonglassGlue.instantiate(go, await WebAssembly.compile(bytes)));
//
// One JavaScript realm, such as a worker, holds one Go program.

globalThis.moonglassGlue = (() => {
  // What Go exports, and the exports of each target's core module by its name.
  let program;
  const cores = new Map();

  // An exception must not unwind through Go, so errors are returned as text.
  const link = (bytes, imports) => {
    try {
      return new WebAssembly.Instance(new WebAssembly.Module(bytes), imports).exports;
    } catch (error) {
      return String(error);
    }
  };

  // Wasm passes a name as signed and syscall/js as unsigned, hence "| 0" below.
  const run = (name, entry, base, count, thread) =>
    cores.get(name).run(entry, base, count, thread);

  return {
    async instantiate(go, module) {
      const imports = { ...go.importObject, moonglass: { run } };
      const instance = await WebAssembly.instantiate(module, imports);
      program = instance.exports;
      return instance;
    },
    open(name, bytes) {
      const core = link(bytes, { go: { memory: program.mem, host: program.moonglass_host } });
      cores.set(name | 0, core);
      return core;
    },
    load: (name, bytes) => link(bytes, { core: cores.get(name | 0) }),
    close: (name) => cores.delete(name | 0),
  };
})();
