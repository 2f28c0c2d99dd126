// A file, with each line in the colour of the intent that it was written for.

import { h } from '../dom.js';
import { loaded } from '../load.js';
import { ago, count, empty, heading, hue, intentChip, pending, problem } from '../parts.js';
import { chosen, href, itemHref, param, setParams } from '../state.js';

/** @import {Loaded} from '../load.js' */
/** @import {Workspace} from '../types.js' */
/** @typedef {{start_line: number, end_line: number, intent_id: string, trace_id?: string, time?: string, contributor?: {model_id?: string}}} Range */
/** @typedef {{total_lines: number, first: number, lines: string[], ranges: Range[], warnings?: string[]}} Blamed */

/** @param {Workspace} w */
function list(w) {
  const search = param('search');
  /** @type {Loaded<{files: {path: string, intents?: string[]}[], total: number}>} */
  const load = loaded(w, { route: 'files', query: {}, typed: { search }, version: w.ledger, followsFiles: true });
  const { files = [], total = 0 } = load.value ?? {};
  return [
    heading('Files', `Who wrote which lines of ${w.name}, and what for`),
    h('div.filters', { role: 'search' },
      h('input', { type: 'search', placeholder: 'Find a file', 'aria-label': 'Find a file', value: search, oninput: (event) => setParams({ search: event.target.value }) })),
    !load.value ? pending(load) : !files.length ? empty('files', 'No file matches', 'Files that git ignores are not listed.')
      : h('ul.card.rows', null, files.map((f) => h('li.settled', { key: f.path },
        h('a.path.grow', { href: href('files', { path: f.path }), 'data-item': f.path }, f.path),
        h('span.marks', null, f.intents?.map((id) => intentChip(w, id)))))),
    total > files.length && h('p.loading', null, `And ${count(total - files.length, 'more file')}. Search to find one.`),
  ];
}

/** How the lines are shared between intents. @param {Workspace} w @param {Blamed} file */
function shares(w, file) {
  const parts = [...Map.groupBy(file.ranges, (range) => range.intent_id)]
    .map(([id, ranges]) => ({ id, lines: ranges.reduce((sum, r) => sum + r.end_line - r.start_line + 1, 0) })).sort((a, b) => b.lines - a.lines);
  return h('div.shares', null,
    h('div.strip', null, parts.map(({ id, lines }) => h(id ? 'i.traced' : 'i', { '--hue': hue(w, id), '--share': lines }))),
    h('p', null, parts.map(({ id, lines }) => h('span', null, intentChip(w, id) || 'Untraced', ' ',
      w.intents.find((intent) => intent.id === id)?.name, ' ', h('span.faint', null, count(lines, 'line'))))));
}

/** @param {Workspace} w @param {string} path @param {Blamed} file @param {Range} range */
function run(w, path, file, range) {
  const first = Math.max(range.start_line, file.first);
  const lines = file.lines.slice(first - file.first, Math.max(0, range.end_line - file.first + 1));
  const model = range.contributor?.model_id;
  return lines.length > 0 && h(range.intent_id ? 'div.run.traced' : 'div.run', { '--hue': hue(w, range.intent_id), 'data-intent': range.intent_id },
    h('div.who', { title: model }, range.trace_id && h('a', { href: itemHref('timeline', w, range.trace_id, { path: `./${path}`, file: path }) },
      h('b', null, range.intent_id), ' ', range.time && ago(range.time))),
    h('div.code', null, lines.map((line, i) => h('div', { 'data-number': first + i, 'aria-current': first + i === Number(param('line')) && 'true', tabindex: first + i === Number(param('line')) && -1 }, line || ' '))));
}

/** @param {Workspace} w @param {string} path */
function coloured(w, path) {
  const line = param('line') || '1';
  /** @type {Loaded<Blamed>} */
  const load = loaded(w, { route: 'file', query: { path, line }, version: w.ledger, followsFiles: true });
  const file = load.value;
  const next = file ? file.first + file.lines.length : 0;
  return [
    heading(path, [h('a', { href: href('files') }, `← All files of ${w.name}`), ' · ', h('a', { href: href('timeline', { path: `./${path}` }) }, 'Its timeline')]),
    file?.warnings?.map((message) => problem({ message })),
    !file ? pending(load) : !file.total_lines ? empty('files', 'This file is empty', 'It has no lines to colour.') : [
      shares(w, file),
      file.first > 1 && h('p.loading', null, h('a', { href: href('files', { path, line: String(file.first - 1) }) }, 'Earlier lines')),
      h('div.card.blame', null, file.ranges.map((range) => run(w, path, file, range))),
      next <= file.total_lines && h('p.loading', null, h('a', { href: href('files', { path, line: String(next) }) }, 'Later lines')),
    ],
  ];
}

export function files() {
  const [w] = chosen();
  return param('path') ? coloured(w, param('path')) : list(w);
}
