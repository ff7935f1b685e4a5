"""Our commands beside the usual pandas and scikit-learn script."""

from pathlib import Path

from benchmarks import data, machine, results
from benchmarks.machine import GNB

PLAIN = ["--target", "label", "--name", "plain", "--method", "plain", "--promote"]
TARGETS = {("train", 10**6): 1, ("train", 10**7): 2, ("predict", 10**6): 4, ("update", 10**6): 1.5}


def commands(folder: Path) -> None:
    results.heading("Commands, on 12 features by 3 classes")
    script = [machine.peer_programs("apps") / "python", "-m", "script"]
    for rows in (150, 10**6, 10**7):
        file = data.write_table(folder / "long.csv", "long", rows)
        ours = {
            "train": ["train", file, *PLAIN],
            "predict": ["predict", "plain", file, "-o", "out.csv"],
            "evaluate": ["evaluate", "plain", file],
            "update": ["update", "plain", file, "--force"],
        }
        for action in list(ours)[: 1 if rows > 10**6 else None]:
            _race(
                f"`gnb {action}{' --method plain' * (action == 'train')}`, {rows:,} rows",
                [GNB, *ours[action]],
                ("script", [*script, action, file]),
                folder,
                TARGETS.get((action, rows)),
                rounds=1 if rows > 10**6 else 3,
            )
        if rows > 10**6:  # the script would take minutes
            seconds, megabytes = machine.run([GNB, *ours["predict"]], folder)
            results.alone(f"`gnb predict`, {rows:,} rows", seconds, " s")
            results.alone("Its peak memory", megabytes, " MB", 1_000)
        seconds, megabytes = machine.run([GNB, "train", file, "--target", "label"], folder)
        results.alone(f"`gnb train`, {rows:,} rows", seconds, " s", 60 if rows > 10**6 else None)
        if rows >= 10**6:
            results.alone("Its peak memory", megabytes, " MB", 1_000)
    _json_lines(folder, "long", 10**6, "1,000,000 rows")
    _json_lines(folder, "widest", 20_000, "20,000 rows of 1,000 features")
    _quick_commands(folder)


def _json_lines(folder: Path, kind: str, rows: int, title: str) -> None:
    few = data.write_table(folder / "few.csv", kind, 500)
    machine.run(
        [GNB, "train", few, "--target", "label", "--name", kind, "--method", "plain"], folder
    )
    csv = data.write_table(folder / f"{kind}.csv", kind, rows)
    predict = [GNB, "predict", kind, "-o", "out.csv"]
    ours, theirs = [*predict, data.as_json_lines(csv)], [*predict, csv]
    _race(f"`gnb predict` from JSON Lines, {title}", ours, ("from CSV", theirs), folder, 0.5)


def _race(
    work: str,
    ours: list,
    peer: tuple[str, list],
    folder: Path,
    target: float | None,
    rounds: int = results.ROUNDS,
) -> None:
    peaks = {}

    def timed(side: str, command: list) -> float:
        seconds, peaks[side] = machine.run(command, folder)
        return seconds

    figures = results.in_turns(lambda: timed("gnb", ours), lambda: timed(*peer), rounds)
    results.compared(work, figures, peer[0], " s", target)
    if target:
        results.compared("Its peak memory", (peaks["gnb"], peaks[peer[0]]), peer[0], " MB")


def _quick_commands(folder: Path) -> None:
    for words in (["--help"], ["list"]):
        seconds = sorted(machine.run([GNB, *words], folder)[0] for _ in range(5))[2]
        results.alone(f"`gnb {words[0]}`", seconds, " s", 0.3)
    others = ["show plain", "report plain", "promote plain@1", "rollback plain", "delete plain@1"]
    for words in [*others, "import script.joblib --name imported --trust", "examples"]:
        results.alone(
            f"`gnb {words.split()[0]}`", machine.run([GNB, *words.split()], folder)[0], " s"
        )
