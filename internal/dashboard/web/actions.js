// The buttons with which a person decides, and the field for their words.
//
// A decision must apply to what the person saw. It carries the state that was shown, which the server compares with the
// present one. And for a moment after a form has moved or its subject has changed, it takes no click.

import { post } from './api.js';
import { h } from './dom.js';
import { keyOf, report, toast } from './parts.js';
import { redraw, several } from './state.js';

/** @import {Workspace} from './types.js' */
/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} action as the server names it
 * @property {string} done what to say afterwards, unless the server has more to say
 * @property {string} [id] what it acts on, if that is not the form's subject
 * @property {string} [seen] the state that it applies to, if that is not the form's
 * @property {object} [sends] more that the action needs
 * @property {string} [style] primary, danger or current
 * @property {string} [shortcut]
 * @property {string} [confirm] a question to ask first
 * @property {boolean} [leavesText] it sends nothing of the field, which keeps its text
 * @property {boolean} [submits] Enter in the field chooses it, and it needs the field filled
 * @property {(id: string) => void} [after] is given the id of what was acted on or made
 */
/**
 * @typedef {object} Form
 * @property {string} [field] the label of a field for the person's words
 * @property {boolean} [sharesField] it sends the words in the field of the subject's other form
 * @property {string} [seen] the state that is shown
 */

/** How long a person needs to notice that something has changed under the pointer, in milliseconds. */
const reactionTime = 400;

/** @type {Map<string, string>} what has been typed and not sent, by item. It outlasts its field. */
export const drafts = new Map();

/** @type {Set<string | null | undefined>} the items that the person has just acted on */
export const justDecided = new Set();

/** @type {WeakMap<HTMLElement, {moved: number, changed: number}>} when each form last moved, and last changed its subject */
const disturbed = new WeakMap();

const forms = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll('form.actions')]);

/** @param {HTMLElement} form */
const layoutOf = (form) => [...form.querySelectorAll('button')].map((button) => `${button.textContent} ${Math.round(button.getBoundingClientRect().top / 4)}`).join();

/** @param {HTMLElement} form @param {'moved' | 'changed'} how */
const justNow = (form, how) => Date.now() - (disturbed.get(form)?.[how] ?? 0) < reactionTime;

/** Runs a draw, and notes which forms it moved or changed. @param {() => void} draw */
export function steadily(draw) {
  const before = new Map(forms().map((form) => [form, { layout: layoutOf(form), seen: form.dataset.seen }]));
  draw();
  for (const form of forms()) {
    const [was, times] = [before.get(form), disturbed.get(form) ?? { moved: 0, changed: 0 }];
    const changed = was && was.seen !== form.dataset.seen;
    if (changed) times.changed = Date.now();
    if (changed || was?.layout !== layoutOf(form)) times.moved = Date.now();
    disturbed.set(form, times);
    if (form.toggleAttribute('data-settling', justNow(form, 'moved'))) {
      setTimeout(() => form.toggleAttribute('data-settling', justNow(form, 'moved')), reactionTime + 10);
    }
  }
}

/**
 * A field whose text is kept under a key.
 * @param {string} key @param {import('./dom.js').Props} props @param {() => void} [edited]
 */
export const draftField = (key, props, edited) => h('textarea', {
  rows: 1, value: drafts.get(key) ?? '', ...props,
  oninput(event) {
    drafts.set(key, event.target.value);
    edited?.();
  },
});

/**
 * Buttons that act on one thing.
 * @param {Workspace} w
 * @param {string} id
 * @param {Form} options
 * @param {(Choice | false | undefined | '')[]} offered
 */
export function actions(w, id, { field, sharesField, seen }, offered) {
  const choices = /** @type {Choice[]} */ (offered.filter(Boolean));
  const key = keyOf(w, id);

  /** @param {HTMLFormElement} form @param {Choice} choice @param {boolean} byPointer */
  async function choose(form, choice, byPointer) {
    const text = (field || sharesField) && !choice.leavesText ? drafts.get(key) ?? '' : '';
    if (form.inert) return;
    if (justNow(form, byPointer ? 'moved' : 'changed')) return toast('That has only just moved or changed, so nothing was done. Look again.', 'bad');
    if (choice.submits && !text.trim()) return form.querySelector('textarea')?.focus();
    if (choice.confirm && !confirm(choice.confirm)) return;
    const item = /** @type {HTMLElement | null} */ (form.closest('[data-item]'));
    item?.focus({ preventScroll: true });
    form.inert = true;
    justDecided.add(item?.dataset.key);
    try {
      const outcome = await post(`act?${new URLSearchParams({ workspace: w.name })}`, { do: choice.action, id: choice.id ?? id, seen: choice.seen ?? seen, text, ...choice.sends });
      if (text) drafts.delete(key);
      toast(`${several() ? `${w.name}: ` : ''}${outcome.said ?? choice.done}`, 'good');
      setTimeout(() => justDecided.delete(item?.dataset.key), 3000);
      choice.after?.(outcome.id ?? id);
    } catch (error) {
      justDecided.delete(item?.dataset.key);
      report(error);
    }
    form.inert = false;
    redraw();
  }

  /** On a touch screen there is no Shift, so Enter makes a new line. @param {KeyboardEvent & {target: HTMLTextAreaElement}} event */
  function onkeydown(event) {
    const choice = choices.find(({ submits }) => submits);
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || !choice || !event.target.form || matchMedia('(pointer: coarse)').matches) return;
    event.preventDefault();
    choose(event.target.form, choice, false);
  }

  return h('form.actions', { key: field ?? choices[0]?.action, 'data-seen': seen },
    field && draftField(key, { placeholder: field, 'aria-label': field, onkeydown }),
    choices.map((choice) => h(`button.${choice.style ?? ''}`, {
      key: choice.label, type: 'button', 'data-action': choice.action, 'aria-keyshortcuts': choice.shortcut,
      // Ignore the second click of a double click, which would hit whatever has moved into this place.
      onclick: (event) => event.detail < 2 && choose(event.currentTarget.form, choice, event.detail > 0),
    }, choice.label, choice.shortcut && h('kbd', { 'aria-hidden': 'true' }, choice.shortcut))));
}
