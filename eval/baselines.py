"""The tables of docs/baselines.md. Each row is stored when it is measured, so the same command resumes.

python -m eval.baselines DATA                          # everything
python -m eval.baselines DATA --task snips-5-shot-PlayMusic --method cdap
python -m eval.baselines DATA --task speed             # on an otherwise idle machine
python -m eval.baselines DATA --show

DATA holds snips/{1,5}-shot/<domain>.json, and genia/ and gum/ with train, dev and test.jsonl.
"""

import argparse
import time
from dataclasses import asdict
from pathlib import Path
from statistics import median

import torch
from platformdirs import user_cache_path

from ende.baselines import load_method
from ende.baselines.model import Baseline
from ende.baselines.settings import METHODS, ModelSettings, TrainSettings
from ende.baselines.training import train
from ende.console import note, track
from ende.data.episodes import read_episodes
from ende.data.formats import read_annotated
from ende.evaluation.protocol import draw_trial, episode_trials, run_trial
from ende.evaluation.summary import paired_difference, summarise
from ende.evaluation.tables import difference_text
from eval.stored import Results

RESULTS = Results("baselines")
# A fold tests on one domain and validates on the next.
DOMAINS = [
    "GetWeather",
    "PlayMusic",
    "AddToPlaylist",
    "RateBook",
    "SearchScreeningEvent",
    "BookRestaurant",
    "SearchCreativeWork",
]
PAPER = {  # CDAP's F1 in Table 5
    1: [73.56, 58.40, 74.20, 76.07, 70.64, 72.73, 75.32],
    5: [86.24, 67.66, 82.02, 86.47, 82.45, 81.38, 80.55],
}
SNIPS = {f"snips-{shots}-shot-{domain}": (shots, domain) for shots in PAPER for domain in DOMAINS}
GENIA = {f"genia-{shots}-shot": shots for shots in (5, 20)}
DEFAULT_TASKS = [
    *(
        f"snips-{shots}-shot-{domain}"
        for shots in PAPER
        for domain in ("GetWeather", "AddToPlaylist", "BookRestaurant")
    ),
    *GENIA,
    "speed",
]
SPEED_EPISODES = 20
WORD_HEAD_SCHEDULE = TrainSettings(steps=400, validate_every=100)  # these heads have no weights of their own to learn
GUM_PENALTY = 0.02  # the default was chosen on flat data
GUM_SCHEDULE = TrainSettings(
    steps=1000, validate_every=250
)  # its validation set is of the same corpus, and a good guide


def episode_file(data, shots, domain):
    return data / "snips" / f"{shots}-shot" / f"{domain}.json"


def trials_of(task, args):
    if task in SNIPS:
        return episode_trials(read_episodes(episode_file(args.data, *SNIPS[task])))[: args.episodes]
    pool, test = (read_annotated(args.data / "genia" / f"{part}.jsonl") for part in ("train", "test"))
    return [draw_trial(pool, test, GENIA[task], seed, args.limit) for seed in range(args.draws)]


def prepare(task, name, args):
    """The method, trained if it needs to be, and what the table says of it."""
    if name == "ende":
        from ende.evaluation.ende_method import EndeMethod
        from ende.settings import BuildSettings, RunSettings

        return EndeMethod(BuildSettings(), RunSettings()), {"trained_on": "the support set"}
    if task in SNIPS:
        shots, domain = SNIPS[task]
        valid = DOMAINS[(DOMAINS.index(domain) + 1) % len(DOMAINS)]
        files = [episode_file(args.data, shots, other) for other in sorted(set(DOMAINS) - {domain, valid})]
        source, valid_file, about = task, episode_file(args.data, shots, valid), "five other domains"
    else:
        files, valid_file = [args.data / "gum" / "train.jsonl"], args.data / "gum" / "dev.jsonl"
        source, about = "gum", "GUM"
    trained_as = "structshot" if name == "nnshot" else name  # they differ only in decoding
    folder = args.checkpoints / f"{source}-{trained_as}"
    schedule = TrainSettings() if task in SNIPS else GUM_SCHEDULE
    if name != "cdap":
        schedule = WORD_HEAD_SCHEDULE
    model = ModelSettings(method=trained_as) if task in SNIPS else ModelSettings(method=trained_as, penalty=GUM_PENALTY)
    progress = train(files, [valid_file], folder, model, schedule)
    method = load_method(name, folder)
    parameters = sum(weight.numel() for weight in method.parameters())
    return method, {"trained_on": about, "parameters": parameters, "training": progress.model_dump()}


def measure(task, name, trials, args):
    method, about = prepare(task, name, args)
    clock = time.process_time()
    summary = summarise([run_trial(method, trial) for trial in track(trials, f"{task} {name}", len(trials))])
    figures = {key: value for key, value in asdict(summary).items() if key not in ("runs", "by_type")}
    return (
        about
        | figures
        | {
            "f1s": [round(run.scores.f1, 5) for run in summary.runs],
            "cpu_seconds": (time.process_time() - clock) / len(trials),
            "threads": torch.get_num_threads(),
        }
    )


def speed(data):
    """Seconds from an episode's text to its entities, with the two methods taking turns.

    Time hardly depends on the weights, so the heads are untrained; that only gives CDAP's decoder more to do.
    """
    torch.manual_seed(0)
    methods = {name: Baseline(ModelSettings(method=name)).for_inference() for name in ("proto", "cdap")}
    rows = {}
    for task in (task for task in DEFAULT_TASKS if task in SNIPS and SNIPS[task][1] == "GetWeather"):
        seconds = {name: [] for name in methods}
        for trial in episode_trials(read_episodes(episode_file(data, *SNIPS[task])))[:SPEED_EPISODES]:
            for name, method in methods.items():
                clock = time.process_time()
                run_trial(method, trial)
                seconds[name].append(time.process_time() - clock)
        rows[task] = {name: median(times) for name, times in seconds.items()} | {"threads": torch.get_num_threads()}
    return rows


def show(results):
    print("| Task | Method | Trained on | F1 | Paper | Minus CDAP (95%) | Trials | Parameters | Training | A trial |")
    print("|---" * 10 + "|")
    for task in (task for task in (*SNIPS, *GENIA) if task in results):
        cdap = results[task].get("cdap")
        for name, row in results[task].items():
            same = cdap and row is not cdap and (row["records"], row["gold"]) == (cdap["records"], cdap["gold"])
            cells = [
                task,
                name,
                row["trained_on"],
                f"{100 * row['f1']:.2f} ± {100 * (row['f1_deviation'] or 0):.2f}",
                f"{PAPER[SNIPS[task][0]][DOMAINS.index(SNIPS[task][1])]:.2f}" if row is cdap and task in SNIPS else "",
                difference_text(paired_difference(row["f1s"], cdap["f1s"])) if same else "",
                str(len(row["f1s"])),
                f"{row['parameters'] / 1e6:.1f} M" if "parameters" in row else "",
                f"{row['training']['cpu_seconds'] / 60:.1f} min" if "training" in row else "",
                f"{row['cpu_seconds']:.2f} s",
            ]
            print(f"| {' | '.join(cells)} |")
    if "speed" in results:
        print("\n| Episodes | Proto | CDAP | Ratio |\n|---|---|---|---|")
        for task, row in results["speed"].items():
            proto, cdap = 1000 * row["proto"], 1000 * row["cdap"]
            print(f"| {task} | {proto:.0f} ms | {cdap:.0f} ms | {cdap / proto:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--task", action="append", choices=[*SNIPS, *GENIA, "speed"], metavar="TASK")
    parser.add_argument("--method", action="append", choices=[*METHODS, "ende"])
    parser.add_argument("--checkpoints", type=Path, default=user_cache_path("ende") / "baselines")
    parser.add_argument("--episodes", type=int, default=100, help="of each SNIPS fold")
    parser.add_argument("--draws", type=int, default=10, help="from GENIA")
    parser.add_argument("--limit", type=int, default=100, help="GENIA test sentences for each draw")
    parser.add_argument("--again", action="store_true", help="measure stored rows again")
    parser.add_argument("--show", action="store_true", help="only print what is stored")
    args = parser.parse_args()
    for task in [] if args.show else args.task or DEFAULT_TASKS:
        if task == "speed":
            if args.again or task not in RESULTS.read():
                RESULTS.add(task, speed(args.data))
            continue
        trials = trials_of(task, args)
        records = sum(len(trial.test) for trial in trials)
        for name in args.method or [*METHODS, "ende"]:
            if args.again or RESULTS.read().get(task, {}).get(name, {}).get("records") != records:
                note(f"{task}: {name}")
                RESULTS.add(task, {name: measure(task, name, trials, args)})
    show(RESULTS.read())


if __name__ == "__main__":
    main()
