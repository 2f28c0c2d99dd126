// The page's state, its current route, and redrawing.
//
// In an address, "workspace" narrows a view to one repository. "item" points at something, and "of" names its repository.

/** @import {Workspace} from './types.js' */

export const state = {
  /** @type {Workspace[]} */
  workspaces: [],
  /** @type {'connecting' | 'live' | 'lost' | 'out'} */
  link: 'connecting',
  /** When the server last confirmed the workspaces. */
  heard: 0,
};

/** The view that the address names, and its parameters. */
export function route() {
  const [, view, query] = /^(?:#\/(\w*))?\??(.*)$/s.exec(location.hash) ?? [];
  return { view: view || 'inbox', params: new URLSearchParams(query) };
}

/** @param {string} name */
export const param = (name) => route().params.get(name) ?? '';

/** The address of a view, which keeps the chosen workspace. @param {string} view @param {Record<string, string>} [params] */
export function href(view, params) {
  const query = new URLSearchParams(Object.entries({ workspace: param('workspace'), ...params }).filter(([, value]) => value));
  return `#/${view}${query.size ? `?${query}` : ''}`;
}

/** The address of an item. @param {string} view @param {Workspace} w @param {string} id @param {Record<string, string>} [params] */
export const itemHref = (view, w, id, params) => href(view, { workspace: param('workspace') && w.name, of: w.name, item: id, ...params });

/** Changes parameters of this view, without adding a history entry. @param {Record<string, string>} params */
export function setParams(params) {
  history.replaceState(null, '', href(route().view, { ...Object.fromEntries(route().params), ...params }));
  redraw();
}

/** The workspaces in view: the chosen one, or all. */
export const chosen = () => state.workspaces.filter((w) => ['', w.name].includes(param('workspace')));

/** Whether there is more than one repository to tell apart. */
export const several = () => state.workspaces.length > 1;

let due = false;

/** Schedules a redraw. Calls made in the same tick share one. */
export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    dispatchEvent(new Event('redraw'));
  });
}
