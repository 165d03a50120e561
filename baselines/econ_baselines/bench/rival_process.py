"""Run by Foundation's Python: plays one episode for each line of input, and prints its steps a second."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np


def main(config: str, map_file: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # Foundation prints as it loads
    vars(np)["int"] = int  # it still uses this name
    from ai_economist import foundation

    maps = next(Path(foundation.__file__).parent.rglob("map_txt"))
    env = foundation.make_env_instance(**json.loads(config), env_layout_file=os.path.relpath(map_file, maps))
    rng = np.random.default_rng(0)

    def legal(mask: np.ndarray) -> int:
        return int(rng.choice(np.flatnonzero(mask)))

    print("ready", file=answers, flush=True)
    for _line in sys.stdin:
        observations, spent = env.reset(), 0.0
        for _ in range(env.episode_length):
            masks = {agent: seen["action_mask"] for agent, seen in observations.items()}
            actions = {"p": [legal(head) for head in masks.pop("p").reshape(7, -1)]}
            chosen = actions | {agent: legal(mask) for agent, mask in masks.items()}
            start = time.process_time()
            observations = env.step(chosen)[0]
            spent += time.process_time() - start
        print(env.episode_length / spent, "ready", sep="\n", file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
