// Node loads this into every process of a test command. It asks Jest and Vitest for their own coverage, or for some
// tests only. In any other program, such as node:test or Mocha, it takes the coverage from V8.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { SourceMap } = require("node:module");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

// These are kept now, because a test may replace them with mocks.
const { readFileSync, writeFileSync, realpathSync } = fs;
const request = JSON.parse(readFileSync(path.join(__dirname, "request.json"), "utf8"));
const out = path.join(__dirname, "out");

function real(file) {
  try {
    return realpathSync(file.startsWith("file:") ? fileURLToPath(file) : file);
  } catch {
    return "";
  }
}

function hasFlag(...names) {
  return process.argv.some((argument) => names.includes(argument.split("=")[0]));
}

function addArguments(...added) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
}

function mark(name) {
  writeFileSync(path.join(out, name), "");
}

function isInstalled(name, from) {
  for (let folder = from; ; folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, "node_modules", name))) return true;
    if (folder === path.dirname(folder)) return false;
  }
}

function askJest(folder) {
  if (request.focus) {
    addArguments("--passWithNoTests", ...request.focus.map((name) => name.replace(/[^\w-]/g, ".")));
  } else if (!hasFlag("--coverageDirectory", "--no-coverage")) {
    const enable = hasFlag("--coverage", "--collectCoverage") ? [] : ["--coverage"];
    addArguments(...enable, "--coverageReporters=json", `--coverageDirectory=${folder}`);
  }
}

function askVitest(folder, script) {
  const addNew = (...flags) => addArguments(...flags.filter((flag) => !hasFlag(flag.split("=")[0])));
  if (request.focus) {
    addNew("--passWithNoTests=true");
    addArguments(...request.focus);
    return;
  }
  const provider = ["v8", "istanbul"].find((name) => [process.cwd(), script].some((from) => isInstalled(`@vitest/coverage-${name}`, from)));
  if (!provider) {
    mark("vitest.without-provider");
  } else if (!hasFlag("--coverage.reportsDirectory", "--no-coverage")) {
    // Vitest does not take --coverage together with its dotted options.
    process.argv = process.argv.map((argument) => (argument === "--coverage" ? "--coverage.enabled=true" : argument));
    addNew("--coverage.enabled=true", "--coverage.reportOnFailure=true");
    // With this option Vitest no longer matches a relative `coverage.include`, so it is only for changes in other packages.
    if (!request.cover.some((file) => file.startsWith(real(process.cwd()) + path.sep))) addNew("--coverage.allowExternal=true");
    if (provider !== "v8") addNew(`--coverage.provider=${provider}`);
    addArguments("--coverage.reporter=json", `--coverage.reportsDirectory=${folder}`);
  }
}

/** Returns the source map of a script if it leads to a changed file, with each source's real path. */
function sourceMapOf(script) {
  const base = pathToFileURL(real(script.url));
  const inline = script.sourceMapURL.startsWith("data:");
  const address = inline ? base : new URL(script.sourceMapURL, base);
  const payload = JSON.parse(inline ? Buffer.from(script.sourceMapURL.split(",")[1], "base64") : readFileSync(address));
  const prefix = payload.sourceRoot ? `${payload.sourceRoot}/` : "";
  payload.sources = payload.sources.map((source) => real(new URL(prefix + source, address).href));
  return payload.sources.some((source) => request.cover.includes(source)) ? new SourceMap(payload) : undefined;
}

/** Returns LCOV records for the lines of changed files that a script ran. */
function hitsOf(source, functions, map, file) {
  // V8 lists outer ranges before inner ones, so the innermost is written last.
  const ran = new Uint8Array(source.length);
  for (const range of functions.flatMap((f) => f.ranges)) ran.fill(range.count > 0 ? 1 : 0, range.startOffset, range.endOffset);
  const hits = new Set();
  let offset = 0;
  source.split("\n").forEach((text, line) => {
    // A line of the source itself counts by its first word. A generated line may hold many lines of the source.
    for (const word of text.matchAll(/[^\s{}();,]+/g)) {
      const from = map ? map.findEntry(line, word.index) : { originalSource: file, originalLine: line, generatedLine: line };
      if (ran[offset + word.index] && from.generatedLine === line && request.cover.includes(from.originalSource)) {
        hits.add(`SF:${from.originalSource}\nDA:${from.originalLine + 1},1\n`);
      }
      if (!map && word[0] !== "else") break;
    }
    offset += text.length + 1;
  });
  return [...hits].join("");
}

function watchV8() {
  const session = new (require("node:inspector").Session)();
  session.connect();
  const ask = (method, parameters) => {
    let answer;
    session.post(method, parameters, (_, result) => (answer = result)); // A session in the same thread answers at once.
    return answer;
  };
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  process.on("exit", () => {
    try {
      const taken = ask("Profiler.takePreciseCoverage").result;
      const scripts = new Map();
      session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params));
      ask("Debugger.enable");
      let hits = "";
      for (const { scriptId, url, functions } of taken) {
        const file = url.includes("node_modules") ? "" : real(url);
        if (!file.startsWith(request.root + path.sep)) continue;
        const script = scripts.get(scriptId);
        const map = script.sourceMapURL ? sourceMapOf(script) : undefined;
        if (map || request.cover.includes(file)) hits += hitsOf(ask("Debugger.getScriptSource", { scriptId }).scriptSource, functions, map, file);
        if (!process.env.REMIT_COVERAGE_RUNNER) mark("node.watched");
      }
      if (hits) writeFileSync(path.join(out, `node-${process.pid}.hits`), hits);
    } catch {
      // A fault in measuring must not fail the tests.
    }
  });
}

function main() {
  const script = real(process.argv[1] ?? "").replaceAll("\\", "/");
  const isJest = /\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(script);
  const isVitest = /\/vitest\/vitest\.mjs$/.test(script);
  const insideRunner = process.env.REMIT_COVERAGE_RUNNER;
  if ((isJest || isVitest) && !insideRunner) {
    process.env.REMIT_COVERAGE_RUNNER = "1";
    (isJest ? askJest : askVitest)(path.join(out, `node-${process.pid}`), script);
  } else if (request.focus) {
    // node:test runs each file in a process of its own.
    if (process.env.NODE_TEST_CONTEXT && !insideRunner && !request.focus.some((name) => path.basename(script).includes(name))) process.exit(0);
    if (process.env.NODE_TEST_CONTEXT) process.env.REMIT_COVERAGE_RUNNER = "1";
  } else {
    const isTool = /\/(npm|npx|pnpm|yarn|corepack|tsc|eslint|turbo)(-cli)?(\.[cm]?js)?$/.test(script);
    const isWorker = insideRunner && script.includes("/node_modules/");
    // Taking V8's counts resets them, which would spoil coverage that the user has asked for.
    if (!isTool && !isWorker && !process.env.NODE_V8_COVERAGE) watchV8();
  }
}

try {
  if (isMainThread) main();
} catch {
  // The files are then reported as not measured.
}
