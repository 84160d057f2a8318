// What porch asks of this run, and the file in which this process answers.
"use strict";

// Tests replace members of these modules, so they are taken now.
const { appendFileSync, readFileSync, realpathSync } = require("fs");
const { basename, delimiter, dirname, isAbsolute, join, relative, sep } = require("path");
const { threadId } = require("worker_threads");
const { stringify } = JSON;

const request = JSON.parse(readFileSync(join(__dirname, "request.json"), "utf8"));
const top = realpathSync(request.root);
const exchange = dirname(__dirname);
const reportFile = join(__dirname, `report.${process.pid}.${threadId}.${process.hrtime()[1]}`);

const BUILD_FOLDER = /(^|\/)(\.?(dist|build|out|output|compiled)([-_.][^/]*)?|lib|cjs|esm?|umd)\//;
const MISSING_NAME =
  /is not (a function|defined|a constructor)|Cannot find (module|package)|not provide an export/;

/** Whether a test has started this process. */
const isNested =
  process.env.PORCH_INSIDE_TESTS === exchange || Boolean(process.env.PYTEST_CURRENT_TEST);

/** Makes the processes that start from now on count as nested. */
function enterTests() {
  process.env.PORCH_INSIDE_TESTS = exchange;
  dropWrappers();
  if (request.files.length === 0) dropPreload(process.env);
}

/** Tests get the real programs. A shell script drops variables with names such as `MY-INPUT`. */
function dropWrappers() {
  if (process.env.PATH === undefined) return;
  const folders = process.env.PATH.split(delimiter);
  process.env.PATH = folders.filter((folder) => !folder.startsWith(exchange + sep)).join(delimiter);
}

function dropPreload(environment) {
  const option = `--require "${join(__dirname, "preload.cjs")}"`;
  const others = (environment.NODE_OPTIONS || "").replace(option, "").trim();
  if (others) environment.NODE_OPTIONS = others;
  else delete environment.NODE_OPTIONS;
}

/** Runs porch's own code, whose failure must not become the project's. */
function safely(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function write(...records) {
  const lines = records.map((record) => stringify(record) + "\n");
  safely(() => appendFileSync(reportFile, lines.join("")));
}

/** Returns a file's text, or "" if it cannot be read. */
function readText(file) {
  return safely(() => readFileSync(file, "utf8")) || "";
}

/** Returns a path from the top of the checkout, or null for a file that is not the project's. */
function inCheckout(file) {
  if (typeof file !== "string" || !isAbsolute(file)) return null;
  const path = relative(top, file);
  const parts = path.split(sep);
  if (parts[0] === ".." || parts.includes("node_modules")) return null;
  return path;
}

/** Whether a runner that starts in this process is one of the command's own. */
function isWatched() {
  return !isNested && inCheckout(process.cwd()) !== null;
}

function stem(path) {
  return basename(path).replace(/\.[^.]+$/, "");
}

function isSelected(file) {
  if (request.only === null) return true;
  const path = inCheckout(file);
  if (path === null) return false;
  if (request.only.includes(path)) return true;
  // Tests that are compiled first are asked for by the names of their sources.
  return BUILD_FOLDER.test(path) && request.only.some((wanted) => stem(wanted) === stem(path));
}

/** Returns the outcome of a test that has failed with this error, or this text of one. */
function failure(error) {
  const firstLine = String(error).split("\n")[0];
  if (!MISSING_NAME.test(firstLine) || /Assertion|expect(ed)?\b/.test(firstLine)) return "failed";
  // The same words, thrown by the code under test, tell of its bug.
  const thrower = /^\s+at .*/m.exec(String(error?.stack || error))?.[0].split(top + sep)[1];
  const isFromCode = thrower && !/test|spec|node_modules/i.test(thrower);
  return isFromCode && / is not /.test(firstLine) ? "failed" : "not loaded";
}

/** Returns the record of one test. `titles` are those of its suites, and then its own. */
function testCase(file, titles, outcome) {
  const name = titles.join(" > ").split(top + sep).join("");
  return { kind: "case", file: inCheckout(file) || "", name, outcome };
}

module.exports = {
  BUILD_FOLDER,
  dropPreload,
  dropWrappers,
  enterTests,
  failure,
  inCheckout,
  isNested,
  isSelected,
  isWatched,
  readText,
  request,
  safely,
  testCase,
  top,
  write,
};
