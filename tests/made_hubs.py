"""A small hub of FluSight's form."""

import json
from datetime import date, timedelta

from epivane.core.quantiles import LEVELS

ROUND = date(2023, 11, 18)


def optional(*values):
    return {"required": None, "optional": list(values) or None}


def target(name, units="count", step_ahead=True):
    about = {"target_id": name, "target_keys": {"target": name}, "target_units": units, "is_step_ahead": step_ahead}
    return about | ({"time_unit": "week"} if step_ahead else {})


def configuration():
    """Its first modelling task is `hosp`; its second, `peak`."""
    shared = {"reference_date": optional(str(ROUND), "2023-11-25"), "location": optional("US", "01", "02")}
    ends = [str(ROUND + timedelta(7 * step)) for step in range(-1, 5)]
    sampling = {
        "type": "character",
        "max_length": 15,
        "min_samples_per_task": 10,
        "max_samples_per_task": 10,
        "compound_taskid_set": ["reference_date", "location", "target"],
    }
    weekly = {
        "task_ids": shared
        | {"target": optional("hosp"), "horizon": optional(-1, 0, 1, 2, 3), "target_end_date": optional(*ends)},
        "output_type": {
            "quantile": {
                "output_type_id": {"required": LEVELS.tolist()},
                "is_required": True,
                "value": {"type": "double", "minimum": 0},
            },
            "sample": {"output_type_id_params": sampling, "is_required": False, "value": {"type": "integer"}},
        },
        "target_metadata": [target("hosp")],
    }
    peak = {
        "task_ids": shared | {"target": optional("peak"), "horizon": optional(), "target_end_date": optional()},
        "output_type": {
            "pmf": {
                "output_type_id": {"required": ["early", "late"]},
                "is_required": False,
                "value": {"type": "double"},
            }
        },
        "target_metadata": [target("peak", step_ahead=False)],
    }
    return {"rounds": [{"round_id_from_variable": True, "round_id": "reference_date", "model_tasks": [weekly, peak]}]}


def saved(folder, change=lambda tasks: None):
    """The path of a tasks.json, after `change` has edited its modelling tasks."""
    config = configuration()
    change(config["rounds"][0]["model_tasks"])
    (folder / "tasks.json").write_text(json.dumps(config))
    return folder / "tasks.json"
