// The ledger, newest first and live. It is read backwards one part at a time, so the cost does not depend on the
// ledger's length.

import { get } from '../api.js';
import { h } from '../dom.js';
import { empty, heading, intentChip, problem } from '../parts.js';
import { chosen, href, param, redraw, setParams, state } from '../state.js';

/** @typedef {import('../state.js').Workspace} Workspace */
/** @typedef {{verb: string, subject: string, aside?: string, tone: string}} Line */
/** @typedef {{offset: number, time: string, event: string, intent?: string, lines?: Line[], paths?: string[]}} Entry */
/** @typedef {{records: Entry[], from: number, to: number, reached?: string}} RecordPage */

const pageSize = 50;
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
    if (this.busy || this.error) return;
    const changed = workspaces.find((w) => this.asked.get(w.name) !== w.ledger);
    const behind = have < this.wanted && this.leastRead();
    const step = changed ? this.newer(changed) : behind && this.older(...behind);
    if (!step) return;
    this.busy = true;
    step.catch((error) => { this.error = error; }).finally(() => {
      this.busy = false;
      redraw();
    });
  }

  /** @param {Workspace} w */
  async newer(w) {
    const known = this.read.get(w.name);
    const from = known && known.to <= w.ledger ? known.to : 0;
    this.asked.set(w.name, w.ledger);
    /** @type {RecordPage} */
    const fresh = await get('ledger', { ...this.filter, workspace: w.name, from, to: w.ledger });
    const joins = known && from > 0 && fresh.from <= from && known.records.length < this.wanted + 10 * pageSize;
    this.read.set(w.name, joins ? { ...known, to: fresh.to, records: [...fresh.records, ...known.records] } : fresh);
  }

  /** @param {string} workspace @param {RecordPage} known */
  async older(workspace, known) {
    /** @type {RecordPage} */
    const more = await get('ledger', { ...this.filter, workspace, to: known.from });
    this.read.set(workspace, { ...more, to: known.to, records: [...known.records, ...more.records] });
  }
}

let feed = new Feed('', {});

/** @param {string} time */
function dayOf(time) {
  const day = new Date(time);
  if (day.getFullYear() < 1970) return 'Undated';
  return day.toDateString() === new Date().toDateString() ? 'Today' : day.toLocaleDateString([], { dateStyle: 'full' });
}

/** @param {Workspace} w @param {Entry} entry */
function row(w, entry) {
  const several = state.workspaces.length > 1;
  /** @param {Line} line */
  const subject = (line) => {
    const path = entry.event === 'write_end' && line.verb !== 'deleted' && entry.paths?.find((p) => line.subject === p || line.subject.startsWith(`${p}:`));
    return path ? h('a.path', { href: href('files', { workspace: several ? w.name : '', path }) }, line.subject) : line.subject;
  };
  return h('li.record', { key: `${w.name}/${entry.offset}` },
    h('time', { datetime: entry.time }, new Date(entry.time).toLocaleTimeString([], { hour12: false })),
    h('div.grow', null, entry.lines?.map((line) => h(`p.${line.tone}`, null,
      h('span.verb', null, entry.event === 'prompt_generated' ? 'prompted' : line.verb.replaceAll('_', ' ')), h('span.what', null, h('span', null, subject(line)), line.aside && h('span.aside', null, line.aside))))),
    h('span.marks', null, intentChip(w, entry.intent), several && h('span.faint', null, w.name)));
}

/** @param {string} name @param {string} label @param {string[][]} options */
const select = (name, label, options) => h('select', { key: name, 'aria-label': label, onchange: (event) => setParams({ [name]: event.target.value }) },
  options.map(([value, text]) => h('option', { key: value, value, selected: value === param(name) }, text)));

export function timeline() {
  const workspaces = chosen();
  const filter = { intent: param('intent'), event: param('event'), path: param('path') };
  const key = JSON.stringify([filter, workspaces.map((w) => w.name), state.link]);
  if (feed.key !== key) feed = new Feed(key, filter);
  const found = feed.entries(workspaces);
  feed.advance(workspaces, found.length);
  const older = feed.leastRead()?.[1];
  const ids = new Set([...workspaces.flatMap((w) => w.intents.map((intent) => intent.id)), filter.intent].filter(Boolean));
  const days = Map.groupBy(found.slice(0, feed.wanted), ({ entry }) => dayOf(entry.time));
  return [
    heading('Timeline', 'The ledger, as it is written'),
    h('div.filters', { role: 'search' },
      select('event', 'Kind of record', Object.entries(events)),
      select('intent', 'Intent', [['', 'Every intent'], ...[...ids].map((id) => [id, id])]),
      h('input', { type: 'search', placeholder: 'A file, folder or glob', 'aria-label': 'Path', value: filter.path, onchange: (event) => setParams({ path: event.target.value.trim() }) })),
    feed.error && problem(feed.error),
    [...days].map(([day, entries]) => h('section.part', { key: day }, h('h3', null, day), h('ol.card.rows', null, entries.map(({ w, entry }) => row(w, entry))))),
    feed.busy && found.length < feed.wanted && older && h('p.loading', null, `Searching… back to ${new Date(older.reached ?? 0).toLocaleString()}`),
    found.length >= feed.wanted && (older || found.length > feed.wanted) && h('button.older', {
      type: 'button', onclick() { feed.wanted += pageSize; redraw(); },
    }, 'Show older'),
    !feed.busy && !feed.error && !found.length && (Object.values(filter).some(Boolean)
      ? empty('timeline', 'No record matches', 'Loosen the filter. New records that match will appear here.')
      : empty('timeline', 'Nothing is recorded yet', 'Every change, command and refusal appears here as it happens.')),
  ];
}
