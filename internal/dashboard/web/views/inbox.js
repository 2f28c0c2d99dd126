// What needs the person: approvals, questions, stuck agents and standing violations.

import { get } from '../api.js';
import { h } from '../dom.js';
import { evidence } from '../evidence.js';
import { actions, ago, count, empty, facts, fileLink, heading, intentChip, item, pill, problem, prose, section, sentenceCase } from '../parts.js';
import { chosen, href, loaded, param, state } from '../state.js';
import { phaseSteps, steerIntent } from './intents.js';
import { steerTask } from './tasks.js';

/** @typedef {import('../state.js').Workspace} Workspace */
/** @typedef {import('../state.js').Request} Request */
/** @typedef {import('../dom.js').Child} Child */
/** @typedef {{id: string, title: string, since: string, draw: () => HTMLElement}} Need */

/** Oldest first, so that a new item does not move the others under the pointer. @param {Workspace[]} workspaces @returns {Need[]} */
export function needs(workspaces) {
  return workspaces.flatMap((w) => [
    ...w.requests.filter((q) => q.status === 'pending')
      .map((q) => ({ id: q.id, title: titleOf(q), since: q.created, draw: () => (q.question ? question(w, q) : approval(w, q)) })),
    // A task that waits for an approval is among the requests.
    ...w.tasks.filter((t) => t.status === 'waiting_input' ? t.question?.reason !== 'approval' : t.status === 'running' && t.progress.silent)
      .map((t) => ({ id: t.taskId, title: t.question?.text ?? t.goal, since: t.question?.asked ?? t.progress.at, draw: () => waitingTask(w, t) })),
    ...w.breaches.map((b) => ({ id: b.path, title: `${b.path} changed against the rules`, since: b.time, draw: () => breach(w, b) })),
    ...w.intents.filter((i) => i.health.state === 'stuck' && (!i.closed || i.status === 'BLOCKED'))
      .map((i) => ({ id: i.id, title: `Stuck: ${i.name}`, since: '', draw: () => stuck(w, i) })),
  ]).sort((a, b) => (Date.parse(a.since) || Number.MAX_VALUE) - (Date.parse(b.since) || Number.MAX_VALUE));
}

/** @param {Request} q */
function titleOf(q) {
  const verbs = { write_to_file: 'Write', edit_file: 'Edit', delete_file: 'Delete', move_file: 'Move' };
  if (q.question) return q.title;
  return q.propose?.name ?? q.title.replace(/^\w+/, (word) => (Object.hasOwn(verbs, word) ? Reflect.get(verbs, word) : word[0].toUpperCase() + word.slice(1)));
}

/** @param {Workspace} w @param {string} id @param {Child} label @param {Child} title @param {Child[]} about @param {...Child} body */
const card = (w, id, label, title, about, ...body) => h('article.card.need', item(w, id),
  h('header', null, h('div.top', null, label, facts(w, ...about)), h('h2', null, title)), body);

/** @param {Workspace} w @param {Request} q */
const asker = (w, q) => [intentChip(w, q.intent), q.actor.agent ?? q.actor.client, q.actor.model, ago(q.created)];

/** @param {Workspace} w @param {Request} q */
function approval(w, q) {
  return card(w, q.id, pill(q.propose ? 'New intent' : q.widen ? 'Wider scope' : 'Approval', 'waiting'), titleOf(q), asker(w, q),
    q.reasons && h('p.why', null, prose(`Asked because ${q.reasons.join('; ')}.`)),
    q.propose && !w.governed && h('p.why', null, 'Approving also sets remit up in this repository, in .orchestration/.'),
    q.detail && evidence(q.detail),
    actions(w, q.id, 'A note for the agent (optional)', [
      { label: 'Reject', action: 'reject', done: 'Rejected.', style: 'danger', shortcut: 'r' },
      q.class && { label: 'Always allow', action: 'approve-always', done: 'Approved, along with similar requests from now on.', hint: 'Approve this and similar requests for this intent, until the approval expires' },
      { label: 'Approve', action: 'approve', done: 'Approved.', style: 'primary', shortcut: 'a' },
    ]));
}

/** @param {string} action @param {string[]} [options] */
const suggested = (action, options = []) => options.map((text) => ({ label: text, text, action, done: 'Answered.' }));

/** @param {Workspace} w @param {Request} q */
function question(w, q) {
  return card(w, q.id, pill('Question', 'busy'), q.title, asker(w, q),
    q.options && h('div.options', null, actions(w, q.id, '', suggested('answer', q.options))),
    actions(w, q.id, 'Your answer', [
      { label: 'Dismiss', action: 'dismiss', done: 'Dismissed.' },
      { label: 'Answer', action: 'answer', done: 'Answered.', style: 'primary', submits: true },
    ]));
}

/** @param {Workspace} w @param {import('../state.js').Task} t */
function waitingTask(w, t) {
  const q = t.status === 'waiting_input' ? t.question : undefined;
  const about = [intentChip(w, t.intent_id), t.chosen_agent, ago(q?.asked ?? t.progress.at)];
  if (!q) return card(w, t.taskId, pill('No output', 'bad'), t.goal, about, h('p.why', null, t.progress.message), steerTask(w, t));
  const open = q.reason === 'question'; // the others take one of their options
  return card(w, t.taskId, pill(open ? 'Question' : sentenceCase(q.reason), 'busy'), q.text, about,
    h('p.why', null, `From the task: ${t.goal}`),
    q.options && h('div.options', null, actions(w, t.taskId, '', suggested('task-respond', q.options))),
    actions(w, t.taskId, open ? 'Your answer' : '', [
      { label: 'Cancel task', action: 'task-cancel', done: 'Cancelled.', style: 'danger', confirm: 'Cancel this task?' },
      open && { label: 'Answer', action: 'task-respond', done: 'Answered.', style: 'primary', submits: true },
    ]));
}

/** @param {Workspace} w @param {import('../state.js').Intent} intent */
function stuck(w, intent) {
  return card(w, intent.id, pill(intent.closed ? 'Stopped' : 'Stuck', 'bad'), intent.name, [intentChip(w, intent.id)],
    h('p.why', null, intent.health.cause), phaseSteps(w, intent), steerIntent(w, intent));
}

/** @param {Workspace} w @param {import('../state.js').Breach} b */
function breach(w, b) {
  /** @type {import('../state.js').Loaded<string>} */
  const diff = loaded(`breach ${w.name} ${b.path}`, b.time, () => get('breach', { workspace: w.name, path: b.path }));
  return card(w, b.path, pill('Standing violation', 'bad'), [fileLink(w, b.path), ' changed against the rules'], [intentChip(w, b.intent_id), ago(b.time)],
    h('p.why', null, 'It changed while this command ran. Restore the file, or accept the change.', b.halts && ' It is protected, so no agent can change anything until then.'),
    evidence(b.command),
    diff.value && evidence(diff.value),
    actions(w, b.path, 'Why it is fine (optional)', [
      b.restorable && { label: 'Restore the file', action: 'restore', done: 'Restored.', style: 'danger', confirm: 'Put back what the file held before?' },
      { label: 'Accept the change', action: 'resolve', done: 'Accepted.' },
    ]));
}

/** @param {Workspace[]} workspaces */
function settled(workspaces) {
  const tones = { approved: 'good', answered: 'good', rejected: 'bad' };
  const rows = workspaces.flatMap((w) => w.requests.filter((q) => q.status !== 'pending').map((q) => ({ w, q })))
    .sort((a, b) => Date.parse(b.q.created) - Date.parse(a.q.created)).filter(({ q }, i) => i < 8 || q.id === param('item'));
  return rows.length > 0 && section('Recently decided', h('ul.card.rows', null, rows.map(({ w, q }) => h('li.settled', item(w, q.id),
    pill(sentenceCase(q.status), Reflect.get(tones, q.status) ?? 'plain'),
    h('span.grow', null, titleOf(q), q.response && h('span.faint', null, ` “${q.response}”`)), facts(w, ago(q.created))))));
}

export function inbox() {
  const workspaces = chosen();
  const waiting = needs(workspaces);
  const elsewhere = needs(state.workspaces).length - waiting.length;
  const running = workspaces.flatMap((w) => w.tasks).filter((t) => t.status === 'running').length;
  const open = workspaces.flatMap((w) => w.intents).filter((i) => !i.closed).length;
  return [
    heading('Needs you', `${waiting.length || 'Nothing'} waiting · ${count(open, 'open intent')} · ${count(running, 'task')} running`),
    workspaces.flatMap((w) => w.problems.map((p) => problem({ ...p, message: `${w.name}: ${p.message}` }))),
    elsewhere > 0 && h('p.note', null, h('a', { href: href('inbox', { workspace: '' }) }, `${elsewhere} waiting in other repositories →`)),
    h('div.stack', null, waiting.map((need) => need.draw())),
    !waiting.length && (workspaces.some((w) => w.intents.length)
      ? empty('check', 'All clear', 'When an agent needs an approval or an answer, or gets stuck, it shows up here. You can leave this page open.')
      : empty('inbox', 'No agent is at work yet', 'Connect one with `remit install CLIENT`, and give it some work. The intent that it proposes will wait for you here.')),
    settled(workspaces),
  ];
}
