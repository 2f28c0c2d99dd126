// Node loads this into every process of a test command. Jest and Vitest take
// no reporter from the environment, so it adds one to their arguments.
"use strict";
const fs = require("node:fs");
const path = require("node:path");

/** @returns {string} the running script, with links resolved and forward slashes */
function script() {
  try {
    return fs.realpathSync(process.argv[1]).replaceAll("\\", "/");
  } catch {
    return "";
  }
}

/** @param {string[]} flags */
function addFlags(flags) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
  // A runner that the tests themselves start is not the one being measured.
  process.env.REMIT_RUNNER_FOUND = "1";
}

/**
 * @param {string} prefix
 * @returns {boolean}
 */
function hasFlag(prefix) {
  return process.argv.some((argument) => argument.startsWith(prefix));
}

if (!process.env.REMIT_RUNNER_FOUND) {
  const name = script();
  const report = path.join(__dirname, `node-${process.pid}.json`);
  if (/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(name)) {
    // A report that the user asked for is read where it lands.
    addFlags(hasFlag("--outputFile") ? [] : ["--json", "--testLocationInResults", `--outputFile=${report}`]);
  } else if (/\/vitest\/vitest\.mjs$/.test(name)) {
    const visible = hasFlag("--reporter") ? [] : ["--reporter=default"];
    const taken = hasFlag("--outputFile=") || process.argv.includes("--outputFile");
    addFlags(taken ? [] : [...visible, "--reporter=json", `--outputFile.json=${report}`]);
  }
}
