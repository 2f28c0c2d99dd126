// Keyboard shortcuts.

import { openSettings } from './settings.js';

/** @param {string} selector @param {ParentNode | null | undefined} [within] */
const find = (selector, within = document) => /** @type {HTMLElement | null | undefined} */ (within?.querySelector(selector));

const items = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll('[data-item]:not(.gone)')]);

/** Where the focus last was. An item that is decided leaves the page, and j and k go on from its place. */
let last = { among: items(), at: -1 };

/** @param {FocusEvent} event */
export function onFocus(event) {
  const among = items();
  const at = among.findIndex((item) => item.contains(/** @type {Node} */ (event.target)));
  if (at >= 0) last = { among, at };
}

/** @param {1 | -1} direction */
function step(direction) {
  const now = items();
  const from = now.indexOf(last.among[last.at]);
  const beyond = direction > 0 ? last.among.slice(last.at + 1) : last.among.slice(0, Math.max(0, last.at)).reverse();
  (from >= 0 ? now[from + direction] ?? now[from] : beyond.find((item) => now.includes(item)) ?? now[0])?.focus();
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const current = /** @type {HTMLElement | null} */ (target.closest('[data-item]'));
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest('dialog')) return;
  if (target.matches('input, textarea, select')) {
    if (event.key === 'Escape') (current ?? find('main'))?.focus();
    return;
  }
  switch (event.key) {
    case 'j': step(1); break;
    case 'k': step(-1); break;
    case '/': find('input[type=search]')?.focus(); break;
    case '?': openSettings(); break;
    case 'a':
    case 'r':
      // Act only on the item that the person has focused, because the page may open while they are typing elsewhere.
      if (!event.repeat && current?.matches(':not(.gone)')) find(`[aria-keyshortcuts="${event.key}"]`, current)?.click();
      break;
    case 'Enter':
      if (target !== current || target.matches('a')) return;
      find('button.summary, .what a', current)?.click();
      if (current.matches('.need')) find('textarea', current)?.focus();
      break;
    default:
      if (!/^[1-6]$/.test(event.key)) return;
      find(`nav a:nth-child(${event.key})`)?.click();
  }
  event.preventDefault();
}
