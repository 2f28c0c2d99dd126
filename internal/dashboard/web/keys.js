// Keyboard shortcuts.

import { openSettings } from './settings.js';

/** @param {string} selector @param {ParentNode | null | undefined} [within] */
const find = (selector, within = document) => /** @type {HTMLElement | null | undefined} */ (within?.querySelector(selector));

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const current = /** @type {HTMLElement | null} */ (target.closest('[data-item]'));
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest('dialog')) return;
  if (target.matches('input, select')) {
    if (event.key === 'Escape') (current ?? find('main'))?.focus();
    return;
  }
  const items = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('[data-item]')]);
  const at = current ? items.indexOf(current) : -1;
  switch (event.key) {
    case 'j': items[Math.min(at + 1, items.length - 1)]?.focus(); break;
    case 'k': items[Math.max(at - 1, 0)]?.focus(); break;
    case '/': find('input[type=search]')?.focus(); break;
    case '?': openSettings(); break;
    case 'a':
    case 'r':
      // Act only on the item that the person has focused, because the page may open while they are typing elsewhere.
      if (!event.repeat) find(`[aria-keyshortcuts="${event.key}"]`, current)?.click();
      break;
    case 'Enter':
      if (target !== current || target.matches('a')) return;
      find('button.summary', current)?.click();
      if (current.matches('.need')) find('input', current)?.focus();
      break;
    default:
      if (!/^[1-6]$/.test(event.key)) return;
      find(`nav a:nth-child(${event.key})`)?.click();
  }
  event.preventDefault();
}
