// A reply is kept with the question that it answers, so that an old one cannot pass for current.

let round = 0;

/** Have each question that failed asked again, when it is next needed. */
export const retryFailures = () => round++;

export class Latest {
  last; // the newest value, whatever it was the answer to
  #request = {};
  #reply = {};
  #timer;

  constructor(onReply, pauseMs = 0) {
    Object.assign(this, { onReply, pauseMs });
  }

  /** Call `load` if `question` is new. Return its `value` or `failure`, or else `pending`. */
  ask(question, load) {
    if (question !== this.#request.question || this.#request.failedInRound < round) {
      this.#request = { question };
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#load(this.#request, load), this.pauseMs);
    }
    return this.#reply.question === question ? this.#reply : { pending: true };
  }

  async #load(request, load) {
    const { value, failure } = await load().then(
      (value) => ({ value }),
      (failure) => ({ failure }),
    );
    if (request !== this.#request) return;
    // Values that were refused would be refused again.
    if (failure && failure.status !== 422) request.failedInRound = round;
    this.last = value ?? this.last;
    this.#reply = { question: request.question, value, failure };
    this.onReply();
  }
}
