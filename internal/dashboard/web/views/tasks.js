// Delegated tasks, background processes and long calls, with their progress; and the conversations that are open.

import { actions } from '../actions.js';
import { change } from '../diff.js';
import { h } from '../dom.js';
import { loaded } from '../load.js';
import { ago, bar, checks, count, empty, facts, heading, intentChip, item, keyOf, named, output, pending, pill, pointedAt, problem, prose, section } from '../parts.js';
import { chosen, itemHref, setParams } from '../state.js';

/** @import {Loaded} from '../load.js' */
/** @import {Conversation, Job, Task, Workspace} from '../types.js' */

/** How many lines of a task's log the queue keeps. */
const keptLines = 2000;

/** @type {Record<string, [string, string]>} */
const statuses = {
  pending: ['Queued', 'plain'], running: ['Running', 'busy'], waiting_input: ['Needs you', 'waiting'],
  completed: ['Completed', 'good'], failed: ['Failed', 'bad'], cancelled: ['Cancelled', 'plain'],
};

/** @param {Workspace} w @param {Task} t */
export const cancelTask = (w, t) => ({ label: 'Cancel task', action: 'task-cancel', done: 'Cancelled.', style: 'danger', confirm: `Cancel ${named(w, t.taskId)}?\n\n${t.goal}` });

/** @param {Workspace} w @param {Task} t */
export const steerTask = (w, t) => actions(w, t.taskId, { field: 'Advice for the agent, or why you cancel' }, [
  cancelTask(w, t),
  { label: 'Send', action: 'task-guide', done: 'The agent will get it.', style: 'primary', submits: true },
]);

/** @param {Workspace} w @param {Task} t */
function detail(w, t) {
  const query = { id: t.taskId };
  /** @type {Loaded<{at: string, kind: string, text: string}[]>} */
  const log = loaded(w, { route: 'task', query, version: t.status, polls: Boolean(t.step) });
  return h('div.detail', null,
    t.error && problem(t.error),
    t.status === 'waiting_input' && h('p', null, h('a.answer', { href: itemHref('inbox', w, t.question?.approval_id ?? t.taskId) }, 'Answer it →')),
    h('div.columns', null,
      t.goal.includes('\n') && section('Goal', h('p.lines', null, t.goal)),
      t.result?.summary && section('In the agent’s words', h('p.lines', null, t.result.summary)),
      (t.told || t.advice) && section('What it was told', h('ul.list.told.lines', null,
        t.told?.map((text) => h('li', null, text)),
        t.advice?.map((text) => h('li', null, text, ' ', t.finished ? pill('Not delivered', 'waiting') : pill('On its way', 'plain'))))),
      t.checks && section('Checks', checks(t.checks)),
      t.branch && t.finished && section('Its work is kept on', h('code', null, t.branch))),
    t.result && section(t.status === 'completed' ? 'What it changed' : 'What it would change',
      change(keyOf(w, t.taskId), loaded(w, { route: 'task-diff', query, version: `${t.status} ${t.progress.at}` }))),
    section('Log', !log.value ? pending(log) : [
      h('p.note', null, `${count(log.value.length, 'line')}, newest first.`, log.value.length >= keptLines && ' Older lines are not kept.'),
      h('ol.log', { tabindex: 0, 'aria-label': 'Log' }, log.value.toReversed().map((entry) =>
        h('li', null, h('time', null, new Date(entry.at).toLocaleTimeString([], { hour12: false })), h('span.lines', null, entry.text))))]),
    !t.finished && steerTask(w, t));
}

/** @param {Workspace} w @param {Task} t */
function task(w, t) {
  const open = pointedAt(w, t.taskId);
  const tries = t.attempts ?? [];
  const cost = tries.reduce((sum, attempt) => sum + (attempt.usage?.usd ?? 0), 0);
  return h('li.entry', item(w, t.taskId),
    h('button.summary', { type: 'button', 'aria-expanded': String(open), onclick: () => setParams(open ? { item: '', of: '' } : { item: t.taskId, of: w.name }) },
      h('span.grow', null, h('b', null, t.goal.split('\n')[0]),
        facts(w, t.taskId, t.intent_id, t.chosen_agent ?? t.agent, tries.length > 1 && `attempt ${tries.length}`, cost > 0 && `$${cost.toFixed(2)}`, ago(t.finished ?? t.created)),
        !t.finished && h('span.progress', null, t.status === 'running' && bar(t.progress.percent), h('span', null, t.progress.message))),
      h('span.marks', null, t.status === 'running' && t.progress.silent && pill('No output', 'bad'), pill(...statuses[t.status]))),
    open && detail(w, t));
}

/** A background process or a long call, with its newest output. @param {Workspace} w @param {Job} job */
export const jobRow = (w, job) => h('li.entry.job', item(w, job.id), h('div.summary', null,
  h('span.grow', null, h('b', null, job.title), facts(w, job.id, job.intent, job.actor.client, ago(job.started)),
    !job.background && h('span.progress', null, bar(), job.check && h('span', null, `Running ${job.check}`))),
  job.background && pill('Background', 'busy'),
  actions(w, job.id, {}, [{ label: 'Stop', action: 'job-cancel', done: 'It is being stopped.', style: 'danger', confirm: `Stop ${named(w, job.id)}?\n\n${job.title}` }])),
  (job.output || job.warnings) && h('div.detail', null,
    job.warnings?.map((text) => h('p.why', null, prose(text))),
    job.output && section('Newest output', output('Newest output', job.output))));

/** @type {Record<string, [string, string]>} */
const conversationStates = { working: ['Working', 'busy'], idle: ['Idle', 'plain'], waiting: ['Needs you', 'waiting'], stalled: ['Stalled', 'bad'] };

/** An agent that a person has open in an editor or a terminal. @param {Workspace} w @param {Conversation} c */
const conversation = (w, c) => h('li.entry.conversation', item(w, c.id), h('div.summary', null,
  h('span.grow', null, h('b', null, c.client, c.item && ` has the plan’s item ${c.item}`),
    facts(w, c.id, intentChip(w, c.intent_id) || 'no intent', ago(c.seen)), c.why && h('span.progress', null, c.why)),
  h('span.marks', null, pill(...conversationStates[c.state]))));

/** How much is under way. @param {Workspace[]} workspaces */
export const underWay = (workspaces) => workspaces.reduce((sum, w) => sum + w.jobs.length + w.tasks.filter((t) => !t.finished).length, 0);

export function tasks() {
  const all = chosen().flatMap((w) => w.tasks.map((t) => ({ w, t })));
  const active = [...all.filter(({ t }) => !t.finished).map(({ w, t }) => task(w, t)), ...chosen().flatMap((w) => w.jobs.map((job) => jobRow(w, job)))];
  const ended = all.filter(({ t }) => t.finished).sort((a, b) => Date.parse(b.t.finished ?? '') - Date.parse(a.t.finished ?? ''));
  const open = chosen().flatMap((w) => w.conversations.map((c) => conversation(w, c)));
  return [
    heading('Tasks', `${active.length || 'None'} under way`),
    active.length > 0 && h('ul.card.rows', null, active),
    open.length > 0 && section('Open conversations', h('ul.card.rows', null, open)),
    ended.length > 0 && section('Recently finished', h('ul.card.rows', null, ended.map(({ w, t }) => task(w, t)))),
    ended.length >= 50 && h('p.note', null, prose('These are the last 50 of each repository. `remit task list` has the older ones.')),
    !active.length && !ended.length && !open.length && empty('tasks', 'No tasks yet',
      'A task hands work to an agent in a worktree of its own, and lands only what passes. Start one with `remit task create`.'),
  ];
}
