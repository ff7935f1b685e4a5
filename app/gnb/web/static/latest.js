// A reply is kept with the question that it answers, so that an old one cannot pass for current.

let round = 0;

/** Have each question that failed asked again, when it is next needed. */
export const retryFailures = () => round++;

export class Latest {
  last; // the newest value, whatever it was the answer to
  #asked = {};
  #reply = {};
  #timer;

  constructor(onReply, pauseMs = 0) {
    Object.assign(this, { onReply, pauseMs });
  }

  /** Call `load` if `question` is new. Return its `value` or `failure`, or else `pending`. */
  ask(question, load) {
    const { failure, question: answered } = this.#reply;
    const mayPass = failure && failure.status !== 422 && answered === question;
    if (question !== this.#asked.question || (mayPass && this.#asked.round < round)) {
      this.#asked = { question, round: Infinity };
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#load(this.#asked, load), this.pauseMs);
    }
    return answered === question ? this.#reply : { pending: true };
  }

  async #load(asked, load) {
    const outcome = await load().then(
      (value) => ({ value }),
      (failure) => ({ failure }),
    );
    if (asked !== this.#asked) return;
    asked.round = round;
    this.last = outcome.value ?? this.last;
    this.#reply = { ...outcome, question: asked.question };
    this.onReply();
  }
}
