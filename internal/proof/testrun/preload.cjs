// Node loads this into every process of a test command. Jest and Vitest take
// no reporter from the environment, so it adds one to their arguments. Mocha has
// room for only one reporter, so it listens to Mocha's runner instead.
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

/**
 * Writes the results of Mocha's runner in Jest's format. The runner is found by its first
 * event, which works for every version and way of loading Mocha.
 * @param {string} report
 */
function watchMocha(report) {
  const { prototype } = require("node:events");
  const emit = prototype.emit;
  prototype.emit = function (event, ...rest) {
    if (event === "start" && this.suite?.root) {
      prototype.emit = emit;
      process.env.REMIT_RUNNER_FOUND = "1";
      const testResults = [];
      const add = (status) => (test, error) => {
        // In parallel mode a test is a copy, with fewer methods.
        const titles = test.titlePath?.() ?? [test.fullTitle?.() ?? test.title];
        const title = test.type === "hook" ? "(set-up or tear-down)" : titles.join(" › ");
        const failureMessages = error ? [String(error.stack || error.message)] : [];
        const name = test.file ?? test.parent?.file;
        if (test.title === "Uncaught error outside test suite") {
          testResults.push({ name, status, message: failureMessages[0] }); // the file did not load
        } else {
          testResults.push({ name, assertionResults: [{ title, status, failureMessages }] });
        }
      };
      this.on("pass", add("passed")).on("fail", add("failed")).on("pending", add("pending"));
      const { writeFileSync } = fs; // the tests may replace it
      process.on("exit", () => writeFileSync(report, JSON.stringify({ testResults })));
    }
    return emit.call(this, event, ...rest);
  };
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
  } else if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.test(name)) {
    watchMocha(report);
  }
}
