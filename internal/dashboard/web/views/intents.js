// Intents, with their phase, health and receipt.

import { actions } from '../actions.js';
import { h } from '../dom.js';
import { loaded } from '../load.js';
import { ago, checks, count, empty, facts, fileLink, firstFew, heading, hue, item, keyOf, list, named, pending, pill, pointedAt, section, sentenceCase } from '../parts.js';
import { chosen, href, itemHref, param, setParams } from '../state.js';
import { newIntent, scopeEditor } from './scope.js';

/** @import {Loaded} from '../load.js' */
/** @import {Intent, Proof, Workspace} from '../types.js' */

/** @type {Record<string, string>} in the order in which intents are listed */
const tones = { BLOCKED: 'bad', IN_PROGRESS: 'busy', PENDING: 'plain', DRAFT: 'plain', UNKNOWN: 'waiting', COMPLETED: 'good', ABANDONED: 'plain' };
const healths = { passing: ['Last checks passed', 'good'], failing: ['Last checks failed', 'bad'], stuck: ['Stuck', 'bad'] };

/** @param {Intent} intent */
export const statusPill = (intent) => pill(sentenceCase(intent.status), tones[intent.status]);

/** The workflow's phases, each of which moves the intent there. @param {Workspace} w @param {Intent} intent */
export function phaseSteps(w, intent) {
  const phase = intent.phase;
  return phase && !intent.closed && h('div.phases', null, h('span.faint', null, 'Phase'), actions(w, intent.id, { seen: phase.name }, phase.phases.map((name) => ({
    label: name, sends: { text: name }, action: 'intent-phase', done: `${intent.id} is in phase ${name}.`, style: name === phase.name ? 'current' : '',
    confirm: `Move ${named(w, intent.id)} to ${name}, without running its checks?`,
  }))));
}

/** @param {Workspace} w @param {Intent} intent */
export function steerIntent(w, intent) {
  const name = named(w, intent.id);
  if (!intent.closed) {
    return actions(w, intent.id, { field: 'Advice for the agent, or why you stop it' }, [
      { label: 'Stop work', action: 'intent-block', done: `${intent.id} is blocked.`, style: 'danger', confirm: `Block ${name}? No agent can work under it until you reopen it.` },
      { label: 'Send', action: 'intent-guide', done: 'The agent gets it with its next result.', style: 'primary', submits: true },
    ]);
  }
  return ['BLOCKED', 'COMPLETED', 'ABANDONED', 'DRAFT'].includes(intent.status) && actions(w, intent.id, { seen: intent.status }, [
    { label: intent.status === 'DRAFT' ? 'Open' : 'Reopen', action: 'intent-reopen', done: `${intent.id} is open.`, confirm: `Let agents work under ${name}?` },
  ]);
}

/** Whether a receipt still holds, and why. @param {Proof} proof */
export function verdict(proof) {
  const [changed, rest] = firstFew(`changed ${proof.content.digest}`, proof.changed_since ?? [], 5, 'file');
  const why = proof.base_moved ? 'The change is as it was checked, but its base has moved.'
    : proof.holds ? 'The files in scope are exactly those that were checked.'
      : proof.reopened && !changed.length ? 'The intent was taken up again.' : `Changed since: ${changed.join(', ') || 'files in scope'}.`;
  return h('p.verdict', null, proof.holds ? pill('Holds', 'good') : pill('Out of date', 'waiting'), ' ', why, rest);
}

/** @param {Proof} proof */
export const receiptFacts = (proof) => h('p.faint', null, ago(proof.time), ` · ${count(proof.content.files, 'file')} · `,
  h('code', { title: proof.content.digest }, `${proof.content.digest.slice(0, 19)}…`), proof.signed_off && ` · signed off by ${proof.signed_off.by}`);

/** @param {Intent} intent */
export function rejection({ health: { rejection: by }, status }) {
  return by && status !== 'COMPLETED' && h('p.rejection.lines', null, pill('Sent back', 'bad'), ` by ${by.by}`, by.reason && `: ${by.reason}`);
}

/** @param {Intent} intent */
export const criteria = ({ acceptance_criteria: all }) => all && section('Done when', list(all.map((c) => [c.text !== c.run && c.text, c.run && [' ', h('code', null, c.run)]])));

/** @param {Workspace} w @param {Intent} intent */
function detail(w, intent) {
  /** @type {Loaded<{proof?: Proof, files: {path: string, time: string}[]}>} */
  const load = loaded(w, { route: 'intent', query: { id: intent.id }, version: `${w.ledger} ${intent.status}`, followsFiles: true });
  const { proof, files = [] } = load.value ?? {};
  const { health, constraints } = intent;
  const [history, olderHistory] = firstFew(`history ${keyOf(w, intent.id)}`, health.history ?? [], 5, 'event');
  const editsScope = param('edit') === 'scope';
  return h('div.detail', null,
    h('p.choices', null,
      h('a.button.review', { href: itemHref('review', w, intent.id) }, 'Review its change'),
      h('a.button.timeline', { href: href('timeline', { workspace: w.name, intent: intent.id }) }, 'Its timeline'),
      !editsScope && h('button.edit-scope', { type: 'button', onclick: () => setParams({ edit: 'scope' }) }, 'Change its scope')),
    editsScope && scopeEditor(w, intent),
    intent.closed && intent.status !== 'COMPLETED' && h('p.why', null, `No work is allowed: it ${intent.closed}.`),
    load.value && intent.status === 'COMPLETED' && !proof && h('p.why', null, 'It has no receipt: remit did not check this intent.'),
    rejection(intent),
    !intent.closed && health.cause && h('p.why', null, health.cause),
    phaseSteps(w, intent),
    h('div.columns', null,
      proof && section('Receipt', h('div.receipt', null,
        verdict(proof), proof.summary && h('p.faint.lines', null, proof.summary), checks(proof.checks),
        proof.weakened?.map((finding) => h('p', null, pill('Weakened', 'waiting'), ' ', finding.what)), receiptFacts(proof))),
      health.checks && !(proof && intent.closed) && section('Last checks', checks(health.checks)),
      section('May change', h('p.globs', null, [...intent.owned_scope, ...(intent.forbidden ?? []).map((glob) => `!${glob}`)].map((glob) => h('code', null, glob)))),
      criteria(intent),
      constraints && section('Constraints', list(constraints)),
      files.length > 0 && section('Recently changed', list(files.map((f) => [fileLink(w, f.path), ' ', h('span.faint', null, ago(f.time))]))),
      history.length > 0 && section('Tried so far', h('div.lines', null, list(history), olderHistory))),
    !load.value && pending(load),
    steerIntent(w, intent));
}

/** @param {Workspace} w @param {Intent} intent */
function row(w, intent) {
  const open = pointedAt(w, intent.id);
  const { phase, owned_scope: scope } = intent;
  const health = !intent.closed && (intent.health.rejection ? ['Sent back', 'bad'] : Reflect.get(healths, intent.health.state));
  const at = phase ? (phase.phases.indexOf(phase.name) + 1 || phase.phases.length) : 0;
  return h('li.entry', item(w, intent.id),
    h('button.summary', { type: 'button', 'aria-expanded': String(open), onclick: () => setParams({ item: open ? '' : intent.id, of: open ? '' : w.name, edit: '' }) },
      h('span.swatch', { '--hue': hue(w, intent.id) }),
      h('span.grow', null, h('b', null, intent.name || intent.id), facts(w, intent.id, scope.slice(0, 3).join(', ') + (scope.length > 3 ? ` and ${scope.length - 3} more` : ''))),
      h('span.marks', null,
        phase && !intent.closed && h('span.steps', { title: `${phase.workflow}: ${phase.phases.join(', ')}` },
          phase.phases.map((_, i) => h(i < at ? 'i.done' : 'i')), phase.name),
        health && pill(health[0], health[1]),
        intent.closed && ['PENDING', 'IN_PROGRESS'].includes(intent.status) && pill('Allows no work', 'waiting'),
        statusPill(intent))),
    open && detail(w, intent));
}

export function intents() {
  const order = Object.keys(tones);
  const all = chosen().flatMap((w) => w.intents.map((intent) => ({ w, intent })))
    .sort((a, b) => order.indexOf(a.intent.status) - order.indexOf(b.intent.status));
  const done = all.filter(({ intent }) => intent.status === 'COMPLETED').length;
  const adds = param('edit') === 'new';
  return [
    h('div.titlebar', null, heading('Intents', `${all.filter(({ intent }) => !intent.closed).length} open · ${done} completed`),
      !adds && h('button.add', { type: 'button', onclick: () => setParams({ edit: 'new', item: '', of: '' }) }, 'New intent')),
    adds && newIntent(),
    all.length ? h('ul.card.rows', null, all.map(({ w, intent }) => row(w, intent)))
      : !adds && !chosen().some((w) => w.problems.length) && empty('intents', 'No intents yet', 'An intent names a piece of work and the files that it may change. Add one here, or let an agent propose one.'),
  ];
}
