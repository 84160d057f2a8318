// Has V8 count which code runs in this process or thread, and reports the asked files' lines.
"use strict";

const { MessagePort, isMainThread } = require("worker_threads");
const report = require("./report.cjs");

const { safely, write } = report;

let session = null;
let post = null;
let hasDebugger = false;
// To take V8's counts resets them. If the project takes them too, porch only reads along.
let isProjectMeasuring = false;

function ask(method, parameters) {
  let answer;
  // A session with its own thread answers at once.
  post.call(session, method, parameters, (_error, result) => {
    answer = result;
  });
  return answer;
}

function startCounting() {
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
}

function start(script) {
  const isNodeMeasuring =
    process.env.NODE_V8_COVERAGE || process.execArgv.includes("--experimental-test-coverage");
  if (isNodeMeasuring || !process.features.inspector) {
    write({ kind: "unmeasured" });
    return;
  }
  const { Session } = require("inspector");
  post = Session.prototype.post;
  session = new Session();
  session.connect();
  ask("Profiler.enable");
  startCounting();
  readAlong(Session);

  // The counts of a process that is killed, or a thread that is terminated, are lost.
  let hasOwnScript = false;
  function noteOwnScript(file) {
    hasOwnScript = report.inCheckout(file) !== null;
    if (hasOwnScript) write({ kind: "measuring" });
  }
  if (isMainThread) noteOwnScript(script);
  else setImmediate(() => noteOwnScript(process.argv[1])).unref();
  process.on("exit", () => {
    safely(take);
    if (hasOwnScript) write({ kind: "measured" });
  });

  if (process.env.VITEST && (!isMainThread || /\/(vitest|tinypool)\/dist\//.test(script))) {
    followVitest();
  }
}

function take() {
  if (!isProjectMeasuring) reportCounts(ask("Profiler.takePreciseCoverage").result);
}

function reportCounts(scripts) {
  try {
    write(...require("./lines.cjs").recordsOf(scripts, sourceOf));
  } catch {
    write({ kind: "unmeasured" });
  }
}

/** Returns a script as V8 has it, after any transformation. */
function sourceOf(script) {
  if (!hasDebugger) {
    hasDebugger = true;
    ask("Debugger.enable");
    ask("Debugger.setSkipAllPauses", { skip: true });
  }
  return ask("Debugger.getScriptSource", { scriptId: script.scriptId }).scriptSource;
}

function readAlong(Session) {
  Session.prototype.post = function (method, ...rest) {
    if (method === "Profiler.startPreciseCoverage") isProjectMeasuring = true;
    const callback = rest[rest.length - 1];
    if (method === "Profiler.takePreciseCoverage" && typeof callback === "function") {
      rest[rest.length - 1] = (error, answer) => {
        if (!error) reportCounts(answer.result);
        callback(error, answer);
      };
    }
    return post.call(this, method, ...rest);
  };
}

/** Vitest kills a worker, so the counts are taken when it says that its file is done. */
function followVitest() {
  const channel = isMainThread ? process : MessagePort.prototype;
  const name = isMainThread ? "send" : "postMessage";
  const send = channel[name];
  if (!send) return;
  channel[name] = function (message) {
    safely(() => {
      const isTinypoolResult = "taskId" in message && "result" in message;
      if (message.type === "testfileFinished" || isTinypoolResult) {
        take();
        write({ kind: "worker measured" });
      }
    });
    return send.apply(this, arguments);
  };
}

/** Takes the exports of jest-runtime. A runtime serves one test file. */
function followJest(exported) {
  if (!session) return;
  const { prototype } = exported.default || exported;
  const { teardown } = prototype;
  prototype.teardown = function (...parameters) {
    safely(() => {
      if (isProjectMeasuring) return;
      take();
      // While it counts, V8 frees no code, and Jest loads all of it again for each test file.
      ask("Profiler.stopPreciseCoverage");
      ask("Debugger.disable");
      hasDebugger = false;
      startCounting();
    });
    return teardown.apply(this, parameters);
  };
}

module.exports = { followJest, start };
