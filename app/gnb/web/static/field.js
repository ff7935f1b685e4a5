// One feature's row of the form: its inputs, its chart and what the answer says about it.
import { get } from "./api.js";
import { clear, drawBells, drawCategories, drawCount } from "./charts.js";
import { element, ifChanged, say, span, swatch } from "./dom.js";
import { Latest } from "./latest.js";
import { hasWeight, sides, usualFor } from "./model.js";
import { factor, isClear } from "./numbers.js";

const CHARTS = { gaussian: drawBells, categorical: drawCategories, count: drawCount };

// Only charts in view are drawn, so that hundreds of features cost no more than a few.
const fields = new Map();
const watcher = new IntersectionObserver(
  (changes) =>
    changes.forEach((change) => fields.get(change.target)?.setNear(change.isIntersecting)),
  { rootMargin: "400px" },
);

export function forgetFields() {
  watcher.disconnect();
  fields.forEach((_, row) => clear(row));
  fields.clear();
}

export class Field {
  #near = false;
  #shown;
  #curves = new Latest(() => this.show(...this.#shown));

  /** An `eager` field fetches its slider's range while out of view, so that Tab finds it. */
  constructor(model, feature, eager, onEdit) {
    Object.assign(this, { model, feature, eager });
    this.row = this.#layOut();
    this.row.oninput = ({ target }) => {
      const text = (target === this.slider ? this.slider : this.input).value;
      onEdit(feature.name, { text, unmeasured: this.unmeasured.checked });
    };
    fields.set(this.row, this);
    watcher.observe(this.row);
  }

  setNear(near) {
    this.#near = near;
    this.show(...this.#shown);
  }

  show(entry, reading, answer, classes) {
    this.#shown = [entry, reading, answer, classes];
    const { feature, input } = this;
    const curves = this.#askForCurves(classes);
    const problem = reading.problem ?? answer.refused.get(feature.name);
    const unloaded = curves.failure && `The curves could not be loaded. ${curves.failure.message}`;
    this.#showEntry(entry, reading.value, this.#curves.last?.range);
    this.#showExplanation(answer.explanation);
    input.ariaInvalid = String(Boolean(problem));
    say(this.problem, problem ?? unloaded ?? "");
    this.chart.ariaBusy = String(Boolean(curves.pending));
    const value = feature.missing_values?.includes(reading.value) ? null : (reading.value ?? null);
    const data = this.slider ? curves.value : feature;
    this.chart.classList.toggle("stale", !data);
    if (this.#near && this.chart.isConnected && data && classes.length)
      this.#draw(data, value, ...classes);
  }

  #askForCurves(classes) {
    if (!this.slider || !classes.length || !(this.#near || this.eager)) return {};
    const query = new URLSearchParams({ feature: this.feature.name });
    classes.forEach(({ name }) => query.append("classes", name));
    return this.#curves.ask(String(query), () => get(`${this.model.path}/curves?${query}`));
  }

  #showEntry({ text, unmeasured = false }, value, range) {
    const { input, slider } = this;
    if (input.value !== text) input.value = text;
    // A category that was picked for another version.
    if (input.value !== text && input.options) input.add(new Option(text, text, false, true));
    this.unmeasured.checked = unmeasured;
    input.disabled = unmeasured;
    this.row.classList.toggle("unmeasured", unmeasured);
    if (!range) return;
    Object.assign(slider, range, { disabled: unmeasured });
    if (Number.isFinite(value)) slider.value = value;
    input.inputMode = range.min < 0 ? "text" : "decimal"; // a phone's number pad may have no minus
  }

  #showExplanation = ifChanged((explanation) => {
    const explained = explanation?.features[this.feature.at];
    this.push.replaceChildren(...(explained ? this.#pushOf(explained, explanation) : []));
    say(this.outlier, explained?.outlier ? outlierNote(this.model, explained) : "");
  });

  #draw = ifChanged((data, value, ...classes) => {
    CHARTS[this.feature.type](this.chart, data, classes, value);
  });

  #pushOf({ push, missing, value, missingness }, explanation) {
    if (isClear(push)) {
      const favoured = sides(this.model, explanation)[push > 0 ? 0 : 1];
      const why = missingness ? " (not being measured is evidence)" : " (filled in)";
      return [
        swatch(favoured, `${factor(push)} for ${favoured.title}`),
        span("note", missing && why),
      ];
    }
    let idle = hasWeight(this.feature) ? "Favours neither side" : "The model gives it no weight";
    if (missing) idle = missingness ? "Not being measured favours neither side" : "Left out of the answer";
    if (missing && value !== null) idle = `${value} means not measured`;
    return [span("note", idle)];
  }

  #layOut() {
    const { name, type, unit, description, categories } = this.feature;
    const id = `field-${encodeURIComponent(name)}`; // the same in each version, to keep the focus
    const control = (suffix, kind) =>
      element("input", { id: `${id}/${kind}`, type: kind, ariaLabel: `${name} ${suffix}` });
    this.input = categories
      ? element("select", { id }, ...categories.map((category) => new Option(category, category)))
      : element("input", { id, type: "text", inputMode: "decimal", autocomplete: "off" });
    this.unmeasured = control("not measured", "checkbox");
    this.slider = type === "gaussian" && control("slider", "range");
    this.chart = element("div", {
      className: "curves",
      role: "img",
      ariaLabel: `${name} in each class`,
    });
    this.push = element("p", { className: "push answered" });
    this.outlier = element("p", { className: "problem answered", id: `${id}/outlier` });
    this.problem = element("p", { className: "problem", id: `${id}/problem` });
    this.input.setAttribute("aria-describedby", `${this.problem.id} ${this.outlier.id}`);

    const label = element("label", { className: "name", htmlFor: id }, name);
    const tick = element("label", { className: "note" }, this.unmeasured, "not measured");
    const controls = element(
      "div",
      { className: "controls" },
      element("div", {}, label, unit && span("note", ` ${unit}`)),
      description && span("note", description),
      element("div", { className: "entry" }, this.input, tick),
      this.push,
    );
    const plot = element("div", {}, this.chart, this.slider);
    return element("div", { className: "field" }, controls, plot, this.problem, this.outlier);
  }
}

function outlierNote(model, explained) {
  const suited = usualFor(model, explained);
  return suited
    ? `Outlier: this value suits ${suited.title}, but its combination with the others is unusual.`
    : "Outlier: this value is far from those of every class.";
}
