// The cards of "Needs you", one for each kind of thing that waits.

import { actions } from '../actions.js';
import { change, diff } from '../diff.js';
import { h } from '../dom.js';
import { loaded } from '../load.js';
import { ago, count, facts, intentChip, item, keyOf, named, pill, pointedAt, prose, sentenceCase } from '../parts.js';
import { itemHref } from '../state.js';
import { phaseSteps, steerIntent } from './intents.js';
import { cancelTask, steerTask } from './tasks.js';

/** @import {Child} from '../dom.js' */
/** @import {Loaded} from '../load.js' */
/** @import {Breach, Change, Intent, Request, Task, Workspace} from '../types.js' */

/** @param {Request} q */
export function titleOf(q) {
  const verbs = { write_to_file: 'Write', edit_file: 'Edit', delete_file: 'Delete', move_file: 'Move' };
  if (q.question) return q.title;
  return q.propose?.name ?? q.title.replace(/^\w+/, (word) => (Object.hasOwn(verbs, word) ? Reflect.get(verbs, word) : word[0].toUpperCase() + word.slice(1)));
}

/** @param {Workspace} w @param {string} id @param {Child} label @param {Child} title @param {Child[]} about @param {...Child} body */
const card = (w, id, label, title, about, ...body) => h('article.card.need', item(w, id),
  h('header', null, h('div.top', null, label, facts(w, ...about)), h('h2.lines', null, title)), body);

/** @param {Workspace} w @param {Request} q */
const asker = (w, q) => [intentChip(w, q.intent), q.actor.agent ?? q.actor.client, q.actor.model, ago(q.created)];

/** @param {Workspace} w @param {Request} q */
export function approval(w, q) {
  const completes = q.tool === 'complete_intent' && q.intent;
  return card(w, q.id, pill(q.propose ? 'New intent' : q.widen ? 'Wider scope' : completes ? 'Completion' : 'Approval', 'waiting'), titleOf(q), asker(w, q),
    q.reasons && h('p.why', null, prose(`Asked because ${q.reasons.join('; ')}.`)),
    q.propose && !w.governed && h('p.why', null, `Approving also sets remit up in ${w.name}, in .orchestration/.`),
    completes && h('p', null, h('a.review', { href: itemHref('review', w, completes) }, 'Review it line by line →')),
    q.detail && diff(keyOf(w, q.id), q.detail, { introLines: q.intro_lines }),
    q.covers && h('p.note.covers', null, `“Always allow” covers ${q.covers}, until the intent closes or you revoke it.`),
    actions(w, q.id, { field: 'A note for the agent (optional)' }, [
      { label: 'Reject', action: 'reject', done: 'Rejected.', style: 'danger', shortcut: 'r' },
      q.covers && { label: 'Always allow', action: 'approve-always', done: `Approved, along with ${q.covers}.` },
      { label: 'Approve', action: 'approve', done: 'Approved.', style: 'primary', shortcut: 'a' },
    ]));
}

/** @param {string} action @param {string[]} options */
const suggested = (action, options) => options.map((option) => ({ label: option, sends: { option }, action, done: 'Answered.' }));

/** @param {Workspace} w @param {Request} q */
export function question(w, q) {
  return card(w, q.id, pill('Question', 'busy'), q.title, asker(w, q),
    q.options && h('div.options', null, actions(w, q.id, { sharesField: true }, suggested('answer', q.options))),
    actions(w, q.id, { field: q.options ? 'Your answer, or a note to go with an option' : 'Your answer' }, [
      { label: 'Dismiss', action: 'dismiss', done: 'Dismissed.' },
      { label: 'Answer', action: 'answer', done: 'Answered.', style: 'primary', submits: true },
    ]));
}

/** @param {Workspace} w @param {Task} t */
export function waitingTask(w, t) {
  const q = t.status === 'waiting_input' ? t.question : undefined;
  const about = [intentChip(w, t.intent_id), h('a', { href: itemHref('tasks', w, t.taskId) }, t.taskId), t.chosen_agent, ago(q?.asked ?? t.progress.at)];
  if (!q) return card(w, t.taskId, pill('No output', 'bad'), t.goal, about, h('p.why', null, t.progress.message), steerTask(w, t));
  const open = q.reason === 'question'; // the others take one of their options
  return card(w, t.taskId, pill(open ? 'Question' : sentenceCase(q.reason), 'busy'), q.text, about,
    h('p.why', null, `From the task: ${t.goal}`),
    q.options && h('div.options', null, actions(w, t.taskId, { sharesField: open, seen: q.asked }, suggested('task-respond', q.options))),
    actions(w, t.taskId, { field: open ? 'Your answer' : undefined, seen: q.asked }, [
      cancelTask(w, t),
      open && { label: 'Answer', action: 'task-respond', done: 'Answered.', style: 'primary', submits: true },
    ]));
}

/** @param {Workspace} w @param {Intent} intent */
export function stuck(w, intent) {
  return card(w, intent.id, pill(intent.closed ? 'Stopped' : 'Stuck', 'bad'), intent.name, [intentChip(w, intent.id)],
    h('p.why', null, intent.health.cause), phaseSteps(w, intent), steerIntent(w, intent));
}

/** What one command changed against the rules. @param {Workspace} w @param {string} id @param {Breach[]} files */
export function violation(w, id, files) {
  /** @type {Loaded<Change & {files: Breach[], seen: string}>} */
  const load = loaded(w, { route: 'violation', query: { id }, version: files.map((b) => b.stamp).join() });
  // Only what is shown can be decided.
  const { seen, files: shown = files } = load.value ?? {};
  const what = shown.length > 1 ? count(shown.length, 'file') : shown[0].path;
  /** @param {string} name @param {Breach[]} some @param {string} suffix */
  const choices = (name, some, suffix) => [
    some.some((b) => b.restorable) && {
      label: `Restore${suffix}`, action: 'restore', done: `Restored ${name}.`, style: 'danger',
      confirm: `Undo the change to ${named(w, name)}? What is taken away is kept for a week.`,
    },
    { label: `Accept${suffix}`, action: 'resolve', done: `Accepted ${name}.` },
  ];
  const beside = (/** @type {number} */ i) => shown.length > 1 && shown[i] && actions(w, id, { seen, sharesField: true },
    choices(shown[i].path, [shown[i]], '').map((choice) => choice && { ...choice, id: shown[i].path }));
  const element = card(w, id, pill('Standing violation', 'bad'), `${what} changed against the rules`, [intentChip(w, shown[0].intent_id), ago(shown[0].time)],
    [...Map.groupBy(shown, (b) => b.rule)].map(([rule, some], _, all) => h('p.why.rule', null, all.length > 1 && `${count(some.length, 'file')}: `, rule)),
    shown.some((b) => b.halts) && h('p.why', null, 'No agent can change anything until you decide.'),
    h('p.why', null, 'While this ran: ', h('code', null, shown[0].command)),
    change(keyOf(w, id), load, { room: 40, beside }),
    seen && actions(w, id, { field: 'Your reason, for the ledger (optional)', seen }, choices(what, shown, shown.length > 1 ? ' all' : '')));
  if (files.some((b) => pointedAt(w, b.path))) element.ariaCurrent = 'true'; // a notification names a file
  return element;
}
