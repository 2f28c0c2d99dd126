// One record of the ledger, which opens to show its diff.

import { change } from '../diff.js';
import { h } from '../dom.js';
import { loaded } from '../load.js';
import { intentChip, item, keyOf, pending, pointedAt } from '../parts.js';
import { href, itemHref, param, route, setParams, several } from '../state.js';

/** @import {Loaded} from '../load.js' */
/** @import {Change, Entry, Line, Workspace} from '../types.js' */

/** @param {Workspace} w @param {string} id @returns {Loaded<Change & {record: Entry, command?: string}>} */
const load = (w, id) => loaded(w, { route: 'record', query: { id } });

/** @param {Workspace} w @param {string} id */
function detail(w, id) {
  const record = load(w, id);
  const [path, line] = [param('file'), Number(param('line'))];
  return h('div.detail', null,
    record.value?.command && h('pre', null, `$ ${record.value.command}`),
    change(keyOf(w, id), record, { at: { path, line } }),
    h('p.note', null, 'Record ', h('code', null, id), path && [' · ', h('a.today', { href: href('files', { workspace: w.name, path }) }, `${path} as it is now →`)]));
}

/** A changed file leads to the record's diff, at the first line that it wrote. @param {Workspace} w @param {Entry} entry @param {Line} line */
function subject(w, entry, { verb, subject: text }) {
  if (entry.event !== 'write_end') return text;
  const [, file = '', line = ''] = entry.paths?.includes(text) ? ['', text] : /^(?:.* → )?(.*?)(?::(\d+)[-\d,…]*)?$/s.exec(text) ?? [];
  const place = verb ? { file, line } : { file: '', line: '' };
  const open = pointedAt(w, entry.id) && param('file') === place.file;
  return h('a.path', {
    href: itemHref('timeline', w, entry.id, place), 'aria-expanded': String(open),
    onclick(event) {
      if (route().view !== 'timeline' || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      setParams(open ? { item: '', of: '', file: '', line: '' } : { item: entry.id, of: w.name, ...place });
    },
  }, text);
}

/** @param {Workspace} w @param {Entry} entry */
export function recordRow(w, entry) {
  return h('li.record', { ...item(w, entry.id), key: keyOf(w, String(entry.offset)) },
    h('div.line', null,
      h('time', { datetime: entry.time, title: new Date(entry.time).toLocaleString() }, new Date(entry.time).toLocaleTimeString([], { hour12: false })),
      h('div.grow', null, entry.lines?.map((line) => h(`p.${line.tone}`, null,
        h('span.verb', null, entry.event === 'prompt_generated' ? 'prompted' : line.verb.replaceAll('_', ' ')),
        h('span.what', null, h('span', null, subject(w, entry, line)), line.aside && h('span.aside', null, line.aside))))),
      h('span.marks', null, intentChip(w, entry.intent), several() && h('span.faint', null, w.name))),
    entry.event === 'write_end' && pointedAt(w, entry.id) && detail(w, entry.id));
}

/** A record that a link points at, and that is not among those listed. @param {Workspace} w @param {string} id */
export function pointedRecord(w, id) {
  const record = load(w, id);
  return record.value ? h('ol.card.rows', null, recordRow(w, record.value.record)) : pending(record);
}
