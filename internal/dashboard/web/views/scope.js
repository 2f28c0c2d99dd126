// Adding an intent, and changing its scope. Both list the files that the globs would own, as they are typed.

import { actions, draftField, drafts } from '../actions.js';
import { h } from '../dom.js';
import { loaded } from '../load.js';
import { count, keyOf, named, pending } from '../parts.js';
import { chosen, param, redraw, setParams } from '../state.js';

/** @import {Child} from '../dom.js' */
/** @import {Loaded} from '../load.js' */
/** @import {Intent, Workspace} from '../types.js' */

/** @param {string} key */
const linesOf = (key) => (drafts.get(key) ?? '').split('\n').map((line) => line.trim()).filter(Boolean);

/** @param {string} key @param {string} label @param {string} hint */
const field = (key, label, hint) => h('label.field', { key: label }, h('span', null, label), draftField(key, { placeholder: hint }, redraw));

/** @param {Workspace} w @param {string[]} globs */
function owned(w, globs) {
  if (!globs.length) return h('p.note', null, 'The files that it would own are listed here.');
  /** @type {Loaded<{files: string[], total: number, unmatched: string[]}>} */
  const load = loaded(w, { route: 'scope', query: {}, typed: { globs: globs.join('\n') }, followsFiles: true });
  if (!load.value) return pending(load);
  const { files, total, unmatched } = load.value;
  return [
    h('p.note', null, `It would own ${count(total, 'file')} of ${w.name}${total > files.length ? `. These are the first ${files.length}` : ''}.`,
      unmatched.length > 0 && ` No file matches ${unmatched.join(', ')} yet.`),
    total > 0 && h('ul.paths', { tabindex: 0, 'aria-label': 'Files that it would own' }, files.map((path) => h('li', null, path))),
  ];
}

/** @param {string} title @param {Child} fields @param {Child} preview @param {() => void} close @param {Child} submit */
const editor = (title, fields, preview, close, submit) => h('section.card.editor', null,
  h('h2', null, title), h('div.columns', null, h('div.fields', null, fields), h('div.owned', null, preview)),
  h('div.choices.end', null, h('button.cancel', { type: 'button', onclick: close }, 'Cancel'), submit));

export function newIntent() {
  const workspaces = chosen();
  const w = workspaces.find(({ name }) => name === param('of')) ?? workspaces[0];
  const [name, scope, constraints, judged, commands] = ['new name', 'new scope', 'new constraints', 'new criteria', 'new commands'];
  const close = (item = '') => {
    [name, scope, constraints, judged, commands].forEach((key) => drafts.delete(key));
    setParams({ edit: '', item, of: item && w.name });
  };
  const intent = {
    name: drafts.get(name), owned_scope: linesOf(scope), constraints: linesOf(constraints),
    acceptance_criteria: [...linesOf(judged).map((text) => ({ text })), ...linesOf(commands).map((run) => ({ run }))],
  };
  return editor(`A new intent in ${w.name}`, [
    workspaces.length > 1 && h('label.field', null, h('span', null, 'Repository'), h('select', { onchange: (event) => setParams({ of: event.target.value }) },
      workspaces.map((each) => h('option', { value: each.name, selected: each === w }, each.name)))),
    field(name, 'Name', 'What the work is for'),
    field(scope, 'May change', 'A path or glob a line. ! excludes.'),
    field(constraints, 'Constraints', 'One a line (optional)'),
    field(judged, 'Done when', 'What you will judge, one a line (optional)'),
    field(commands, 'Commands that must pass', 'One a line (optional)'),
    !w.governed && h('p.note', null, `This also sets remit up in ${w.name}, in .orchestration/.`),
  ], owned(w, intent.owned_scope), () => close(),
  actions(w, 'new', {}, [{ label: 'Add the intent', action: 'intent-add', done: 'Added.', style: 'primary', sends: { intent }, after: close }]));
}

/** @type {Map<string, string[]>} the globs that each open editor started from */
const startedFrom = new Map();

/** @param {Workspace} w @param {Intent} intent */
export function scopeEditor(w, intent) {
  const key = `scope ${keyOf(w, intent.id)}`;
  if (!drafts.has(key)) {
    drafts.set(key, intent.owned_scope.join('\n'));
    startedFrom.set(key, intent.owned_scope);
  }
  const from = startedFrom.get(key) ?? [];
  const close = () => {
    drafts.delete(key);
    setParams({ edit: '' });
  };
  return editor(`The scope of ${named(w, intent.id)}`, [
    field(key, 'May change', 'A path or glob a line. ! excludes.'),
    String(from) !== String(intent.owned_scope) && h('p.why', null, `Meanwhile it has become ${intent.owned_scope.join(', ')}. Cancel, and start from that.`),
  ], owned(w, [...linesOf(key), ...(intent.forbidden ?? []).map((glob) => `!${glob}`)]), close,
  actions(w, intent.id, {}, [{ label: 'Save the scope', action: 'intent-scope', done: `${intent.id} has its new scope.`, style: 'primary', sends: { from, to: linesOf(key) }, after: close }]));
}
