// The layout around the views, and the connection that keeps them up to date.

import { steadily } from './actions.js';
import { Refusal, follow, signIn } from './api.js';
import { h, patch } from './dom.js';
import { onFocus, onKey } from './keys.js';
import { behind, forgetUnused, refreshLoaded } from './load.js';
import { empty, icon, keyOf, problem, report } from './parts.js';
import { applyTheme, openSettings, settings } from './settings.js';
import { chosen, href, itemHref, param, redraw, route, setParams, several, state } from './state.js';
import { files } from './views/files.js';
import { graph } from './views/graph.js';
import { inbox, needs } from './views/inbox.js';
import { intents } from './views/intents.js';
import { review } from './views/review.js';
import { tasks, underWay } from './views/tasks.js';
import { timeline } from './views/timeline.js';

/** @import {Child} from './dom.js' */
/** @import {Workspace} from './types.js' */
/**
 * @typedef {object} View
 * @property {string} name
 * @property {string} title
 * @property {() => Child} draw
 * @property {boolean} [single] it shows one workspace at a time
 * @property {string} [under] the view that it is reached from, if it is not in the navigation
 */

/** @type {View[]} */
const views = [
  { name: 'inbox', title: 'Needs you', draw: inbox },
  { name: 'intents', title: 'Intents', draw: intents },
  { name: 'review', title: 'Review', draw: review, under: 'intents' },
  { name: 'tasks', title: 'Tasks', draw: tasks },
  { name: 'timeline', title: 'Timeline', draw: timeline },
  { name: 'files', title: 'Files', draw: files, single: true },
  { name: 'graph', title: 'Architecture', draw: graph, single: true },
];

/** @param {View} view */
function workspacePicker(view) {
  const names = [...new Set([...state.workspaces.map((w) => w.name), param('workspace')])].filter(Boolean);
  if (names.length < 2) return h('p.workspace', null, names[0]);
  // A search means the same in any repository. An intent's id and an open file do not.
  const filters = { search: param('search'), event: param('event'), path: view.name === 'timeline' ? param('path') : '' };
  return h('select.workspace', { 'aria-label': 'Repository', onchange: (event) => location.assign(href(view.under ?? view.name, { ...filters, workspace: event.target.value })) },
    !view.single && h('option', { value: '' }, `All ${state.workspaces.length} repositories`),
    names.map((name) => h('option', { key: name, value: name, selected: name === param('workspace') }, name)));
}

/** @param {View} view */
function content(view) {
  if (state.link === 'connecting') return null;
  const gone = [param('workspace'), param('of')].find((name) => name && !state.workspaces.some((w) => w.name === name));
  if (gone) {
    return [empty('files', `There is no repository ${gone} here`, 'It may have been moved or renamed.'),
      h('p.loading', null, h('a', { href: href('inbox', { workspace: '' }) }, 'See those that are →'))];
  }
  if (!state.workspaces.length) return empty('files', 'No repository here', 'Start remit in one, or give it `--root`.');
  return view.draw();
}

let catchingUp = false;

/** @param {View} view */
function frame(view) {
  const badges = { inbox: needs(state.workspaces).length, tasks: underWay(chosen()) };
  const observed = chosen().filter((w) => w.mode === 'observe').map((w) => w.name);
  const link = state.link === 'live' && catchingUp ? 'behind' : state.link;
  return [
    h('aside', null,
      h('a.brand', { href: href('inbox') }, h('img', { src: 'icon.svg', alt: '' }), 'remit'),
      workspacePicker(view),
      h('nav', null, views.filter(({ under }) => !under).map(({ name, title }) => h('a', { href: href(name), 'aria-current': name === (view.under ?? view.name) && 'page' },
        icon(/** @type {Parameters<typeof icon>[0]} */ (name)), h('span.grow', null, title),
        Reflect.get(badges, name) > 0 && h(`span.badge.${name}`, null, Reflect.get(badges, name))))),
      h('footer', null,
        h(`span.signal.${link}`, { title: link === 'behind' && 'What is shown may be more than two seconds old' },
          { live: 'Live', behind: 'Catching up', lost: 'Offline', connecting: 'Connecting', out: '' }[link]),
        h('button.quiet', { type: 'button', 'aria-label': 'Settings and keys', title: 'Settings and keys (?)', onclick: openSettings }, icon('more')))),
    h('main', { tabindex: -1 },
      state.link === 'lost' && problem({ message: 'remit is not answering, so this may be out of date.', next: 'The page keeps trying. If remit has ended, `remit dashboard` starts it again.' }),
      chosen().flatMap((w) => w.problems.map((p) => problem({ ...p, message: `${w.name}: ${p.message}` }))),
      observed.length > 0 && h('p.note', null, `In observe mode, which records and does not refuse: ${observed.join(', ')}.`),
      h('div.view', { key: view.name }, content(view))),
    settings(),
  ];
}

/** What the page last scrolled to, so that it does so once. */
let scrolledTo = '';

function draw() {
  const view = views.find(({ name }) => name === route().view) ?? views[0];
  // The address names the repository, so that it goes on meaning this one when others are added.
  if (view.single && !param('workspace') && state.workspaces.length) setParams({ workspace: state.workspaces[0].name });
  const waiting = state.link === 'out' ? 0 : needs(state.workspaces).length;
  document.title = `${waiting ? `(${waiting}) ` : ''}${[view.title, param('of') || param('workspace'), 'remit'].filter(Boolean).join(' · ')}`;
  steadily(() => patch(/** @type {HTMLElement} */ (document.getElementById('app')), state.link !== 'out' ? frame(view) : h('main.gate', null,
    empty('lock', 'This browser is not signed in', `Only you may approve here, so the page needs a link that no agent can get. For a new one, run \`remit dashboard --at ${location.origin}\``))));
  forgetUnused();
  // A line is reached only after the item that holds it.
  const targets = document.querySelectorAll('main [aria-current]');
  const place = `${route().view} ${['of', 'item', 'file', 'line'].map(param)} ${targets.length}`;
  if (targets.length && scrolledTo !== place) {
    scrolledTo = place;
    const target = targets[targets.length - 1];
    target.scrollIntoView({ block: target.hasAttribute('data-number') ? 'center' : 'nearest' });
  }
}

function tick() {
  if (document.hidden) return;
  refreshLoaded();
  if (catchingUp !== behind()) {
    catchingUp = !catchingUp;
    redraw();
  }
}

/** @param {Workspace[]} [workspaces] */
function take(workspaces) {
  state.heard = Date.now();
  if (!workspaces) return;
  const known = new Set(needs(state.workspaces).map(({ w, id }) => keyOf(w, id)));
  const fresh = state.link === 'live' && needs(workspaces).find(({ w, id }) => !known.has(keyOf(w, id)));
  Object.assign(state, { workspaces, link: 'live' });
  redraw();
  if (fresh && !document.hasFocus() && window.Notification?.permission === 'granted') {
    new Notification(several() ? `${fresh.w.name} needs you` : 'remit needs you', { body: fresh.title, tag: 'remit' }).onclick = () => {
      window.focus();
      location.assign(itemHref('inbox', fresh.w, fresh.id));
    };
  }
}

// A browser keeps only six connections to a server, and each sign-in link opens a new tab. So a hidden tab gives up
// its stream to the newest tab, until that one closes.
const tabs = new BroadcastChannel('stream');
let stream = new AbortController();

async function connect() {
  stream.abort();
  const { signal } = stream = new AbortController();
  if (!document.hidden) tabs.postMessage('taken');
  while (!signal.aborted) {
    const error = await follow(signal, take).catch((cause) => cause);
    if (signal.aborted) return;
    state.link = error instanceof Refusal && error.code === 'UNAUTHORIZED' ? 'out' : 'lost';
    redraw();
    if (state.link === 'out') return stream.abort();
    await new Promise((waited) => setTimeout(waited, 2000));
  }
}

async function arrive() {
  const ticket = param('ticket');
  scrolledTo = '';
  scrollTo(0, 0);
  if (ticket) {
    setParams({ ticket: '' });
    await signIn(ticket).catch(report);
  }
  if (ticket || state.link === 'connecting') connect();
  redraw();
}

tabs.onmessage = (/** @type {MessageEvent} */ { data }) => {
  if (data === 'taken' && document.hidden) stream.abort();
  else if (data === 'left' && stream.signal.aborted) connect();
};
addEventListener('pagehide', () => tabs.postMessage('left'));
document.addEventListener('visibilitychange', () => !document.hidden && stream.signal.aborted && connect());
addEventListener('redraw', draw);
addEventListener('resize', redraw);
addEventListener('hashchange', arrive);
addEventListener('keydown', onKey);
addEventListener('focusin', onFocus);
setInterval(tick, 100);
setInterval(redraw, 30000); // for "2 min ago"
applyTheme();
arrive();
