// Turns V8's counts, which are by offset in the code that ran, into lines of the asked files.
"use strict";

const { SourceMap } = require("module");
const { dirname, join, resolve } = require("path");
const { fileURLToPath } = require("url");
const report = require("./report.cjs");

const { inCheckout, readText, safely } = report;
const asked = new Set(report.request.files);
const builtFromAsked = new Map();

const MAP_COMMENT = "//# sourceMappingURL=";
// Vitest, and Jest before version 30, put this on the first line, unknown to the source map.
const WRAPPER = /^('use strict';async \([^)]*\)=>\{\{|\(\{"Object\.<anonymous>":function\([^)]*\)\{)/;

/** Returns the records for the scripts of one take. `sourceOf` gives the code of a script. */
function recordsOf(scripts, sourceOf) {
  const records = [];
  for (const script of scripts) {
    const file = fileOf(script.url);
    const path = inCheckout(file);
    if (path === null) continue;
    const isSeen = builtFromAsked.has(file);
    if (!isSeen) builtFromAsked.set(file, isBuiltFromAsked(file));
    if (asked.has(path) || builtFromAsked.get(file)) {
      records.push(...linesOf(script, file, sourceOf(script)));
    } else if (!isSeen && builtFromAsked.get(file) === null) {
      records.push({ kind: "loaded", file: path, is_built: report.BUILD_FOLDER.test(path) });
    }
  }
  return records;
}

function fileOf(url) {
  const withoutQuery = url.replace(/\?.*/, "");
  if (withoutQuery.startsWith("file:")) return safely(() => fileURLToPath(withoutQuery));
  return withoutQuery;
}

/** Returns null if the file has no source map to tell by. */
function isBuiltFromAsked(file) {
  const map = sourceMapOf(readText(file), file);
  if (!map) return null;
  return map.sources.some((source) => asked.has(source));
}

/** Returns the map that the code names, with its sources as paths in the checkout. */
function sourceMapOf(code, file) {
  const start = code.lastIndexOf(MAP_COMMENT);
  if (start < 0) return undefined;
  return safely(() => {
    const [address] = code.slice(start + MAP_COMMENT.length).match(/^\S+/);
    let folder = dirname(file);
    let text;
    if (address.startsWith("data:")) {
      text = Buffer.from(address.slice(address.indexOf(",") + 1), "base64").toString();
    } else {
      const mapFile = resolve(folder, decodeURIComponent(address));
      folder = dirname(mapFile);
      text = readText(mapFile);
    }
    const map = JSON.parse(text);
    const sources = map.sources.map((source) => sourcePath(source, map, file, folder));
    return { ...map, sourceRoot: "", sources };
  });
}

function sourcePath(source, map, file, folder) {
  // Some versions of Vite name the file itself from the root of its package.
  if (map.sources.length === 1 && file.endsWith(join("/", source))) return inCheckout(file);
  const root = fileOf(map.sourceRoot || "");
  return inCheckout(resolve(folder, root, fileOf(source || ""))) || "";
}

/** Returns, for each offset in the code, 1 if it ran. */
function paint(script, code) {
  const hasRun = new Uint8Array(code.length);
  // V8 lists an outer range before those in it.
  for (const { ranges } of script.functions) {
    for (const { count, startOffset, endOffset } of ranges) {
      hasRun.fill(count > 0 ? 1 : 0, startOffset, endOffset);
    }
  }
  return hasRun;
}

function linesOf(script, file, code) {
  const path = inCheckout(file);
  const hasRun = paint(script, code);
  const wrapperLength = code.match(WRAPPER)?.[0].length || 0;
  const rows = rowsOf(code, wrapperLength);
  const found = new Map();

  function note(source, line, offset) {
    if (!asked.has(source)) return;
    if (!found.has(source)) found.set(source, {});
    const ranByLine = found.get(source);
    ranByLine[line + 1] = ranByLine[line + 1] || hasRun[offset] === 1;
  }

  const map = sourceMapOf(code, file);
  if (asked.has(path) && keepsPositions(rows, readText(file))) {
    rows.forEach(({ text, offset }, line) => {
      for (const column of wordStarts(text)) note(path, line, offset + column);
    });
  } else if (map) {
    const sourceMap = new SourceMap(map);
    rows.forEach(({ text, offset }, line) => {
      for (const column of wordStarts(text)) {
        const entry = sourceMap.findEntry(line, column);
        if (entry.generatedLine !== line) continue;
        note(entry.originalSource, entry.originalLine, offset + column);
      }
    });
  }

  const records = [...found].map(([source, lines]) => ({ kind: "lines", file: source, lines }));
  if (asked.has(path) && !found.has(path)) records.push({ kind: "unmapped", file: path });
  if (!asked.has(path) && found.size === 0) {
    records.push({ kind: "loaded", file: path, is_built: true });
  }
  return records;
}

function rowsOf(code, start) {
  const rows = [];
  let offset = start;
  for (const text of code.slice(start).split("\n")) {
    rows.push({ text, offset });
    offset += text.length + 1;
  }
  return rows;
}

/** Whether the code is the file's, or the file's with its types blanked, as Node does it. */
function keepsPositions(rows, original) {
  const lines = original.replace(/^\uFEFF/, "").trimEnd().split("\n");
  return lines.every((line, number) => {
    const text = rows[number]?.text.replace(/^\uFEFF/, "");
    if (text === undefined) return false;
    if (line.startsWith("#!") || text.startsWith(line)) return true;
    return text.length === line.length && /^[\s;)]*$/.test(differences(text, line));
  });
}

function differences(text, line) {
  return text
    .split("")
    .filter((character, column) => character !== line[column])
    .join("");
}

function wordStarts(text) {
  const tokens = text.matchAll(/\/\/.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$]+|`/g);
  const words = [...tokens].filter((token) => !token[0].startsWith("//"));
  return words.map((word) => word.index);
}

module.exports = { recordsOf };
