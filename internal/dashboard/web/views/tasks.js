// Delegated tasks, background processes and long calls, with their progress.

import { get } from '../api.js';
import { h } from '../dom.js';
import { actions, ago, checks, empty, facts, fileLink, heading, item, pending, pill, problem, prose, section } from '../parts.js';
import { chosen, href, loaded, param, setParams } from '../state.js';

/** @typedef {import('../state.js').Workspace} Workspace */
/** @typedef {import('../state.js').Task} Task */

/** @type {Record<string, [string, string]>} */
const statuses = {
  pending: ['Queued', 'plain'], running: ['Running', 'busy'], waiting_input: ['Needs you', 'waiting'],
  completed: ['Completed', 'good'], failed: ['Failed', 'bad'], cancelled: ['Cancelled', 'plain'],
};

/** @param {Workspace} w @param {Task} t */
export const steerTask = (w, t) => actions(w, t.taskId, 'Advice for the agent', [
  { label: 'Cancel task', action: 'task-cancel', done: 'Cancelled.', style: 'danger', confirm: 'Cancel this task?' },
  { label: 'Send', action: 'task-guide', done: 'The agent will get it.', style: 'primary', submits: true },
]);

/** @param {number} [percent] */
const bar = (percent) => h(percent ? 'span.bar' : 'span.bar.unknown', { role: 'progressbar', 'aria-label': 'Progress', 'aria-valuenow': percent, '--done': `${percent ?? 0}%` });

/** @param {Workspace} w @param {Task} t */
function detail(w, t) {
  /** @type {import('../state.js').Loaded<{at: string, kind: string, text: string}[] | null>} */
  const log = loaded(`task ${t.taskId}`, `${t.status} ${t.progress.at}`, () => get('task', { workspace: w.name, id: t.taskId }));
  const r = t.result;
  const files = r ? [...r.filesCreated, ...r.filesModified] : [];
  return h('div.detail', null,
    t.error && problem(t.error),
    t.status === 'waiting_input' && h('p', null, h('a', { href: href('inbox', { item: t.taskId }) }, 'Answer it →')),
    h('div.columns', null,
      t.goal.includes('\n') && section('Goal', h('p.lines', null, t.goal)),
      r?.summary && section('In the agent’s words', h('p.lines', null, r.summary)),
      (t.told || t.advice) && section('What it was told', h('ul.list.told', null,
        t.told?.map((text) => h('li', null, text)), t.advice?.map((text) => h('li', null, text, ' ', pill('On its way', 'plain'))))),
      t.checks && section('Checks', checks(t.checks)),
      r && files.length + r.filesDeleted.length > 0 && section('Files', h('ul.list', null,
        files.slice(0, 50).map((path) => h('li', null, t.status === 'completed' ? fileLink(w, path) : path)),
        r.filesDeleted.slice(0, 50).map((path) => h('li', null, h('del', null, path))))),
      t.branch && t.finished && section('Its work is kept on', h('code', null, t.branch))),
    section('Log', log.value === undefined ? pending(log) : h('ol.log', null, log.value?.toReversed().map((entry) =>
      h('li', null, h('time', null, new Date(entry.at).toLocaleTimeString([], { hour12: false })), h('span', null, entry.text))))),
    !t.finished && steerTask(w, t));
}

/** @param {Workspace} w @param {Task} t */
function task(w, t) {
  const open = param('item') === t.taskId;
  const tries = t.attempts ?? [];
  const cost = tries.reduce((sum, attempt) => sum + (attempt.usage?.usd ?? 0), 0);
  return h('li.entry', item(w, t.taskId),
    h('button.summary', { type: 'button', 'aria-expanded': String(open), onclick: () => setParams({ item: open ? '' : t.taskId }) },
      h('span.grow', null, h('b', null, t.goal.split('\n')[0]),
        facts(w, t.intent_id, t.chosen_agent ?? t.agent, tries.length > 1 && `attempt ${tries.length}`, cost > 0 && `$${cost.toFixed(2)}`, ago(t.finished ?? t.created)),
        !t.finished && h('span.progress', null, t.status === 'running' && bar(t.progress.percent), h('span', null, t.progress.message))),
      h('span.marks', null, t.status === 'running' && t.progress.silent && pill('No output', 'bad'), pill(...statuses[t.status]))),
    open && detail(w, t));
}

/** @param {Workspace} w @param {import('../state.js').Job} job */
const call = (w, job) => h('li.entry', item(w, job.id), h('div.summary', null,
  h('span.grow', null, h('b', null, job.title), facts(w, job.intent, job.actor.client, ago(job.started)), !job.background && h('span.progress', null, bar())),
  job.background && pill('Background', 'busy'),
  actions(w, job.id, '', [{ label: 'Cancel', action: 'job-cancel', done: 'It is being stopped.', style: 'danger', confirm: job.background ? 'Stop this process?' : 'Stop this call?' }])),
  (job.output || job.warnings) && h('div.detail', null,
    job.warnings?.map((text) => h('p.why', null, prose(text))),
    job.output && section('Newest output', h('pre.code', null, job.output.trimEnd().split('\n').slice(-15).join('\n')))));

/** How much is under way. @param {Workspace[]} workspaces */
export const underWay = (workspaces) => workspaces.reduce((sum, w) => sum + w.jobs.length + w.tasks.filter((t) => !t.finished).length, 0);

export function tasks() {
  const all = chosen().flatMap((w) => w.tasks.map((t) => ({ w, t })));
  const active = [...all.filter(({ t }) => !t.finished).map(({ w, t }) => task(w, t)), ...chosen().flatMap((w) => w.jobs.map((job) => call(w, job)))];
  const ended = all.filter(({ t }) => t.finished).sort((a, b) => Date.parse(b.t.finished ?? '') - Date.parse(a.t.finished ?? ''));
  return [
    heading('Tasks', `${active.length || 'None'} under way`),
    active.length > 0 && h('ul.card.rows', null, active),
    ended.length > 0 && section('Recently finished', h('ul.card.rows', null, ended.map(({ w, t }) => task(w, t)))),
    !active.length && !ended.length && empty('tasks', 'No tasks yet',
      'A task hands work to an agent in a worktree of its own, and lands only what passes. Start one with `remit task create`.'),
  ];
}
