// The layout around the views, and the connection that keeps them up to date.

import { Refusal, follow, signIn } from './api.js';
import { h, patch } from './dom.js';
import { onKey } from './keys.js';
import { empty, icon, problem, report } from './parts.js';
import { applyTheme, openSettings, settings } from './settings.js';
import { chosen, forgetLoaded, href, param, redraw, route, setParams, state } from './state.js';
import { files } from './views/files.js';
import { graph } from './views/graph.js';
import { inbox, needs } from './views/inbox.js';
import { intents } from './views/intents.js';
import { tasks, underWay } from './views/tasks.js';
import { timeline } from './views/timeline.js';

/** A view that is "single" shows one workspace at a time. */
const views = /** @type {const} */ ([
  { name: 'inbox', title: 'Needs you', draw: inbox, single: false },
  { name: 'intents', title: 'Intents', draw: intents, single: false },
  { name: 'tasks', title: 'Tasks', draw: tasks, single: false },
  { name: 'timeline', title: 'Timeline', draw: timeline, single: false },
  { name: 'files', title: 'Files', draw: files, single: true },
  { name: 'graph', title: 'Architecture', draw: graph, single: true },
]);

/** @param {boolean} single */
function workspacePicker(single) {
  const all = state.workspaces;
  if (all.length < 2) return h('p.workspace', null, all[0]?.name);
  const value = single || chosen().length === 1 ? chosen()[0].name : '';
  return h('select.workspace', { key: `${single} ${value}`, 'aria-label': 'Repository', onchange: (event) => location.assign(href(route().view, { workspace: event.target.value })) },
    !single && h('option', { value: '' }, `All ${all.length} repositories`),
    all.map((w) => h('option', { value: w.name, selected: w.name === value }, w.name)));
}

/** @param {typeof views[number]} view */
function frame(view) {
  const badges = { inbox: needs(state.workspaces).length, tasks: underWay(chosen()) };
  const observed = chosen().filter((w) => w.mode === 'observe').map((w) => w.name);
  return [
    h('aside', null,
      h('a.brand', { href: href('inbox') }, h('img', { src: 'icon.svg', alt: '' }), 'remit'),
      workspacePicker(view.single),
      h('nav', null, views.map(({ name, title }) => h('a', { href: href(name), 'aria-current': name === view.name && 'page' },
        icon(name), h('span.grow', null, title), Reflect.get(badges, name) > 0 && h(`span.badge.${name}`, null, Reflect.get(badges, name))))),
      h('footer', null,
        h(`span.signal.${state.link}`, null, { live: 'Live', lost: 'Offline', connecting: 'Connecting', out: '' }[state.link]),
        h('button.quiet', { type: 'button', 'aria-label': 'Settings and keys', title: 'Settings and keys (?)', onclick: openSettings }, icon('more')))),
    h('main', { tabindex: -1 },
      state.link === 'lost' && problem({ message: 'remit is not answering, so this may be out of date.', next: 'The page keeps trying. If remit has ended, `remit dashboard` starts it again.' }),
      observed.length > 0 && h('p.note', null, `In observe mode, which records and does not refuse: ${observed.join(', ')}.`),
      h('div.view', { key: view.name }, state.workspaces.length ? view.draw()
        : state.link === 'live' && empty('files', 'No repository here', 'Start remit in one, or give it `--root`.'))),
    settings(),
  ];
}

let shown = '';

function draw() {
  const view = views.find(({ name }) => name === route().view) ?? views[0];
  const waiting = state.link === 'out' ? 0 : needs(state.workspaces).length;
  document.title = `${waiting ? `(${waiting}) ` : ''}${view.title} · remit`;
  patch(/** @type {HTMLElement} */ (document.getElementById('app')), state.link !== 'out' ? frame(view) : h('div.gate', null,
    empty('lock', 'This browser is not signed in', `Only you may approve here, so the page needs a link that no agent can get. For a new one, run \`remit dashboard --at ${location.origin}\``)));
  const target = document.querySelector('main [aria-current]');
  if (target && shown !== location.hash) {
    shown = location.hash;
    target.scrollIntoView({ block: 'nearest' });
  }
}

/** @param {import('./state.js').Workspace[]} workspaces */
function take(workspaces) {
  const known = new Set(needs(state.workspaces).map((need) => need.id));
  const fresh = state.link === 'live' ? needs(workspaces).filter((need) => !known.has(need.id)) : [];
  Object.assign(state, { workspaces, link: 'live' });
  redraw();
  if (fresh.length && !document.hasFocus() && window.Notification?.permission === 'granted') {
    new Notification('remit needs you', { body: fresh[0].title, tag: 'remit' }).onclick = () => {
      window.focus();
      location.assign(href('inbox', { workspace: '', item: fresh[0].id }));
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
  forgetLoaded();
  scrollTo(0, 0);
  if (ticket) {
    setParams({ ticket: '' });
    await signIn(ticket).catch(report);
  }
  if (ticket || state.link === 'connecting') connect();
  redraw();
}

tabs.onmessage = ({ data }) => {
  if (data === 'taken' && document.hidden) stream.abort();
  else if (data === 'left' && stream.signal.aborted) connect();
};
addEventListener('pagehide', () => tabs.postMessage('left'));
document.addEventListener('visibilitychange', () => !document.hidden && stream.signal.aborted && connect());
addEventListener('redraw', draw);
addEventListener('resize', redraw);
addEventListener('hashchange', arrive);
addEventListener('keydown', onKey);
setInterval(redraw, 30000); // for "2 min ago"
applyTheme();
arrive();
