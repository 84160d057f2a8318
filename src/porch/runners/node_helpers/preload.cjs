// Loaded by every Node process of a test command. Finds out which runner the process is, if any.
"use strict";

const OTHER_TOOLS =
  /\/(npm|npm-cli|npx|npx-cli|pnpm|yarn(-[\d.]+)?|corepack|tsc|eslint|prettier|turbo)(\.[cm]?js)?$/;

/** Calls `hooks[ending]` with each CommonJS module whose path has that ending, once it is loaded. */
function afterLoading(hooks, safely) {
  const Module = require("module");
  const load = Module.prototype.load;
  Module.prototype.load = function (file) {
    const result = load.apply(this, arguments);
    for (const ending of Object.keys(hooks)) {
      if (String(file).endsWith(ending)) safely(() => hooks[ending](this));
    }
    return result;
  };
}

function main() {
  const { realpathSync } = require("fs");
  const { isMainThread } = require("worker_threads");
  const { inCheckout, isNested, request, safely } = require("./report.cjs");

  const script = safely(() => realpathSync(require.resolve(process.argv[1]))) || "";
  if (OTHER_TOOLS.test(script) && inCheckout(script) === null) return;

  const hooks = {};
  if (isMainThread && !isNested) {
    if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(script)) {
      require("./vitest.cjs").watch(script);
    } else {
      require("./node_test.cjs").watch(script);
    }
    hooks["/@jest/core/build/jest.js"] = (loaded) => require("./jest.cjs").watch(loaded.exports);
    hooks["/@jest/core/build/index.js"] = hooks["/@jest/core/build/jest.js"];
    hooks["/jest-config/build/index.js"] = (loaded) => require("./jest.cjs").configure(loaded);
    hooks["/mocha/lib/runner.js"] = (loaded) => require("./mocha.cjs").watch(loaded.exports);
  }
  if (request.files.length > 0) {
    const coverage = require("./coverage.cjs");
    require("./children.cjs").watch();
    coverage.start(script);
    hooks["/jest-runtime/build/index.js"] = (loaded) => coverage.followJest(loaded.exports);
  }
  if (Object.keys(hooks).length > 0) afterLoading(hooks, safely);
}

try {
  main();
} catch {
  // The run then goes unobserved, and ends as it would have.
}
