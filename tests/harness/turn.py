"""Runs one launch as porch would. The tests start it inside the network namespace."""

import pickle
import sys
from pathlib import Path

from porch.config.model import Config
from porch.harness import launcher, registry

if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    settings, name, job, prompt = pickle.loads(exchange.read_bytes())
    config = Config.model_validate(settings)
    agent = registry.resolve(job.role, config, harness=name)
    events = []
    if prompt is None:
        outcome = launcher.run_interactive(agent, job)
    else:
        outcome = launcher.run_turn(
            agent,
            job,
            prompt,
            limits=config.porch.agent,
            registry=exchange.parent / "trees",
            watch=lambda event, _: events.append(event),
            interrupted=exchange.with_name("interrupt").exists,
        )
    exchange.with_suffix(".out").write_bytes(pickle.dumps((outcome, events)))
