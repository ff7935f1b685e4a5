// One feature's row of the form: its inputs, its chart and what the answer says about it.
import { get } from "./api.js";
import { drawBells, drawCategories, drawCount } from "./charts.js";
import { element, factor, isClear, say, span, swatch } from "./dom.js";
import { hasWeight } from "./model.js";

const CHARTS = { gaussian: drawBells, categorical: drawCategories, count: drawCount };
let made = 0;

// Only charts in view are drawn, so that hundreds of features cost no more than a few.
const fields = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) =>
    entries.forEach((entry) => fields.get(entry.target).setVisible(entry.isIntersecting)),
  { rootMargin: "400px" },
);
export const forgetFields = () => watcher.disconnect();

export class Field {
  #classes = [];
  #visible = false;
  #drawn = "";
  #asked = {};

  constructor(feature, modelPath, onChange) {
    const { name } = (this.feature = feature);
    this.curvesPath = `${modelPath}/curves?feature=${encodeURIComponent(name)}`;
    this.input = inputFor(feature, `field-${made++}`);
    this.unmeasured = element("input", { type: "checkbox", ariaLabel: `${name} not measured` });
    this.slider = feature.bells && element("input", { type: "range", ariaLabel: `${name} slider` });
    this.chart = element("div", {
      className: "curves",
      role: "img",
      ariaLabel: `${name} in each class`,
    });
    this.push = element("p", { className: "push" });
    this.problem = element("p", {
      className: "problem",
      id: `${this.input.id}-problem`,
      hidden: true,
    });
    this.input.setAttribute("aria-describedby", this.problem.id);
    this.row = this.#layOut();
    this.row.addEventListener("input", ({ target }) => {
      if (target === this.slider) this.input.value = this.slider.value;
      this.#sync();
      onChange();
    });
    this.reset();
    fields.set(this.row, this);
    watcher.observe(this.row);
  }

  /** The value to send: null if it was not measured, and undefined if it is not a number. */
  get value() {
    if (this.unmeasured.checked) return null;
    if (this.feature.categories) return this.input.value;
    return Number.isFinite(this.input.valueAsNumber) ? this.input.valueAsNumber : undefined;
  }

  reset() {
    this.input.value = this.feature.example;
    this.unmeasured.checked = false;
    this.#sync();
  }

  complain(text) {
    say(this.problem, text);
    this.input.ariaInvalid = String(Boolean(text));
  }

  /** `facts` is this feature's part of an explanation. */
  explain(facts, best, second, classes) {
    const favoured = facts.push > 0 ? best : second;
    const clear = isClear(facts.push);
    const idle = this.#idleBecause(facts);
    this.push.replaceChildren(
      clear ? swatch(favoured, `${factor(facts.push)} for ${favoured.name}`) : span("note", idle),
    );
    if (facts.missing && clear) this.push.append(span("note", facts.missingness ? " (not being measured is evidence)" : " (filled in)"));
    say(
      this.problem,
      facts.outlier ? "Outlier: this value is unlike any that the model learned from." : "",
    );
    this.#classes = classes;
    this.#draw();
  }

  setVisible(visible) {
    this.#visible = visible;
    this.#draw();
  }

  /** Return the drawn classes' curves, which bring the slider's range, or undefined on failure. */
  loadCurves() {
    const query = this.#classes.map(({ name }) => `&classes=${encodeURIComponent(name)}`).join("");
    if (this.slider && query !== this.#asked.query)
      this.#asked = { query, reply: this.#fetchCurves(query) };
    return this.#asked.reply;
  }

  async #fetchCurves(query) {
    try {
      const reply = await get(this.curvesPath + query);
      Object.assign(this.slider, reply.range, { value: this.input.value });
      return reply;
    } catch (failure) {
      [this.#asked, this.#drawn] = [{}, ""]; // so that the next change tries again
      say(this.problem, `The curves could not be loaded. ${failure.message}`);
    }
  }

  #idleBecause({ missing, value, missingness }) {
    if (missing && value !== null) return `${value} means not measured`;
    if (missing) return missingness ? "The gap favours neither side" : "Left out of the answer";
    return hasWeight(this.feature) ? "Favours neither side" : "The model gives it no weight";
  }

  #layOut() {
    const { name, unit, description } = this.feature;
    const controls = element(
      "div",
      { className: "controls" },
      element(
        "div",
        {},
        element("label", { className: "name", htmlFor: this.input.id }, name),
        unit && span("note", ` ${unit}`),
      ),
      description && span("note", description),
      element(
        "div",
        { className: "entry" },
        this.input,
        element("label", { className: "note" }, this.unmeasured, "not measured"),
      ),
      this.push,
    );
    return element(
      "div",
      { className: "field" },
      controls,
      element("div", {}, this.chart, this.slider),
      this.problem,
    );
  }

  #sync() {
    this.input.disabled = this.unmeasured.checked;
    this.row.classList.toggle("unmeasured", this.unmeasured.checked);
    if (this.slider) this.slider.disabled = this.unmeasured.checked;
    if (this.slider && Number.isFinite(this.value)) this.slider.value = this.value;
    requestAnimationFrame(() => this.#draw());
  }

  async #draw() {
    const { feature, chart } = this;
    const value = feature.missing_values?.includes(this.value) ? null : (this.value ?? null);
    const state = JSON.stringify([value, this.#classes.map((each) => each.at)]);
    if (!this.#visible || !this.#classes.length || !chart.isConnected || state === this.#drawn)
      return;
    this.#drawn = state;
    const data = this.slider ? await this.loadCurves() : feature;
    if (data && state === this.#drawn && chart.isConnected)
      CHARTS[feature.type](chart, data, this.#classes, value);
  }
}

function inputFor({ categories, type }, id) {
  if (!categories)
    return element("input", {
      id,
      type: "number",
      step: "any",
      ...(type === "count" && { min: 0 }),
    });
  return element("select", { id }, ...categories.map((category) => new Option(category, category)));
}
