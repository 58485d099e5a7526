"""One job on a fresh test cluster, under one scheduler. A scenario is as in scenarios.toml."""

import shutil
import subprocess
import sys
from pathlib import Path

SETTLE_SECONDS = 4  # outside load that starts at 0 has run this long before the job does
PAPER = Path(shutil.which("pvmlb") or "").resolve().parent.parent / "share/pvmlb/paper.conf"
START = {
    "stock": ":",
    # PVM's own resource manager only governs hosts that join after it has started.
    "srm": """others=$(awk 'NR > 1 {printf "%s ", $1}' "$CLUSTER_DIR/hostfile")
              echo delete $others | pvm >&2; sleep 1
              srm.pvm >/dev/null 2>&1 & sleep 1
              echo add $others | pvm >&2""",
    "published": f"pvmlb start -c {PAPER} >&2",
}
PREFIX = {"stock": "", "srm": "", "cjd": "pvmlb run --policy cjd", "group": "pvmlb run --policy group"}


def spells(scenario: dict) -> list[list[float]]:
    """The outside load, with the `cycles` written out. Those have begun SETTLE seconds before the job."""
    settle = scenario.get("settle", SETTLE_SECONDS)
    repeated = [[host, count, round(at + turn * cycle - settle, 2), round(at + busy + turn * cycle - settle, 2)]
                for host, count, at, busy, cycle in scenario.get("cycles", []) for turn in range(int((settle + 60) / cycle))]
    return scenario.get("outside", []) + repeated


def throughput(scenario: dict, at: float) -> float:
    """Most CPU per second that the tasks can get at a moment, sharing each host fairly with outside load."""
    speeds = [quota / 100 for quota in scenario["hosts"]]
    outside = [0] * len(speeds)
    for host, count, start, end in spells(scenario):
        outside[host - 1] += count if start <= at < end else 0

    def share(host: int, tasks: int) -> float:
        return speeds[host] * tasks / (tasks + outside[host]) if tasks else 0

    placed = [0] * len(speeds)
    for _ in range(len(speeds) if scenario["shape"] == "farm" else len(scenario["costs"])):
        placed[max(range(len(speeds)), key=lambda h: share(h, placed[h] + 1) - share(h, placed[h]))] += 1
    return sum(share(host, tasks) for host, tasks in enumerate(placed))


def limit(scenario: dict) -> float:
    """The least run time under fair sharing: free, instant migration and knowledge of every task's cost."""
    left, at = sum(scenario["costs"]), 0.0
    while left > 0:
        left -= throughput(scenario, at) * 0.01
        at += 0.01
    return max(at, max(scenario["costs"]) / (max(scenario["hosts"]) / 100))


def run(scenario: dict, scheduler: str, job: str) -> tuple[list[str], str]:
    """The words of the job's last line, and the daemons' logs."""
    settle = scenario.get("settle", SETTLE_SECONDS)
    lines = ["set -e", START.get(scheduler, "pvmlb start >&2")]
    for host, count, start, end in spells(scenario):
        begin = start + settle if start else 0
        busy = f"on node{host} timeout {end + settle - begin:.2f} sh -c 'while :; do :; done'"
        lines += [f"(sleep {begin:.2f}; {busy}) >/dev/null 2>&1 </dev/null &"] * count
    lines += [f"sleep {settle}", f"timeout 180 {PREFIX.get(scheduler, 'pvmlb run')} {job}"]
    lines += ["""for host in $(cat "$CLUSTER_DIR/hostfile"); do on $host sh -c 'cat "$PVM_TMP"/pvmlb.*/log || :' >&2; done"""]
    done = subprocess.run(["cluster", ",".join(map(str, scenario["hosts"])), "bash", "-c", "\n".join(lines)],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode or not done.stdout:
        sys.exit(f"{done.stderr}{scheduler} failed with status {done.returncode}")
    return done.stdout.splitlines()[-1].split(), done.stderr
