#!/usr/bin/env node
// Runs a Go program built for js/wasm under Node, with Moonglass's glue:
//
//   GOOS=js GOARCH=wasm go test -exec "node $PWD/wasmtarget/node_exec.cjs" ./wasmtarget
//
// Unlike Go's own runner it leaves Node's stack at its default size, as a
// browser would.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

// Go does its I/O through callbacks, and Node would call them from the event
// loop, which cannot turn while compiled code is on the stack. So each call is
// made synchronously, and calls back before it returns.
const synchronous = (call) => (...args) => {
  const callback = args.pop();
  let result;
  try {
    result = call(...args);
  } catch (error) {
    callback(error);
    return;
  }
  callback(null, result);
};
globalThis.fs = { constants: fs.constants, writeSync: fs.writeSync };
for (const name of Object.keys(fs).filter((name) => name.endsWith("Sync"))) {
  globalThis.fs[name.slice(0, -"Sync".length)] = synchronous(fs[name]);
}
globalThis.path = path;

const goroot = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
require(path.join(goroot, "lib", "wasm", "wasm_exec.js"));
require("./glue.js");

// Go has room for only 8 KB of arguments and environment together.
const wanted = /^(HOME|PWD|CI|GO(DEBUG|GC|MEMLIMIT|COVERDIR)|(LUA|MOONGLASS|RAPID)_.*)$/;
const go = new Go();
go.argv = process.argv.slice(2);
go.env = Object.fromEntries(Object.entries(process.env).filter(([name]) => wanted.test(name)));
go.env.TMPDIR = os.tmpdir();
go.exit = process.exit;

process.on("exit", (code) => {
  if (code === 0 && !go.exited) {
    console.error("deadlock: every goroutine is waiting, and Node has nothing left to do");
    process.exitCode = 1;
  }
});

moonglassGlue
  .instantiate(go, new WebAssembly.Module(fs.readFileSync(process.argv[2])))
  .then((instance) => go.run(instance))
  .catch((error) => {
    console.error(error);
    process.exit(1);
  });
