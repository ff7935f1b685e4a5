// The observation: a field for each feature, or for the most telling of many.
import { clear } from "./charts.js";
import { $, element, say, swatch } from "./dom.js";
import { Field, forgetFields } from "./field.js";
import { drawnClasses, influence } from "./model.js";

const FIRST_FIELDS = 12;
const MORE_FIELDS = 100;

export class Form {
  #fields = new Map();
  #explanation = null;

  constructor(model, onChange) {
    Object.assign(this, { model, onChange });
    const many = model.features.length > FIRST_FIELDS;
    const sizes = new Map(
      many ? model.features.map((each) => [each, influence(each, model.classes)]) : [],
    );
    this.waiting = many
      ? model.features.toSorted((a, b) => sizes.get(b) - sizes.get(a))
      : [...model.features];
    forgetFields();
    clear($("fields"));
    this.#add(FIRST_FIELDS);
    $("more").onclick = () => this.#add(MORE_FIELDS)[0].input.focus();
    $("reset").onclick = () => {
      this.#fields.forEach((field) => field.reset());
      onChange();
    };
  }

  /** Return the observation, or null after saying beside each field why there is none. */
  read() {
    const fields = [...this.#fields.values()];
    for (const field of fields) {
      if (field.value === undefined) field.complain("Enter a number, or tick “not measured”.");
      else if (field.input.ariaInvalid === "true") field.complain("");
    }
    if (fields.some((field) => field.value === undefined)) return null;
    const valueOf = ({ name, example }) =>
      this.#fields.has(name) ? this.#fields.get(name).value : example;
    return Object.fromEntries(
      this.model.features.map((feature) => [feature.name, valueOf(feature)]),
    );
  }

  /** Put the server's problems beside their fields. Return whether all of them had one. */
  complain(problems) {
    const placed = problems.filter(({ loc }) => this.#fields.has(loc[2]));
    placed.forEach(({ loc, msg }) => this.#fields.get(loc[2]).complain(msg));
    return placed.length > 0 && placed.length === problems.length;
  }

  explain(explanation) {
    this.#explanation = explanation;
    const classes = drawnClasses(this.model, explanation);
    const sides = [explanation.prediction, explanation.runner_up].map(this.model.classOf);
    $("legend").replaceChildren(...classes.map((each) => element("li", {}, swatch(each))));
    for (const facts of explanation.features)
      this.#fields.get(facts.name)?.explain(facts, ...sides, classes);
  }

  /** For the first fields, so that Tab finds their sliders. Later ones wait until they are near. */
  loadCurves() {
    const first = [...this.#fields.values()].slice(0, FIRST_FIELDS);
    return Promise.all(first.map((field) => field.loadCurves()));
  }

  #add(most) {
    const { model, onChange, waiting } = this;
    const added = waiting.splice(0, most).map((each) => new Field(each, model.path, onChange));
    added.forEach((field) => this.#fields.set(field.feature.name, field));
    $("fields").append(...added.map((field) => field.row));
    const left = this.waiting.length;
    say($("more"), left ? `Show more features (${left} stay at their example values)` : "");
    if (this.#explanation) this.explain(this.#explanation);
    return added;
  }
}
