// Every stack that this can have is known. Each line of input names a job; it answers "done".
'use strict';
const fs = require('fs');
const vm = require('vm');
const { Worker, isMainThread, workerData } = require('worker_threads');

const PAGE = 4096, PAGES = 50;
const warm = new Uint8Array(PAGES * PAGE);
const kept = [];

function touch(bytes, pages) {
  for (let i = 0; i < pages; i++)
    bytes[i * PAGE] = 1; // touch
}
function middle(bytes, pages) {
  touch(bytes, pages); // middle
  return pages;
}
function outer(bytes, pages) {
  return 1 + middle(bytes, pages); // outer
}
// Memory this large comes straight from the kernel, so each page faults once.
function fresh() {
  const bytes = new Uint8Array(64 << 20).subarray(PAGE);
  kept.push(bytes);
  return bytes;
}
// With --allow-natives-syntax, these put the three functions in one tier.
const natives = (text) => new Function('f', text);
function prepare(optimize) {
  for (const f of [touch, middle, outer]) natives('%PrepareFunctionForOptimization(f)')(f);
  for (let i = 0; i < 20; i++) outer(i % 2 ? warm : fresh(), i % 2 * PAGES);
  natives(optimize)(outer);
  outer(warm, PAGES);
}
function spinLeaf(n) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
  return x;
}
function heavy() { return spinLeaf(30000); }
function light() { return spinLeaf(10000); }

function makeLeft(n) { return function left() { return leftLeaf(n); }; }
function makeRight(n) { return function right() { return rightLeaf(n); }; }
function leftLeaf(n) { return new Array(n).fill(n).map(function leftEach(x) { return { x }; }); }
function rightLeaf(n) { return Array.from({ length: n }, function rightEach(_, i) { return [i]; }); }
function callLeft(i) { return makeLeft(i % 90)(); }
function callRight(i) { return makeRight(i % 70)(); }
function evalOdd(i) {
  return new Function(`return function odd() { let a = []; for (let k = 0; k < ${i % 9}000; k++) a.push({ k }); return ${i}; }`)()();
}
function evalEven(i) {
  return (0, eval)(`(function even() { let a = []; for (let k = 0; k < ${i % 7}000; k++) a.push([k]); return ${i}; })`)();
}
function* numbers(n) { for (let i = 0; i < n; i++) yield spinLeaf(5); }
function drain(n) { let sum = 0; for (const x of numbers(n)) sum += x; return sum; }
function thrower(i) { if (i % 16 === 0) throw i; return i; }
function catcher(i) { try { return thrower(i); } catch { return 0; } }
class Point { constructor(...parts) { this.sum = spinLeaf(parts.length); } }
function build(i) { return new Point(...[i, i, i]); }
function order(i) { return [5, i % 9, 3, 8, 1].sort(function compare(a, b) { return a - b; }); }
function match(text) { return /(a|b)*c\d+$/.test(text); }

// Each function is new, runs once and is collected, so the next gets its addresses.
const source = (name) => `(function ${name}() { let x = 1; for (let i = 0; i < 400000; i++) x = (x * 31 + i) | 0; return x; })`;
function make(name, hasFile) {
  return hasFile ? vm.runInThisContext(source(name), { filename: `/app/${name}.js` }) : new Function(`return ${source(name)}`)();
}
function callA(i, hasFile) { make(`a${i}`, hasFile)(); gc(); }
function callB(i, hasFile) { make(`b${i}`, hasFile)(); gc(); }
function succeed(count, hasFile) { for (let i = 0; i < count; i++) callA(i, hasFile) + callB(i, hasFile); }

const made = new Function('return function made(f) { f(); }')();
const unnamed = Array.of((ms) => jobs.split(ms)); // anonymous
function lasts(since, ms) { return process.cpuUsage(since).user < ms * 1000; }
const jobs = {
  ready() {},
  mark(number) { process.title = `mark${number}`; },
  baseline() { for (const f of [touch, middle, outer]) natives('%CompileBaseline(f)')(f); },
  maglev() { prepare('%OptimizeMaglevOnNextCall(f)'); },
  turbofan() { prepare('%OptimizeFunctionOnNextCall(f)'); },
  fault() { outer(fresh(), PAGES); },
  split(ms) { for (const since = process.cpuUsage(); lasts(since, ms);) for (let i = 0; i < 9; i++) heavy() + light(); },
  churn(ms) {
    for (let i = 0, since = process.cpuUsage(); i % 256 || lasts(since, ms); i++) {
      kept[i % 5000] = i % 2 ? callLeft(i) : callRight(i);
      if (i % 32 === 0) evalOdd(i) + evalEven(i);
      drain(9) + catcher(i) + build(i).sum + order(i).length + match('abababababababababab');
    }
  },
  worker(ms) {
    const done = new Int32Array(new SharedArrayBuffer(4));
    new Worker(__filename, { workerData: { line: `split ${ms}`, done } }).unref();
    Atomics.wait(done, 0, 0);
  },
  wasm(ms) {
    // (func (export "f") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
    const bytes = Buffer.from('0061736d0100000001050160017f0003020100070501016600000a10010e000340200041016b22000d000b0b', 'hex');
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
    for (const since = process.cpuUsage(); lasts(since, ms);) f(1e6);
  },
  regexp(ms) { for (const since = process.cpuUsage(), text = 'ab'.repeat(200); lasts(since, ms);) match(text); },
  evaluated() { made(jobs.fault); },
  evals(count) { succeed(count, false); },
  files(count) { succeed(count, true); },
  'größe😀'(ms) { unnamed[0](ms); },
};

function run(line) {
  const [name, ms] = line.split(' ');
  jobs[name](Number(ms));
}
// Old closures stay in place, so they bear their frames out however late perch reads them.
if (globalThis.gc) gc() + gc();
if (!isMainThread) {
  run(workerData.line);
  Atomics.store(workerData.done, 0, 1);
  Atomics.notify(workerData.done, 0);
  setInterval(() => {}, 1e6);
} else if (process.argv[2]) {
  run(process.argv[2]);
} else {
  for (let input = Buffer.alloc(99), size; (size = fs.readSync(0, input));) {
    run(input.toString('utf8', 0, size - 1));
    fs.writeSync(1, 'done\n');
  }
}
