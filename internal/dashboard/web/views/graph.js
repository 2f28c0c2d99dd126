// The architecture: what imports what, and which of those break a contract.

import { h } from '../dom.js';
import { boxHeight, curve, layout } from '../layout.js';
import { loaded } from '../load.js';
import { count, empty, fileLink, firstFew, heading, pending, pill, prose, section } from '../parts.js';
import { chosen, href, param, redraw, setParams } from '../state.js';

/** @import {Loaded} from '../load.js' */
/** @typedef {{id: string, kind: string, files: number, violations: number}} Part */
/** @typedef {{from: string, to: string, imports: number, violations: number}} Link */
/** @typedef {{check: string, severity: string, file: string, line: number, message: string, fix: string}} Violation */
/**
 * @typedef {object} Diagram
 * @property {Part[]} nodes
 * @property {Link[]} links
 * @property {Violation[]} violations
 * @property {{check: string, reason: string}[]} skipped
 * @property {Part[]} rest those that the picture has no room for
 * @property {number} skip how many violations come before those that are listed
 * @property {number} total
 * @property {number} baselined
 * @property {number} checks
 * @property {boolean} proposed
 */

const pageSize = 200;

let pointed = '';

/** @param {string} id */
const point = (id) => () => {
  pointed = id;
  redraw();
};

/** @param {Part} node */
function label(node) {
  const under = param('under');
  const name = node.id === (under || '.') ? './' : node.kind === 'outside' || !under ? node.id : node.id.slice(under.length + 1);
  return name.length > 30 ? `…${name.slice(-29)}` : name;
}

/** @param {Part} node */
const caption = (node) => (node.violations ? count(node.violations, 'violation') : node.kind === 'folder' ? count(node.files, 'file') : node.kind);

/** Where a part leads. The folder in view stands for the files that are directly in it. @param {Part} node */
function addressOf(node) {
  if (node.kind !== 'folder') return node.kind === 'file' && href('files', { path: node.id });
  return href('graph', node.id === (param('under') || '.') ? { under: param('under'), only: 'files' } : { under: node.id });
}

/** @param {Part[]} nodes @param {Link[]} links */
function picture(nodes, links) {
  const room = Math.max(320, (document.querySelector('main')?.clientWidth ?? 0) - 82);
  const { boxes, height } = layout(new Map(nodes.map((node) => [node.id, Math.max(label(node).length * 7.6, 72) + 28])), links, room);
  const box = (/** @type {string} */ id) => /** @type {import('../layout.js').Box} */ (boxes.get(id));
  const near = links.filter((link) => link.from === pointed || link.to === pointed);
  const dim = (/** @type {boolean} */ involved) => (boxes.has(pointed) && !involved ? '.dim' : '');
  return h(links.length > 30 ? 'svg.diagram.dense' : 'svg.diagram', { viewBox: `0 0 ${room} ${height}`, role: 'group', 'aria-label': 'What imports what' },
    h('defs', null, ['plain', 'bad'].map((tone) => h(`marker.${tone}`,
      { id: `arrow-${tone}`, viewBox: '0 0 8 8', refX: 6, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: 'userSpaceOnUse', orient: 'auto' }, h('path', { d: 'M0 0L8 4L0 8z' })))),
    links.toSorted((a, b) => a.violations - b.violations).map((link) => h(`path.link.${link.violations ? 'bad' : 'plain'}${near.includes(link) ? '.near' : dim(false)}`, {
      key: `${link.from} ${link.to}`, d: curve(box(link.from), box(link.to), [...boxes.values()]),
      'marker-end': `url(#arrow-${link.violations ? 'bad' : 'plain'})`, '--weight': Math.min(3, 1 + Math.log10(link.imports)),
    })),
    nodes.map((node) => {
      const { x, y, width } = box(node.id);
      const target = addressOf(node);
      const enter = () => target && location.assign(target);
      const imports = links.filter((link) => link.from === node.id).map((link) => link.to);
      return h(`g.node.${node.kind}.${node.violations ? 'bad' : ''}${dim(node.id === pointed || near.some((link) => link.from === node.id || link.to === node.id))}`, {
        key: node.id, tabindex: 0, role: target ? 'link' : 'img', 'aria-label': !target && `${label(node)}, ${caption(node)}`,
        'aria-description': `${node.id} imports ${imports.join(', ') || 'nothing here'}.`,
        onclick: enter, onkeydown: (event) => { if (event.key === 'Enter') enter(); },
        onpointerenter: point(node.id), onfocus: point(node.id), onpointerleave: point(''), onblur: point(''),
      },
      h('rect', { x: x - width / 2, y, width, height: boxHeight, rx: 8 }),
      h('text.name', { x, y: y + 20 }, label(node)), h('text.caption', { x, y: y + 36 }, caption(node)));
    }));
}

/** @param {Diagram} d */
function notes(d) {
  return [
    d.links.length > 0 && 'Arrows point at what is imported. Hover over a part to highlight its arrows, or open it to go deeper.',
    !d.checks ? 'No contract applies yet: `remit discover` proposes some from the code.'
      : d.proposed && 'These rules are only proposed, from the committed code: `remit discover --write` keeps them.',
    d.baselined > 0 && `The baseline holds ${count(d.baselined, 'known violation')}, not shown.`,
    d.skipped.length && `Not checked here: ${d.skipped.map((skip) => skip.check).join(', ')}. See \`remit check\`.`,
  ].filter((note) => typeof note === 'string').map((note) => h('p.note', null, prose(note)));
}

/** @param {Part[]} parts */
function leftOut(parts) {
  const [shown, rest] = firstFew(`parts ${location.hash}`, parts, 30, 'part');
  return section(`${count(parts.length, 'more part')}, left out of the picture`, [h('p.globs.left-out', null, shown.map((node) => h(addressOf(node) ? 'a.path' : 'span.path',
    { href: addressOf(node) }, node.id, node.violations > 0 && [' ', pill(caption(node), 'bad')]))), rest]);
}

/** @param {number} first @param {Diagram} d */
function pager(first, d) {
  const last = first + d.violations.length;
  const turn = (/** @type {string} */ label, /** @type {number} */ to) => h('button', { key: label, type: 'button', onclick: () => setParams({ skip: String(Math.max(0, to) || '') }) }, label);
  return (first > 0 || last < d.total) && h('div.choices.pager', null,
    h('span.grow.faint', null, `${Math.min(first + 1, last).toLocaleString()} to ${last.toLocaleString()} of ${d.total.toLocaleString()}`),
    first > 0 && turn('Previous', first - pageSize), last < d.total && turn('Next', last));
}

export function graph() {
  const [w] = chosen();
  const under = param('under');
  /** @type {Loaded<Diagram>} */
  const load = loaded(w, { route: 'graph', query: { under, only: param('only') }, typed: { skip: param('skip') }, followsFiles: true });
  const d = load.value;
  const names = under ? under.split('/') : [];
  return [
    heading('Architecture', [h('a', { href: href('graph') }, w.name),
      names.map((name, i) => [' / ', h('a', { href: href('graph', { under: names.slice(0, i + 1).join('/') }) }, name)]),
      param('only') && ' / its own files',
      d?.checks ? ` · ${d.total ? count(d.total, 'violation') : 'no new violations'} of ${count(d.checks, 'check')}` : '']),
    !d ? pending(load) : [
      d.nodes.length ? h('div.card', null, picture(d.nodes, d.links))
        : empty('graph', 'No source to draw', 'No file here is in a language whose imports remit reads.'),
      notes(d),
      d.rest.length > 0 && leftOut(d.rest),
      d.total > 0 && section('Contract violations', [pager(d.skip, d), h('ul.card.rows', null, d.violations.map((v) => h('li.violation', null,
        pill(v.severity, v.severity === 'error' ? 'bad' : 'waiting'),
        h('div.grow', null, fileLink(w, v.file, v.line), h('p', null, v.message), h('p.faint', null, `${v.fix} (${v.check})`)))))]),
    ],
  ];
}
