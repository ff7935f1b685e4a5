"""mosec with dynamic batching."""

import joblib
import numpy as np
from mosec import Server, Worker


class Batched(Worker):
    def __init__(self) -> None:
        super().__init__()
        self.model = joblib.load("iris.joblib")

    def forward(self, batch: list[dict]) -> list[dict]:
        rows = np.asarray([row for request in batch for row in request["instances"]])
        answers = iter(self.model.predict_proba(rows).tolist())
        return [{"probabilities": [next(answers) for _ in each["instances"]]} for each in batch]


if __name__ == "__main__":
    server = Server()
    server.append_worker(Batched, num=1, max_batch_size=32, max_wait_time=2)
    server.run()
