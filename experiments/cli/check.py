"""`ifial check`: tests user-defined methods against the estimator contract."""

from ifial.experiments.core.errors import UserError
from ifial.experiments.data.datasets import load_dataset
from ifial.experiments.evaluation.estimator_checks import (
    find_contract_violations,
    make_synthetic_dataset,
)
from ifial.experiments.methods.method_file import HYPERIMPUTE_PREFIX
from ifial.experiments.planning.plan import Plan, read_plan


def check_user_methods(plan: Plan) -> None:
    """Use the data set that the command names, if any, since a method may expect its columns."""
    has_dataset = any(argument.startswith("dataset=") for argument in plan.arguments or ())
    dataset = load_dataset(plan.dataset_specs[0]) if has_dataset else make_synthetic_dataset()
    cells = {cell.method.name: cell for cell in plan.list_cells(plan.fingerprints)}
    cells = {name: cell for name, cell in cells.items() if cell.method.user_specs}
    if not cells:
        raise UserError("Name a YAML file with a user-defined estimator, or hyperimpute.")
    failure_count = 0
    for name, cell in cells.items():
        violations = find_contract_violations(cell, dataset)
        failure_count += bool(violations)
        lines = [f"{name}, {role}: {violation}" for role, violation in violations.items()]
        print("\n".join(lines) or f"{name}: ok")
    if failure_count:
        raise UserError(f"{failure_count} of {len(cells)} methods failed the check.")


def check_hyperimpute_plugins(plan: Plan) -> None:
    from ifial.experiments.methods.hyperimpute import list_plugin_names  # An optional extra.

    for name in list_plugin_names():
        plugin_plan = read_plan({**plan.config, "add": HYPERIMPUTE_PREFIX + name})
        cell = plugin_plan.list_cells(plugin_plan.fingerprints)[-1]
        violation = find_contract_violations(cell, make_synthetic_dataset()).get("imputer")
        verdict = f"refused. {violation}" if violation else "ok"
        print(f"{HYPERIMPUTE_PREFIX}{name}: {verdict}", flush=True)
