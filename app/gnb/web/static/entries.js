// The value that a field's entry stands for.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MAYBE_THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/**
 * Return the `value` to send, or a `problem`. A browser's own number field will not do:
 * it drops what it does not like, and so makes 2 of "0,2".
 */
export function read({ categories }, { text, unmeasured }) {
  if (unmeasured) return { value: null };
  if (categories) return { value: text };
  const typed = text.trim().replace("−", "-");
  const pointed = typed.replace(",", ".");
  if (MAYBE_THOUSANDS.test(typed))
    return { problem: `That could be two numbers. Write ${typed.replace(",", "")} or ${pointed}.` };
  if (NUMBER.test(pointed) && Number.isFinite(Number(pointed))) return { value: Number(pointed) };
  return { problem: "Enter a number, or tick “not measured”." };
}
