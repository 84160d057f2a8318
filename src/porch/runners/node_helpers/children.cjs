// Notes when a process starts another whose lines cannot be measured.
"use strict";

const childProcess = require("child_process");
const { dropPreload, safely, write } = require("./report.cjs");

const STARTERS = ["exec", "execFile", "execFileSync", "execSync", "fork", "spawn", "spawnSync"];
const PERMISSION_MODEL = /--(experimental-)?permission\b/;

function watch() {
  for (const name of STARTERS) {
    childProcess[name] = new Proxy(childProcess[name], {
      apply(original, self, parameters) {
        safely(() => check(parameters));
        return Reflect.apply(original, self, parameters);
      },
    });
  }
}

function check(parameters) {
  const options = parameters.find((parameter) => parameter?.env || parameter?.execArgv);
  const environment = options?.env || process.env;
  const words = [...parameters, options?.execArgv, environment.NODE_OPTIONS].flat();
  if (words.some((word) => typeof word === "string" && PERMISSION_MODEL.test(word))) {
    // The child would be refused the preload, and fail.
    dropPreload(environment);
    write({ kind: "unmeasured" });
  } else if (!`${environment.NODE_OPTIONS} ${environment.PATH}`.includes(__dirname)) {
    write({ kind: "unmeasured" });
  }
}

module.exports = { watch };
