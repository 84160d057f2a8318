"""The caps on what a whole project may cost."""

from porch.project.project import Project
from porch.status.model import Status


def why_over_budget(project: Project, status: Status) -> str | None:
    """Return the reason why no agent may be launched, or None if one may."""
    spent = status.total_usage
    budget = project.workspace.config.porch.budget
    usd = status.budget_usd or budget.usd
    if usd and spent.usd >= usd:
        cost = f"${spent.usd:.2f}"
        if spent.estimated_usd:
            cost = f"an estimated {cost}"
        return f"the budget is spent: {cost} of ${usd:.2f}. Raise it with --budget"
    if budget.tokens and spent.tokens >= budget.tokens:
        return (
            f"the budget is spent: {spent.tokens:,} of {budget.tokens:,} tokens. "
            "Raise porch.budget.tokens"
        )
    cost_is_missing = usd and spent.turns_without_cost
    tokens_are_missing = budget.tokens and spent.turns_without_tokens
    if cost_is_missing or tokens_are_missing:
        uncounted = "Some turns reported no usage, or used a model with no known price"
        project.say("warning", f"{uncounted}, so the budget cannot count them.")
    return None
