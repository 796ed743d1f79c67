"""From a ranked list to findings: groups, rules, similar rows, selections and the report."""

from .groups import Group, find_groups
from .report import report_of
from .rules import Rule, find_rules

__all__ = ["Group", "Rule", "find_groups", "find_rules", "report_of"]
