// Intents, with their phase, health and receipt.

import { get } from '../api.js';
import { h } from '../dom.js';
import { actions, ago, checks, count, empty, facts, fileLink, heading, hue, item, pending, pill, pointedAt, section, sentenceCase } from '../parts.js';
import { chosen, href, loaded, setParams } from '../state.js';

/** @typedef {import('../state.js').Workspace} Workspace */
/** @typedef {import('../state.js').Intent} Intent */
/**
 * @typedef {object} Proof
 * @property {boolean} holds
 * @property {boolean} [base_moved]
 * @property {boolean} [reopened]
 * @property {string} time
 * @property {string[]} [changed_since]
 * @property {string} [summary]
 * @property {import('../state.js').Check[]} checks
 * @property {{digest: string, files: number}} content
 * @property {{by: string}} [signed_off]
 * @property {{what: string}[]} [weakened]
 */

/** @type {Record<string, string>} in the order in which intents are listed */
const tones = { BLOCKED: 'bad', IN_PROGRESS: 'busy', PENDING: 'plain', DRAFT: 'plain', UNKNOWN: 'waiting', COMPLETED: 'good', ABANDONED: 'plain' };
const healths = { passing: ['Checks pass', 'good'], failing: ['Checks fail', 'bad'], stuck: ['Stuck', 'bad'] };

/** The workflow's phases, each of which moves the intent there. @param {Workspace} w @param {Intent} intent */
export function phaseSteps(w, intent) {
  const phase = intent.phase;
  return phase && !intent.closed && h('div.phases', null, h('span.faint', null, 'Phase'), actions(w, intent.id, '', phase.phases.map((name) => ({
    label: name, text: name, action: 'intent-phase', done: `${intent.id} is in phase ${name}.`, style: name === phase.name ? 'current' : '',
    confirm: `Move ${intent.id} to ${name}, without running its checks?`,
  }))));
}

/** @param {Workspace} w @param {Intent} intent */
export function steerIntent(w, intent) {
  if (!intent.closed) {
    return actions(w, intent.id, 'Advice for the agent', [
      { label: 'Stop work', action: 'intent-block', done: `${intent.id} is blocked.`, style: 'danger', confirm: `Block ${intent.id}? No agent can work under it until you reopen it.` },
      { label: 'Send', action: 'intent-guide', done: 'The agent gets it with its next result.', style: 'primary', submits: true },
    ]);
  }
  return ['BLOCKED', 'COMPLETED', 'ABANDONED', 'DRAFT'].includes(intent.status) && actions(w, intent.id, '', [
    { label: intent.status === 'DRAFT' ? 'Open' : 'Reopen', action: 'intent-reopen', done: `${intent.id} is open.`, confirm: `Let agents work under ${intent.id}?` },
  ]);
}

/** @param {Proof} proof */
function verdict(proof) {
  if (proof.base_moved) return 'The change is as it was checked, but its base has moved.';
  if (proof.holds) return 'The files in scope are exactly those that were checked.';
  if (proof.reopened && !proof.changed_since) return 'The intent was taken up again.';
  return `${proof.changed_since?.slice(0, 5).join(', ') || 'Files in scope'} changed since.`;
}

/** @param {Proof} proof */
function receipt(proof) {
  return h('div.receipt', null,
    h('p', null, proof.holds ? pill('Holds', 'good') : pill('Out of date', 'waiting'), ' ', verdict(proof)),
    proof.summary && h('p.faint', null, proof.summary),
    checks(proof.checks ?? []),
    proof.weakened?.map((finding) => h('p', null, pill('Weakened', 'waiting'), ' ', finding.what)),
    h('p.faint', null, ago(proof.time), ` · ${count(proof.content.files, 'file')} · `, h('code', null, proof.content.digest.slice(0, 19)),
      proof.signed_off && ` · signed off by ${proof.signed_off.by}`));
}

/** @param {import('../dom.js').Child[]} entries */
const list = (entries) => h('ul.list', null, entries.map((entry) => h('li', null, entry)));

/** @param {Workspace} w @param {Intent} intent */
function detail(w, intent) {
  /** @type {import('../state.js').Loaded<{proof?: Proof, files?: {path: string, time: string}[]}>} */
  const load = loaded(`intent ${w.name} ${intent.id}`, `${w.ledger}`, () => get('intent', { workspace: w.name, id: intent.id }));
  const { proof, files } = load.value ?? {};
  const { health, constraints, acceptance_criteria: criteria } = intent;
  return h('div.detail', null,
    intent.closed && !proof && h('p.why', null, `No work is allowed: it ${intent.closed}.`),
    !intent.closed && health.cause && h('p.why', null, health.cause),
    phaseSteps(w, intent),
    h('div.columns', null,
      proof && section('Receipt', receipt(proof)),
      health.checks && !(proof && intent.closed) && section('Last checks', checks(health.checks)),
      section('May change', h('p.globs', null, [...intent.owned_scope, ...(intent.forbidden ?? []).map((glob) => `!${glob}`)].map((glob) => h('code', null, glob)))),
      criteria && section('Done when', list(criteria.map((c) => [c.text, c.run && [' ', h('code', null, c.run)]]))),
      constraints && section('Constraints', list(constraints)),
      files?.length ? section('Recently changed', list(files.map((f) => [fileLink(w, f.path), ' ', h('span.faint', null, ago(f.time))]))) : null,
      health.history && section('Tried so far', list(health.history.slice(0, 5)))),
    (!load.value || load.error) && pending(load),
    h('p', null, h('a', { href: href('timeline', { intent: intent.id }) }, 'Its timeline →')),
    steerIntent(w, intent));
}

/** @param {Workspace} w @param {Intent} intent */
function row(w, intent) {
  const open = pointedAt(w, intent.id);
  const { phase } = intent;
  const health = !intent.closed && Reflect.get(healths, intent.health.state);
  const at = phase ? (phase.phases.indexOf(phase.name) + 1 || phase.phases.length) : 0;
  return h('li.entry', item(w, intent.id),
    h('button.summary', { type: 'button', 'aria-expanded': String(open), onclick: () => setParams(open ? { item: '', of: '' } : { item: intent.id, of: w.name }) },
      h('span.swatch', { '--hue': hue(w, intent.id) }),
      h('span.grow', null, h('b', null, intent.name || intent.id), facts(w, intent.id, intent.owned_scope.slice(0, 3).join(', '))),
      h('span.marks', null,
        phase && !intent.closed && h('span.steps', { title: `${phase.workflow}: ${phase.phases.join(', ')}` },
          phase.phases.map((_, i) => h(i < at ? 'i.done' : 'i')), phase.name),
        health && pill(health[0], health[1]),
        pill(sentenceCase(intent.status), tones[intent.status]))),
    open && detail(w, intent));
}

export function intents() {
  const order = Object.keys(tones);
  const all = chosen().flatMap((w) => w.intents.map((intent) => ({ w, intent })))
    .sort((a, b) => order.indexOf(a.intent.status) - order.indexOf(b.intent.status));
  const done = all.filter(({ intent }) => intent.status === 'COMPLETED').length;
  return [
    heading('Intents', `${all.filter(({ intent }) => !intent.closed).length} open · ${done} completed`),
    all.length ? h('ul.card.rows', null, all.map(({ w, intent }) => row(w, intent)))
      : empty('intents', 'No intents yet', 'An intent names a piece of work and the files that it may change. Add one with `remit intent add`, or let an agent propose one.'),
  ];
}
