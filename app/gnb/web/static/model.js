// One version as the page needs it: its description and its parameters, joined.
import { get } from "./api.js";

const COLOURS = 10;
export const GREY = "#9aa2b1";
const USUAL_DEVIATIONS = 3;
const BARE_LABEL = /^(-?[\d.]+|true|false|yes|no|y|n)$/i;

/** Find the version that an address means. What is not listed is left for the server to refuse. */
export function resolve(address, models) {
  const typed = address.replace(/%40/g, "@");
  const [name, tag = "production"] = typed.split(/@(.*)/);
  const { versions = [], aliases = {} } = models.find((each) => each.name === name) ?? {};
  const number = tag === "latest" ? versions.at(-1) : (aliases[tag] ?? Number(tag));
  if (!versions.includes(number)) return { name, reference: typed };
  return { name, version: number, reference: `${name}@${number}` };
}

export async function loadModel(reference) {
  const about = await get(`model/${encodeURIComponent(reference)}`);
  // By number, so that an alias that moves cannot mix two versions.
  const path = `model/${about.model}@${about.version}`;
  const params = await get(`${path}/params`);
  const style = getComputedStyle(document.documentElement);
  const rule = params.decision ?? {};
  const costs = new Map(Object.entries(rule.cost ?? {}));
  const classes = about.classes.map((label, at) => ({
    at,
    name: String(label),
    title: titleOf(String(label), about.target),
    bias: params.bias[at],
    cost: costs.get(String(label)) ?? 1,
    threshold: label === rule.positive ? rule.threshold : null,
    colour: style.getPropertyValue(`--class-${at % COLOURS}`),
  }));
  const byName = new Map(classes.map((each) => [each.name, each]));
  return {
    name: about.model,
    about,
    path,
    classes,
    rule,
    features: joinedFeatures(about, params),
    hasJoint: params.joint?.weight > 0,
    classOf: (label) => byName.get(String(label)),
  };
}

/** "1" or "yes" says nothing without the target. */
function titleOf(label, target) {
  if (!BARE_LABEL.test(label)) return label;
  return target ? `${target} = ${label}` : `class ${label}`;
}

function joinedFeatures(about, params) {
  return about.features.map((described, at) => {
    const jointWeight = params.joint?.inputs.includes(at) ? params.joint.weight : 0;
    return { ...described, ...params.features[at], at, jointWeight };
  });
}

/** A feature may have no weight alone, and yet some in the joint bell. */
export const hasWeight = ({ weight, jointWeight }) => weight > 0 || jointWeight > 0;

/** Colours repeat when there are many classes. Then only those that lead are drawn. */
export function drawnClasses(model, explanation) {
  if (model.classes.length <= COLOURS) return model.classes;
  return explanation ? sides(model, explanation).sort((a, b) => a.at - b.at) : [];
}

/** Return the predicted class and the runner-up, which is grey if they would share a colour. */
export function sides(model, explanation) {
  const [best, second] = [explanation.prediction, explanation.runner_up].map(model.classOf);
  if (second.colour !== best.colour) return [best, second];
  second.grey ??= { ...second, colour: GREY }; // kept, since a new object would redraw the charts
  return [best, second.grey];
}

/** Return the class for which an outlying value would be usual on its own, if there is one. */
export function usualFor({ classes }, { scored_value: value, mean, deviation }) {
  if (!mean) return null;
  const distance = ({ name }) => Math.abs(value - mean[name]) / deviation[name];
  const nearest = classes.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  return distance(nearest) <= USUAL_DEVIATIONS ? nearest : null;
}
