// What needs the person: approvals, questions, stuck agents and standing violations.

import { actions, drafts, justDecided } from '../actions.js';
import { h } from '../dom.js';
import { ago, count, empty, facts, heading, intentChip, item, keyOf, pill, pointedAt, section, sentenceCase } from '../parts.js';
import { chosen, href, redraw, state } from '../state.js';
import { approval, question, stuck, titleOf, violation, waitingTask } from './cards.js';

/** @import {Request, Workspace} from '../types.js' */
/** @typedef {{w: Workspace, id: string, title: string, since: string, draw: () => HTMLElement}} Need */

/** Oldest first. @param {Workspace[]} workspaces @returns {Need[]} */
export function needs(workspaces) {
  return workspaces.flatMap((w) => [
    ...w.requests.filter((q) => q.status === 'pending')
      .map((q) => ({ w, id: q.id, title: titleOf(q), since: q.created, draw: () => (q.question ? question(w, q) : approval(w, q)) })),
    // A task that waits for an approval is among the requests.
    ...w.tasks.filter((t) => t.status === 'waiting_input' ? t.question?.reason !== 'approval' : t.status === 'running' && t.progress.silent)
      .map((t) => ({ w, id: t.taskId, title: t.question?.text ?? t.goal, since: t.question?.asked ?? t.progress.at, draw: () => waitingTask(w, t) })),
    ...[...Map.groupBy(w.breaches, (b) => b.group)]
      .map(([id, files]) => ({ w, id, title: `${count(files.length, 'file')} changed against the rules`, since: files[0].time, draw: () => violation(w, id, files) })),
    ...w.intents.filter((i) => i.health.state === 'stuck' && (!i.closed || i.status === 'BLOCKED'))
      .map((i) => ({ w, id: i.id, title: `Stuck: ${i.name}`, since: '', draw: () => stuck(w, i) })),
  ]).sort((a, b) => (Date.parse(a.since) || Number.MAX_VALUE) - (Date.parse(b.since) || Number.MAX_VALUE));
}

/** @param {Request} q */
const statusOf = (q) => (q.status === 'cancelled' ? 'Withdrawn' : sentenceCase(q.status));

/** How long a card stays after it has stopped waiting, if the person is not at it. */
const lingerTime = 4000;

/** @type {Map<string, Need & {left?: number}>} the cards in the order in which they came, so that a new one moves no other */
const places = new Map();

/**
 * A card that someone else has decided or withdrawn keeps its place, without its buttons. It leaves once the pointer is
 * away from the cards and nothing is typed in it.
 * @param {string} key @param {Need & {left?: number}} place
 */
function vacated(key, place) {
  const card = document.querySelector(`.need[data-key="${CSS.escape(key)}"]`);
  if (!place.left) setTimeout(redraw, lingerTime + 10);
  place.left ??= Date.now();
  const attended = document.querySelector('.stack:hover') || drafts.get(key) || Date.now() - place.left < lingerTime;
  const w = chosen().find(({ name }) => name === place.w.name);
  if (!card || !w || !attended || justDecided.has(key)) {
    places.delete(key);
    return null;
  }
  const q = w.requests.find(({ id }) => id === place.id);
  const outcome = q ? `${statusOf(q)}${q.ended ? `: ${q.ended}` : q.by ? ` by ${q.by}` : ''}` : 'No longer waiting';
  return h('article.card.need.gone', { ...item(w, place.id), 'data-frozen': true, 'data-outcome': outcome });
}

/** @param {Need[]} waiting */
function cards(waiting) {
  const keys = new Set(waiting.map((need) => keyOf(need.w, need.id)));
  if (!document.querySelector('.need')) places.clear();
  for (const need of waiting) places.set(keyOf(need.w, need.id), need);
  return [...places].map(([key, place]) => (keys.has(key) ? place.draw() : vacated(key, place))).filter(Boolean);
}

/** @param {Request} q */
const stands = (q) => q.status === 'approved' && q.always;

/** The "always" approvals that are in force. @param {{w: Workspace, q: Request}[]} all */
function standing(all) {
  const rows = all.filter(({ q }) => stands(q));
  return rows.length > 0 && section('Always allowed', h('ul.card.rows', null, rows.map(({ w, q }) => h('li.standing', item(w, q.id),
    h('span.grow', null, h('b', null, q.covers?.replace(/^./, (first) => first.toUpperCase())),
      facts(w, intentChip(w, q.intent), `given by ${q.by} for: ${q.title}`, `until the intent closes, or ${new Date(q.expires).toLocaleString()}`)),
    actions(w, q.id, {}, [{ label: 'Revoke', action: 'revoke', done: 'Revoked. You will be asked again.', style: 'danger' }])))));
}

/** @param {{w: Workspace, q: Request}[]} all */
function settled(all) {
  const tones = { approved: 'good', answered: 'good', rejected: 'bad' };
  const rows = all.filter(({ q }) => q.status !== 'pending' && !stands(q))
    .sort((a, b) => Date.parse(b.q.created) - Date.parse(a.q.created)).filter(({ w, q }, i) => i < 8 || pointedAt(w, q.id));
  return rows.length > 0 && section('Recently decided', [h('ul.card.rows', null, rows.map(({ w, q }) => h('li.settled', item(w, q.id),
    pill(statusOf(q), Reflect.get(tones, q.status) ?? 'plain'),
    h('span.grow.lines', null, titleOf(q), h('span.faint', null, q.response && ` “${q.response}”`, q.ended && ` (${q.ended})`)), facts(w, q.by, ago(q.created))))),
  h('p.note', null, h('a', { href: href('timeline', { event: 'approval' }) }, 'Every approval, in the timeline →'))]);
}

export function inbox() {
  const workspaces = chosen();
  const waiting = needs(workspaces);
  const stack = cards(waiting);
  const elsewhere = needs(state.workspaces).length - waiting.length;
  const running = workspaces.flatMap((w) => w.tasks).filter((t) => t.status === 'running').length;
  const open = workspaces.flatMap((w) => w.intents).filter((i) => !i.closed).length;
  const requests = workspaces.flatMap((w) => w.requests.map((q) => ({ w, q })));
  return [
    heading('Needs you', `${waiting.length || 'Nothing'} waiting · ${count(open, 'open intent')} · ${count(running, 'task')} running`),
    h('div.stack', { onpointerleave: redraw }, stack),
    !stack.length && !workspaces.some((w) => w.problems.length) && (workspaces.some((w) => w.intents.length)
      ? empty('check', 'All clear', 'When an agent needs an approval or an answer, or gets stuck, it shows up here. You can leave this page open.')
      : empty('inbox', 'No agent is at work yet', 'Connect one with `remit install CLIENT`, and give it some work. The intent that it proposes will wait for you here.')),
    elsewhere > 0 && h('p.note.elsewhere', null, h('a', { href: href('inbox', { workspace: '' }) }, `${elsewhere} waiting in other repositories →`)),
    standing(requests),
    settled(requests),
  ];
}
