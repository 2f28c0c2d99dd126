// One intent's whole change, with all that is known about it, to approve or to send back.

import { actions } from '../actions.js';
import { diff, markNames } from '../diff.js';
import { h } from '../dom.js';
import { loaded } from '../load.js';
import { checks, empty, fileLink, firstFew, heading, keyOf, list, pending, pill, problem, prose, section } from '../parts.js';
import { chosen, href, itemHref, param, state } from '../state.js';
import { criteria, receiptFacts, rejection, statusPill, verdict } from './intents.js';
import { recordRow } from './record.js';
import { jobRow } from './tasks.js';

/** @import {Loaded} from '../load.js' */
/** @import {Check, Fault, Intent, Mark, Proof, RecordPage, Weakening, Workspace} from '../types.js' */
/**
 * @typedef {object} Review
 * @property {string} diff
 * @property {string} digest identifies the files in scope
 * @property {boolean} [of_receipt] the diff is what the receipt covers
 * @property {string[]} [not_kept]
 * @property {string[]} [outside]
 * @property {{checks: Check[], weakened?: Weakening[], known_failures?: string[], flaky?: string[]}} [last]
 * @property {boolean} [current] the last checks ran on this diff
 * @property {Proof} [proof]
 * @property {Record<string, Record<number, Mark>>} [marks]
 * @property {string[]} [evidence] what was measured, and what was not
 * @property {{id: string, status: string, reasons: string[], outdated?: boolean}} [sign_off]
 * @property {Fault} [failure] why the checks that were started here gave no result
 */

/** @param {Workspace} w @param {Intent} intent @param {Review} r */
function standing(w, intent, r) {
  const asked = r.sign_off;
  return [
    rejection(intent),
    intent.closed && intent.status !== 'COMPLETED' && h('p.why', null, `No work is allowed: it ${intent.closed}.`),
    r.failure && problem(r.failure),
    asked && h('p.sign-off', null, asked.outdated ? [pill('Out of date', 'waiting'), ' The files have changed since you were asked to approve them. Run the checks again.']
      : asked.status === 'approved' ? [pill('Approved', 'good'), ' It is completed when the agent repeats its call, or when you run the checks.']
        : [pill('Waits for you', 'waiting'), ' ', prose(`Asked because ${asked.reasons.join('; ')}.`)]),
    r.proof && (r.of_receipt || intent.status === 'COMPLETED') && h('div.receipt', null,
      verdict(r.proof), r.proof.summary && h('p.lines', null, r.proof.summary), receiptFacts(r.proof)),
    w.breaches.some((b) => b.intent_id === intent.id) && h('p', null, pill('Standing violation', 'bad'), ' ',
      h('a', { href: itemHref('inbox', w, w.breaches.find((b) => b.intent_id === intent.id)?.group ?? '') }, 'Files changed against the rules →')),
  ];
}

/** @param {Workspace} w @param {Weakening} finding */
const weakening = (w, finding) => h('div.weakening', null,
  h('p', null, finding.file && [fileLink(w, finding.file, finding.line), ': '], finding.what),
  finding.before && h('pre.bad', null, `− ${finding.before}`), finding.after && h('pre.good', null, `+ ${finding.after}`));

/** @param {string} key @param {string} title @param {string[] | undefined} names @param {string} noun */
function names(key, title, names, noun) {
  const [shown, rest] = firstFew(`${key} ${title}`, names ?? [], 8, noun);
  return shown.length > 0 && section(title, [list(shown), rest]);
}

/** @param {Workspace} w @param {Intent} intent @param {Review} r */
function findings(w, intent, r) {
  const key = keyOf(w, intent.id);
  return h('div.columns', null,
    section('Checks', !r.last ? h('p.why', null, 'None has run yet.')
      : [!r.current && h('p.outdated', null, pill('Out of date', 'waiting'), ' They ran on other content or other rules, so no line is marked.'), checks(r.last.checks)]),
    r.last && section('Weakened', r.last.weakened?.map((finding) => weakening(w, finding)) ?? h('p.why', null, 'The last checks found nothing weakened.')),
    names(key, 'Evidence', r.evidence, 'finding'),
    criteria(intent),
    names(key, 'Tests that failed before it too', r.last?.known_failures, 'test'),
    names(key, 'Flaky tests', r.last?.flaky, 'test'),
    names(key, 'Changed outside its scope, and not part of this review', r.outside, 'file'),
    names(key, 'In its receipt, with content that is no longer kept', r.not_kept, 'file'));
}

/** @param {Workspace} w @param {Intent} intent */
function refusals(w, intent) {
  const query = { intent: intent.id, event: 'denied' };
  /** @type {Loaded<RecordPage>} */
  const load = loaded(w, { route: 'ledger', query, version: w.ledger });
  if (!load.value) return pending(load);
  const [shown, rest] = firstFew(`refusals ${keyOf(w, intent.id)}`, load.value.records, 4, 'refusal');
  return [
    shown.length > 0 && h('ol.card.rows', null, shown.map((entry) => recordRow(w, entry))), rest,
    load.value.from > 0 ? h('p.note', null, h('a', { href: href('timeline', { workspace: w.name, ...query }) }, 'Search the older records →'))
      : !shown.length && h('p.why', null, 'Nothing.'),
  ];
}

/** @param {Workspace} w @param {Intent} intent @param {Review} r */
function changes(w, intent, r) {
  if (!r.diff) return h('p.why', null, r.not_kept ? 'Its content is no longer kept, or it was made in another checkout.' : 'Nothing in its scope has changed since it started.');
  return [
    r.marks && h('p.legend', null,
      Object.entries({ tested: 'a test runs it', 'not-run': 'no test does', survived: 'a fault in it goes unnoticed' })
        .map(([kind, meaning]) => h(`span.${kind}`, null, h('span.mark', null, Reflect.get(markNames, kind)), ` ${meaning}`)),
      h('span', null, 'Other lines start no changed statement, or were not measured.')),
    diff(`review ${keyOf(w, intent.id)}`, r.diff, { room: 1000, marks: r.marks }),
  ];
}

/** @param {Workspace} w @param {Intent} intent @param {Review} r @param {boolean} checking */
function decide(w, intent, r, checking) {
  const waits = r.sign_off?.status === 'pending' && !r.sign_off.outdated && r.sign_off.id;
  return (!intent.closed || intent.status === 'COMPLETED') && actions(w, intent.id, { field: 'A note for the agent', seen: r.digest }, [
    { label: 'Send back', action: 'intent-send-back', seen: intent.status, done: 'Sent back. The agent gets your note with its next result.', style: 'danger', submits: true },
    waits ? { label: 'Approve', action: 'approve', id: waits, done: 'Approved.', style: 'primary' }
      : !intent.closed && !checking && { label: 'Check and complete', action: 'intent-complete', leavesText: true, done: 'The checks have started.', style: 'primary' },
  ]);
}

export function review() {
  const w = state.workspaces.find(({ name }) => name === param('of')) ?? chosen()[0];
  const intent = w.intents.find(({ id }) => id === param('item'));
  if (!intent) return !w.problems.length && empty('intents', `${w.name} has no intent ${param('item')}`, 'It may be on another branch.');
  const jobs = w.jobs.filter((job) => job.intent === intent.id);
  /** @type {Loaded<Review>} */
  const load = loaded(w, { route: 'review', query: { id: intent.id }, version: JSON.stringify([w.ledger, intent, jobs.length]), followsFiles: true });
  const r = load.value;
  return [
    heading(intent.name || intent.id, [h('a', { href: itemHref('intents', w, intent.id) }, `← ${intent.id}`), ` in ${w.name} · `, statusPill(intent)]),
    !r ? pending(load) : [
      h('div.card.overview', null, standing(w, intent, r), findings(w, intent, r)),
      jobs.length > 0 && section('Under way', h('ul.card.rows', null, jobs.map((job) => jobRow(w, job)))),
      section('Refused on the way', refusals(w, intent)),
      section(r.of_receipt ? 'The change that its receipt covers' : 'The change since it started', changes(w, intent, r)),
      decide(w, intent, r, jobs.some((job) => !job.background)),
    ],
  ];
}
