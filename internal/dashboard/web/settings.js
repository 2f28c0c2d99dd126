// The dialog with this browser's settings, and the keys.

import { post } from './api.js';
import { h } from './dom.js';
import { report, section } from './parts.js';
import { redraw } from './state.js';

let invitation = '';

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem('theme') ?? 'auto';
}

export const openSettings = () => document.querySelector('dialog')?.showModal();

/** @param {string} label @param {() => unknown} run @param {boolean} [pressed] */
const button = (label, run, pressed) => h(pressed ? 'button.current' : 'button', {
  key: label, type: 'button', 'aria-pressed': pressed === undefined ? undefined : String(pressed),
  onclick: () => Promise.resolve(run()).catch(report).then(redraw),
}, label);

const keys = [['1 – 6', 'Go to a view'], ['j  k', 'Next and previous item'], ['Enter', 'Open the item, or write in it'],
  ['Esc', 'Leave the field'], ['Shift ↵', 'A new line in a field'], ['a  r', 'Approve or reject the item'], ['/', 'Search'], ['?', 'This dialog']];

export function settings() {
  return h('dialog.card', { 'aria-label': 'Settings', onclick: (event) => { if (event.target === event.currentTarget) event.target.close(); } }, h('div', null,
    section('Appearance', h('div.choices', null, ['Auto', 'Light', 'Dark'].map((name) => button(name, () => {
      localStorage.setItem('theme', name.toLowerCase());
      applyTheme();
    }, document.documentElement.dataset.theme === name.toLowerCase())))),
    section('This browser', [
      h('div.choices', null,
        window.Notification?.permission === 'default' && button('Allow alerts', () => Notification.requestPermission()),
        button('Sign in another', async () => { invitation = (await post('invite')).link; }),
        button('Sign out', async () => {
          await post('signout');
          localStorage.removeItem('session');
          location.reload();
        })),
      invitation && h('p.note', null, 'This link works once, within ten minutes. Give it to no agent.', h('code.invitation', null, invitation))]),
    section('Keys', h('dl.keys', null, keys.map(([key, what]) => [h('dt', null, h('kbd', null, key)), h('dd', null, what)]))),
    h('div.choices.end', null, button('Close', () => document.querySelector('dialog')?.close()))));
}
