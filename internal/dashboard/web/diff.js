// Shows every change: a request's, a record's, a task's, a violation's and a whole intent's. Long lines wrap, and
// whatever is folded away is counted on the button that shows it.

import { h } from './dom.js';
import { firstFew, icon, pending } from './parts.js';
import { redraw } from './state.js';

/** @import {Child} from './dom.js' */
/** @import {Loaded} from './load.js' */
/** @import {Change, Mark} from './types.js' */
/** @typedef {{kind: string, text: string, number?: number}} Row */
/** @typedef {{path: string, label: string, rows: Row[], added: number, removed: number}} File */
/**
 * @typedef {object} Options
 * @property {number} [introLines] how many lines at the start are not a diff, even if they look like one
 * @property {number} [room] how many rows are shown before the person asks for more
 * @property {Record<string, Record<number, Mark>>} [marks] by path and line
 * @property {{path: string, line: number}} [at] a place to open and to point at
 * @property {(index: number) => Child} [beside] what goes beside a file's name
 */

/** @param {string} from @param {string} to @returns {File} */
function fileBetween(from, to) {
  const [before, after] = [from.slice(4).replace(/^a\//, ''), to.slice(4).replace(/^b\//, '')];
  const path = after === '/dev/null' ? before : after;
  const label = before === '/dev/null' ? `${path} (new)` : after === '/dev/null' ? `${path} (deleted)` : before === after ? path : `${before} → ${after}`;
  return { path, label, rows: [], added: 0, removed: 0 };
}

/**
 * Splits a text into the words at its start, and its files. A hunk states its length, so a changed line that looks
 * like a header is not mistaken for one.
 * @param {string} text @param {number} introLines
 */
function parse(text, introLines) {
  const lines = text.replace(/\n$/, '').split(/\r?\n/);
  /** @type {{intro: Row[], files: File[]}} */
  const parsed = { intro: [], files: [] };
  for (let i = 0, old = 0, fresh = 0, number = 0; i < lines.length; i++) {
    const [line, file] = [lines[i], parsed.files.at(-1)];
    if (file && (old > 0 || fresh > 0) && /^[-+ ]/.test(line)) {
      const kind = line[0] === '+' ? 'added' : line[0] === '-' ? 'removed' : 'same';
      if (kind !== 'added') old--;
      if (kind !== 'removed') fresh--;
      if (kind !== 'same') file[kind]++;
      file.rows.push({ kind, text: line, number: kind === 'removed' ? undefined : number++ });
      continue;
    }
    const hunk = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    [old, number, fresh] = hunk && file ? [Number(hunk[1] ?? 1), Number(hunk[2]), Number(hunk[3] ?? 1)] : [0, 0, 0];
    if (i >= introLines && /^--- (a\/|\/dev\/null$)/.test(line) && /^\+\+\+ (b\/|\/dev\/null$)/.test(lines[i + 1] ?? '')) {
      parsed.files.push(fileBetween(line, lines[++i]));
    } else if (file) {
      file.rows.push({ kind: hunk ? 'hunk' : 'words', text: line });
    } else if (text) {
      parsed.intro.push({ kind: line.startsWith('+ ') ? 'words.added' : 'words', text: line });
    }
  }
  while (parsed.intro.at(-1)?.text === '') parsed.intro.pop();
  return parsed;
}

export const markNames = { tested: 'tested', 'not-run': 'not run', survived: 'mutant survived' };

/** @param {Row} row @param {Mark} [mark] @param {boolean} [current] */
const drawRow = (row, mark, current) => [
  h(`div.${row.kind}.${mark?.kind ?? ''}`, { 'data-number': row.number, 'aria-current': current && 'true' },
    h('span', null, row.text || ' '), mark && h('span.mark', null, markNames[mark.kind])),
  mark?.mutants?.map((mutant) => h('div.mutant', null, `The tests still pass when ${mutant}`)),
];

/** @type {Map<string, boolean>} the files that the person has opened or folded */
const opened = new Map();

/** @param {string} key @param {File} file @param {boolean} open @param {number} few @param {Options} options @param {Child} beside */
function drawFile(key, file, open, few, { marks: allMarks, at }, beside) {
  const marks = allMarks && Object.hasOwn(allMarks, file.path) ? allMarks[file.path] : {};
  const line = at?.path === file.path ? at.line : 0;
  const [rows, rest] = firstFew(key, file.rows, Math.max(few, file.rows.findIndex((row) => row.number === line) + 20), 'line');
  const tally = (/** @type {string} */ kind) => Object.values(marks).filter((mark) => mark.kind === kind).length;
  return h('div.file', { key: file.path, 'aria-current': at?.path === file.path && 'true' },
    h('header', null,
      h('button.fold', { type: 'button', 'aria-expanded': String(open), onclick() { opened.set(key, !open); redraw(); } },
        icon('fold'), h('span.grow', null, file.label),
        tally('not-run') > 0 && h('span.pill.waiting', null, `${tally('not-run')} not run`),
        tally('survived') > 0 && h('span.pill.bad', null, `${tally('survived')} survived`),
        h('span.counts', null, h('span.good', null, `+${file.added}`), ' ', h('span.bad', null, `−${file.removed}`))),
      beside),
    open && h('div.lines', null, rows.map((row) => drawRow(row, row.number ? marks[row.number] : undefined, row.number === line)), rest));
}

/**
 * @param {string} key identifies the change on the page
 * @param {string} text a unified diff, after any words
 * @param {Options} [options]
 */
export function diff(key, text, options = {}) {
  const { room = 40, at, beside } = options;
  const parsed = parse(text, options.introLines ?? 0);
  const [intro, restOfIntro] = firstFew(`${key} intro`, parsed.intro, 30, 'line');
  const [files, restOfFiles] = firstFew(`${key} files`, parsed.files, Math.max(room / 5, parsed.files.findIndex((file) => file.path === at?.path) + 1), 'file');
  let left = room;
  return h('div.diff', null,
    intro.length > 0 && h('div.lines.intro', null, intro.map((row) => drawRow(row)), restOfIntro),
    files.map((file, i) => {
      const fileKey = `${key} ${file.path}`;
      const fits = left > 0 && (i === 0 || file.rows.length <= left);
      if (fits) left -= file.rows.length;
      return drawFile(fileKey, file, opened.get(fileKey) ?? (fits || at?.path === file.path), room, options, beside?.(i));
    }),
    restOfFiles);
}

/** A change that is loaded, or the reason why it cannot be shown. @param {string} key @param {Loaded<Change>} load @param {Options} [options] */
export function change(key, load, options) {
  if (!load.value) return pending(load);
  return [load.value.diff && diff(key, load.value.diff, { room: 200, ...options }), load.value.not_kept && h('p.why.not-kept', null, load.value.not_kept)];
}
