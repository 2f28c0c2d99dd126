// The ledger, newest first and live. It is read backwards one part at a time, so the cost does not depend on the
// ledger's length.

import { get } from '../api.js';
import { h } from '../dom.js';
import { empty, heading, pending, pointedAt, section } from '../parts.js';
import { chosen, param, redraw, setParams, several, state } from '../state.js';
import { pointedRecord, recordRow } from './record.js';

/** @import {RecordPage, Workspace} from '../types.js' */

const [pageSize, retryAfter] = [50, 1000];
const events = {
  '': 'Everything', write_end: 'Changes', denied: 'Refusals', approval: 'Approvals',
  execution_end: 'Commands', verification: 'Checks', task: 'Tasks', intent: 'Intents',
};

/** What has been read of each workspace's ledger, under one filter. */
class Feed {
  /** @type {Map<string, RecordPage>} */
  read = new Map();
  /** @type {Map<string, number>} the size at which each ledger was last polled */
  asked = new Map();
  /** @type {Map<string, string[]>} in each workspace, the other names that the files in the filter have had */
  also = new Map();
  wanted = pageSize;
  busy = false;
  /** @type {Error | undefined} */
  error;

  /** @param {string} key @param {Record<string, string>} filter */
  constructor(key, filter) {
    this.key = key;
    this.filter = filter;
  }

  /** The workspace that has been read the least far back: before that time, the merged list would have gaps. */
  leastRead() {
    return [...this.read].filter(([, s]) => s.from > 0).sort(([, a], [, b]) => Date.parse(b.reached ?? '') - Date.parse(a.reached ?? ''))[0];
  }

  /** @param {Workspace[]} workspaces */
  entries(workspaces) {
    const [lagging, { reached = '' } = {}] = this.leastRead() ?? [];
    const all = workspaces.flatMap((w) => (this.read.get(w.name)?.records ?? []).map((entry) => ({ w, entry, at: Date.parse(entry.time) })))
      .filter(({ w, at }) => w.name === lagging || !(at < Date.parse(reached)));
    return workspaces.length > 1 ? all.sort((a, b) => b.at - a.at) : all;
  }

  /** Reads one more page if one is needed: what is new, or else what is older. @param {Workspace[]} workspaces @param {number} have */
  advance(workspaces, have) {
    if (this.busy) return;
    const changed = workspaces.find((w) => this.asked.get(w.name) !== w.ledger);
    const behind = have < this.wanted && this.leastRead();
    const step = changed ? this.newer(changed) : behind && this.older(...behind);
    if (!step) return;
    this.busy = true;
    step.then(() => { this.error = undefined; }, (error) => {
      this.error = error;
      redraw();
      return new Promise((waited) => setTimeout(waited, retryAfter));
    }).finally(() => {
      this.busy = false;
      redraw();
    });
  }

  /**
   * Reads a part of a ledger. If that shows a file to have had another name, it gives nothing, and reading starts again with both.
   * @param {string} workspace @param {Record<string, number>} bounds @returns {Promise<RecordPage | undefined>}
   */
  async part(workspace, bounds) {
    const also = this.also.get(workspace) ?? [];
    /** @type {RecordPage} */
    const page = await get('ledger', { ...this.filter, workspace, also, ...bounds });
    if (!page.also) return page;
    this.also.set(workspace, [...also, ...page.also]);
    this.read.delete(workspace);
    this.asked.delete(workspace);
    return undefined;
  }

  /** @param {Workspace} w */
  async newer(w) {
    const known = this.read.get(w.name);
    const from = known && known.to <= w.ledger ? known.to : 0;
    const fresh = await this.part(w.name, { from, to: w.ledger });
    if (!fresh) return;
    this.asked.set(w.name, w.ledger);
    const joins = known && from > 0 && fresh.from <= from && known.records.length < this.wanted + 10 * pageSize;
    this.read.set(w.name, joins ? { ...known, to: fresh.to, records: [...fresh.records, ...known.records] } : fresh);
  }

  /** @param {string} workspace @param {RecordPage} known */
  async older(workspace, known) {
    const more = await this.part(workspace, { to: known.from });
    if (more) this.read.set(workspace, { ...more, to: known.to, records: [...known.records, ...more.records] });
  }
}

let feed = new Feed('', {});

/** @param {string} time */
function dayOf(time) {
  const day = new Date(time);
  if (day.getFullYear() < 1970) return 'Undated';
  return day.toDateString() === new Date().toDateString() ? 'Today' : day.toLocaleDateString([], { dateStyle: 'full' });
}

/** @param {string} label @param {string} value @param {string[][]} options @param {(value: string) => void} choose */
const select = (label, value, options, choose) => h('select', { key: label, 'aria-label': label, onchange: (event) => choose(event.target.value) },
  options.map(([each, text]) => h('option', { key: each, value: each, selected: each === value }, text)));

/** Choosing an intent chooses its repository too, since another may have one with the same id. @param {Workspace[]} workspaces */
function intentPicker(workspaces) {
  const current = [param('workspace'), param('intent')];
  const pairs = [...workspaces.flatMap((w) => w.intents.map((intent) => [w.name, intent.id])), [current[0], ''], current];
  const labels = new Map(pairs.map(([name, id]) => [JSON.stringify([name, id]), !id ? 'Every intent' : several() && name ? `${name} · ${id}` : id]));
  return select('Intent', JSON.stringify(current), [...labels].sort(([, a], [, b]) => Number(b === 'Every intent') - Number(a === 'Every intent')), (value) => {
    const [workspace, intent] = JSON.parse(value);
    setParams({ workspace, intent });
  });
}

export function timeline() {
  const workspaces = chosen();
  const filter = { intent: param('intent'), event: param('event'), path: param('path').trim() };
  const key = JSON.stringify([filter, workspaces.map((w) => w.name), state.link]);
  if (feed.key !== key) feed = new Feed(key, filter);
  const found = feed.entries(workspaces);
  feed.advance(workspaces, found.length);
  const older = feed.leastRead()?.[1];
  const shown = found.slice(0, feed.wanted);
  const also = [...feed.also.values()].flat();
  const days = Map.groupBy(shown, ({ entry }) => dayOf(entry.time));
  return [
    heading('Timeline', workspaces.length === 1 ? `The ledger of ${workspaces[0].name}, as it is written` : 'The ledgers, as they are written'),
    h('div.filters', { role: 'search' },
      select('Kind of record', filter.event, Object.entries(events), (event) => setParams({ event })),
      intentPicker(workspaces),
      h('input', { type: 'search', placeholder: 'A file, folder or glob', 'aria-label': 'Path', value: param('path'), oninput: (event) => setParams({ path: event.target.value }) })),
    also.length > 0 && h('p.note', null, `Also under other names: ${also.join(', ')}`),
    feed.error && pending(feed),
    workspaces.filter((w) => param('item') && param('of') === w.name && feed.read.has(w.name) && !shown.some(({ entry }) => pointedAt(w, entry.id)))
      .map((w) => section('The record in the address', pointedRecord(w, param('item')))),
    [...days].map(([day, entries]) => section(day, h('ol.card.rows', null, entries.map(({ w, entry }) => recordRow(w, entry))))),
    feed.busy && found.length < feed.wanted && older && h('p.loading', null, `Searching… back to ${new Date(older.reached ?? 0).toLocaleString()}`),
    found.length >= feed.wanted && (older || found.length > feed.wanted) && h('button.older', {
      type: 'button', onclick() { feed.wanted += pageSize; redraw(); },
    }, 'Show older'),
    !feed.busy && !feed.error && !found.length && (Object.values(filter).some(Boolean)
      ? empty('timeline', 'No record matches', 'Loosen the filter. New records that match will appear here.')
      : empty('timeline', 'Nothing is recorded yet', 'Every change, command and refusal appears here as it happens.')),
  ];
}
