// Views describe what they want with h(), and patch() makes the page match,
// keeping the elements that stay: so the focus and the caret survive an update.
// Text only ever becomes text nodes. Nothing here parses markup.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Props */

const svgTags = new Set(['svg', 'g', 'path', 'rect', 'text', 'defs', 'marker']);
const events = ['onclick', 'onsubmit', 'oninput', 'onchange', 'onkeydown', 'onfocus', 'onblur', 'onpointerenter', 'onpointerleave'];

// Invisible characters, and those that reverse text, could make a command look harmless.
const unseen = /[\0-\x08\x0b-\x1f\x7f-\x9f\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** @param {string} text */
function visible(text) {
  return text.replaceAll('\r\n', '\n').replace(unseen, (c) => `⟨U+${c.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`);
}

/**
 * Makes an element. A prop that starts with "on" is a handler, and one that
 * starts with "--" a CSS variable. "key" names an element among its siblings.
 * With "data-frozen", an element that is already on the page keeps its children.
 * @param {string} selector a tag and its classes, as in "p.note.faint"
 * @param {Props | null} [props]
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split('.').filter(Boolean);
  const element = /** @type {HTMLElement} */ (
    svgTags.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag));
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value === undefined || value === false) continue;
    if (name.startsWith('on') || name === 'value' && tag !== 'option') Reflect.set(element, name, value);
    else if (name.startsWith('--')) element.style.setProperty(name, String(value));
    else element.setAttribute(name === 'key' ? 'data-key' : name, value === true ? '' : String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [document.createTextNode(visible(String(child)))] : [];
}

/** @param {Node} node */
const identity = (node) => (node instanceof Element ? `${node.tagName} ${node.getAttribute('data-key') ?? node.classList[0]}` : '');

/** Makes an element's children like those given. @param {Element} parent @param {Child} children */
export function patch(parent, children) {
  const spare = Map.groupBy([...parent.childNodes], identity);
  const wanted = nodes(children).map((fresh) => {
    const kept = spare.get(identity(fresh))?.shift();
    if (kept) update(kept, fresh);
    return kept ?? fresh;
  });
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} kept @param {Node} fresh */
function update(kept, fresh) {
  if (!(kept instanceof Element && fresh instanceof Element)) {
    if (kept.nodeValue !== fresh.nodeValue) kept.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...kept.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || name === 'inert' || value === kept.getAttribute(name)) continue; // those two are the page's own state
    if (name === 'style') /** @type {HTMLElement} */ (kept).style.cssText = value ?? ''; // the Content-Security-Policy forbids setting the attribute
    else if (value === null) kept.removeAttribute(name);
    else kept.setAttribute(name, value);
  }
  for (const name of events) Reflect.set(kept, name, Reflect.get(fresh, name));
  const value = kept.matches('input, textarea, select') ? Reflect.get(fresh, 'value') : undefined;
  if (!fresh.hasAttribute('data-frozen')) patch(kept, [...fresh.childNodes]);
  // Once a person has used a field, its attributes no longer decide what it shows.
  if (value !== undefined && value !== Reflect.get(kept, 'value')) Reflect.set(kept, 'value', value);
}
