import json

from tests.support import serving, wait_until


def test_the_server_logs_each_alias_that_it_moves_and_tells_nobody_why(examples, monkeypatch):
    monkeypatch.setenv("LOGNAME", "secret-user")
    examples.run("promote", "diabetes@2")
    examples.run("promote", "diabetes@1", "--alias", "staging")

    def moves():
        lines = [json.loads(line) for line in server.log.splitlines() if "alias moved" in line]
        return [(line["model"], line["alias"], line["from"], line["to"]) for line in lines]

    with serving(examples.path, poll_seconds=0.1) as server:
        examples.run("rollback", "diabetes", "--reason", "secret-reason")
        examples.run("unalias", "diabetes@staging")
        examples.run("promote", "iris@1", "--alias", "canary")
        wait_until(lambda: len(moves()) >= 3)

        assert moves() == [
            ("diabetes", "production", 2, 1),
            ("diabetes", "staging", 1, None),
            ("iris", "canary", None, 1),
        ]
        pages = ["", "/params", "/report", "/history", "/history.jsonl"]
        for path in ["/models", "/metrics", *(f"/model/diabetes{page}" for page in pages)]:
            assert "secret-" not in server.get(path).text
        assert "secret-" not in server.log
