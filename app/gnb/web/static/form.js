// The observation: a field for each feature, or for the most important of many.
import { $, element, ifChanged, say, swatch } from "./dom.js";
import { Field, forgetFields } from "./field.js";
import { drawnClasses } from "./model.js";

export const FIRST_FIELDS = 12;

let made, fields; // all of this version's by feature, and those on show

export function showForm(model, form, readings, answer, onEdit) {
  const classes = drawnClasses(model, answer.explanation);
  const focused = document.activeElement.id;
  startAgain(model);
  layOut(model, form.search, form.most, onEdit, form.entries);
  if (document.activeElement.id !== focused) $(focused)?.focus({ preventScroll: true });
  $("legend").replaceChildren(...classes.map((each) => element("li", {}, swatch(each))));
  for (const field of fields) {
    const { name } = field.feature;
    field.show(form.entries.get(name), readings.get(name), answer, classes);
  }
}

const startAgain = ifChanged(() => {
  forgetFields();
  made = new Map();
});

const layOut = ifChanged((model, search, most, onEdit, entries) => {
  const total = model.features.length;
  const found = matching(model, search);
  const shown = found.filter(({ name }, place) => place < most || entries.get(name).edited);
  shown.forEach((each, place) => {
    if (!made.has(each)) made.set(each, new Field(model, each, place < FIRST_FIELDS, onEdit));
  });
  fields = shown.map((each) => made.get(each));
  $("fields").replaceChildren(...fields.map((field) => field.row));
  const placeholder = `Search ${total} features, most important first`;
  Object.assign($("search"), { placeholder, hidden: total <= FIRST_FIELDS });
  if ($("search").value !== search) $("search").value = search;
  $("no-fields").hidden = found.length > 0;
  const left = found.length - shown.length;
  say($("more"), left ? `Show more features (${left} stay at their example values)` : "");
});

function matching({ features, about }, search) {
  if (features.length <= FIRST_FIELDS) return features;
  const byName = new Map(features.map((each) => [each.name, each]));
  const sought = search.trim().toLowerCase();
  const names = about.ranking.filter((name) => name.toLowerCase().includes(sought));
  return names.map((name) => byName.get(name));
}
