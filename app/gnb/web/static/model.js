// One version as the page needs it: its description and its parameters, joined.
import { get } from "./api.js";

const COLOURS = 10;

export async function loadModel(reference) {
  const about = await get(`model/${encodeURIComponent(reference)}`);
  // By number from here on, so that an alias that moves cannot mix two versions.
  const path = `model/${about.model}@${about.version}`;
  const params = await get(`${path}/params`);
  const style = getComputedStyle(document.documentElement);
  const rule = params.decision ?? {};
  const costs = new Map(Object.entries(rule.cost ?? {}));
  const classes = about.classes.map((label, at) => ({
    at,
    name: String(label),
    prior: params.class_prior[at],
    cost: costs.get(String(label)) ?? 1,
    threshold: label === rule.positive ? rule.threshold : null,
    colour: style.getPropertyValue(`--class-${at % COLOURS}`),
  }));
  const byName = new Map(classes.map((each) => [each.name, each]));
  return {
    about,
    path,
    classes,
    rule,
    features: joinedFeatures(about, params),
    classOf: (label) => byName.get(String(label)),
  };
}

function joinedFeatures(about, params) {
  let gaussians = 0;
  return about.features.map((described, at) => {
    const jointWeight = params.joint?.inputs.includes(at) ? params.joint.weight : 0;
    const feature = { ...described, ...params.features[at], jointWeight };
    if (feature.type !== "gaussian") return feature;
    const column = gaussians++;
    const bells = params.theta.map((row, n) => ({ mean: row[column], var: params.var[n][column] }));
    return { ...feature, bells };
  });
}

/** Whether a feature's value counts at all: it may have no weight alone, and some in the joint bell. */
export const hasWeight = ({ weight, jointWeight }) => weight > 0 || jointWeight > 0;

/** Colours repeat when there are many classes. Then only those that lead are drawn. */
export function drawnClasses(model, explanation) {
  if (model.classes.length <= COLOURS) return model.classes;
  return [explanation.prediction, explanation.runner_up].map(model.classOf);
}

/** Roughly how much a feature's term differs between the classes, to choose which to show. */
export function influence(feature, classes) {
  const mean = (of) => classes.reduce((sum, each) => sum + each.prior * of(each.at), 0);
  const spread = (of, centre = mean(of)) => mean((at) => (of(at) - centre) ** 2);
  const { bells, frequencies } = feature;
  const weight = feature.weight + feature.jointWeight;
  if (bells) return (weight * spread((at) => bells[at].mean)) / mean((at) => bells[at].var);
  const shares = frequencies.map((each) => [each].flat());
  const gaps = shares[0].map((_, category) => spread((at) => Math.sqrt(shares[at][category])));
  return 4 * weight * gaps.reduce((sum, gap) => sum + gap);
}
