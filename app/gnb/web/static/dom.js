// Elements for the page. Text goes in as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);

export function coloured(target, colour) {
  target.style.setProperty("--colour", colour);
  return target;
}

export const swatch = ({ title, colour }, text = title) => coloured(span("swatch", text), colour);

/** Show the text, or hide the element if there is none. */
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
  target.hidden = !text;
}

/** Return a function that calls `show` only if its arguments are not those of the last call. */
export function ifChanged(show) {
  let last;
  return (...given) => {
    if (last && given.every((each, at) => each === last[at])) return;
    last = given;
    show(...given);
  };
}
