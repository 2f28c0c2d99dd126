// The small pieces that views are made of.

import { Refusal, mayPass } from './api.js';
import { h, patch } from './dom.js';
import { href, itemHref, param, redraw, several } from './state.js';

/** @import {Child} from './dom.js' */
/** @import {Check, Workspace} from './types.js' */

const icons = {
  inbox: 'M3 13h5l1.5 3h5l1.5-3h5M3 13l2.5-8h13l2.5 8v6H3z',
  intents: 'M8 4H4v16h4M16 4h4v16h-4M12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4',
  tasks: 'M3 7l2 2 4-4M3 17l2 2 4-4M13 7h8M13 17h8',
  timeline: 'M3 12h4l3-7 4 14 3-7h4',
  files: 'M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4',
  graph: 'M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  dash: 'M6 12h12',
  fold: 'M9 6l6 6-6 6',
  cross: 'M6 6l12 12M18 6L6 18',
  more: 'M4 7h9M17 7h3M15 5v4M4 17h3M11 17h9M9 15v4',
  lock: 'M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4',
};

/** @param {keyof icons} name */
export const icon = (name) => h('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, h('path', { d: icons[name] }));

/** @param {string} text @param {'good' | 'bad' | 'waiting' | 'busy' | 'plain' | string} tone */
export const pill = (text, tone) => h(`span.pill.${tone}`, null, text);

/** @param {string} word such as IN_PROGRESS */
export const sentenceCase = (word) => word[0].toUpperCase() + word.slice(1).toLowerCase().replaceAll('_', ' ');

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? '' : 's'}`;

/** Text in which `backticks` mark code. @param {string} text */
export const prose = (text) => text.split('`').map((part, i) => (i % 2 ? h('code', null, part) : part));

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  const text = minutes < 1 ? 'just now' : minutes < 60 ? `${minutes} min ago`
    : minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : `${count(Math.floor(minutes / 1440), 'day')} ago`;
  return h('time', { datetime: time, title: new Date(time).toLocaleString() }, text);
}

/** An intent's hue, by its place in the file, so that neighbours differ. @param {Workspace} w @param {string} id */
export function hue(w, id) {
  const place = w.intents.findIndex((intent) => intent.id === id);
  return Math.round(265 + 137.5 * (place < 0 ? [...id].reduce((sum, c) => sum + c.charCodeAt(0), 0) : place)) % 360;
}

/** @param {Workspace} w @param {string} [id] */
export const intentChip = (w, id) => id && h('a.chip', { href: itemHref('intents', w, id), '--hue': hue(w, id) }, id);

/** A link to a file's lines. @param {Workspace} w @param {string} path @param {number} [line] */
export const fileLink = (w, path, line) => h('a.path', { href: href('files', { workspace: w.name, path, line: String(line || '') }) }, line ? `${path}:${line}` : path);

/** An id as a question or a confirmation names it. @param {Workspace} w @param {string} id */
export const named = (w, id) => `${id} in ${w.name}`;

/** A row of small facts, led by the workspace if there are several. @param {Workspace} w @param {...Child} items */
export const facts = (w, ...items) => h('div.facts', null,
  [several() && h('b', null, w.name), ...items].filter(Boolean).map((item) => h('span', null, item)));

/** @param {string} title @param {Child} summary */
export const heading = (title, summary) => h('header.heading', null, h('h1', null, title), h('p', null, summary));

/** @param {string} title @param {Child} body */
export const section = (title, body) => h('section.part', { key: title }, h('h2.label', null, title), body);

/** @param {Child[]} entries */
export const list = (entries) => h('ul.list', null, entries.map((entry) => h('li', null, entry)));

/** @type {Set<string>} */
const unfolded = new Set();

/**
 * The first few of some things, and a button that counts the rest and shows them.
 * @template T
 * @param {string} key identifies them on the page
 * @param {T[]} all
 * @param {number} few
 * @param {string} noun
 * @returns {[T[], Child]}
 */
export function firstFew(key, all, few, noun) {
  if (all.length <= few + 1 || unfolded.has(key)) return [all, null];
  return [all.slice(0, few), h('button.rest', { type: 'button', onclick() { unfolded.add(key); redraw(); } }, `Show the other ${count(all.length - few, noun)}`)];
}

/** @param {keyof icons} picture @param {string} title @param {string} advice */
export const empty = (picture, title, advice) => h('div.empty', null, icon(picture), h('h2', null, title), h('p', null, prose(advice)));

/** @param {{message: string, next?: string}} fault */
export const problem = (fault) => h('div.problem', { role: 'alert' }, h('b', null, fault.message), fault.next && h('span', null, prose(fault.next)));

/** The placeholder for something that is loading. @param {{error?: Error}} load */
export function pending({ error }) {
  if (!error) return h('p.loading', null, 'Loading…');
  return problem(mayPass(error) ? { message: error instanceof Refusal ? error.message : 'remit did not answer.', next: 'The page is trying again.' } : error);
}

/** @param {Check[]} all */
export const checks = (all) => h('ul.checks', null, all.map((check) => {
  const [failures, rest] = firstFew(`failures ${location.hash} ${check.name}`, check.failures ?? [], 5, 'failure');
  return h(`li.${check.not_run ? 'plain' : check.passed ? 'good' : 'bad'}`, null,
    icon(check.not_run ? 'dash' : check.passed ? 'check' : 'cross'),
    h('div', null, h('b', null, check.name), ' ', check.summary ?? check.detail ?? (check.passed ? 'passed' : 'failed'),
      failures.map((f) => h('pre', null, f.test && `${f.test}: `, f.file && `${f.file}${f.line ? `:${f.line}` : ''}: `, f.message)), rest,
      !check.passed && check.output && h('pre', null, check.output)));
}));

/** @param {number} [percent] */
export const bar = (percent) => h(percent ? 'span.bar' : 'span.bar.unknown', { role: 'progressbar', 'aria-label': 'Progress', 'aria-valuenow': percent, '--done': `${percent ?? 0}%` });

/** Text that scrolls in a box of its own, and starts at its end. @param {string} label @param {string} text */
export const output = (label, text) => h('div.output', { tabindex: 0, role: 'group', 'aria-label': label }, h('pre', null, text.trimEnd()));

/** Whether the address points at something. Two repositories may have intents with one id. @param {Workspace} w @param {string} id */
export const pointedAt = (w, id) => param('item') === id && ['', w.name].includes(param('of'));

/** @param {Workspace} w @param {string} id */
export const keyOf = (w, id) => `${w.name}/${id}`;

/** The props of something that keys move between, and that a link can point at. @param {Workspace} w @param {string} id */
export const item = (w, id) => ({ key: keyOf(w, id), 'data-item': id, tabindex: -1, 'aria-current': pointedAt(w, id) && 'true' });

let toastTimer = 0;

/** @param {string} text @param {'good' | 'bad'} tone */
export function toast(text, tone) {
  const region = /** @type {HTMLElement} */ (document.getElementById('toast'));
  patch(region, h(`p.${tone}`, null, prose(text)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patch(region, []), tone === 'bad' ? 10000 : 5000);
}

/** @param {unknown} error */
export function report(error) {
  toast(error instanceof Refusal ? `${error.message.replace(/\.?$/, '.')} ${error.next ?? ''}` : 'remit cannot be reached. Look again once it is back.', 'bad');
}
