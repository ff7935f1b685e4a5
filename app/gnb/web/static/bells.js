// A class's bell curve in the user's units. Under a transform it is no longer symmetric.

export const steps = (low, high, total) =>
  Array.from({ length: total + 1 }, (_, at) => low + ((high - low) * at) / total);

export function density({ bells, transform }, at, value) {
  const { mean, deviation } = bells[at];
  const [scored, slope] = transform ? applied(transform, value) : [value, 1];
  const height = Math.exp(-0.5 * ((scored - mean) / deviation) ** 2);
  return (height * slope) / (deviation * Math.sqrt(2 * Math.PI)) || 0;
}

/** Return values across the visible part of a class's curve, however narrow that is. */
export function landmarks(feature, at) {
  const { mean, deviation } = feature.bells[at];
  const values = steps(mean - 3.5 * deviation, mean + 3.5 * deviation, 42)
    .map((scored) => (feature.transform ? undone(feature.transform, scored) : scored))
    .filter(Number.isFinite);
  const heights = values.map((value) => density(feature, at, value));
  const least = Math.max(...heights) / 100;
  return values.filter((_, place) => heights[place] >= least);
}

/** Return round ends and a round step for a slider that covers every class. */
export function sliderRange(feature) {
  const values = [feature.example, ...feature.bells.flatMap((_, at) => landmarks(feature, at))];
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const looksWhole = Number.isInteger(feature.example) && high - low >= 15;
  const step = Math.max(
    Number(`1e${Math.floor(Math.log10((high - low || 1) / 100))}`),
    looksWhole ? 1 : 0,
  );
  const tidy = (places) => Number((places * step).toPrecision(15));
  return { min: tidy(Math.floor(low / step)), max: tidy(Math.floor(high / step) + 1), step };
}

const exponentAt = (value, power) => (value < 0 ? 2 - power : power) + 1e-30;

/** Return the transformed value, and the transform's slope there. */
function applied({ center, scale, power, post_center, post_scale }, value) {
  const standard = (value - center) / scale;
  const exponent = exponentAt(standard, power);
  const log = Math.log1p(Math.abs(standard));
  const bent = (Math.sign(standard) * Math.expm1(exponent * log)) / exponent;
  return [(bent - post_center) / post_scale, Math.exp((exponent - 1) * log) / (scale * post_scale)];
}

function undone({ center, scale, power, post_center, post_scale }, scored) {
  const bent = scored * post_scale + post_center;
  const exponent = exponentAt(bent, power);
  return (
    center + scale * Math.sign(bent) * Math.expm1(Math.log1p(Math.abs(bent) * exponent) / exponent)
  );
}
